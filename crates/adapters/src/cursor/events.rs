//! The parts of Cursor's `stream-json` output that Bulldog reads. The rest is ignored.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    System {
        session_id: Option<String>,
    },
    /// It comes in pieces, and then once with no text.
    Thinking {
        text: Option<String>,
    },
    Assistant {
        message: Message,
    },
    ToolCall {
        subtype: Stage,
        call_id: String,
        /// One key, such as `shellToolCall`, names the tool and holds its `args` and `result`.
        tool_call: Map<String, Value>,
    },
    Result {
        #[serde(default)]
        is_error: bool,
        #[serde(default)]
        result: String,
        usage: Option<Tokens>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Started,
    Completed,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Message {
    pub content: Vec<Block>,
}

#[derive(Deserialize)]
pub struct Block {
    pub text: Option<String>,
}

/// The input leaves out what was read from the cache, or written to it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tokens {
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
}
