//! The parts of `codex exec --json` that Bulldog reads. The rest is ignored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum Event {
    #[serde(rename = "thread.started")]
    ThreadStarted { thread_id: String },
    #[serde(rename = "item.started")]
    ItemStarted { item: Item },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "turn.completed")]
    TurnCompleted { usage: Option<Tokens> },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: Problem },
    /// It may be no more than a retry.
    #[serde(rename = "error")]
    Error(Problem),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Problem {
    pub message: String,
}

#[derive(Deserialize)]
pub struct Item {
    pub id: String,
    pub status: Option<Status>,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Completed,
    /// Codex's own rules did not allow it.
    Declined,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    AgentMessage {
        text: String,
    },
    Reasoning {
        text: String,
    },
    CommandExecution {
        command: String,
        #[serde(default)]
        aggregated_output: String,
    },
    /// It names the files. What changed in them is only in the rollout.
    FileChange {
        changes: Vec<ChangedFile>,
    },
    McpToolCall {
        server: String,
        tool: String,
        #[serde(default)]
        arguments: Value,
        result: Option<McpResult>,
        error: Option<Problem>,
    },
    WebSearch {
        query: String,
    },
    /// A warning, after which the turn goes on.
    Error(Problem),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct ChangedFile {
    pub path: String,
}

#[derive(Deserialize)]
pub struct McpResult {
    pub content: Vec<McpContent>,
}

#[derive(Deserialize)]
pub struct McpContent {
    pub text: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// With the cached ones.
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    /// With those of reasoning.
    pub output_tokens: u64,
}
