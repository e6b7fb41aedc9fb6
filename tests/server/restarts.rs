//! An acknowledged write is durable, and a running agent outlives the server.

use std::process::Command;
use std::{fs, path::Path};

use crate::harness::*;

#[test]
fn work_acknowledged_just_before_a_crash_runs_once() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let ada = world.hire("Ada");

    let issue = world.assign("Fix the login page", &ada);
    world.crash_and_restart();

    let first = ada.next_run();
    assert!(first.reasons().contains(&json!("issue_assigned")));
    first.check_back_later(&issue);
    first.exit(0);

    issue.comment("Mind the cache.");
    world.crash_and_restart();

    let second = ada.next_run();
    assert_eq!(second.comments(), ["Mind the cache."]);
    second.finish(&issue);
    assert_eq!(ada.starts(), 2);
}

#[test]
fn a_run_is_adopted_with_its_lock_token_and_whole_log() {
    in_each_case(&["killed", "stopped", "shut down"], |how| {
        let world = World::start();
        let (ada, issue, run) = world.at_work("Ada");
        run.sh("echo before");

        match how {
            "killed" => world.server.kill(),
            "stopped" => world.server.stop(),
            _ => {
                world.board.post("/shutdown", json!({}));
                assert!(world.server.exited().success());
            }
        }
        run.sh("echo meanwhile");
        world.server.start();
        run.sh("echo after");

        issue.read().assert_has(json!({"checkoutRunId": run.id}));
        let record = run.finish(&issue);
        record.assert_has(json!({"status": "succeeded", "survived": {"process": "survived"}}));
        assert_eq!(run.log("stdout"), "before\nmeanwhile\nafter\n");
        ada.runs().only();
    });
}

#[test]
fn an_agents_command_rides_out_a_restart() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    world.server.kill();

    let command = run.spawn("bulldog issue done 'Fixed it.'");
    world.server.start();

    wait_until("the command to get through", || !command.is_alive());
    issue.read().assert_has(json!({"status": "done"}));
    assert_eq!(issue.comments(), ["Fixed it."]);
}

#[test]
fn a_run_that_ends_while_the_server_is_down_is_recorded_once() {
    let world = World::start();
    let ada = world.hire_stand_in("Ada");
    let issue = world.assign("Write a note", &ada);
    let run = ada.next_run();
    let supervisor = run.process().parent();
    run.check_back_later(&issue);

    world.server.kill();
    run.begin(&format!("{}; echo goodbye >&2; exit 0", transcript("success")));
    wait_until("the supervisor to exit", || !supervisor.is_alive());
    world.server.start();

    let usage = json!({"inputTokens": 200, "outputTokens": 40, "costUsd": 0.001224});
    run.ended().assert_has(json!({"status": "succeeded", "exitCode": 0, "usageJson": usage}));
    assert_eq!(run.log("stderr"), "goodbye\n");
    issue.read().assert_has(json!({"checkoutRunId": null, "executionRunId": null}));

    world.crash_and_restart();
    world.let_dispatch_pass();
    let totals = world.board.get(&format!("{}/runtime-state", ada.path));
    totals.assert_has(json!({"totalInputTokens": 200, "totalOutputTokens": 40}));
    assert_eq!(issue.comments(), ["Wrote note.txt."]);
}

#[test]
fn a_killed_agent_is_a_failure_and_is_retried() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let (ada, _, run) = world.at_work("Ada");

    run.process().kill();

    let killed = json!({"status": "failed", "signal": "SIGKILL", "failureKind": "crash"});
    run.ended().assert_has(killed);
    ada.next_run().read().assert_has(json!({"retryOfRunId": run.id}));
}

#[test]
fn the_survivors_of_a_killed_supervisor_are_ended_before_the_retry() {
    in_each_case(&["server up", "server down"], |case| {
        let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
        let (ada, _, run) = world.at_work("Ada");
        let detached = run.spawn("setsid sleep 900");

        if case == "server down" {
            world.server.kill();
        }
        run.process().parent().kill();
        if case == "server down" {
            world.server.start();
        }

        run.ended().assert_has(json!({
            "status": "interrupted", "failureKind": "lost",
            "survived": {"process": "lost", "session": "not_used", "workspace": "survived"},
        }));
        assert!(!run.process().is_alive() && !detached.is_alive());
        ada.next_run().read().assert_has(json!({"retryOfRunId": run.id}));
    });
}

#[test]
fn a_crash_just_after_a_spawn_starts_no_second_process() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let ada = world.hire("Ada");
    for round in 1..=3 {
        let issue = world.assign("Fix the login page", &ada);
        wait_for("a supervisor", || world.supervisor_of(ada.runs()[0]["id"].text()));

        world.crash_and_restart();

        ada.next_run().finish(&issue).assert_has(json!({"status": "succeeded"}));
        assert_eq!(ada.starts(), round);
    }
}

