//! The parts of the gateway's frames that Bulldog reads.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Frame {
    Res(Reply),
    Event {
        event: String,
        #[serde(default)]
        payload: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Reply {
    pub id: String,
    #[serde(default)]
    pub payload: Value,
    pub error: Option<Refusal>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Refusal {
    pub code: String,
    pub message: String,
    pub details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Details {
    pub code: String,
    /// Of a pairing request.
    pub request_id: Option<String>,
}

/// The payload of `connect.challenge`.
#[derive(Deserialize)]
pub struct Challenge {
    pub nonce: String,
    /// The gateway's clock, in milliseconds.
    pub ts: u64,
}

/// The answer to `connect`.
#[derive(Default, Deserialize)]
pub struct Hello {
    pub server: Server,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub version: String,
    /// New at each start of the gateway.
    pub boot_id: Option<String>,
}

/// The payload of an `agent` event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub run_id: String,
    pub session_id: Option<String>,
    pub stream: Topic,
    #[serde(default)]
    pub data: Data,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Assistant,
    Thinking,
    Tool,
    Lifecycle,
    Usage,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Data {
    pub phase: Option<String>,
    /// All of the passage so far.
    pub text: Option<String>,
    pub item_id: Option<String>,
    pub name: String,
    pub tool_call_id: String,
    pub args: Value,
    pub result: Value,
    pub is_error: bool,
    pub error_observation: Option<Observation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub failover_reason: Option<Reason>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[serde(alias = "auth_permanent")]
    Auth,
    #[serde(alias = "billing")]
    RateLimit,
    #[serde(alias = "format", alias = "session_expired")]
    ContextOverflow,
    ModelNotFound,
    #[serde(other)]
    Other,
}

/// An answer to `agent`: first that the run is accepted, and at its end how it went.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub status: Option<Status>,
    pub summary: String,
    pub result: Outcome,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Accepted,
    /// The request is a repeat, and will not be answered again.
    InFlight,
    Ok,
    /// Also said of a run that was aborted.
    Timeout,
    #[serde(other)]
    Error,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub payloads: Vec<Words>,
    pub meta: Meta,
}

#[derive(Deserialize)]
pub struct Words {
    pub text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub agent_meta: AgentMeta,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentMeta {
    pub session_id: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    /// [`Tokens`], of this run alone.
    pub usage: Option<Value>,
    /// The input of the last call of the model.
    pub prompt_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tokens {
    /// Leaves out what was read from the cache, or written to it.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub cost: Cost,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Cost {
    /// Zero if the gateway has no price for the model.
    pub total: f64,
}
