//! The order in which a package's records are made, and how they find each other.

mod agent;
mod place;
mod project;
mod routine;
mod shared;
mod task;
mod variables;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bulldog_model::id::{SecretId, UserId};
use bulldog_model::{company::Company, issue::Party};
use bulldog_package::report::{Exposure, Kind, Outcome, Record, Report};
use bulldog_package::{Collision, IMPORTER, Package, Reading, slug};
use uuid::Uuid;

use self::place::{Blame, Place};
use super::{Destination, Import, Options};
use crate::company::{self, CompanyChange};
use crate::{Command, Instance, IssueFilter, Page, Result};

const DEED: &str = "import a package";

/// Gives the company to import into, unless that is a new one.
pub fn lock(instance: &mut Instance<'_>, destination: &Destination) -> Result<Option<Company>> {
    match destination {
        Destination::Existing(id) => Ok(Some(instance.lock(id)??.0)),
        Destination::New { .. } => {
            instance.require_operator("import a company")?;
            Ok(instance.tx.lock_registry().map(|()| None)?)
        }
    }
}

pub fn run(instance: &Instance<'_>, existing: Option<Company>, order: Import) -> Result<Report> {
    let Import { reading: Reading { mut package, warnings }, destination, options } = order;
    package.retain(options.include);
    let is_new = existing.is_none();
    let company = match (existing, destination) {
        (Some(company), _) => company,
        (None, Destination::New { name: Some(name) }) => found(instance, name)?,
        (None, _) => found(instance, package.company.name.clone()).blame(&Place::company())?,
    };
    instance.command(company, |cx| {
        let mut importer = Importer {
            person: cx.require_owner(DEED)?,
            cx,
            is_new,
            options,
            ids: BTreeMap::new(),
            namesakes: BTreeMap::new(),
            secrets: BTreeMap::new(),
            used_values: BTreeSet::new(),
            report: Report { warnings, ..Report::default() },
        };
        importer.bring(package)?;
        Ok(importer.report)
    })
}

fn found(instance: &Instance<'_>, name: String) -> Result<Company> {
    Ok(company::create(instance, CompanyChange { name: Some(name), ..Default::default() })?.company)
}

struct Importer<'a, 'b> {
    cx: &'a mut Command<'b>,
    person: UserId,
    is_new: bool,
    options: Options,
    /// What each of the package's slugs has become.
    ids: BTreeMap<(Kind, String), Uuid>,
    /// What the company had before, by [`namesake_key`]. Those of one name pair off, oldest first.
    namesakes: BTreeMap<(Kind, String), VecDeque<(Uuid, String)>>,
    /// The secrets made so far, by key and value, so that holders of the same one share it.
    secrets: BTreeMap<(String, String), SecretId>,
    used_values: BTreeSet<String>,
    report: Report,
}

/// What to do with one of the package's records.
enum Plan<Id> {
    Create,
    Replace(Id),
}

impl Importer<'_, '_> {
    fn bring(&mut self, package: Package) -> Result<()> {
        let Package { company, goals, labels, skills, agents, projects, tasks, routines } = package;
        self.check_options(&agents, &projects)?;
        self.survey(!tasks.is_empty())?;
        self.company(company)?;
        skills.into_iter().try_for_each(|skill| self.skill(skill))?;
        self.agents(agents)?;
        self.goals(goals)?;
        projects.into_iter().try_for_each(|project| self.project(project))?;
        labels.into_iter().try_for_each(|label| self.label(label))?;
        self.tasks(tasks)?;
        routines.into_iter().try_for_each(|routine| self.routine(routine))?;
        self.note_unused_values();
        Ok(())
    }

    /// A misspelt slug must not leave an agent on the adapter that was to be replaced.
    fn check_options(
        &self,
        agents: &[bulldog_package::Agent],
        projects: &[bulldog_package::Project],
    ) -> Result<()> {
        let Options { adapters, folders, include, .. } = &self.options;
        let agent =
            adapters.keys().find(|key| include.agents && agents.iter().all(|it| it.slug != **key));
        let project = folders.keys().find(|key| projects.iter().all(|it| it.slug != **key));
        match agent.map(|key| ("agent", key)).or(project.map(|key| ("project", key))) {
            Some((noun, key)) => {
                Err(bulldog_package::problem("the package", format!("has no {noun} {key}")))?
            }
            None => Ok(()),
        }
    }

