//! The agents, projects and routines to whose variables secrets are bound.

use bulldog_api::wire;
use bulldog_model::{environment::Environment, id::CompanyId};
use clap::Args;
use serde_json::json;

use crate::client::Client;
use crate::error::Result;
use crate::view;

#[derive(Args)]
#[group(id = "holders")]
pub struct Holders {
    /// For this agent's runs
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// For every run on this project's issues
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
    /// For every run on this routine's issues
    #[arg(long, value_name = "NAME")]
    routine: Vec<String>,
}

impl Holders {
    pub fn find(&self, client: &Client, company: CompanyId) -> Result<Vec<Holder>> {
        let agents =
            self.agent.iter().map(|name| Ok(Holder::Agent(client.agent(company, name)?.into())));
        let projects = self
            .project
            .iter()
            .map(|name| Ok(Holder::Project(client.project(company, name)?.into())));
        let routines = self
            .routine
            .iter()
            .map(|name| Ok(Holder::Routine(client.routine(company, name)?.into())));
        agents.chain(projects).chain(routines).collect()
    }
}

pub enum Holder {
    Agent(Box<wire::Agent>),
    Project(Box<wire::Project>),
    Routine(Box<wire::Routine>),
}

impl Holder {
    pub fn of(client: &Client, binding: &wire::SecretBinding) -> Result<Self> {
        match binding.kind {
            wire::SecretHolder::Agent => {
                client.get(&format!("/agents/{}", binding.id)).map(Self::Agent)
            }
            wire::SecretHolder::Project => {
                client.get(&format!("/projects/{}", binding.id)).map(Self::Project)
            }
            wire::SecretHolder::Routine => {
                client.get(&format!("/routines/{}", binding.id)).map(Self::Routine)
            }
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Agent(agent) => &agent.config.name,
            Self::Project(project) => &project.name,
            Self::Routine(routine) => &routine.title,
        }
    }

    pub fn variables(&self) -> Result<Environment> {
        match self {
            Self::Agent(agent) => view::agent::variables(agent),
            Self::Project(project) => Ok(project.env.clone()),
            Self::Routine(routine) => Ok(routine.env.clone()),
        }
    }

    pub fn set_variables(&self, client: &Client, env: &Environment) -> Result {
        let (path, change) = match self {
            Self::Agent(it) => {
                (format!("/agents/{}", it.id), json!({"adapterConfig": {"env": env}}))
            }
            Self::Project(it) => (format!("/projects/{}", it.id), json!({"env": env})),
            Self::Routine(it) => (format!("/routines/{}", it.id), json!({"env": env})),
        };
        client.patch::<serde::de::IgnoredAny>(&path, &change).map(drop)
    }
}
