//! What the parts of one pull share: the slug of each record, and the report.

use std::collections::{BTreeMap, BTreeSet};

use bulldog_model::delivery::some_of;
use bulldog_package::{IMPORTER, Package, slug};

use super::company::{Company, Policy};
use super::{agents, company, issues, projects, source::Source};
use crate::error::Result;

/// Declares records as Paperclip sends them. Any field may be missing.
macro_rules! records {
    ($($(#[$meta:meta])* $public:vis struct $name:ident { $($fields:tt)* })*) => {$(
        $(#[$meta])*
        #[derive(Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $public struct $name { $($fields)* }
    )*};
}
pub(super) use records;

pub struct Translation<'a> {
    pub source: &'a Source,
    pub company: Company,
    pub policies: Vec<Policy>,
    /// By Paperclip's id.
    slugs: BTreeMap<String, String>,
    taken: BTreeSet<(Kind, String)>,
    /// What was lost or changed, with the records that it befell.
    notes: Vec<(&'static str, Vec<String>)>,
}

/// Slugs differ within a kind. A routine is a task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Agent,
    Goal,
    Project,
    Task,
}

impl<'a> Translation<'a> {
    /// The company's package, and the report of what is not in it.
    pub fn of(source: &'a Source, company: Company) -> Result<(Package, Vec<String>)> {
        let policies = company::policies(source, &company)?;
        let (slugs, taken) = (BTreeMap::new(), BTreeSet::from([(Kind::Agent, IMPORTER.into())]));
        let mut it = Self { source, company, policies, slugs, taken, notes: Vec::new() };
        // In this order, each kind refers only to itself and to those before it.
        let package = Package {
            skills: company::skills(&mut it)?,
            agents: agents::all(&mut it)?,
            goals: company::goals(&mut it)?,
            projects: projects::all(&mut it)?,
            tasks: issues::all(&mut it)?,
            routines: issues::routines(&mut it)?,
            labels: it.get("labels")?,
            company: company::itself(&it),
        };
        company::note_the_rest(&mut it)?;
        let line = |(what, whose): (&str, Vec<String>)| format!("{what}: {}", some_of(&whose));
        Ok((package, it.notes.into_iter().map(line).collect()))
    }

    /// Asks one of the company's routes.
    pub fn get<T: serde::de::DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.source.get(&self.path(route))
    }

    pub fn path(&self, route: &str) -> String {
        format!("/companies/{}/{route}", self.company.id)
    }

    /// Gives a record its slug, so that others can refer to it.
    pub fn admit(&mut self, kind: Kind, id: &str, name: &str) -> String {
        let plain = slug(name);
        // The id tells any number of namesakes apart in one step.
        let free = !self.taken.contains(&(kind, plain.clone()));
        let chosen = if free { plain } else { slug(&format!("{plain:.100} {id}")) };
        self.taken.insert((kind, chosen.clone()));
        self.slugs.insert(id.to_owned(), chosen.clone());
        chosen
    }

    pub fn slug(&self, id: &str) -> Option<String> {
        self.slugs.get(id).cloned()
    }

    /// The slug that `from` refers to. Paperclip lists no hidden issue and no terminated agent.
    pub fn link(&mut self, from: &str, id: Option<&str>) -> Option<String> {
        let found = self.slug(id?);
        if found.is_none() {
            self.note("Links to terminated agents and hidden issues are dropped, from", from);
        }
        found
    }

    /// Accounts do not move, so the importer stands in for every person.
    pub fn party(&mut self, from: &str, agent: Option<&str>, user: Option<&str>) -> Option<String> {
        if user.is_none() {
            return self.link(from, agent);
        }
        self.note("People's accounts do not come, so you take their place on", from);
        Some(IMPORTER.to_owned())
    }

    pub fn note(&mut self, what: &'static str, whose: impl Into<String>) {
        let whose = whose.into();
        match self.notes.iter_mut().find(|(known, _)| *known == what) {
            Some((_, all)) if all.last() == Some(&whose) => {}
            Some((_, all)) => all.push(whose),
            None => self.notes.push((what, vec![whose])),
        }
    }
}
