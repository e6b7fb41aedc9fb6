//! `bulldog export`.

use std::path::PathBuf;

use bulldog_api::wire;
use bulldog_model::text;
use bulldog_package::Include;
use clap::Args;
use serde_json::json;

use super::{files, report};
use crate::commands::Session;
use crate::error::Result;
use crate::terminal;

#[derive(Args)]
pub struct Export {
    /// A folder that is new or empty
    dir: PathBuf,
    /// Leave the issues out, to make a template of the company
    #[arg(long)]
    no_tasks: bool,
}

impl Export {
    pub fn run(self, Session { client, format }: &Session) -> Result {
        let company = client.company()?;
        files::require_empty(&self.dir)?;
        let request = wire::ExportRequest {
            include: Some(Include { issues: !self.no_tasks, ..Include::ALL }.into()),
        };
        let wire::ExportedPackage { files, manifest, warnings, .. } =
            client.unhurried().post(&format!("/companies/{}/export", company.id), &request)?;
        files::write(&self.dir, &wire::package_files(files))?;

        format.show(&json!({"manifest": manifest, "warnings": warnings}), |_| {
            let routines = manifest.issues.iter().filter(|it| it.recurring).count();
            let counts = [
                (manifest.agents.len(), "agent"),
                (manifest.projects.len(), "project"),
                (manifest.issues.len() - routines, "task"),
                (routines, "routine"),
                (manifest.skills.len(), "skill"),
            ];
            let counts = counts.map(|(number, noun)| text::count(number as u64, noun)).join(", ");
            terminal::print(format!(
                "Exported {} to {}: {counts}.",
                company.name,
                self.dir.display()
            ))?;
            terminal::section("Left out or changed", report::lines(&warnings))
        })
    }
}
