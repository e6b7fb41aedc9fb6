//! What `opencode run --format json` prints, and what `plugin.js` adds.

use bulldog_model::usage::{Micros, Usage};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    StepStart {
        #[serde(rename = "sessionID")]
        session: String,
    },
    Text {
        part: Words,
    },
    Reasoning {
        part: Words,
    },
    /// Printed only once the call has finished.
    ToolUse {
        part: Call,
    },
    StepFinish {
        part: Step,
    },
    SubagentStepFinish {
        part: Step,
    },
    /// Both times are Unix milliseconds.
    Retry {
        attempt: u32,
        message: String,
        timestamp: i64,
        next: i64,
    },
    Error {
        error: Error,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Words {
    pub text: String,
    /// OpenCode wrote them, to prompt the model.
    #[serde(default)]
    pub synthetic: bool,
}

#[derive(Deserialize)]
pub struct Call {
    pub tool: String,
    #[serde(rename = "callID")]
    pub id: String,
    pub state: CallState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CallState {
    pub input: Value,
    pub output: String,
    pub error: Option<String>,
    /// Each tool has its own.
    pub metadata: Value,
}

/// One reply of the model, with the calls that it made.
#[derive(Deserialize)]
pub struct Step {
    pub reason: String,
    #[serde(default)]
    pub tokens: Value,
    pub cost: Option<f64>,
}

impl Step {
    pub fn usage(&self) -> Usage {
        let count = |path| self.tokens.pointer(path).and_then(Value::as_u64).unwrap_or(0);
        Usage {
            input_tokens: count("/input").saturating_add(count("/cache/write")),
            cached_input_tokens: count("/cache/read"),
            output_tokens: count("/output").saturating_add(count("/reasoning")),
            cost: self.cost.map(Micros::from_dollars),
            ..Usage::default()
        }
    }
}

#[derive(Deserialize)]
pub struct Error {
    pub name: ErrorName,
    #[serde(default)]
    pub data: ErrorData,
}

#[derive(Deserialize)]
pub enum ErrorName {
    #[serde(rename = "APIError")]
    Api,
    #[serde(rename = "ProviderAuthError")]
    Auth,
    #[serde(rename = "ContextOverflowError")]
    Overflow,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ErrorData {
    pub message: Option<String>,
    pub status_code: Option<u16>,
    pub response_body: String,
}