/// Holds the directory of the agent's one run, as a supervisor does.
fn lock_queued_run(world: &World, agent: &Agent) -> fs::File {
    let folder = world.server.home.join("runs").join(agent.runs().only()["id"].text());
    fs::create_dir_all(&folder).unwrap();
    let lock = fs::File::create(folder.join("supervisor.log")).unwrap();
    lock.lock().unwrap();
    lock
}

/// The directory is locked before the claim has committed, and so may be for a claim that was lost.
#[test]
fn a_run_waits_for_the_lock_of_a_lost_claim_to_go() {
    let world = World::start();
    let ada = world.hire("Ada");
    ada.act("pause");
    let issue = world.assign("Fix the login page", &ada);
    let lock = lock_queued_run(&world, &ada);

    ada.act("resume");
    issue.wait_for_path("running");
    world.let_dispatch_pass();
    assert_eq!(ada.starts(), 0);
    drop(lock);

    ada.next_run().finish(&issue).assert_has(json!({"status": "succeeded"}));
    ada.runs().only();
}

#[test]
fn a_run_fails_and_is_retried_if_the_lock_of_a_lost_claim_stays() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let ada = world.hire("Ada");
    ada.act("pause");
    let issue = world.assign("Fix the login page", &ada);
    let _held = lock_queued_run(&world, &ada);

    ada.act("resume");

    let error = "Cannot start the run's supervisor: the run already has one";
    issue.ended(0).assert_has(json!({"status": "failed", "error": error}));
    ada.next_run().finish(&issue).assert_has(json!({"status": "succeeded"}));
    assert_eq!(ada.starts(), 1);
}

#[test]
fn the_directory_of_a_run_that_was_never_stored_is_removed_unless_its_agent_started() {
    let world = World::start();
    let ada = world.hire("Ada");
    ada.act("pause");
    world.assign("Fix the login page", &ada);
    let ids = [ada.runs().only()["id"].text().to_owned(), unknown_id(1), unknown_id(2)];
    let [queued, started, lost] = ids.map(|id| world.server.home.join("runs").join(id));
    [&queued, &started, &lost].iter().for_each(|it| leave_opened(it));
    fs::write(started.join("lineage.json"), "").unwrap();

    world.crash_and_restart();

    wait_until("the directory to go", || !lost.exists());
    world.let_dispatch_pass();
    assert!(queued.exists() && started.exists());
}

#[test]
fn the_directory_of_a_lost_claim_is_removed_if_its_run_was_then_withdrawn() {
    let world = World::start();
    let ada = world.hire("Ada");
    ada.act("pause");
    world.assign("Fix the login page", &ada);
    let id = ada.runs().only()["id"].text().to_owned();
    let folder = world.server.home.join("runs").join(&id);
    leave_opened(&folder);
    world.board.post(&format!("/heartbeat-runs/{id}/cancel"), json!({}));

    world.crash_and_restart();

    wait_until("the directory to go", || !folder.exists());
}

/// Leaves a run's directory as a server does that dies just after making it.
fn leave_opened(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    assert!(Command::new("mkfifo").arg(folder.join("bell")).status().unwrap().success());
}

fn unknown_id(number: u128) -> String {
    uuid::Uuid::from_u128(number).to_string()
}

#[test]
fn a_run_that_cannot_start_leaves_no_supervisor_and_no_lock() {
    let world = World::start();
    let missing = world.scratch().path().join("missing");
    let ada = world.hire("Ada");
    ada.edit(json!({"adapterConfig": {"cwd": missing}}));

    let run = world.assign("Fix the login page", &ada).ended(0);

    run.assert_has(json!({"status": "failed"}));
    let folder = world.server.home.join("runs").join(run["id"].text());
    let lock = fs::File::open(folder.join("supervisor.log"));
    assert!(!lock.is_ok_and(|lock| lock.try_lock().is_err()));
    assert_eq!(world.supervisors(), []);
}

#[test]
fn a_saved_pid_that_now_belongs_to_another_program_is_left_alone() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let (_, _, run) = world.at_work("Ada");
    let agent = run.process();
    wait_until("the pid to be saved", || run.read()["runtime"]["pid"] == agent.pid);
    world.server.kill();
    agent.parent().kill();
    agent.kill();

    // The kernel cannot be made to reuse a pid, so the run's files are made to name another's.
    let mut program = Command::new("sleep");
    let mut other = program.arg("900").env("TEST_FOLDER", world.scratch().path()).spawn().unwrap();
    let files = fs::read_dir(world.server.home.join("runs").join(&run.id)).unwrap();
    let mut rewritten = 0;
    for file in files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let [old, new] = [agent.pid as u32, other.id()].map(|pid| format!("\"pid\":{pid},"));
        let text = fs::read_to_string(&file).unwrap();
        rewritten += text.matches(&old).count();
        fs::write(file, text.replace(&old, &new)).unwrap();
    }
    assert!(rewritten > 0, "no file names the agent's pid");
    world.server.start();

    run.ended().assert_has(json!({"status": "interrupted"}));
    assert_eq!(other.try_wait().unwrap(), None);
    other.kill().and_then(|()| other.wait()).unwrap();
}
