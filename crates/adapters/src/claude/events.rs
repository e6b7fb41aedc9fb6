//! The parts of Claude Code's `stream-json` output that Bulldog reads. The rest is ignored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    System(System),
    Assistant(Assistant),
    User {
        message: Message,
        /// Each tool has a shape of its own here. See [`FileChange`].
        #[serde(default)]
        tool_use_result: Value,
    },
    #[serde(rename = "rate_limit_event")]
    RateLimit {
        rate_limit_info: RateLimit,
    },
    Result(Final),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum System {
    Init {
        session_id: Option<String>,
        claude_code_version: Option<String>,
        #[serde(default)]
        mcp_servers: Vec<McpServer>,
    },
    ApiRetry {
        attempt: u32,
        error: Option<ApiError>,
        error_status: Option<u16>,
    },
    PermissionDenied {
        tool_name: String,
        message: Option<String>,
    },
    CompactBoundary {},
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct McpServer {
    pub name: String,
    pub status: String,
}

#[derive(Deserialize)]
pub struct Assistant {
    pub message: Message,
    /// Set if Claude Code made the message up to describe a failed request.
    pub error: Option<ApiError>,
    /// Set for a subagent, which has a conversation of its own.
    pub parent_tool_use_id: Option<String>,
}

/// What the tools that edit and write files give as their result.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    pub file_path: String,
    /// Empty for a new file.
    pub structured_patch: Vec<Hunk>,
    pub original_file: Option<String>,
    pub content: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    pub old_start: u64,
    pub old_lines: u64,
    pub new_start: u64,
    pub new_lines: u64,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApiError {
    AuthenticationFailed,
    BillingError,
    RateLimit,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub content: Content,
    pub usage: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

impl Content {
    pub fn blocks(self) -> Vec<Block> {
        match self {
            Self::Text(text) => vec![Block::Text { text }],
            Self::Blocks(blocks) => blocks,
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
    },
    Thinking {
        thinking: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<Content>,
        is_error: Option<bool>,
    },
    #[serde(other)]
    Other,
}

/// Messages spell these in snake case, and the totals by model in camel case.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tokens {
    #[serde(alias = "inputTokens")]
    pub input_tokens: Option<u64>,
    #[serde(alias = "cacheCreationInputTokens")]
    pub cache_creation_input_tokens: Option<u64>,
    #[serde(alias = "cacheReadInputTokens")]
    pub cache_read_input_tokens: Option<u64>,
    #[serde(alias = "outputTokens")]
    pub output_tokens: Option<u64>,
    #[serde(rename = "costUSD")]
    pub dollars: Option<f64>,
    #[serde(rename = "costBasis")]
    pub cost_basis: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    pub status: String,
    /// Unix seconds.
    pub resets_at: Option<i64>,
}

/// The `result` event. Background work can add a turn, and so another one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Final {
    pub subtype: String,
    pub is_error: bool,
    pub terminal_reason: Option<TerminalReason>,
    pub api_error_status: Option<u16>,
    pub result: Option<String>,
    pub errors: Vec<String>,
    pub permission_denials: Vec<Denial>,
    /// For the whole session.
    pub total_cost_usd: Option<f64>,
    /// Leaves out compaction, and the reply that broke a budget.
    pub usage: Option<Tokens>,
    /// The only figures that are both complete and this run's own.
    pub model_usage_since_last_result: Option<BTreeMap<String, Tokens>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TerminalReason {
    ApiError,
    PromptTooLong,
    #[serde(alias = "aborted_tools", alias = "aborted_streaming")]
    Aborted,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Denial {
    pub tool_name: String,
    #[serde(default)]
    pub tool_input: Value,
}
