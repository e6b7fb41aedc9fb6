//! Pausing, stopping and terminating: work is held or handed on, and never lost.

use crate::harness::*;

#[test]
fn work_that_arrives_during_a_pause_is_held_and_then_runs_once_with_all_its_reasons() {
    in_each_case(&["agent", "company"], |paused| {
        let world = World::start();
        let ada = world.hire("Ada");
        let set = |verb, status| match paused {
            "agent" => _ = ada.act(verb),
            _ => world.edit(json!({"status": status})),
        };
        set("pause", "paused");

        let own = world.assign("Fix the login page", &ada);
        own.comment("Mind the cache.");
        let others = world.file("Somebody else's");
        others.comment(&format!("{} please review.", ada.mention()));

        ada.wake().refused(409, &format!("{paused}_paused"));
        world.let_dispatch_pass();
        own.next_path().assert_has(json!({"kind": "held", "responsible": {"type": "user"}}));
        assert_eq!(ada.runs().each("status"), ["queued"; 2]);

        set("resume", "active");
        let runs = [ada.next_run(), ada.next_run()];
        let run_on = |issue: &Issue| runs.iter().find(|it| it.context()["issueId"] == issue.id);
        assert_eq!(run_on(&own).unwrap().reasons(), ["issue_assigned", "issue_commented"]);
        assert_eq!(run_on(&others).unwrap().reasons(), ["issue_comment_mentioned"]);
        assert_eq!(ada.runs().items().len(), 2);
    });
}

#[test]
fn a_run_cancelled_before_it_starts_leaves_a_hold_that_a_person_can_lift() {
    let world = World::start();
    let ada = world.hire_one_slot("Ada");
    let busy = world.assign("Keeps Ada busy", &ada);
    let live = ada.next_run();
    let issue = world.assign("Waits its turn", &ada);

    let queued = ada.runs()[0]["id"].text().to_owned();
    world.board.post(&format!("/heartbeat-runs/{queued}/cancel"), json!({}));

    live.finish(&busy);
    world.let_dispatch_pass();
    let path = issue.next_path();
    path.assert_has(json!({"kind": "held", "responsible": {"type": "user", "id": "local-board"}}));
    world.apply(&path, "resume");
    let run = ada.next_run();
    assert!(run.reasons().contains(&json!("issue_assigned")));
    run.finish(&issue);
    assert_eq!(ada.starts(), 2);
}

#[test]
fn a_pause_hold_stops_a_whole_tree_and_its_release_restarts_it() {
    let world = World::start();
    let (root, ada) = (world.file("The release"), world.hire("Ada"));
    let leaf = world.file_with("A part", json!({"parentId": root.id, "assigneeAgentId": ada.id}));
    let run = ada.next_run();

    root.post("/tree-holds", json!({"mode": "pause", "reason": "Code freeze"}));

    run.ended().assert_has(json!({"status": "cancelled", "verdict": "stopped"}));
    let path = leaf.next_path();
    path.assert_has(json!({"kind": "held"}))["summary"].assert_says(&root.key);
    world.apply(&path, "release_hold");
    ada.next_run().finish(&leaf);
}

#[test]
fn a_terminated_agents_work_and_reports_pass_to_its_manager_at_once() {
    let world = World::start();
    let manager = world.hire("Manager");
    let ada = world.hire_with("Ada", json!({"reportsTo": manager.id}));
    let report = world.hire_with("Report", json!({"reportsTo": ada.id}));
    let live = world.assign("In hand", &ada);
    let (run, key) = (ada.next_run(), ada.key());
    let [later, review] = ["backlog", "in_review"].map(|status| {
        world.file_with(status, json!({"assigneeAgentId": ada.id, "status": status}))
    });

    ada.act("terminate");

    for dead in [&run.api, &key] {
        dead.send("GET", "/agents/me", json!(null)).refused(401, "unauthenticated");
    }
    report.read().assert_has(json!({"reportsTo": manager.id}));
    for issue in [&live, &later, &review] {
        issue.edit(json!({"priority": "high"})).assert_has(json!({"assigneeAgentId": manager.id}));
    }
    run.ended().assert_has(json!({"status": "cancelled"}));
    wait_until("the manager to take over", || live.read()["checkoutRunId"].is_string());
}

#[test]
fn a_terminated_agent_with_no_manager_leaves_its_work_to_a_person() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");

    ada.act("terminate");

    issue.read().assert_has(json!({"assigneeAgentId": null, "assigneeUserId": "local-board"}));
    run.ended();
    world.get("/attention").only().assert_has(json!({"issueId": issue.id}));
}

#[test]
fn a_takeover_ends_the_run_and_hands_a_person_its_session_and_folder() {
    let world = World::start();
    let ada = world.hire_stand_in("Ada");
    let issue = world.assign("Write a note", &ada);
    let run = ada.next_run();
    run.sh(&format!("{} | head -n 2", transcript("success")));
    let folder = run.ask("pwd");

    let taken = issue.post("/takeover", json!({}));

    assert!(run.process().is_gone());
    assert!(taken["sessionId"].is_string(), "{taken:#}");
    taken.assert_has(json!({"sessionId": run.read()["sessionIdAfter"], "cwd": folder}));
    issue.next_path().assert_has(json!({"kind": "held"}));
}
