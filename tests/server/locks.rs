//! One owner: who holds an issue, and when they let go.

use crate::harness::*;

#[test]
fn a_lock_goes_with_its_run_however_that_ends() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    in_each_case(&["succeeded", "failed", "timed_out", "cancelled"], |ending| {
        let limit = if ending == "timed_out" { 4 } else { 0 };
        let agent = world.hire_with(ending, json!({"adapterConfig": {"timeoutSec": limit}}));
        let issue = world.assign("Fix the login page", &agent);
        let first = agent.next_run();

        match ending {
            "succeeded" => _ = first.exit(0),
            "failed" => _ = first.exit(1),
            "cancelled" => first.cancel(),
            _ => {}
        }
        first.ended().assert_has(json!({"status": ending}));
        let freed = issue.read();
        assert_ne!(freed["checkoutRunId"], first.id);
        assert_ne!(freed["executionRunId"], first.id);

        if limit > 0 {
            agent.edit(json!({"adapterConfig": {"timeoutSec": 0}}));
        }
        issue.comment("Carry on.");
        let second = agent.next_run();
        second.check_out(&issue).ok().assert_has(json!({"checkoutRunId": second.id}));
        second.comment(&issue, "Back at it.").ok();
    });
}

#[test]
fn work_that_is_queued_or_awaits_a_retry_holds_no_lock() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let (ada, bob) = (world.hire_one_slot("Ada"), world.hire("Bob"));
    let retrying = world.assign("Failed once", &ada);
    ada.next_run().exit(1);
    world.assign("Keeps Ada busy", &ada);
    ada.next_run();
    let queued = world.assign("Waits its turn", &ada);

    for (issue, kind) in [(queued, "queued"), (retrying, "scheduled")] {
        let unlocked =
            json!({"checkoutRunId": null, "executionRunId": null, "nextPath": {"kind": kind}});
        issue.read().assert_has(unlocked);

        issue.edit(json!({"title": "Now Bob's", "assigneeAgentId": bob.id}));

        bob.next_run().context().assert_has(json!({"issueId": issue.id}));
    }
    assert_eq!(ada.starts(), 2);
}

#[test]
fn a_timer_a_comment_and_a_request_never_put_two_processes_on_an_issue() {
    let world = World::start();
    let timer = json!({"runtimeConfig": {"heartbeat": {"enabled": true, "intervalSec": 1}}});
    let ada = world.hire_with("Ada", timer);
    let issue = world.assign("Fix the login page", &ada);
    let request = json!({"payload": {"issueId": issue.id}});

    together(10, |n| match n % 2 {
        0 => issue.comment("Any news?"),
        _ => world.board.post(&format!("{}/wakeup", ada.path), request.clone()),
    });
    let runs: Vec<_> = (0..2).map(|_| ada.next_run()).collect();
    let (holder, timer_run) = match runs[0].context()["issueId"] == issue.id {
        true => (&runs[0], &runs[1]),
        false => (&runs[1], &runs[0]),
    };

    timer_run.context().assert_has(json!({"wakeReason": "heartbeat_timer"}));
    timer_run.check_out(&issue).refused(409, "owned_by_live_run");
    issue.read().assert_has(json!({"checkoutRunId": holder.id}));
    assert!(issue.get("/live-runs").items().len() <= 2, "one runs, and the rest share one turn");
}

#[test]
fn one_of_twenty_racing_checkouts_wins_and_the_rest_are_told_who() {
    let world = World::start();
    let issue = world.file("Up for grabs");
    let racers = together(20, |n| {
        let agent = world.hire(&format!("Racer {n}"));
        agent.wake().ok();
        agent.next_run()
    });

    let mut replies = together(20, |n| racers[n].check_out(&issue));

    let won = replies.iter().position(Reply::is_ok).expect("somebody wins");
    replies.remove(won);
    for reply in replies {
        let refusal = reply.refused(409, "owned_by_live_run");
        refusal["details"].assert_has(json!({"checkoutRunId": racers[won].id}));
        refusal["details"]["holder"].assert_says(&format!("Racer {won}"));
    }
    racers[won].check_out(&issue).ok().assert_has(json!({"checkoutRunId": racers[won].id}));
}

