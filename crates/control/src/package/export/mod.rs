//! A company as a package. No secret's value, and no token, is in it.

mod agent;
mod routine;
mod work;

use std::collections::{BTreeMap, BTreeSet};

use bulldog_model::agent::Standing;
use bulldog_model::budget::{Budget, WARN_PERCENT};
use bulldog_model::company::DEFAULT_MAX_CONCURRENT_RUNS;
use bulldog_model::{
    bundle::Files, environment::Environment, goal::Goal, issue::Party, masking, skill, text,
};
use bulldog_package::{self as package, IMPORTER, Include, Input, Package, Variables};
use uuid::Uuid;

use crate::secret::binding;
use crate::{IssueFilter, Page, Query, Result};

/// Short enough for a folder's name in any script.
const SLUG_MAX: usize = 60;

#[derive(Clone, Debug)]
pub struct Export {
    pub package: Package,
    pub files: Files,
    /// What stayed behind.
    pub warnings: Vec<String>,
}

pub fn export(q: &Query<'_>, include: Include) -> Result<Export> {
    q.require_owner("export the company")?;
    let mask = binding::mask_of_company(q)?;
    let mut exporter = Exporter {
        q,
        mask: &mask,
        slugs: BTreeMap::new(),
        taken: BTreeSet::new(),
        warnings: Vec::new(),
    };
    let whole = exporter.package(include)?;
    let (package, mut warnings) = (binding::mask_json(whole.clone(), &mask)?, exporter.warnings);
    if package != whole {
        warnings.push("Some text held a secret's value, which is masked in the package".to_owned());
    }
    let files = package::write(&package)?;
    let size = files.values().map(|file| file.content.len()).sum();
    if let Err(limit) = package::check_size(files.len(), size) {
        warnings.push(format!("This is too large to import whole ({limit}); leave the tasks out"));
    }
    Ok(Export { package, files, warnings })
}

struct Exporter<'a, 'b> {
    q: &'a Query<'b>,
    mask: &'a dyn Fn(String) -> String,
    slugs: BTreeMap<Uuid, String>,
    taken: BTreeSet<(&'static str, String)>,
    warnings: Vec<String>,
}

/// The records, if they are to be exported. The others are still named, for an import beside them.
fn wanted<T>(is_included: bool, records: Vec<T>) -> impl Iterator<Item = T> {
    records.into_iter().filter(move |_| is_included)
}

impl Exporter<'_, '_> {
    fn package(&mut self, include: Include) -> Result<Package> {
        let (tx, id) = (self.q.tx, self.q.company.id);
        let (agents, proposed): (Vec<_>, Vec<_>) = tx
            .agents(id, Page::ALL)?
            .items
            .into_iter()
            .partition(|it| it.standing != Standing::PendingApproval);
        let unhired = wanted(include.agents, proposed);
        self.warnings.extend(
            unhired.map(|it| format!("{} is left out: the hire is not approved", it.name())),
        );
        let (goals, projects) = (tx.goals(id, Page::ALL)?.items, tx.projects(id, Page::ALL)?.items);
        let (skills, routines) =
            (tx.skills(id, Page::ALL)?.items, tx.routines(id, Page::ALL)?.items);
        let mut issues = Vec::new();
        if include.issues {
            issues = tx.issues(id, &IssueFilter::default(), Page::ALL)?.items;
            issues.sort_by_key(|it| it.key.number());
        }
        agents.iter().for_each(|it| self.name("agents", it.id.0, &it.url_key));
        goals.iter().for_each(|it| self.name("goals", it.id.0, &it.title));
        projects.iter().for_each(|it| self.name("projects", it.id.0, &it.url_key));
        skills.iter().for_each(|it| self.name("skills", it.id.0, &it.slug));
        issues.iter().for_each(|it| self.name("tasks", it.id.0, &it.key.0));
        routines.iter().for_each(|it| self.name("tasks", it.id.0, &it.title));

        let labels = tx.labels(id, Page::ALL)?.items.into_iter();
        let mut package = Package {
            company: self.company()?,
            goals: goals.into_iter().map(|it| self.goal(it)).collect(),
            labels: labels.map(|it| package::Label { name: it.name, color: it.color }).collect(),
            skills: wanted(include.skills, skills)
                .map(|it| self.skill(it))
                .collect::<Result<_>>()?,
            agents: wanted(include.agents, agents)
                .map(|it| self.agent(it))
                .collect::<Result<_>>()?,
            projects: wanted(include.projects, projects)
                .map(|it| self.project(it))
                .collect::<Result<_>>()?,
            tasks: issues.into_iter().map(|it| self.task(it)).collect::<Result<_>>()?,
            routines: wanted(include.routines, routines)
                .map(|it| self.routine(it))
                .collect::<Result<_>>()?,
        };
        package.retain(include);
        Ok(package)
    }

