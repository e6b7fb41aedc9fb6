//! Codex.

use std::fs;

use super::{COMMIT, git, usage_of};
use crate::harness::*;

/// The user's own `config.toml`, which names the mock as their provider.
pub fn config(model: &str) -> (&'static str, String) {
    let config = format!(
        r#"model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{model}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
"#
    );
    (".codex/config.toml", config)
}

/// Codex goes back to its model after ten seconds, unless it is told to wait. This is its longest.
pub fn long_command() -> Value {
    json!({"yield_time_ms": 30_000})
}

fn codex(model: &str) -> RealTool {
    RealTool {
        env: vec!["OPENAI_API_KEY=sk-made-up".to_owned()],
        files: vec![config(model)],
        sessions: &[".codex/sessions"],
        cost_basis: "estimated",
        long_command: long_command(),
        ..RealTool::new("codex", "codex_local")
    }
}

scenarios!(codex);

#[test]
fn it_is_tested_for_free() {
    super::it_is_tested_without_a_call_to_the_model(codex);
}

#[test]
fn it_works_in_the_sandbox() {
    super::in_the_sandbox_it_builds_commits_and_resumes_but_cannot_read_the_board_token(codex);
}

#[test]
fn in_its_own_sandbox_it_commits_in_a_worktree_and_finishes_through_mcp() {
    let team = Team::start(codex);
    team.model.will(json!([
        {"shell": format!("touch new.txt && git add new.txt && {COMMIT} New && bulldog issue comment Made.")},
        {"tool": "finish_issue", "input": {"comment": "Committed."}},
        {"say": "It is closed."},
    ]));
    // Codex lists MCP tools up front only for a model that it does not know.
    let settings = json!({"model": "local", "dangerouslyBypassApprovalsAndSandbox": false});
    let issue = team.give_in_worktree("Add it", &team.hire(json!({"adapterConfig": settings})));

    let run = team.ended(0);

    run.assert_has(json!({"verdict": "completed", "usageJson": {"costBasis": "unknown"}}));
    assert_eq!(issue.comments()[..2], ["Made.", "Committed."]);
    assert_eq!(git(&team.repository, &["log", "-1", "--format=%s", &issue.branch()]), "New\n");
    let (name, untouched) = config(&team.model.url);
    assert_eq!(fs::read_to_string(team.home.join(name)).unwrap(), untouched);
}

#[test]
fn its_edits_show_as_diffs_with_secrets_masked() {
    let team = Team::start(codex);
    let patch = "*** Begin Patch\n*** Update File: README.md\n@@\n-A small repository.\n\
                 +The key is sk-made-up.\n*** End Patch";
    team.model
        .will(json!([{"shell": format!("apply_patch <<END\n{patch}\nEND")}, {"say": "Edited."}]));
    team.assign("Edit it", json!({}));

    let run = team.ended(0);

    let (diffs, calls) = (team.entries(&run, "diff"), team.entries(&run, "tool_call"));
    diffs.only().assert_has(json!({"id": calls.only()["id"]}))["patch"]
        .assert_says("-A small repository.\n+The key is ***REDACTED***.");
    run.assert_has(json!({"runtime": {"contextTokens": 160, "toolVersion": "0.177.3"}}));
}

#[test]
fn a_killed_run_and_the_next_are_each_billed_for_their_own_replies() {
    let team = Team::start(codex);
    let (issue, command) =
        team.in_mid_command(json!([{"shell": "bulldog issue done Watched."}, {"say": "Done."}]));
    let has_stored = |folder: &str, words: &str| {
        let files = walkdir::WalkDir::new(team.home.join(folder)).into_iter().flatten();
        let mut texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
        texts.any(|text| text.contains(words))
    };
    wait_until("Codex to record its reply", || has_stored(".codex/sessions", "token_usage_record"));

    command.parent().parent().kill();

    let killed = team.ended(0);
    killed.assert_has(json!({"failureKind": "crash", "usageJson": usage_of(1)}));
    assert!(!has_stored(".codex", "PAPERCLIP_API_KEY="), "the run's variables were left on disk");
    issue.comment("Carry on.");
    let thread = killed["sessionIdAfter"].text();
    team.ended(1).assert_has(json!({"sessionIdBefore": thread, "usageJson": usage_of(2)}));
}

#[test]
fn it_uses_the_sign_in_that_its_user_has_stored() {
    const STORED: &str = r#"{"auth_mode": "apikey", "OPENAI_API_KEY": "sk-made-up-and-stored"}"#;
    let team = Team::start(|model| {
        let (name, config) = config(model);
        let config = config.replace(r#"env_key = "OPENAI_API_KEY""#, "requires_openai_auth = true");
        let files = vec![(name, config), (".codex/auth.json", STORED.to_owned())];
        RealTool { env: Vec::new(), files, ..codex(model) }
    });
    team.model.will(json!([{"say": "Hello."}]));
    team.assign("Say hello", json!({}));

    team.ended(0).assert_has(json!({"status": "succeeded"}));

    team.model.requests()[0]["headers"]["authorization"].assert_says("sk-made-up-and-stored");
    assert_eq!(fs::read_to_string(team.home.join(".codex/auth.json")).unwrap(), STORED);
    team.world.assert_never_stored("sk-made-up-and-stored");
}