#[test]
fn a_run_that_holds_two_issues_frees_both_and_both_comments_arrive() {
    let world = World::start();
    let (ada, first, run) = world.at_work("Ada");
    let second = world.file("A related fix");
    run.check_out(&second).ok();
    first.comment("About the first.");
    second.comment("About the second.");

    run.exit(0);

    let later = [ada.next_run(), ada.next_run()];
    for (issue, comment) in [(first, "About the first."), (second, "About the second.")] {
        let run = later.iter().find(|run| run.context()["issueId"] == issue.id).unwrap();
        assert_eq!(run.comments(), [comment]);
        issue.read().assert_has(json!({"checkoutRunId": run.id}));
    }
}

#[test]
fn a_reassigned_run_is_fenced_at_once_and_its_successor_waits_until_it_is_gone() {
    let world = World::start();
    let (ada, bob) = (world.hire_slow_to_stop("Ada"), world.hire("Bob"));
    let issue = world.assign("Fix the login page", &ada);
    let old = ada.next_run();
    old.ignore_stops();

    issue.give_to(&bob);

    old.edit(&issue, json!({"status": "done"})).refused(409, "run_superseded");
    old.comment(&issue, "Still here.").refused(409, "run_superseded");
    old.read().assert_has(json!({"status": "running", "stopping": true}));
    issue.read().assert_has(json!({"checkoutRunId": null, "executionRunId": old.id}));
    world.let_dispatch_pass();
    assert_eq!(bob.starts(), 0);

    old.exit(1).assert_has(json!({"status": "cancelled", "errorCode": "issue_reassigned"}));
    bob.next_run().finish(&issue);
    assert_eq!((ada.runs().items().len(), bob.runs().items().len()), (1, 1));
}

#[test]
fn a_run_that_hands_its_issue_on_may_finish_before_the_new_owner_starts() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let bob = world.hire("Bob");

    run.edit(&issue, json!({"assigneeAgentId": bob.id, "comment": "Please review."})).ok();

    run.edit(&issue, json!({"status": "done"})).refused(409, "lock_released");
    world.let_dispatch_pass();
    bob.runs().only().assert_has(json!({"status": "queued"}));
    run.read().assert_has(json!({"status": "running", "stopping": false}));

    run.exit(0).assert_has(json!({"status": "succeeded", "verdict": "advanced"}));
    let review = bob.next_run();
    assert_eq!(review.comments(), ["Please review."]);
    review.finish(&issue);
    bob.runs().only().assert_has(json!({"status": "succeeded"}));
}

#[test]
fn a_forced_release_stops_the_run_before_anyone_else_starts() {
    let world = World::start();
    let (ada, issue, old) = world.at_work("Ada");

    issue.post("/admin/force-release", json!({}));

    let new = ada.next_run();
    assert!(old.process().is_gone());
    old.read().assert_has(json!({"status": "cancelled"}));
    issue.read().assert_has(json!({"checkoutRunId": new.id}));
}

#[test]
fn an_agent_key_writes_freely_but_not_to_an_issue_that_a_run_holds() {
    let world = World::start();
    let (ada, held, run) = world.at_work("Ada");
    let (key, free) = (ada.key(), world.file("Nobody's"));
    let change = json!({"priority": "high"});

    key.patch(&free.path, change.clone());
    key.send("PATCH", &held.path, change.clone()).refused(409, "owned_by_live_run");

    let as_the_run = key.with_header("X-Paperclip-Run-Id", &run.id);
    as_the_run.patch(&held.path, change.clone());
    run.finish(&held);
    as_the_run.send("PATCH", &held.path, change).refused(409, "run_not_live");
}
