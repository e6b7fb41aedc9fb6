//! What an adapter is told about its run.

use std::path::PathBuf;

use bulldog_model::id::{AgentId, CompanyId, IssueId, RunId};
use serde::{Deserialize, Serialize};

use crate::variables::{self, SANDBOXED, Variables};
use crate::{Program, Remote};

/// The name under which an agent knows Bulldog's MCP server.
pub(crate) const MCP_SERVER: &str = "bulldog";
/// What that server needs in order to act for the run.
const MCP_VARIABLES: &[&str] =
    &["PAPERCLIP_API_URL", "PAPERCLIP_API_KEY", "PAPERCLIP_RUN_ID", "PAPERCLIP_TASK_ID"];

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
    /// The money at which a tool that can stop itself is to do so.
    pub allowance_usd: Option<f64>,
    /// The run's own `bulldog`, unless the agent is to have no MCP server.
    pub mcp_command: Option<PathBuf>,
    pub remote: Remote,
}

impl RunContext {
    pub(crate) fn is_sandboxed(&self) -> bool {
        self.env.contains_key(SANDBOXED)
    }

    /// Bulldog's MCP server, for the agent to start. The token is among its variables, so only
    /// their names may go in a file or on a command line.
    pub fn mcp(&self) -> Option<Program> {
        Some(Program {
            path: self.mcp_command.clone()?,
            args: vec!["mcp".to_owned()],
            env: variables::select(&self.env, MCP_VARIABLES),
        })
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
