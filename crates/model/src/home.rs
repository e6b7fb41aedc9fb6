//! Where things are in a server's home directory.

use std::path::{Path, PathBuf};

use crate::id::{AgentId, AttachmentId, IssueId, RunId, WorkspaceId};

#[derive(Clone, Debug, PartialEq)]
pub struct Home(PathBuf);

impl Home {
    /// `root` must be absolute, since supervisors and agents start in other directories.
    pub fn new(root: PathBuf) -> Self {
        Self(root)
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("bulldog.db")
    }

    pub fn board_token(&self) -> PathBuf {
        self.0.join("board-token")
    }

    /// Holds a copy of the binary for each version that has started a run.
    pub fn binaries(&self) -> PathBuf {
        self.0.join("bin")
    }

    pub fn attachments(&self) -> PathBuf {
        self.0.join("attachments")
    }

    pub fn attachment(&self, id: AttachmentId) -> PathBuf {
        self.attachments().join(id.to_string())
    }

    pub fn agent_home(&self, id: AgentId) -> PathBuf {
        self.0.join("agents").join(id.to_string())
    }

    pub fn issue_folder(&self, id: IssueId) -> PathBuf {
        self.0.join("workspaces").join(id.to_string())
    }

    /// The master keys of the secrets, unless the environment has them.
    pub fn secrets_key(&self) -> PathBuf {
        self.0.join("secrets.key")
    }

    /// The key by which OpenClaw gateways know this server.
    pub fn device_key(&self) -> PathBuf {
        self.0.join("device.key")
    }

    pub fn worktrees(&self) -> PathBuf {
        self.0.join("worktrees")
    }

    /// Bulldog's clone of a project's repository.
    pub fn clone_of(&self, id: WorkspaceId) -> PathBuf {
        self.0.join("repositories").join(id.to_string())
    }

    pub fn runs(&self) -> PathBuf {
        self.0.join("runs")
    }

    pub fn run(&self, id: RunId) -> RunDir {
        RunDir(self.runs().join(id.to_string()))
    }

    /// Copies of the output of runs that were elsewhere.
    pub fn mirrors(&self) -> PathBuf {
        self.0.join("mirrors")
    }

    pub fn mirror(&self, id: RunId) -> RunDir {
        RunDir(self.mirrors().join(id.to_string()))
    }

    /// Tells this node's supervisors how long their agents may go on.
    pub fn lease(&self) -> PathBuf {
        self.0.join("lease.json")
    }
}

/// One run's directory. The files named here are read outside the runner.
#[derive(Clone, Debug, PartialEq)]
pub struct RunDir(pub PathBuf);

impl RunDir {
    /// JSON lines of [`crate::spool::LogLine`]. Its modification time is that of the last output.
    pub fn log(&self) -> PathBuf {
        self.0.join("log.jsonl")
    }

    /// JSON lines of [`crate::spool::TranscriptLine`].
    pub fn transcript(&self) -> PathBuf {
        self.0.join("transcript.jsonl")
    }
}
