//! No wakeup is lost, none is delivered twice, and only the right things wake an agent.

use crate::harness::*;

#[test]
fn all_that_happens_during_a_run_reaches_one_later_run_in_order() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let child = world.file_with("A part", json!({"parentId": issue.id, "status": "todo"}));

    for comment in ["One.", "Two.", "Three."] {
        issue.comment(comment);
    }
    child.move_to("done");

    assert_eq!(run.reasons(), ["issue_assigned"], "a run that has started takes nothing more");
    run.exit(0);
    let later = ada.next_run();
    assert_eq!(later.comments(), ["One.", "Two.", "Three."]);
    let commented = "issue_commented";
    assert_eq!(later.reasons(), [commented, commented, commented, "issue_children_completed"]);
    later.context().assert_has(json!({"wakeReason": "issue_children_completed"}));
    later.finish(&issue);
    assert_eq!(ada.runs().items().len(), 2);
}

#[test]
fn a_wakeup_that_comes_while_the_issue_is_held_waits_even_through_a_crash() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let bob = world.hire("Bob");

    run.comment(&issue, &format!("{} please review.", bob.mention())).ok();
    run.check_back_later(&issue);
    world.crash_and_restart();
    world.let_dispatch_pass();

    let waiting = bob.runs();
    waiting.only().assert_has(json!({"status": "queued"}))["gateReason"].assert_says("Ada");
    run.exit(0);
    let review = bob.next_run();
    assert_eq!(waiting.only()["id"], review.id);
    assert_eq!(review.reasons(), ["issue_comment_mentioned"]);
}

#[test]
fn a_mentioned_agent_takes_the_lock_but_not_the_issue() {
    let world = World::start();
    let (bob, issue) = (world.hire("Bob"), world.file("Open question"));

    issue.comment(&format!("{} what do you think?", bob.mention()));

    let visit = bob.next_run();
    issue.read().assert_has(json!({
        "status": "todo", "assigneeAgentId": null, "checkoutRunId": null, "executionRunId": visit.id,
    }));
    visit.comment(&issue, "Looks sound.").ok();
    visit.exit(0).assert_has(json!({"verdict": "answered"}));
    bob.runs().only();
}

#[test]
fn a_comment_or_a_request_brings_a_distant_retry_forward() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let (ada, issue, first) = world.at_work("Ada");
    first.exit(1);
    let path = issue.next_path();
    path.assert_has(json!({"kind": "scheduled"}));
    assert!(path["dueAt"].time() > json!(in_seconds(7000)).time());

    issue.comment("The server is back.");

    let second = ada.next_run();
    assert_eq!(second.comments(), ["The server is back."]);
    second.exit(1).assert_has(json!({"retryOfRunId": first.id}));

    world.board.post(&format!("{}/wakeup", ada.path), json!({"payload": {"issueId": issue.id}}));
    ada.next_run().finish(&issue).assert_has(json!({"retryOfRunId": second.id}));
    assert_eq!(ada.runs().items().len(), 3);
}

#[test]
fn a_retry_that_a_hold_keeps_back_shows_that_hold() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let (ada, issue, run) = world.at_work("Ada");
    run.exit(1);
    ada.act("pause");

    issue.comment("Try now.");

    let path = issue.next_path();
    path.assert_has(json!({"kind": "held"}))["summary"].assert_says("Ada").assert_says("paused");
    world.apply(&path, "resume_agent");
    assert_eq!(ada.next_run().comments(), ["Try now."]);
}

#[test]
fn a_queued_run_whose_issue_is_closed_or_given_away_never_starts() {
    let world = World::start();
    let (ada, bob) = (world.hire_one_slot("Ada"), world.hire("Bob"));
    let busy = world.assign("Keeps Ada busy", &ada);
    let live = ada.next_run();
    let [done, cancelled, given] = ["Done", "Cancelled", "Given"].map(|it| world.assign(it, &ada));
    given.comment("Mind the cache.");

    done.move_to("done");
    cancelled.move_to("cancelled");
    given.give_to(&bob);

    assert_eq!(bob.next_run().comments(), ["Mind the cache."]);
    live.finish(&busy);
    world.let_dispatch_pass();
    assert_eq!(ada.starts(), 1);
    for withdrawn in &ada.runs().items()[..3] {
        withdrawn.assert_has(json!({"status": "cancelled", "startedAt": null}));
        assert!(!withdrawn["error"].text().is_empty(), "it says why");
    }
}

#[test]
fn an_agents_own_comments_mentions_and_edits_never_wake_it() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");

    run.comment(&issue, "A note to myself.").ok();
    run.comment(&issue, &format!("{} remember this.", ada.mention())).ok();
    run.edit(&issue, json!({"description": "Reworded.", "comment": "I reworded it."})).ok();
    run.check_back_later(&issue);
    run.exit(0);
    ada.key().post(&format!("{}/comments", issue.path), json!({"body": ada.mention()}));

    issue.next_path().assert_has(json!({"kind": "scheduled"}));
    ada.runs().only();
}

#[test]
fn a_closed_issue_stays_closed_until_a_comment_asks_to_reopen_it() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    issue.comment("One more thing.");

    run.edit(&issue, json!({"status": "done", "comment": "All done."})).ok();
    run.exit(0);
    issue.comment("Thanks!");

    world.let_dispatch_pass();
    issue.read().assert_has(json!({"status": "done", "nextPath": null}));
    assert_eq!(issue.comments(), ["One more thing.", "All done.", "Thanks!"]);
    assert_eq!(ada.starts(), 1);

    issue.post("/comments", json!({"body": "It broke again.", "reopen": true}));
    ada.next_run().context().assert_has(json!({"wakeReason": "issue_reopened_via_comment"}));
}

#[test]
fn done_is_refused_once_while_a_persons_comment_is_unread() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    issue.comment("Make it blue.");
    let done = || run.api.send("POST", &format!("{}/done", issue.path), json!({}));

    let refusal = done().refused(409, "unread_comments");

    assert_eq!(refusal["details"]["comments"].each("body"), ["Make it blue."]);
    done().ok().assert_has(json!({"status": "done"}));
    run.exit(0);
    assert_eq!(ada.starts(), 1);
}

#[test]
fn an_interrupting_comment_stops_the_run_and_starts_the_next_with_it() {
    let world = World::start();
    let (ada, issue, first) = world.at_work("Ada");

    issue.post("/comments", json!({"body": "Stop, wrong file.", "interrupt": true}));

    assert_eq!(ada.next_run().comments(), ["Stop, wrong file."]);
    first.read().assert_has(json!({"status": "cancelled", "verdict": "stopped"}));
}

#[test]
fn comments_that_a_run_failed_before_reading_pass_to_the_next() {
    let world = World::start();
    let folder = world.scratch().path().join("not yet");
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"cwd": folder}}));
    ada.act("pause");
    let issue = world.assign("Fix the login page", &ada);
    issue.comment("Mind the cache.");
    ada.act("resume");
    wait_until("the run to fail", || !world.get("/outages").items().is_empty());

    world.scratch().folder("not yet");
    world.apply(&issue.next_path(), "lift_outage");

    assert_eq!(ada.next_run().comments(), ["Mind the cache."]);
}
