//! The pinned Claude Code, with only the model replaced by a mock.

use std::fs;
use std::path::PathBuf;

use crate::harness::*;

/// What the mock reports for each reply.
const INPUT_TOKENS_A_REPLY: u64 = 100;

struct Team {
    world: World,
    model: MockModel,
    repository: PathBuf,
}

impl Team {
    fn start() -> Self {
        let model = MockModel::start();
        let settings = model.settings();
        let world = World::with(&settings.iter().map(String::as_str).collect::<Vec<_>>());
        let repository = world.scratch().repository("shop");
        Self { world, model, repository }
    }

    /// Hires Claude Code with these settings, and gives it an issue in the repository.
    fn assign(&self, title: &str, settings: Value) -> Issue {
        let agent =
            json!({"name": "Claude", "adapterType": "claude_local", "adapterConfig": settings});
        let agent = self.world.post("/agents", agent);
        let project = self.world.project("Shop", &self.repository);
        self.world.file_with(title, json!({"assigneeAgentId": agent["id"], "projectId": project}))
    }

    /// Waits for the nth run, counted from zero, to end. Gives its record.
    fn ended(&self, nth: usize) -> Value {
        let run = wait_for("the run to end", || {
            let runs = self.world.get("/heartbeat-runs");
            runs.items().iter().rev().nth(nth).filter(|run| run["finishedAt"].is_string()).cloned()
        });
        self.world.board.get(&format!("/heartbeat-runs/{}", run["id"].text()))
    }
}

#[test]
fn it_edits_a_file_closes_its_issue_and_resumes_with_its_history_when_reopened() {
    let team = Team::start();
    team.model.will(json!([
        {"shell": "echo hello > note.txt && bulldog issue done 'Wrote the note.'"},
        {"say": "The note is written."},
    ]));
    let issue = team.assign("Write a note", json!({}));

    let first = team.ended(0);

    first.assert_has(json!({
        "status": "succeeded", "verdict": "completed", "finalMessage": "The note is written.",
        "usageJson": {"inputTokens": 2 * INPUT_TOKENS_A_REPLY}, "runtime": {"toolVersion": "2.1.358"},
    }));
    assert_eq!(fs::read_to_string(team.repository.join("note.txt")).unwrap(), "hello\n");
    assert_eq!(issue.comments(), ["Wrote the note."]);

    team.model.will(json!([{"say": "It says hello."}]));
    issue.post("/comments", json!({"body": "What does the note say?", "reopen": true}));
    let second = team.ended(1);

    second.assert_has(json!({
        "sessionIdBefore": first["sessionIdAfter"].text(), "verdict": "answered",
        "usageJson": {"inputTokens": INPUT_TOKENS_A_REPLY},
    }));
    let conversation = &team.model.requests()[0]["body"]["messages"];
    conversation.assert_says("The note is written.").assert_says("What does the note say?");
    assert_eq!(issue.comments().last().unwrap(), "It says hello.");

    let cost = |run: &Value| run["usageJson"]["costUsd"].as_f64().unwrap();
    assert!(cost(&second) > 0.0 && (cost(&first) - 2.0 * cost(&second)).abs() < 1e-6);
    let totals =
        team.world.board.get(&format!("/agents/{}/runtime-state", first["agentId"].text()));
    totals.assert_has(json!({"totalInputTokens": 3 * INPUT_TOKENS_A_REPLY}));
}

#[test]
fn it_is_cancelled_mid_command_with_no_process_left_and_its_usage_booked() {
    let team = Team::start();
    team.model
        .will(json!([{"shell": "tail -f README.md & echo $! > pid.tmp; mv pid.tmp pid; wait"}]));
    let issue = team.assign("Watch the file", json!({}));
    let pid = wait_for("the command", || fs::read_to_string(team.repository.join("pid")).ok());
    let command = Process::of(pid.trim().parse().unwrap()).unwrap();

    issue.post("/stop", json!({}));

    let stopped = team.ended(0);
    stopped.assert_has(
        json!({"status": "cancelled", "usageJson": {"inputTokens": INPUT_TOKENS_A_REPLY}}),
    );
    assert!(command.is_gone());
    let only_the_server = || Process::under(team.world.scratch().path()).len() == 1;
    wait_until("the supervisor to exit", only_the_server);
}

#[test]
fn a_denied_permission_shows_on_the_run() {
    let team = Team::start();
    team.model.will(json!([{"shell": "touch forbidden.txt"}, {"say": "I may not."}]));
    let reading_only = json!({"dangerouslySkipPermissions": false, "allowedTools": ["Read"]});
    team.assign("Make a file", reading_only);

    let run = team.ended(0);

    run["permissionDenials"].only().assert_says("forbidden.txt");
    run.assert_has(json!({"verdict": "no_progress"}));
    assert!(!team.repository.join("forbidden.txt").exists());
}

#[test]
fn task_watch_in_a_fresh_repository_ends_with_the_outcome_and_the_cost() {
    let (scratch, model) = (Scratch::new(), MockModel::start());
    let settings = model.settings();
    let not_started =
        Server::prepare(scratch.path(), &settings.iter().map(String::as_str).collect::<Vec<_>>());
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
    assert_eq!(fs::read_to_string(repository.join("test.txt")).unwrap(), "fixed\n");
    cli.run(&["doctor"]).ok();
    cli.run(&["shutdown"]).ok();
    wait_until("every process to end", || Process::under(scratch.path()).is_empty());
}
