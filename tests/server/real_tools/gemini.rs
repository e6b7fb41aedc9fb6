//! Gemini CLI.

use super::guest::{self, Steps};
use crate::harness::*;

fn gemini(model: &str) -> RealTool {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false, "maxAttempts": 2},
    });
    RealTool {
        settings: json!({"model": "gemini-2.5-pro"}),
        env: vec!["GEMINI_API_KEY=made-up".to_owned(), format!("GOOGLE_GEMINI_BASE_URL={model}")],
        files: vec![
            (".gemini/settings.json", settings.to_string()),
            (".gemini/GEMINI.md", "Be brief.".to_owned()),
        ],
        sessions: &[".gemini/tmp"],
        cost_basis: "estimated",
        has_usage_when_stopped: false,
        ..RealTool::new("gemini", "gemini_local")
    }
}

scenarios!(
    #[ignore = "slow: scripts/test --all"]
    gemini
);

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_edits_and_uses_mcp_and_leaves_the_users_settings_alone() {
    let input = json!({"file_path": "note.txt", "old_string": "old", "new_string": "new", "instruction": "Renew"});
    let steps = Steps {
        edit: json!({"tool": "replace", "input": input}),
        finish_issue: "mcp_bulldog_finish_issue",
    };
    guest::it_edits_and_uses_mcp_and_leaves_the_users_settings_alone(gemini, steps);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn its_sign_in_is_checked_without_a_request() {
    guest::its_sign_in_is_checked_without_a_request(gemini, json!({"env": {"GEMINI_API_KEY": ""}}));
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_works_in_the_sandbox() {
    super::in_the_sandbox_it_builds_commits_and_resumes_but_cannot_read_the_board_token(gemini);
}
