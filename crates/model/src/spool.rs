//! What a supervisor writes in its run's directory.
//!
//! A supervisor can outlive the server that started it, so a newer server must read what an older
//! supervisor wrote: add fields with defaults, and raise [`VERSION`] for anything else.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{delivery::Landing, worktree::TreeState};
use crate::{failure::Failure, time::Timestamp, usage::Reading, words};

pub const VERSION: u32 = 1;

words! {
    pub enum Stream { Stdout, Stderr }
}

/// One line of the log: output as the agent wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    pub ts: Timestamp,
    pub stream: Stream,
    pub chunk: String,
}

/// One line of the transcript: what the agent did, in the same terms for every adapter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TranscriptLine {
    pub ts: Timestamp,
    #[serde(flatten)]
    pub entry: TranscriptEntry,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum TranscriptEntry {
    Text {
        text: String,
    },
    Thinking {
        text: String,
    },
    /// `summary` is the call on one line, such as the command or the file.
    ToolCall {
        id: String,
        tool: String,
        summary: String,
        input: serde_json::Value,
    },
    ToolResult {
        id: String,
        output: String,
        failed: bool,
    },
    /// A change to a file by the call `id`, as a unified diff.
    Diff {
        id: String,
        path: String,
        patch: String,
    },
    /// The tool's totals so far, as it gave them.
    #[serde(rename_all = "camelCase")]
    Usage {
        input_tokens: u64,
        cached_input_tokens: u64,
        output_tokens: u64,
        cost_usd: Option<f64>,
    },
    /// Output that the adapter does not interpret.
    Output {
        stream: Stream,
        text: String,
    },
    /// A remark by Bulldog or by the tool: a retry, a denied permission, a cut.
    Notice {
        text: String,
    },
}

/// One line of the reports: a fact for the run's record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Report {
    /// The agent's process exists.
    Invoked {
        at: Timestamp,
        pid: Option<u32>,
        command: String,
    },
    Tool {
        version: String,
    },
    Session {
        id: String,
    },
    Usage(Reading),
    /// The size of the conversation at the model's last reply.
    Context {
        tokens: u64,
    },
    /// The agent says more than its adapter's level promises.
    Instrumented,
    /// Whether a remote agent may be working on the run.
    Remote {
        live: bool,
    },
    /// The worktree is made and ready for use.
    Provisioned,
    /// The branch has been cut from this commit of its target, or has taken it in.
    Forked {
        branch: String,
        base: String,
        commit: String,
    },
    /// The commit at which the run found its git work tree.
    StartCommit {
        commit: String,
    },
    /// The verify command has passed on this commit.
    Verified {
        commit: String,
    },
}

/// How a run ended. It is written only once all of the run's processes are gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub version: u32,
    pub ended_at: Timestamp,
    pub ending: Ending,
    #[serde(default)]
    pub exit: Exit,
    /// The agent is known to have been given its briefing. If not, its wakeups pass on.
    pub briefed: bool,
    /// The git work tree in which it ran is not as it found it.
    #[serde(default)]
    pub changed_files: bool,
    #[serde(default)]
    pub output: Output,
    /// Absent outside a git work tree.
    #[serde(default)]
    pub tree: Option<TreeState>,
    /// What a run with no agent in it found.
    #[serde(default)]
    pub landing: Option<Landing>,
}

impl RunResult {
    /// The result of a run whose agent was never heard from.
    pub fn unheard(ending: Ending, ended_at: Timestamp) -> Self {
        Self {
            version: VERSION,
            ended_at,
            ending,
            exit: Exit::default(),
            briefed: false,
            changed_files: false,
            output: Output::default(),
            tree: None,
            landing: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    /// The agent has been handed its task, and will not say how that ends. It has this long.
    Delivered {
        wait_sec: u32,
    },
    /// It was ended because the server asked.
    Stopped,
    Failed(Failure),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exit {
    pub code: Option<i32>,
    /// The signal's name, such as `SIGKILL`.
    pub signal: Option<String>,
}

/// The bounded part of a run's output that is kept in its record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    pub final_message: Option<String>,
    pub stdout_tail: String,
    pub stderr_tail: String,
    /// The tool calls that the tool's own permission rules refused, one line each.
    pub permission_denials: Vec<String>,
}
