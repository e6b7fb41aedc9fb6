//! OpenCode.

use super::guest::{self, Steps};
use crate::harness::*;

fn opencode(model: &str) -> RealTool {
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": format!("{model}/v1"), "apiKey": "made-up"},
        "models": {"m": {"cost": {"input": 3, "output": 15, "cache_read": 0.3}}},
    });
    let config =
        json!({"$schema": "https://opencode.ai/config.json", "provider": {"mock": provider}});
    let offline = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS"];
    RealTool {
        settings: json!({"model": "mock/m", "env": {"npm_config_offline": "true"}}),
        env: offline.map(|part| format!("OPENCODE_DISABLE_{part}=1")).into(),
        files: vec![
            (".config/opencode/opencode.json", config.to_string()),
            (".config/opencode/AGENTS.md", "Be brief.".to_owned()),
        ],
        sessions: &[".local/share/opencode"],
        has_usage_when_stopped: false,
        ..RealTool::new("opencode", "opencode_local")
    }
}

scenarios!(
    #[ignore = "slow: scripts/test --all"]
    opencode
);

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_edits_and_uses_mcp_and_leaves_the_users_settings_alone() {
    let input = json!({"filePath": "note.txt", "oldString": "old", "newString": "new"});
    let steps = Steps {
        edit: json!({"tool": "edit", "input": input}),
        finish_issue: "bulldog_finish_issue",
    };
    guest::it_edits_and_uses_mcp_and_leaves_the_users_settings_alone(opencode, steps);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn its_sign_in_is_checked_without_a_request() {
    guest::its_sign_in_is_checked_without_a_request(opencode, json!({"model": "groq/m"}));
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn its_free_models_are_no_sign_in() {
    let team = Team::start(|model| RealTool { files: Vec::new(), ..opencode(model) });
    let settings = json!({"env": team.tool.settings["env"]});

    let adapter = json!({"adapterType": team.tool.adapter, "adapterConfig": settings});
    let tested = team.world.post("/adapters/test", adapter);

    tested.assert_has(json!({"status": "fail"})).assert_says("opencode auth login");
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_works_in_the_sandbox() {
    super::in_the_sandbox_it_builds_commits_and_resumes_but_cannot_read_the_board_token(opencode);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn a_lasting_overflow_ends_its_session_instead_of_looping() {
    let team = Team::start(opencode);
    let (issue, _) = super::finished_issue(&team);
    team.model.will(json!([{"error": "context", "times": 0}]));

    super::ask_again(&issue);

    team.ended(1).assert_has(json!({"failureKind": "session_unusable"}));
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn its_subagents_are_billed_and_a_refused_call_does_not_end_its_run() {
    let team = Team::start(opencode);
    let task = json!({"description": "Look", "prompt": "Look around.", "subagent_type": "general"});
    team.model.will(json!([
        {"tool": "task", "input": task},
        {"say": "I looked."},
        {"tool": "read", "input": {"filePath": team.home.join(".config/opencode/AGENTS.md")}},
        {"say": "I may not read that."},
    ]));

    team.assign("Look around", json!({"dangerouslySkipPermissions": false}));

    let run = team.ended(0);
    run.assert_has(json!({"status": "succeeded", "usageJson": super::usage_of(4)}));
    run["permissionDenials"].only().assert_says("AGENTS.md");
}
