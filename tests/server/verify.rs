//! "Done" means that the project's own checks passed, on a commit that is on record.

use crate::harness::*;

fn checked_by(command: &str) -> Value {
    json!({"verifyCommand": command})
}

#[test]
fn the_checks_run_on_exactly_the_commit_of_what_the_run_left() {
    let world = World::start();
    let seen = world.scratch().folder("seen");
    let look = "git rev-parse HEAD; git status --short; cat notes.txt late.txt";
    let command =
        format!("({look}) >>'{}/by-verify'; echo junk | tee junk >notes.txt", seen.display());
    let (mine, project) = world.git_project(checked_by(&command));
    let (_, issue, run) = project.at_work("Ada");

    run.sh("echo Ada >notes.txt; rm other.txt");
    run.edit(&issue, json!({"status": "done"})).ok().assert_has(json!({"status": "in_review"}));
    world.let_dispatch_pass();
    run.sh("echo late >late.txt");
    run.exit(0);

    issue.wait_until_done();
    let commit = mine.tip(&issue.branch());
    assert_eq!(Checkout::at(seen).sh("cat by-verify"), format!("{commit}\nAda\nlate"));
    issue.worktree().assert_has(json!({"verifiedCommit": commit, "mergedCommit": null}));
    issue
        .jobs("verify")
        .only()
        .assert_has(json!({"status": "succeeded", "git": {"endCommit": commit}}));
    let changes = mine.sh(&format!("git diff --name-status main {commit}"));
    assert_eq!(changes, "A\tlate.txt\nM\tnotes.txt\nD\tother.txt");
    assert_eq!(issue.checkout().sh("git status --short"), "", "the checks' litter is not work");
}

#[test]
fn a_failure_goes_back_to_the_agent_with_the_tail_of_the_output() {
    let world = World::start();
    let command = "test -e mended || { seq -f 'line %g.' 50000; echo 2 tests failed >&2; exit 7; }";
    let (_, project) = world.git_project(checked_by(command));
    let (ada, issue, first) = project.at_work("Ada");

    first.finish(&issue);

    let second = ada.next_run();
    let briefing = second.briefing();
    briefing.assert_says("code 7").assert_says("line 50000.").assert_says("2 tests failed");
    assert!(!briefing.text().contains("line 1."));
    issue.read().assert_has(json!({"status": "in_progress", "delivery": null}));
    issue.worktree().assert_has(json!({"verifiedCommit": null}));
    second.sh("touch mended");
    second.finish(&issue);
    issue.wait_until_done();
}

#[test]
fn three_failures_in_a_row_escalate_however_busy_the_agent_is() {
    let world = World::start();
    let (mine, project) =
        world.git_project(json!({"verifyCommand": "false", "delivery": "automatic"}));

    let (ada, issue) = project.have_done("echo $RANDOM >>notes.txt");

    issue.wait_for_path("escalated")["summary"].assert_says("sent back 3 times");
    world.let_dispatch_pass();
    assert_eq!((ada.starts(), mine.reflog().len()), (3, 1));
}

#[test]
fn checks_that_hang_are_ended_and_count_as_a_failure() {
    let world = World::start();
    let policy = json!({"verifyCommand": "echo so far; sleep 900", "commandTimeoutSec": 1});
    let (_, project) = world.git_project(policy);
    let (ada, issue, run) = project.at_work("Ada");

    run.finish(&issue);

    ada.next_run().briefing().assert_says("so far");
}

#[test]
fn in_the_users_own_folder_the_checks_run_and_nothing_is_committed() {
    let world = World::start();
    let policy = json!({"enabled": false, "verifyCommand": "test $(grep -c Ada notes.txt) = 2"});
    let (mine, project) = world.git_project(policy);

    let (ada, issue) = project.have_done("echo Ada >>notes.txt");

    issue.wait_until_done();
    assert_eq!((ada.starts(), mine.reflog().len()), (2, 1));
    assert_eq!(mine.sh("git status --short"), " M notes.txt");
}

#[test]
fn an_agent_can_neither_set_the_command_nor_get_round_it() {
    let world = World::start();
    let (_, project) = world.git_project(json!({"verifyCommand": "false", "delivery": "review"}));
    let (_, issue, run) = project.at_work("Ada");
    let lenient = json!({"executionWorkspacePolicy": {"enabled": true, "verifyCommand": "true"}});
    let named = merged(lenient.clone(), json!({"name": "Mine"}));

    for (method, path, body) in [
        ("PATCH", project.path.clone(), lenient),
        ("PATCH", project.path.clone(), json!({"executionWorkspacePolicy": null})),
        ("POST", format!("{}/projects", world.path), named),
        ("DELETE", project.path.clone(), Value::Null),
        ("POST", format!("{}/merge", issue.path), json!({})),
    ] {
        let reply = run.api.send(method, &path, body);
        assert_eq!(reply.status, 403, "{reply}");
    }
    let moved = run.edit(&issue, json!({"projectId": null, "status": "done"}));

    assert!(!moved.is_ok(), "{moved}");
    world.board.get(&project.path)["executionWorkspacePolicy"].assert_has(checked_by("false"));
}

#[test]
fn the_checks_outlive_the_server_and_are_not_run_again() {
    in_each_case(&["end while it is down", "end after it is back"], |case| {
        let world = World::start();
        let pause = Pause::new(&world);
        let (mine, project) = world.git_project(checked_by(&pause.script()));
        let (ada, issue) = project.have_done("echo Ada >notes.txt");
        let supervisor = pause.reached().parent();
        issue.next_path().assert_has(json!({"kind": "running"}))["summary"]
            .assert_says("verifying");

        world.server.kill();
        if case == "end while it is down" {
            pause.release();
            wait_until("the supervisor to exit", || !supervisor.is_alive());
        }
        world.server.start();
        pause.release();

        issue.wait_until_done();
        assert_eq!(issue.worktree()["verifiedCommit"], mine.tip(&issue.branch()));
        assert_eq!((ada.starts(), pause.arrivals().len()), (1, 1));
    });
}

#[test]
fn a_stop_ends_the_checks_and_resuming_runs_them_again_without_the_agent() {
    let world = World::start();
    let pause = Pause::new(&world);
    let (mine, project) =
        world.git_project(json!({"verifyCommand": pause.script(), "delivery": "automatic"}));
    let (ada, issue) = project.have_done("echo Ada >notes.txt");
    let checks = pause.reached();

    world.apply(&issue.next_path(), "stop");

    let held = issue.wait_for_path("held");
    assert!(!checks.is_alive());
    pause.release();
    world.let_dispatch_pass();
    issue.worktree().assert_has(json!({"verifiedCommit": null, "mergedCommit": null}));

    world.apply(&held, "resume");
    issue.wait_until_done();
    assert_eq!((ada.starts(), pause.arrivals().len()), (1, 2));
    assert_eq!(mine.show("main", "notes.txt"), "Ada");
}
