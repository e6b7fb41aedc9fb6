//! What a run that succeeds means for its issue: effects count, and words do not.

use crate::harness::*;

#[test]
fn a_recorded_wait_needs_no_further_run() {
    let world = World::start();
    let blocker = world.file("First this");
    for (command, kind) in [
        ("wait 1h 'See if CI passed'".to_owned(), "scheduled"),
        (format!("block --on {}", blocker.key), "waiting"),
        ("block 'Choose a colour'".to_owned(), "with_person"),
    ] {
        let (agent, issue, run) = world.at_work(kind);

        run.sh(&format!("bulldog issue {command}"));

        run.exit(0).assert_has(json!({"verdict": "waiting"}));
        issue.next_path().assert_has(json!({"kind": kind}));
        agent.runs().only();
    }
}

#[test]
fn a_wait_that_names_nobody_is_refused() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");

    for status in ["blocked", "in_review"] {
        let change = json!({"status": status, "comment": "Waiting."});
        run.edit(&issue, change).refused(422, "invalid_issue_disposition");
    }

    issue.read().assert_has(json!({"status": "in_progress"}));
    assert!(issue.comments().is_empty());
}

#[test]
fn alarming_or_triumphant_words_change_nothing() {
    let world = World::start();
    let words = "401 unauthorized, rate limit, blocked, all done";
    let printed = format!("echo '{words}'; echo '{words}' >&2");
    let said = format!("{} | sed 's/Wrote note.txt./{words}/'", transcript("success"));
    for (agent, script) in [(world.hire("Script"), printed), (world.hire_stand_in("Tool"), said)] {
        let issue = world.assign("Fix the login page", &agent);
        let run = agent.next_run();

        run.sh(&script);

        let record = run.exit(0);
        record.assert_has(
            json!({"status": "succeeded", "verdict": "no_progress", "failureKind": null}),
        );
        assert_eq!(agent.next_run().reasons(), ["finish_successful_run_handoff"]);
        issue.read().assert_has(json!({"status": "in_progress"}));
    }
    assert_eq!(world.get("/outages"), json!([]));
}

#[test]
fn an_answer_to_a_person_leaves_the_conversation_with_them() {
    let world = World::start();
    let (ada, issue, first) = world.at_work("Ada");
    issue.comment("Which browser did you try?");
    first.exit(0);

    let second = ada.next_run();
    second.comment(&issue, "Firefox.").ok();

    second.exit(0).assert_has(json!({"verdict": "answered"}));
    issue.next_path().assert_has(json!({"kind": "with_person", "responsible": {"type": "user"}}));
}

#[test]
fn a_live_run_shows_its_last_effect_and_an_ended_one_its_evidence() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    run.read().assert_has(json!({"lastEffect": null, "verdict": null}));

    let plan = json!({"format": "markdown", "body": "Step one."});
    run.api.send("PUT", &format!("{}/documents/plan", issue.path), plan).ok();

    run.read()["lastEffect"].assert_says("document");
    run.exit(0).assert_has(json!({"verdict": "advanced"}))["evidence"].assert_says("document");
}

#[test]
fn on_success_decides_what_exit_zero_means_for_a_plain_script() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    for (policy, code, status, path) in [
        ("done", 0, "done", json!(null)),
        ("review", 0, "in_review", json!({"kind": "with_person"})),
        ("done", 1, "in_progress", json!({"kind": "scheduled"})),
    ] {
        let agent = world.hire_with("Script", json!({"runtimeConfig": {"onSuccess": policy}}));
        let issue = world.assign("Rotate the logs", &agent);

        agent.next_run().exit(code);

        issue.read().assert_has(json!({"status": status, "nextPath": path}));
        agent.runs().only();
    }
}

#[test]
fn on_success_leaves_a_scripts_own_decision_alone() {
    let world = World::start();
    let ada = world.hire_with("Ada", json!({"runtimeConfig": {"onSuccess": "done"}}));
    let issue = world.assign("Rotate the logs", &ada);
    let run = ada.next_run();

    run.check_back_later(&issue);
    run.exit(0);

    issue.read().assert_has(json!({"status": "in_progress", "nextPath": {"kind": "scheduled"}}));
}
