//! `serve`, `shutdown`, `doctor` and `demo`, as an operator meets them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::harness::*;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn the_home_and_the_board_token_are_their_owners_alone() {
    let world = World::start();
    assert_eq!(mode(&world.server.home), 0o700);
    assert_eq!(mode(&world.server.home.join("board-token")), 0o600);
}

#[test]
fn shutdown_returns_once_the_server_is_gone_and_leaves_agents_running() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let _listener = EventStream::open(&world.board, &world.id).unwrap();

    world.cli().run(&["shutdown"]).ok();
    let said = world.cli().run(&["status"]).failed();
    assert!(said.contains("no server is running") && said.contains("hint: "), "{said}");
    assert!(world.server.exited().success());
    assert!(run.process().is_alive());
    world.cli().run(&["shutdown"]).ok();

    world.server.start();
    run.finish(&issue).assert_has(json!({"status": "succeeded"}));
}

#[test]
fn a_server_on_any_port_comes_back_on_the_one_that_its_agents_know() {
    let world = World::start();
    let before = world.board.url.clone();
    world.server.stop();

    let cli = world.cli().env("BULLDOG_LISTEN", "127.0.0.1:0");
    cli.run(&["init"]).ok();
    assert_eq!(world.server.announcement().unwrap()["url"], before);
    cli.run(&["shutdown"]).ok();
}

#[test]
fn a_limit_that_makes_no_sense_is_refused_by_name() {
    let scratch = Scratch::new();
    let cli = Cli::new(scratch.path()).env("BULLDOG_LISTEN", "127.0.0.1:0");
    for (name, value, flag) in
        [("BULLDOG_RETRY_BASE", "soon", "--retry-base"), ("BULLDOG_IDLE_RUNS", "0", "--idle-runs")]
    {
        let said = cli.env(name, value).run(&["serve"]).failed();
        assert!(said.contains(flag), "{said}");
    }
}

#[test]
fn doctor_audits_with_a_server_and_without_one() {
    let world = World::start();
    world.file("Something to audit");
    assert!(world.cli().run(&["doctor"]).ok().contains("all hold"));

    world.server.stop();
    let report = world.cli().run(&["doctor"]).ok();
    assert!(report.contains("none is running") && report.contains("all hold"), "{report}");
}

#[test]
fn doctor_fails_when_an_agent_cannot_be_started() {
    let world = World::start();
    world.hire_with("Ada", json!({"adapterConfig": {"command": "no-such-program"}}));

    let report = world.cli().run(&["doctor"]);
    assert_eq!(report.code, Some(1));
    assert!(report.stdout.contains("no-such-program"), "{report:#?}");
}

#[test]
fn doctor_fails_during_an_outage_that_its_own_shell_cannot_see() {
    let world = World::start();
    let folder = world.scratch().folder("site");
    let fields = json!({"assigneeAgentId": world.hire("Ada").id, "projectId": world.project("Site", &folder)});
    fs::remove_dir(&folder).unwrap();
    world.file_with("Work", fields).wait_for_path("held");

    let report = world.cli().run(&["doctor"]);
    assert!(report.code == Some(1) && report.stdout.contains("resume --outage"), "{report:#?}");
}

/// A user whose temporary folder is the test's own.
fn with_own_tmp(scratch: &Scratch) -> Cli {
    Cli::new(scratch.path()).env("TMPDIR", scratch.folder("it's tmp").to_str().unwrap())
}

#[test]
fn the_demo_finishes_its_task_and_leaves_nothing_behind() {
    let scratch = Scratch::new();
    let cli = with_own_tmp(&scratch).env("BULLDOG_DATABASE_URL", "not for the demo");

    let story = cli.run(&["demo"]).ok();
    for words in ["FAILED: expected", "ok: Hello, world!", "merged into main", "DEM-1 is done"] {
        assert!(story.contains(words), "no {words:?} in {story}");
    }
    assert_eq!(fs::read_dir(scratch.folder("it's tmp")).unwrap().count(), 0);
    wait_until("the demo's processes to end", || Process::under(scratch.path()).is_empty());
}

#[test]
fn a_kept_demo_goes_on_serving() {
    let scratch = Scratch::new();
    let cli = with_own_tmp(&scratch);
    cli.run(&["demo", "--keep"]).ok();

    let kept = fs::read_dir(scratch.folder("it's tmp")).unwrap().next().unwrap().unwrap().path();
    let cli = cli.env("BULLDOG_HOME", kept.join("home").to_str().unwrap());
    assert_eq!(cli.run(&["issue", "list", "--status", "done"]).ok().lines().count(), 1 + 4);
    let inbox = cli.run(&["inbox"]).ok();
    for words in ["read its diff", "Which language", "REGISTRY_TOKEN", "Buy the domain"] {
        assert!(inbox.contains(words), "no {words:?} in {inbox}");
    }
    cli.run(&["doctor"]).ok();
    cli.run(&["pause", "--all"]).ok();
    cli.run(&["shutdown"]).ok();
}
