//! Finding the file that is at fault when a command refuses one of a package's records.

use bulldog_model::refusal::{Class, Refusal};
use bulldog_package::{BULLDOG_FILE, COMPANY_FILE, PAPERCLIP_FILE, problem, report::Kind};

use crate::{Error, Result};

/// The commands' fields that come from a record's own folder.
const IN_CARD: [&str; 10] = [
    "name",
    "title",
    "description",
    "reports_to",
    "desired_skills",
    "files",
    "path",
    "markdown",
    "slug",
    "assignee_agent_id",
];

/// Those that come from Bulldog's sidecar. The rest come from Paperclip's.
const IN_EXTRA: [&str; 14] = [
    "amount",
    "warn_percent",
    "allowance",
    "working_hours",
    "max_concurrent_runs",
    "verify_command",
    "copy_files",
    "command_timeout_sec",
    "delivery",
    "fallback_runtimes",
    "instructions_bundle",
    "execution_policy",
    "unblock_descriptor",
    "execution_workspace_settings",
];

#[derive(Clone)]
pub struct Place {
    pub kind: Kind,
    pub slug: String,
    /// The file that has its name.
    pub file: String,
}

impl Place {
    pub fn new(kind: Kind, slug: &str, file: impl Into<String>) -> Self {
        Self { kind, slug: slug.to_owned(), file: file.into() }
    }

    pub fn company() -> Self {
        Self::new(Kind::Company, "company", COMPANY_FILE)
    }

    fn blame(&self, refusal: Refusal) -> Refusal {
        let field = refusal.field().and_then(|field| field.split('.').next());
        let file = match field {
            _ if matches!(self.kind, Kind::Goal | Kind::Label) => &self.file,
            Some(field) if IN_EXTRA.contains(&field) => BULLDOG_FILE,
            Some(field) if !IN_CARD.contains(&field) => PAPERCLIP_FILE,
            _ => return problem(&self.file, refusal),
        };
        match self.kind {
            Kind::Company => problem(file, refusal),
            kind => problem(file, format!("{kind} {}: {refusal}", self.slug)),
        }
    }
}

pub trait Blame {
    fn blame(self, place: &Place) -> Self;
}

impl<T> Blame for Result<T> {
    fn blame(self, place: &Place) -> Self {
        self.map_err(|error| match error {
            Error::Refused(refusal) if !is_about_the_server(&refusal) => {
                place.blame(refusal).into()
            }
            other => other,
        })
    }
}

fn is_about_the_server(refusal: &Refusal) -> bool {
    refusal.class() == Class::Forbidden || matches!(refusal, Refusal::MasterKeyUnusable(_))
}
