//! What each kind of adapter can do, beyond starting its agent.

use bulldog_model::adapter::AdapterKind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// The next run on an issue continues the same conversation.
    Sessions,
    /// Text, tool calls and their results, rather than plain output.
    Transcript,
    Diffs,
    Tokens,
    /// The agent's own figure. Without it a cost is estimated from the tokens.
    Cost,
    /// The size of the conversation, by which a session is rotated.
    ContextSize,
    /// A spent usage limit is told apart from other failures.
    Quota,
    Skills,
    /// The agent is given Bulldog's MCP server.
    Mcp,
    Sandbox,
}

/// The most that an agent of this kind can give. A script or a plugin may give less.
pub fn supports(kind: AdapterKind) -> &'static [Feature] {
    use {AdapterKind::*, Feature::*};
    match kind {
        ClaudeLocal | OpencodeLocal | PiLocal | Acp => {
            &[Sessions, Transcript, Diffs, Tokens, Cost, ContextSize, Quota, Skills, Mcp, Sandbox]
        }
        CodexLocal => {
            &[Sessions, Transcript, Diffs, Tokens, ContextSize, Quota, Skills, Mcp, Sandbox]
        }
        GeminiLocal => &[Sessions, Transcript, Diffs, Tokens, Quota, Skills, Mcp, Sandbox],
        Cursor => &[Sessions, Transcript, Diffs, Tokens, Quota, Skills, Sandbox],
        Process | Plugin => {
            &[Sessions, Transcript, Diffs, Tokens, Cost, ContextSize, Quota, Skills, Sandbox]
        }
        Http => &[Sessions, Tokens, Cost],
        OpenclawGateway => &[Sessions, Transcript, Tokens, Cost, ContextSize, Quota],
    }
}
