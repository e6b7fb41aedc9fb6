//! The Agent Client Protocol, through its bridge to Codex.

use crate::harness::*;

fn bridge(model: &str) -> RealTool {
    let env =
        json!({"OPENAI_API_KEY": "sk-made-up", "CODEX_CONFIG": r#"{"allow_login_shell": false}"#});
    RealTool {
        settings: json!({"command": "codex-acp", "mode": "agent-full-access", "env": env}),
        files: vec![super::codex::config(model)],
        sessions: &[".codex/sessions"],
        cost_basis: "estimated",
        // Codex counts a reply once its command returns, which may be after the bridge has answered.
        has_usage_when_stopped: false,
        long_command: super::codex::long_command(),
        ..RealTool::new("acp", "acp")
    }
}

scenarios!(bridge);

#[test]
fn it_is_refused_a_command_and_still_closes_its_issue_through_mcp() {
    let team = Team::start(bridge);
    team.model.will(json!([
        {"tool": "finish_issue", "input": {"comment": "Nothing to do."}},
        {"shell": "echo hello > note.txt", "input": {"sandbox_permissions": "require_escalated", "justification": "To write."}},
    ]));
    // Codex lists MCP tools up front only for a model that it does not know.
    let env = json!({"CODEX_CONFIG": r#"{"model": "local"}"#});

    let issue = team
        .assign("Look only", json!({"mode": "read-only", "permissions": "read_only", "env": env}));

    team.ended(0)["permissionDenials"].only().assert_says("note.txt");
    issue.wait_until_done();
    assert_eq!(issue.comments()[0], "Nothing to do.");
    assert!(!team.repository.join("note.txt").exists());
}

#[test]
fn it_is_tested_without_calling_its_model() {
    let team = Team::start(bridge);
    team.hire(json!({}));

    let report = team.world.cli().run(&["agent", "test", "Ada"]).ok();

    json!(report).assert_says("codex-acp 2.").assert_says("it opened a session");
    assert_eq!(team.model.requests(), [] as [Value; 0]);
}
