//! Which parts of a package are taken, and what becomes of those that a company has already.

use std::collections::BTreeSet;

use bulldog_model::refusal::Refusal;

use crate::{Package, problem, slug};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Include {
    /// Its settings, budgets and goals. Its name always travels.
    pub company: bool,
    pub agents: bool,
    pub projects: bool,
    /// With the labels.
    pub issues: bool,
    pub routines: bool,
    pub skills: bool,
}

impl Include {
    pub const ALL: Self = Self {
        company: true,
        agents: true,
        projects: true,
        issues: true,
        routines: true,
        skills: true,
    };
}

impl Package {
    pub fn retain_agents(&mut self, names: &[String]) -> Result<(), Refusal> {
        let slugs: BTreeSet<_> = names.iter().map(|name| slug(name)).collect();
        self.agents.retain(|agent| slugs.contains(&agent.slug));
        match slugs.iter().find(|slug| self.agents.iter().all(|it| it.slug != **slug)) {
            Some(unknown) => Err(problem("the package", format!("has no agent {unknown}"))),
            None => Ok(()),
        }
    }

    pub fn retain(&mut self, include: Include) {
        if !include.company {
            let name = std::mem::take(&mut self.company.name);
            self.company = crate::Company { name, ..Default::default() };
        }
        self.goals.retain(|_| include.company);
        self.agents.retain(|_| include.agents);
        self.projects.retain(|_| include.projects);
        self.tasks.retain(|_| include.issues);
        self.labels.retain(|_| include.issues);
        self.routines.retain(|_| include.routines);
        self.skills.retain(|_| include.skills);
    }
}

/// What to do with a record whose name the company already has.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    serde::Serialize,
    serde::Deserialize,
    utoipa::ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = CollisionStrategy)]
pub enum Collision {
    /// Adds a second one. Goals and labels are shared instead.
    #[default]
    Rename,
    Skip,
    /// Gives it the package's settings. Tasks and labels are skipped instead.
    Replace,
}