    fn survey(&mut self, with_tasks: bool) -> Result<()> {
        let (tx, company) = (self.cx.tx, self.cx.company.id);
        let mut found = Vec::new();
        let agents = tx.agents(company, Page::ALL)?.items.into_iter();
        found.extend(agents.map(|it| (Kind::Agent, it.id.0, it.config.name)));
        let projects = tx.projects(company, Page::ALL)?.items.into_iter();
        found.extend(projects.map(|it| (Kind::Project, it.id.0, it.name)));
        found.extend(
            tx.goals(company, Page::ALL)?
                .items
                .into_iter()
                .map(|it| (Kind::Goal, it.id.0, it.title)),
        );
        found.extend(
            tx.labels(company, Page::ALL)?
                .items
                .into_iter()
                .map(|it| (Kind::Label, it.id.0, it.name)),
        );
        found.extend(
            tx.skills(company, Page::ALL)?
                .items
                .into_iter()
                .map(|it| (Kind::Skill, it.id.0, it.slug)),
        );
        found.extend(
            tx.routines(company, Page::ALL)?
                .items
                .into_iter()
                .map(|it| (Kind::Routine, it.id.0, it.title)),
        );
        if with_tasks && self.options.collision != Collision::Rename {
            let mut issues = tx.issues(company, &IssueFilter::default(), Page::ALL)?.items;
            issues.sort_by_key(|it| it.key.number());
            found.extend(issues.into_iter().map(|it| (Kind::Task, it.id.0, it.title)));
        }
        for (kind, id, name) in found {
            self.namesakes.entry(namesake_key(kind, &name)).or_default().push_back((id, name));
        }
        Ok(())
    }

    /// `None` means that the record is skipped, and that its slug now stands for its namesake.
    fn plan<Id: From<Uuid>>(&mut self, place: &Place, name: &str) -> Option<Plan<Id>> {
        let namesakes = self.namesakes.get_mut(&namesake_key(place.kind, name));
        let Some((id, name)) = namesakes.and_then(VecDeque::pop_front) else {
            return Some(Plan::Create);
        };
        match (self.options.collision, place.kind) {
            // Work in hand is never overwritten, and a second label or goal of one name is no use.
            (Collision::Skip, _)
            | (Collision::Replace, Kind::Task)
            | (Collision::Rename, Kind::Goal)
            | (_, Kind::Label) => {
                self.done(place, id, name, Outcome::Skipped);
                None
            }
            (Collision::Rename, _) => Some(Plan::Create),
            (Collision::Replace, _) => Some(Plan::Replace(id.into())),
        }
    }

    fn namesake(&self, key: &(Kind, String)) -> Option<(Uuid, String)> {
        self.namesakes.get(key)?.front().cloned()
    }

    fn done(&mut self, place: &Place, id: Uuid, name: String, outcome: Outcome) {
        let (kind, slug) = (place.kind, place.slug.clone());
        self.ids.insert((kind, slug.clone()), id);
        self.report.records.push(Record { kind, slug, id, name, outcome, paused: None });
    }

    /// Of the record that was done last.
    fn note_paused(&mut self, why: String) {
        if let Some(record) = self.report.records.last_mut() {
            record.paused = Some(why);
        }
    }

    /// What a reference names: a record of the package, or else one of the company.
    fn find<Id: From<Uuid>>(&mut self, from: &Place, kind: Kind, name: &str) -> Option<Id> {
        let key = if kind == Kind::Label { namesake_key(kind, name) } else { (kind, slug(name)) };
        let found = self.ids.get(&key).copied().or_else(|| Some(self.namesake(&key)?.0));
        if found.is_none() {
            self.warn(from, format!("there is no {kind} {name}, so the link to it is left out"));
        }
        found.map(Id::from)
    }

    fn find_some<Id: From<Uuid>>(
        &mut self,
        from: &Place,
        kind: Kind,
        name: &Option<String>,
    ) -> Option<Id> {
        self.find(from, kind, name.as_deref().filter(|it| !it.trim().is_empty())?)
    }

    fn find_all<Id: From<Uuid>>(&mut self, from: &Place, kind: Kind, names: &[String]) -> Vec<Id> {
        names.iter().filter_map(|name| self.find(from, kind, name)).collect()
    }

    fn party(&mut self, from: &Place, name: &str) -> Option<Party> {
        match slug(name) == IMPORTER {
            true => Some(Party::Person(self.person.clone())),
            false => self.find(from, Kind::Agent, name).map(Party::Agent),
        }
    }

    fn warn(&mut self, place: &Place, warning: String) {
        self.report.warnings.push(format!("{} {}: {warning}", place.kind, place.slug));
    }

    fn expose(&mut self, place: &Place, setting: impl Into<String>, value: impl Into<String>) {
        let (kind, slug) = (place.kind, place.slug.clone());
        self.report.exposures.push(Exposure {
            kind,
            slug,
            setting: setting.into(),
            value: value.into(),
        });
    }
}

/// Agents, projects and skills clash by their URL keys, and the rest by their whole names.
fn namesake_key(kind: Kind, name: &str) -> (Kind, String) {
    match kind {
        Kind::Agent | Kind::Project | Kind::Skill | Kind::Company => (kind, slug(name)),
        Kind::Goal | Kind::Label | Kind::Task | Kind::Routine => {
            (kind, bulldog_package::folded(name.trim()))
        }
    }
}

impl<Id> Plan<Id> {
    fn outcome(&self) -> Outcome {
        match self {
            Self::Create => Outcome::Created,
            Self::Replace(_) => Outcome::Updated,
        }
    }
}
