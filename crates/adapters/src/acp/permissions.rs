//! Answers an agent that asks whether it may make a tool call. Nobody is there to be asked.

use agent_client_protocol_schema::v1::PermissionOptionKind::{
    AllowAlways, AllowOnce, RejectAlways, RejectOnce,
};
use agent_client_protocol_schema::v1::{
    PermissionOption, RequestPermissionOutcome, SelectedPermissionOutcome, ToolCall, ToolKind,
};
use bulldog_model::{adapter::PermissionPolicy, text};
use serde_json::json;

use crate::transcript::{self, SUMMARY_MAX};
use crate::{coding::Turn, context::MCP_SERVER};

pub fn answer(
    policy: PermissionPolicy,
    call: &ToolCall,
    options: &[PermissionOption],
    turn: &mut Turn,
) -> RequestPermissionOutcome {
    let allowed = allows(policy, call);
    if !allowed {
        let denial = text::gist(&call.title, SUMMARY_MAX);
        turn.show(transcript::notice(&format!("Permission denied for {denial}")));
        turn.deny(denial);
    }
    // "Always" is the last resort, since an agent may write it into its user's settings.
    let kinds = if allowed { [AllowOnce, AllowAlways] } else { [RejectOnce, RejectAlways] };
    match kinds.iter().find_map(|kind| options.iter().find(|option| option.kind == *kind)) {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(
            option.option_id.clone(),
        )),
        None => RequestPermissionOutcome::Cancelled,
    }
}

/// Without Bulldog's own tools an agent could not say how its work ended, so those are always allowed.
fn allows(policy: PermissionPolicy, call: &ToolCall) -> bool {
    let reads = matches!(call.kind, ToolKind::Read | ToolKind::Search | ToolKind::Think);
    match policy {
        PermissionPolicy::Allow => true,
        PermissionPolicy::ReadOnly => reads || is_bulldogs(call),
        PermissionPolicy::Deny => is_bulldogs(call),
    }
}

/// As the bridges to Claude Code and to Codex mark it. A title proves nothing: the model writes some.
fn is_bulldogs(call: &ToolCall) -> bool {
    let prefix = format!("mcp__{MCP_SERVER}__");
    call.name.as_ref().is_some_and(|name| name.starts_with(&prefix))
        || (json!(call.meta)["is_mcp_tool_call"] == true
            && json!(call.raw_input)["server"] == MCP_SERVER)
}