    /// Gives a record a slug that no other in its folder has.
    fn name(&mut self, folder: &'static str, id: Uuid, name: &str) {
        let most = if folder == "skills" { skill::SLUG_MAX } else { SLUG_MAX };
        let base = package::slug(text::head(name, most));
        let numbered = (2u32..).map(|number| format!("{base}-{number}"));
        let is_free = |slug: &String| self.taken.insert((folder, slug.clone()));
        self.slugs.extend(
            [base.clone()].into_iter().chain(numbered).find(is_free).map(|slug| (id, slug)),
        );
    }

    /// Absent for an agent that has been terminated.
    fn slug(&self, id: Uuid) -> Option<String> {
        self.slugs.get(&id).cloned()
    }

    fn own_slug(&self, id: Uuid) -> String {
        self.slug(id).unwrap_or_default()
    }

    fn party(&self, party: &Party) -> Option<String> {
        match party {
            Party::Agent(id) => self.slug(id.0),
            Party::Person(_) => Some(IMPORTER.to_owned()),
        }
    }

    fn company(&self) -> Result<package::Company> {
        let company = self.q.company.clone();
        Ok(package::Company {
            setup: package::CompanySetup {
                require_board_approval_for_new_agents: Some(company.hires_need_approval),
            },
            extra: package::CompanyExtra {
                budgets: self.budgets(company.id.0)?,
                working_hours: company.working_hours,
                max_concurrent_runs: Some(company.max_concurrent_runs)
                    .filter(|it| *it != DEFAULT_MAX_CONCURRENT_RUNS),
            },
            name: company.name,
            description: company.description,
        })
    }

    fn budgets(&self, scope: Uuid) -> Result<Vec<package::Budget>> {
        let written = |it: Budget| {
            let figure = |count: u64| count as f64 / package::Budget::scale(it.unit);
            package::Budget {
                amount: figure(it.amount),
                unit: Some(it.unit),
                period: Some(it.period),
                warn_percent: Some(it.warn_percent).filter(|it| *it != WARN_PERCENT),
                hard_stop: (!it.hard_stop).then_some(false),
                allowance: it.allowance.map(figure),
            }
        };
        let mut budgets = self.q.tx.budgets_of(scope)?;
        budgets.sort_by_key(|it| (it.unit, it.period));
        Ok(budgets.into_iter().map(written).collect())
    }

    fn goal(&self, goal: Goal) -> package::Goal {
        package::Goal {
            slug: self.own_slug(goal.id.0),
            title: goal.title,
            description: goal.description,
            level: Some(goal.level),
            status: Some(goal.status),
            parent: goal.parent_id.and_then(|it| self.slug(it.0)),
            owner: goal.owner_agent_id.and_then(|it| self.slug(it.0)),
        }
    }

    fn skill(&self, skill: skill::Skill) -> Result<package::Skill> {
        Ok(package::Skill {
            slug: self.own_slug(skill.id.0),
            files: crate::skill::get(self.q, skill.id, None)?.bundle.files,
            extra: package::SkillExtra { name: Some(skill.name) },
        })
    }

    /// The plain variables that `travels` accepts keep their values. The rest are only named.
    fn variables(
        &mut self,
        holder: &str,
        env: &Environment,
        travels: impl Fn(&str, &str) -> bool,
    ) -> Variables {
        let plain = env.iter().map(|(name, value)| {
            let is_open = travels(name, value) && (self.mask)(value.to_owned()) == value;
            (name.to_owned(), if is_open { Input::plain(value) } else { Input::secret() })
        });
        let bound = env.secret_refs().map(|(name, _)| (name.to_owned(), Input::secret()));
        let variables: Variables = plain.chain(bound).collect();
        let withheld = variables.iter().filter(|(_, it)| it.value().is_none());
        self.warnings.extend(
            withheld
                .map(|(name, _)| format!("{holder}: {name} stays behind, and must be set again")),
        );
        variables
    }

    fn env(&mut self, holder: &str, env: &Environment) -> Variables {
        self.variables(holder, env, |name, value| !masking::may_be_secret(name, value))
    }
}
