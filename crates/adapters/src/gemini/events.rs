//! What `gemini --output-format stream-json` prints.

use bulldog_model::usage::Usage;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Init {
        session_id: String,
    },
    /// The model's come in pieces.
    Message {
        role: String,
        content: String,
    },
    ToolUse {
        tool_id: String,
        tool_name: String,
        #[serde(default)]
        parameters: Value,
    },
    ToolResult {
        tool_id: String,
        status: Status,
        output: Option<String>,
        error: Option<Error>,
    },
    /// A warning, or the reason for a result that gives none.
    Error(Error),
    Result {
        status: Status,
        error: Option<Error>,
        #[serde(default)]
        stats: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Success,
    #[serde(other)]
    Error,
}

#[derive(Deserialize)]
pub struct Error {
    pub message: String,
}

/// Reads a result's `stats`, and names the model that did the most.
pub fn usage(stats: &Value) -> Usage {
    let count = |name: &str| stats[name].as_u64().unwrap_or(0);
    let models = stats["models"].as_object().into_iter().flatten();
    let busiest = models.max_by_key(|(_, stats)| stats["total_tokens"].as_u64());
    Usage {
        provider: Some("google".to_owned()),
        model: busiest.map(|(name, _)| name.clone()),
        input_tokens: count("input_tokens").saturating_sub(count("cached")),
        cached_input_tokens: count("cached"),
        // Thinking is billed as output, but is counted only in the total.
        output_tokens: count("total_tokens").saturating_sub(count("input_tokens")),
        cost: None,
    }
}
