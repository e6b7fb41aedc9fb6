//! What an adapter is told about its run.

use std::path::PathBuf;

use bulldog_model::id::{AgentId, CompanyId, IssueId, RunId};
use serde::{Deserialize, Serialize};

use crate::variables::{SANDBOXED, Variables};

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
    pub kit: KitFiles,
}

impl RunContext {
    pub(crate) fn is_sandboxed(&self) -> bool {
        self.env.contains_key(SANDBOXED)
    }
}

/// An agent's skills and instructions, written out in the run's own directory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KitFiles {
    /// An adapter may add what its tool needs here. It is removed after the run.
    pub folder: PathBuf,
    /// The names of the folders in [`Self::skills_folder`].
    pub skills: Vec<String>,
    /// The file in [`Self::instructions_folder`] to be read first, if the agent has instructions.
    pub instructions: Option<PathBuf>,
}

impl KitFiles {
    pub fn skills_folder(&self) -> PathBuf {
        self.folder.join("skills")
    }

    pub fn instructions_folder(&self) -> PathBuf {
        self.folder.join("instructions")
    }
}
