//! What an adapter is told about its run.

use std::path::PathBuf;

use bulldog_model::id::{AgentId, CompanyId, IssueId, RunId};
use serde::{Deserialize, Serialize};

use crate::variables::Variables;

/// It holds the run's token, so it is never written to disk and has no `Debug`.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunContext {
    pub run: RunId,
    pub company: CompanyId,
    pub agent: AgentId,
    pub agent_name: String,
    pub issue: Option<IssueId>,
    /// Who the agent is, its task and why it woke, as one prompt.
    pub briefing: String,
    /// The provider session to continue.
    pub session: Option<String>,
    /// The program that the agent's settings name.
    pub command: Option<String>,
    pub cwd: PathBuf,
    /// The agent's whole environment.
    pub env: Variables,
}
