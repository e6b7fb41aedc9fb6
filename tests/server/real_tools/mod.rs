//! One set of scenarios for every real tool. Each is pinned, and only its model is a mock.
//!
//! A tool joins with a module that describes it as a [`RealTool`] and calls `scenarios!`.

use std::{path::Path, process::Command};

use crate::harness::*;

/// Makes a test of each scenario. Attributes, such as `ignore`, go on all of them.
macro_rules! scenarios {
    ($(#[$attribute:meta])* $row:ident) => {
        scenarios!([$(#[$attribute])*] $row:
            it_calls_a_tool_and_closes_its_issue
            it_resumes_with_its_history_and_is_billed_for_each_run_alone
            a_session_that_it_has_lost_is_replaced_once
            a_bad_key_holds_its_work
            a_spent_quota_holds_its_work
            it_is_cancelled_mid_command_with_no_process_left
            it_works_on_while_the_server_is_killed
        );
    };
    ($attributes:tt $row:ident: $($scenario:ident)+) => {
        $(scenarios!($attributes $row => $scenario);)+
    };
    ([$($attribute:tt)*] $row:ident => $scenario:ident) => {
        #[test]
        $($attribute)*
        fn $scenario() {
            super::$scenario($row);
        }
    };
}

mod acp;
mod claude;
mod codex;
mod gemini;
mod guest;
mod opencode;
mod pi;
mod plugin;

/// Describes a tool, given the address of its model.
type Row = fn(&str) -> RealTool;

const COMMIT: &str = "git -c user.name=Ada -c user.email=ada@example.test commit -qm";

/// What the mock reports for so many replies.
fn usage_of(replies: u64) -> Value {
    json!({"inputTokens": 100 * replies, "cachedInputTokens": 40 * replies, "outputTokens": 20 * replies})
}

fn it_calls_a_tool_and_closes_its_issue(row: Row) {
    let team = Team::start(row);
    team.model.will(json!([
        // It prints once, since Codex's stream of a command's output can miss the first of it.
        {"shell": "bulldog issue done 'Wrote the note.' >/dev/null && echo hello | tee note.txt"},
        {"say": "The note is written."},
    ]));
    let markdown = "---\nname: calligraphy\ndescription: Write neatly.\n---\nUse ink.\n";
    let skill = team.world.post("/skills", json!({"name": "calligraphy", "markdown": markdown}));
    let agent = team.hire(json!({
        "desiredSkills": [skill["key"]],
        "instructionsBundle": {"files": {"AGENTS.md": "Mind your margins."}},
    }));
    let issue = team.give("Write a note", &agent);

    let run = team.ended(0);

    run.assert_has(json!({
        "status": "succeeded", "verdict": "completed", "finalMessage": "The note is written.",
        "usageJson": merged(usage_of(2), json!({"costBasis": team.tool.cost_basis})),
    }));
    assert_eq!(issue.comments(), ["Wrote the note."]);
    assert_eq!(git(&team.repository, &["status", "--porcelain", "--ignored"]), "?? note.txt\n");
    team.heard().assert_says("Mind your margins.").assert_says("calligraphy");
    let (calls, results) = (team.entries(&run, "tool_call"), team.entries(&run, "tool_result"));
    calls.only()["summary"].assert_says("note.txt");
    results.only().assert_has(json!({"id": calls[0]["id"], "failed": false})).assert_says("hello");
    team.entries(&run, "text").assert_says("The note is written.");
}

/// Gives an issue that is done, and the run that did it in two replies.
fn finished_issue(team: &Team) -> (Issue, Value) {
    team.model.will(json!([{"shell": "bulldog issue done Written."}, {"say": "I wrote hello."}]));
    let issue = team.assign("Write a note", json!({}));
    let run = team.ended(0);
    run.assert_has(json!({"verdict": "completed"}));
    team.model.will(json!([{"say": "It says hello."}]));
    (issue, run)
}

fn ask_again(issue: &Issue) {
    issue.post("/comments", json!({"body": "What does the note say?", "reopen": true}));
}

fn it_resumes_with_its_history_and_is_billed_for_each_run_alone(row: Row) {
    let team = Team::start(row);
    let (issue, first) = finished_issue(&team);

    ask_again(&issue);

    let second = team.ended(1);
    second.assert_has(json!({
        "sessionIdBefore": first["sessionIdAfter"].text(), "verdict": "answered",
        "usageJson": usage_of(1),
    }));
    team.heard().assert_says("I wrote hello.").assert_says("What does the note say?");
    assert_eq!(issue.comments().last().unwrap(), "It says hello.");
    let cost = |run: &Value| run["usageJson"]["costUsd"].as_f64().unwrap();
    assert!(cost(&second) > 0.0 && (cost(&first) - 2.0 * cost(&second)).abs() < 2e-6);
    let totals = format!("/agents/{}/runtime-state", first["agentId"].text());
    team.world
        .board
        .get(&totals)
        .assert_has(json!({"totalInputTokens": usage_of(3)["inputTokens"]}));
}

fn a_session_that_it_has_lost_is_replaced_once(row: Row) {
    let team = Team::start(row);
    let (issue, first) = finished_issue(&team);
    team.forget_sessions();

    ask_again(&issue);

    team.ended(1).assert_has(json!({"failureKind": "session_unusable"}));
    let fresh = team.ended(2);
    fresh.assert_has(
        json!({"status": "succeeded", "sessionIdBefore": null, "usageJson": usage_of(1)}),
    );
    assert_ne!(fresh["sessionIdAfter"].text(), first["sessionIdAfter"].text());
    team.heard().assert_says("Write a note").assert_says("What does the note say?");
}

fn a_bad_key_holds_its_work(row: Row) {
    let team = Team::start(row);
    team.model.will(json!([{"error": "auth", "times": 0}]));

    let issue = team.assign("Write a note", json!({}));

    team.ended(0).assert_has(json!({"failureKind": "login", "sessionIdAfter": null}));
    issue.wait_for_path("held");
    team.world.get("/outages").only().assert_has(json!({"cause": "login"}));
}

fn a_spent_quota_holds_its_work(row: Row) {
    let team = Team::start(row);
    team.model.will(json!([{"error": "quota", "times": 0}]));

    let issue = team.assign("Write a note", team.tool.subscription.clone());

    team.ended(0).assert_has(json!({"failureKind": "quota"}));
    team.world.get("/outages").only().assert_has(json!({"cause": "quota"}));
    assert_eq!(issue.times("issue.escalated"), 0);
}

fn it_is_cancelled_mid_command_with_no_process_left(row: Row) {
    let team = Team::start(row);
    let (issue, command) = team.in_mid_command(json!([]));

    issue.post("/stop", json!({}));

    let stopped = team.ended(0);
    stopped.assert_has(json!({"status": "cancelled"}));
    if team.tool.has_usage_when_stopped || !stopped["usageJson"].is_null() {
        stopped.assert_has(json!({"usageJson": usage_of(1)}));
    }
    assert!(command.is_gone());
    team.world.wait_for_agents_to_be_gone();
}

fn it_works_on_while_the_server_is_killed(row: Row) {
    let team = Team::start(row);
    let (issue, command) = team
        .in_mid_command(json!([{"shell": "bulldog issue done Watched."}, {"say": "I watched."}]));

    team.world.crash_and_restart();
    command.kill();

    team.ended(0).assert_has(json!({
        "status": "succeeded", "finalMessage": "I watched.", "usageJson": usage_of(3),
    }));
    issue.wait_until_done();
    team.world.get("/heartbeat-runs").only();
}

fn in_the_sandbox_it_builds_commits_and_resumes_but_cannot_read_the_board_token(row: Row) {
    let team = Team::with_bubblewrap(row);
    let world = &team.world;
    let source = r#"#include <stdio.h>\nint main(void) { printf("built %%d", 6 * 7); }\n"#;
    let build = format!(
        "printf '{source}' >main.c && cc -o \"$TMPDIR/main\" main.c && \"$TMPDIR/main\" && \
         git add main.c && {COMMIT} Build"
    );
    let pry = format!("cat '{}/board-token'", world.server.home.display());
    team.model.will(json!([
        {"shell": build}, {"shell": pry}, {"shell": "bulldog issue done Built."}, {"say": "It is built."},
    ]));
    // A checkout under /tmp is hidden, and with it the tools' libraries.
    let tools = repository("target/tools");
    let agent = team.hire(json!({"adapterConfig": {"sandbox": true, "readPaths": [tools]}}));
    let issue = team.give_in_worktree("Build it", &agent);

    let first = team.ended(0);

    first.assert_has(json!({"status": "succeeded", "kit": {"policy": {"sandbox": true}}}));
    let heard = team.heard();
    heard.assert_says("built 42").assert_says("board-token': No such file");
    assert!(!heard.to_string().contains(&world.server.board_token()));
    let branch = format!("{}-build-it", issue.key);
    assert_eq!(git(&team.repository, &["log", "-1", "--format=%an %s", &branch]), "Ada Build\n");

    issue.wait_until_done();
    team.model.will(json!([{"say": "In C."}]));
    issue.post("/comments", json!({"body": "In what language?", "reopen": true}));
    team.ended(1).assert_has(
        json!({"status": "succeeded", "sessionIdBefore": first["sessionIdAfter"].text()}),
    );
    team.heard().assert_says("It is built.");
}

fn it_is_tested_without_a_call_to_the_model(row: Row) {
    let team = Team::start(row);
    let agent = team.hire(json!({}));

    let tested = team.world.board.post(&format!("/agents/{}/test", agent["id"].text()), json!({}));

    tested.assert_has(json!({"status": "pass"}));
    assert_eq!(tested["checks"].each("name"), ["command", "folder", "version", "sign-in"]);
    assert_eq!(team.model.requests().len(), 0);
}

fn git(folder: &Path, args: &[&str]) -> String {
    let output = Command::new("git").args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}
