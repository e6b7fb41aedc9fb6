//! Claude Code.

use std::fs;

use super::git;
use crate::harness::*;

fn claude(model: &str) -> RealTool {
    RealTool {
        env: vec![
            format!("ANTHROPIC_BASE_URL={model}"),
            "ANTHROPIC_API_KEY=sk-ant-made-up".to_owned(),
            "DISABLE_AUTOUPDATER=1".to_owned(),
            "DISABLE_TELEMETRY=1".to_owned(),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1".to_owned(),
        ],
        sessions: &[".claude/projects"],
        // With a key, a spent quota is a plain 429.
        subscription: json!({"env": {"CLAUDE_CODE_OAUTH_TOKEN": "made-up-token"}}),
        ..RealTool::new("claude", "claude_local")
    }
}

scenarios!(claude);

#[test]
fn it_is_tested_for_free() {
    super::it_is_tested_without_a_call_to_the_model(claude);
}

#[test]
fn it_works_in_the_sandbox() {
    super::in_the_sandbox_it_builds_commits_and_resumes_but_cannot_read_the_board_token(claude);
}

#[test]
fn it_closes_its_issue_through_the_mcp_tools_alone() {
    let team = Team::start(claude);
    team.model.will(json!([
        {"tool": "mcp__bulldog__get_issue", "input": {}},
        {"tool": "mcp__bulldog__finish_issue", "input": {"comment": "Read and done."}},
        {"say": "It is closed."},
    ]));
    let issue = team.assign("Read the plan", json!({"allowedTools": []}));

    let run = team.ended(0);

    run.assert_has(json!({"verdict": "completed", "permissionDenials": []}));
    issue.wait_until_done();
    assert_eq!(issue.comments(), ["Read and done."]);
    team.entries(&run, "tool_result")[0]["output"].assert_says("Read the plan");
}

#[test]
fn it_stops_itself_at_its_allowance_and_a_new_run_continues_its_session() {
    let team = Team::start(claude);
    let budget =
        json!({"scopeType": "company", "scopeId": team.world.id, "amount": 1, "allowance": 0.001});
    team.world.post("/budgets", budget);
    // Two replies cost more than the allowance, and one costs less.
    team.model.will(json!([{"shell": "true"}, {"shell": "true"}, {"say": "Still at it."}]));
    team.assign("Take your time", json!({}));

    let first = team.ended(0);

    first.assert_has(json!({"verdict": "stopped"}))["error"].assert_says("budget");
    team.ended(1).assert_has(json!({"sessionIdBefore": first["sessionIdAfter"].text()}));
}

#[test]
fn a_denied_permission_shows_on_the_run() {
    let team = Team::start(claude);
    team.model.will(json!([{"shell": "touch forbidden.txt"}, {"say": "I may not."}]));
    let reading_only =
        json!({"dangerouslySkipPermissions": false, "allowedTools": ["Read"], "mcp": false});
    team.assign("Make a file", reading_only);

    let run = team.ended(0);

    run["permissionDenials"].only().assert_says("forbidden.txt");
    run.assert_has(json!({"verdict": "no_progress"}));
    assert!(!team.repository.join("forbidden.txt").exists());
    assert!(!team.heard().to_string().contains("mcp__bulldog"));
}

#[test]
fn task_watch_in_a_fresh_repository_ends_with_the_outcome_and_the_cost() {
    let (scratch, model) = (Scratch::new(), MockModel::start());
    let settings = claude(&model.url).server_settings(&[]);
    let settings: Vec<_> = settings.iter().map(String::as_str).collect();
    let not_started = Server::prepare(scratch.path(), &settings);
    let repository = scratch.repository("shop");
    let cli = not_started.cli.within(&repository);
    model.will(json!([
        {"shell": "echo fixed > test.txt && bulldog issue done 'The test passes.'"},
        {"say": "Fixed."},
    ]));

    let watched = cli.run(&["task", "Fix the failing test", "--watch"]);

    let shown = json!(format!("{}{}", watched.stderr, watched.stdout));
    watched.ok();
    shown.assert_says("echo fixed").assert_says("done").assert_says("$0.00");
    json!(git(&repository, &["log", "--all", "--patch"])).assert_says("+fixed");
    assert!(!repository.join("test.txt").exists());
    cli.run(&["doctor"]).ok();
    cli.run(&["shutdown"]).ok();
    wait_until("every process to end", || Process::under(scratch.path()).is_empty());
}

#[test]
fn it_sees_its_skill_instructions_and_secret_and_the_secret_is_in_no_stored_byte() {
    const SECRET: &str = "pässword \"of the shop\"\nand-its-second-line";
    let team = Team::start(claude);
    let world = &team.world;
    let markdown = "---\nname: knots\ndescription: Tie them neatly.\n---\nTrim the ends.\n";
    let skill = world.post("/skills", json!({"name": "knots", "markdown": markdown}));
    let secret = world.post("/secrets", json!({"name": "shop", "value": SECRET}));
    let own_file = world.scratch().path().join("house-rules.md");
    fs::write(&own_file, "Wipe your feet.").unwrap();
    let agent = world.post("/agents", json!({
        "name": "Claude", "adapterType": "claude_local", "desiredSkills": [skill["key"]],
        "instructionsBundle": {"files": {"AGENTS.md": "Follow STYLE.md.", "STYLE.md": "Write short lines."}},
        "adapterConfig": {
            "instructionsFilePath": own_file,
            "env": {"SHOP": {"type": "secret_ref", "secretId": secret["id"]}},
        },
    }));
    team.model.will(json!([
        {"tool": "Skill", "input": {"skill": "knots"}},
        {"shell": r#"cat "$BULLDOG_INSTRUCTIONS_DIR/STYLE.md"; echo "$SHOP"; echo "$SHOP" | cat -n"#},
        {"shell": "bulldog issue done Tied."},
        {"say": "It is tied."},
    ]));
    let project = world.project("Shop", &team.repository);
    let issue =
        world.file_with("Tie it", json!({"assigneeAgentId": agent["id"], "projectId": project}));

    let run = team.ended(0);

    run.assert_has(
        json!({"status": "succeeded", "kit": {"skills": [{"slug": "knots", "version": 1}]}}),
    );
    let heard = team.heard();
    heard.assert_says("Tie them neatly.").assert_says("Trim the ends.");
    heard["system"]
        .assert_says("Follow STYLE.md.")
        .assert_says("Wipe your feet.")
        .assert_says("AGENT_HOME");
    heard.assert_says("Write short lines.").assert_says("and-its-second-line");
    assert_eq!(git(&team.repository, &["status", "--porcelain", "--ignored"]), "");
    assert!(!world.scratch().path().join("user/.claude/skills").exists());
    world
        .board
        .get(&format!("/heartbeat-runs/{}/log", run["id"].text()))
        .assert_says("***REDACTED***");

    let instructions = format!("/agents/{}/instructions-bundle/file", agent["id"].text());
    world
        .board
        .send("PUT", &instructions, json!({"path": "AGENTS.md", "content": "Use rope."}))
        .ok();
    team.model.will(json!([{"say": "With rope."}]));
    issue.post("/comments", json!({"body": "With what?", "reopen": true}));
    team.ended(1).assert_has(json!({"sessionIdBefore": run["sessionIdAfter"].text()}));
    team.heard()["system"].assert_says("Use rope.");

    for part in ["of the shop", "and-its-second-line", "sk-ant-made-up"] {
        world.assert_never_stored(part);
    }
}
