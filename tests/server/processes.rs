//! A run is over only once its processes are gone.

use jiff::SignedDuration;

use crate::harness::*;

#[test]
fn a_background_child_that_keeps_stdout_open_is_ended_with_its_run() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let children = [run.spawn("sleep 900"), run.spawn("setsid sleep 900")];

    run.finish(&issue).assert_has(json!({"status": "succeeded"}));

    assert!(children.iter().all(Process::is_gone), "killed and reaped");
}

#[test]
fn a_tool_that_hangs_after_its_final_result_has_succeeded() {
    let world = World::start();
    let ada = world.hire_stand_in("Ada");
    let issue = world.assign("Write a note", &ada);
    let run = ada.next_run();
    run.check_back_later(&issue);

    run.begin(&format!("{}; sleep 900", transcript("success")));

    run.ended().assert_has(json!({"status": "succeeded", "usageJson": {"costUsd": 0.001224}}));
    assert!(run.process().is_gone());
    ada.runs().only();
}

#[test]
fn a_tool_that_exits_zero_without_a_final_result_has_failed() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let ada = world.hire_stand_in("Ada");
    world.assign("Write a note", &ada);
    let run = ada.next_run();

    run.replay("sigterm");

    run.exit(0).assert_has(json!({"status": "failed", "exitCode": 0}));
}

#[test]
fn a_tree_that_ignores_the_stop_is_dead_before_its_lock_is_freed() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    in_each_case(&["cancel", "timeout", "pause", "terminate"], |stop| {
        let limit = if stop == "timeout" { 4 } else { 0 };
        let agent = world.hire_with(stop, json!({"adapterConfig": {"timeoutSec": limit}}));
        agent.follow(r#"trap '' INT TERM; setsid sleep 900 & echo $! >"$DESK/child"; wait"#);
        let issue = world.assign("Fix the login page", &agent);
        let run = agent.next_run();
        let child = wait_for("the child", || agent.lines("child").pop());
        let tree = [run.process().clone(), Process::of(child.parse().unwrap()).unwrap()];

        match stop {
            "cancel" => run.cancel(),
            "timeout" => {}
            verb => _ = agent.act(verb),
        }

        wait_until("the lock to go", || issue.read()["executionRunId"].is_null());
        assert!(tree.iter().all(Process::is_gone));
        let (status, verdict, path) = match stop {
            "timeout" => ("timed_out", "failed", "scheduled"),
            "terminate" => ("cancelled", "stopped", "with_person"),
            _ => ("cancelled", "stopped", "held"),
        };
        run.read().assert_has(json!({"status": status, "verdict": verdict}));
        issue.next_path().assert_has(json!({"kind": path}));
    });
}

#[test]
fn silence_is_shown_and_then_ended() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"silenceSec": 3}}));
    // `cat` would wait for ever on an input that was left open.
    ada.follow("cat >/dev/null; echo 'read it all'; sleep 900");
    world.assign("Fix the login page", &ada);
    let run = ada.next_run();

    wait_until("the last output to show", || run.read()["lastOutputAt"].is_string());

    let record = run.ended();
    record.assert_has(json!({"status": "timed_out", "failureKind": "timeout"}));
    record["error"].assert_says("silen");
    assert_eq!(run.log("stdout"), "read it all\n");
}

#[test]
fn an_agent_that_keeps_printing_meets_only_its_time_limit() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let limits = json!({"adapterConfig": {"silenceSec": 4, "timeoutSec": 6}});
    let ada = world.hire_with("Ada", limits);
    ada.follow("while sleep 0.1; do echo working; done");
    world.assign("Fix the login page", &ada);

    let record = ada.next_run().ended();

    record.assert_has(json!({"status": "timed_out"}));
    let lasted = record["finishedAt"].time().duration_since(record["startedAt"].time());
    assert!(lasted >= SignedDuration::from_secs(6), "it was ended after {lasted}");
}

#[test]
fn a_run_records_who_why_when_and_where() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");

    let record = run.finish(&issue);

    record.assert_has(json!({
        "companyId": world.id, "agentId": ada.id, "agentName": "Ada", "issueIdentifier": issue.key,
        "invocationSource": "assignment", "responsibleUserId": "local-board",
        "verdict": "completed", "runtime": {"pid": run.process().pid, "adapterType": "process"},
    }));
    let phases = ["queuedAt", "claimedAt", "preparedAt", "invokedAt", "exitedAt", "finishedAt"];
    assert!(phases.map(|phase| record["phases"][phase].time()).is_sorted(), "{record:#}");
    record["logRef"].assert_says(&run.id);
    assert!(record["usageJson"]["costUsd"].is_null(), "an unknown cost is not zero");
}

#[test]
fn an_agent_may_use_huge_pages_though_the_server_does_not() {
    let world = World::start();
    let ada = world.hire("Ada");
    ada.follow(r#"grep THP_enabled /proc/self/status >"$DESK/pages"; sleep 900"#);

    world.assign("Fix the login page", &ada);

    let own = std::fs::read_to_string("/proc/self/status").unwrap();
    let agents = wait_for("the agent", || ada.lines("pages").pop());
    assert!(own.contains(&agents), "{agents}");
}
