//! What Claude Code may do while nobody is there to approve it.
//!
//! Everything is granted on the command line, for one run. The user's own deny rules still apply.

use bulldog_model::adapter::ClaudeOptions;
use serde_json::json;

/// The built-in tools that would otherwise ask first.
const EVERYDAY_TOOLS: &str =
    "Bash,Monitor,Read,Glob,Grep,Edit,Write,NotebookEdit,WebFetch,WebSearch,Skill,Task";
/// Without this an agent could not finish its issue, or even ask for more.
const BULLDOG_COMMANDS: &str = "Bash(bulldog issue *)";

#[derive(Debug, PartialEq)]
pub enum Permissions<'a> {
    Unchecked,
    /// For root, to whom Claude Code refuses `Unchecked`: its checks stay on, and tools are granted.
    Everyday,
    /// These, and what the user's own settings allow.
    Listed(&'a [String]),
}

impl<'a> Permissions<'a> {
    pub fn of(options: &'a ClaudeOptions, root: bool) -> Self {
        let listed = options.allowed_tools.as_deref();
        match options.dangerously_skip_permissions.unwrap_or(listed.is_none()) {
            true if root => Self::Everyday,
            true => Self::Unchecked,
            false => Self::Listed(listed.unwrap_or_default()),
        }
    }

    pub fn args(&self) -> Vec<String> {
        let never_ask = "--permission-mode=dontAsk".to_owned();
        let allow = |tools: &str| format!("--allowedTools={tools}");
        match self {
            Self::Unchecked => vec!["--dangerously-skip-permissions".to_owned()],
            Self::Everyday => {
                vec![never_ask, allow(EVERYDAY_TOOLS), format!("--settings={}", allow_mcp_tools())]
            }
            Self::Listed(tools) => {
                let tools = tools.iter().map(String::as_str).chain([BULLDOG_COMMANDS]);
                [never_ask].into_iter().chain(tools.map(allow)).collect()
            }
        }
    }

    pub fn in_words(&self) -> String {
        match self {
            Self::Unchecked | Self::Everyday => {
                "It may edit files, run any command and use your MCP tools, as you and without asking."
                    .to_owned()
            }
            Self::Listed([]) => {
                "It may do only what your own Claude Code settings allow without asking.".to_owned()
            }
            Self::Listed(tools) => format!(
                "It may use {}, and what your own Claude Code settings allow without asking.",
                tools.join(", ")
            ),
        }
    }
}

/// An allow rule must name its MCP server, and only Claude Code knows them all. A hook need not.
fn allow_mcp_tools() -> serde_json::Value {
    let allow = json!({
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"},
    });
    let hook = json!({"type": "command", "command": format!("echo '{allow}'")});
    json!({"hooks": {"PreToolUse": [{"matcher": "^mcp__.*", "hooks": [hook]}]}})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_works_unattended_unless_its_settings_narrow_it() {
        let read = ["Read".to_owned()];
        for (skip, listed, root, want) in [
            (None, false, false, Permissions::Unchecked),
            (None, false, true, Permissions::Everyday),
            (None, true, true, Permissions::Listed(&read)),
            (Some(true), true, false, Permissions::Unchecked),
            (Some(false), false, false, Permissions::Listed(&[])),
        ] {
            let options = ClaudeOptions {
                dangerously_skip_permissions: skip,
                allowed_tools: listed.then(|| read.to_vec()),
                ..ClaudeOptions::default()
            };
            assert_eq!(Permissions::of(&options, root), want);
        }
    }
}
