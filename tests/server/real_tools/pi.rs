//! Pi.

use super::guest::{self, Steps};
use crate::harness::*;

fn pi(model: &str) -> RealTool {
    let cost = json!({"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0});
    let provider = json!({
        "baseUrl": format!("{model}/v1"), "api": "openai-completions", "apiKey": "made-up",
        "models": [{"id": "m", "cost": cost}],
    });
    RealTool {
        settings: json!({"model": "mock/m"}),
        env: vec!["PI_OFFLINE=1".to_owned(), "PI_TELEMETRY=0".to_owned()],
        files: vec![
            (".pi/agent/models.json", json!({"providers": {"mock": provider}}).to_string()),
            (".pi/agent/APPEND_SYSTEM.md", "Be brief.".to_owned()),
        ],
        sessions: &[".pi/agent/sessions"],
        ..RealTool::new("pi", "pi_local")
    }
}

scenarios!(
    #[ignore = "slow: scripts/test --all"]
    pi
);

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_edits_and_uses_mcp_and_leaves_the_users_settings_alone() {
    let input = json!({"path": "note.txt", "edits": [{"oldText": "old", "newText": "new"}]});
    let steps = Steps {
        edit: json!({"tool": "edit", "input": input}),
        finish_issue: "mcp__bulldog__finish_issue",
    };
    guest::it_edits_and_uses_mcp_and_leaves_the_users_settings_alone(pi, steps);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn its_sign_in_is_checked_without_a_request() {
    guest::its_sign_in_is_checked_without_a_request(
        pi,
        json!({"model": "anthropic/claude-sonnet-4-6"}),
    );
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_works_in_the_sandbox() {
    super::in_the_sandbox_it_builds_commits_and_resumes_but_cannot_read_the_board_token(pi);
}
