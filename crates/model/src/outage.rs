//! Outages: one cause, such as a spent quota or a missing command, that holds many issues.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, CompanyId, IssueId, OutageId, ProjectId, RunId};
use crate::{time::Timestamp, words};

/// Whose runs an outage holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutageScope {
    Agent(AgentId),
    /// The agent's runs on its fallback at this index. Its other runtimes are still used.
    Fallback(AgentId, usize),
    /// Every agent that signs in to a provider in the same way.
    Account(String),
    /// Every run that would work in the project's folder.
    Project(ProjectId),
    Issue(IssueId),
}

impl OutageScope {
    /// Whether the `other` is this scope, or a part of it.
    pub fn includes(&self, other: &Self) -> bool {
        self == other || matches!(other, Self::Fallback(agent, _) if *self == Self::Agent(*agent))
    }
}

words! {
    pub enum OutageCause { Quota, Login, Configuration, Workspace, Worktree }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outage {
    pub id: OutageId,
    pub company_id: CompanyId,
    pub scope: OutageScope,
    pub cause: OutageCause,
    pub message: String,
    /// The run that met it, and that run's agent.
    pub run_id: RunId,
    pub agent_id: AgentId,
    pub since: Timestamp,
    /// When it lifts by itself. Without this it needs a person.
    pub until: Option<Timestamp>,
}
