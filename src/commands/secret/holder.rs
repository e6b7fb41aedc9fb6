//! The agents and projects to whose variables secrets are bound.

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
}

impl Holders {
    pub fn find(&self, client: &Client, company: CompanyId) -> Result<Vec<Holder>> {
        let agents =
            self.agent.iter().map(|name| Ok(Holder::Agent(client.agent(company, name)?.into())));
        let projects = self
            .project
            .iter()
            .map(|name| Ok(Holder::Project(client.project(company, name)?.into())));
        agents.chain(projects).collect()
    }
}

pub enum Holder {
    Agent(Box<wire::Agent>),
    Project(Box<wire::Project>),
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
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Agent(agent) => &agent.config.name,
            Self::Project(project) => &project.name,
        }
    }

    pub fn variables(&self) -> Result<Environment> {
        match self {
            Self::Agent(agent) => view::agent::variables(agent),
            Self::Project(project) => Ok(project.env.clone()),
        }
    }

    pub fn set_variables(&self, client: &Client, env: &Environment) -> Result {
        let (path, change) = match self {
            Self::Agent(it) => {
                (format!("/agents/{}", it.id), json!({"adapterConfig": {"env": env}}))
            }
            Self::Project(it) => (format!("/projects/{}", it.id), json!({"env": env})),
        };
        client.patch::<serde::de::IgnoredAny>(&path, &change).map(drop)
    }
}
