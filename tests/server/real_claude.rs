//! The pinned Claude Code, with only the model replaced by a mock.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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
        Self::with(|_| {})
    }

    fn with_bubblewrap() -> Self {
        Self::with(|path| *path += &format!(":{}", pinned_bubblewrap().display()))
    }

    fn with(change_path: impl Fn(&mut String)) -> Self {
        let model = MockModel::start();
        let mut settings = model.settings();
        settings.iter_mut().filter(|it| it.starts_with("PATH=")).for_each(change_path);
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

    /// Everything that the model has been sent since its script was set.
    fn heard(&self) -> Value {
        self.model.requests().last().unwrap()["body"].clone()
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
    json!(git(&repository, &["log", "--all", "--patch"])).assert_says("+fixed");
    assert!(!repository.join("test.txt").exists());
    cli.run(&["doctor"]).ok();
    cli.run(&["shutdown"]).ok();
    wait_until("every process to end", || Process::under(scratch.path()).is_empty());
}

fn git(folder: &Path, args: &[&str]) -> String {
    let output = Command::new("git").args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn in_the_sandbox_it_builds_and_commits_and_resumes_but_cannot_read_the_board_token() {
    let team = Team::with_bubblewrap();
    let world = &team.world;
    let source = r#"#include <stdio.h>\nint main(void) { printf("built %%d", 6 * 7); }\n"#;
    let build = format!(
        "printf '{source}' >main.c && cc -o \"$TMPDIR/main\" main.c && \"$TMPDIR/main\" && \
         git add main.c && git -c user.name=Claude -c user.email=claude@example.test commit -qm Build"
    );
    let pry = format!("cat '{}/board-token'", world.server.home.display());
    team.model.will(json!([
        {"shell": build}, {"shell": pry}, {"shell": "bulldog issue done Built."}, {"say": "It is built."},
    ]));
    let agent = json!({"name": "Claude", "adapterType": "claude_local", "adapterConfig": {"sandbox": true}});
    let project = world.post("/projects", json!({
        "name": "Shop", "workspace": {"cwd": team.repository},
        "executionWorkspacePolicy": {
            "enabled": true, "defaultMode": "isolated_workspace", "workspaceStrategy": {"type": "git_worktree"},
        },
    }));
    let fields =
        json!({"assigneeAgentId": world.post("/agents", agent)["id"], "projectId": project["id"]});
    let issue = world.file_with("Build it", fields);

    let first = team.ended(0);

    first.assert_has(json!({"status": "succeeded", "kit": {"policy": {"sandbox": true}}}));
    let heard = team.heard();
    heard.assert_says("built 42").assert_says("board-token': No such file");
    assert!(!heard.to_string().contains(&world.server.board_token()));
    let branch = format!("{}-build-it", issue.key);
    assert_eq!(git(&team.repository, &["log", "-1", "--format=%an %s", &branch]), "Claude Build\n");

    issue.wait_until_done();
    team.model.will(json!([{"say": "In C."}]));
    issue.post("/comments", json!({"body": "In what language?", "reopen": true}));
    team.ended(1).assert_has(
        json!({"status": "succeeded", "sessionIdBefore": first["sessionIdAfter"].text()}),
    );
    team.heard().assert_says("It is built.");
}

#[test]
fn it_sees_its_skill_instructions_and_secret_and_the_secret_is_in_no_stored_byte() {
    const SECRET: &str = "pässword \"of the shop\"\nand-its-second-line";
    let team = Team::start();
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
