//! What `pi --mode json` prints. Messages are repeated in several events, of which one is read.

use bulldog_model::usage::{Micros, Usage};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Event {
    Session {
        id: String,
    },
    AgentStart {},
    MessageEnd {
        message: Message,
    },
    ToolExecutionStart {
        tool_call_id: String,
        tool_name: String,
        #[serde(default)]
        args: Value,
    },
    ToolExecutionEnd {
        tool_call_id: String,
        result: ToolOutput,
        is_error: bool,
    },
    AutoRetryStart {
        attempt: u32,
        error_message: String,
    },
    CompactionEnd {
        result: Option<Compaction>,
    },
    /// No retry or compaction will follow.
    AgentSettled {
        #[serde(default)]
        aborted: bool,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "role", rename_all = "camelCase")]
pub enum Message {
    Assistant(Reply),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub content: Vec<Block>,
    pub provider: Option<String>,
    pub model: Option<String>,
    #[serde(default)]
    pub usage: Value,
    pub stop_reason: StopReason,
    pub error_message: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StopReason {
    Length,
    Error,
    Aborted,
    #[serde(other)]
    Finished,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Block {
    Text {
        text: String,
    },
    Thinking {
        thinking: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct ToolOutput {
    #[serde(default)]
    pub content: Vec<Block>,
    /// Each tool has its own.
    #[serde(default)]
    pub details: Value,
}

#[derive(Deserialize)]
pub struct Compaction {
    #[serde(default)]
    pub usage: Value,
}

/// Reads a `usage`, whose input leaves out the cache and whose output includes the thinking.
pub fn usage(raw: &Value) -> Usage {
    let count = |name: &str| raw[name].as_u64().unwrap_or(0);
    Usage {
        input_tokens: count("input").saturating_add(count("cacheWrite")),
        cached_input_tokens: count("cacheRead"),
        output_tokens: count("output"),
        cost: raw["cost"]["total"].as_f64().map(Micros::from_dollars),
        ..Usage::default()
    }
}
