//! A spent quota holds an account's agents, spends no attempts, and lets them go one by one.

use jiff::SignedDuration;

use crate::harness::*;

/// One failure would escalate, so these tests also show that a hold costs no attempt.
fn world_with(settings: &[&str]) -> World {
    World::with(&[&["BULLDOG_IDLE_RUNS=1"], settings].concat())
}

fn on_account(world: &World, name: &str, account: &str) -> Agent {
    world.hire_with(name, json!({"adapterConfig": {"account": account}}))
}

fn failure(kind: &str, retry_at: Option<String>) -> Value {
    json!({"type": "failure", "kind": kind, "message": "No more today", "retryAt": retry_at})
}

#[test]
fn a_quota_holds_all_on_its_account_until_the_reset_and_they_resume_one_by_one() {
    let world = world_with(&["BULLDOG_RESUME_GAP=300ms"]);
    let agents = ["Ada", "Bob", "Cy", "Di", "Ed"].map(|name| on_account(&world, name, "shared"));
    let mut issues = vec![world.assign("Work", &agents[0])];
    let first = agents[0].next_run();
    agents.iter().for_each(|agent| agent.follow(FINISH));
    let reset = in_seconds(3600);

    first.emit(&[failure("quota", Some(reset.clone()))]);

    first.exit(0).assert_has(json!({"failureKind": "quota"}));
    issues.extend(agents[1..].iter().map(|agent| world.assign("Work", agent)));
    let outsider = on_account(&world, "Flo", "own");
    outsider.follow(FINISH);
    world.assign("Unaffected", &outsider).wait_until_done();
    assert_eq!(agents.each_ref().map(Agent::starts), [1, 0, 0, 0, 0]);
    let outage = world.get("/outages").only().clone();
    assert_eq!(outage["until"].time().as_millisecond(), json!(reset).time().as_millisecond());
    let notice = world.get("/attention").only().assert_has(json!({"workHeld": 5})).clone();

    let lifted = jiff::Timestamp::now();
    world.apply(&notice, "lift_outage");

    issues.iter().for_each(Issue::wait_until_done);
    let mut starts = agents.map(|agent| agent.runs()[0]["startedAt"].time());
    starts.sort();
    for (place, start) in (0..).zip(starts) {
        let earliest = lifted + SignedDuration::from_millis(300 * place - 1);
        assert!(start >= earliest, "{starts:?} after {lifted}");
    }
    assert!(issues.iter().all(|issue| issue.times("issue.escalated") == 0));
}

#[test]
fn a_quota_with_no_reset_time_is_tried_again_after_waits_that_grow_to_a_bound() {
    let world = world_with(&["BULLDOG_RETRY_BASE=100ms", "BULLDOG_RETRY_MAX=400ms"]);
    let ada = world.hire("Ada");
    let spent = emit(&[failure("quota", None)]);
    ada.follow(&format!("if (($(wc -l <\"$DESK/starts\") > 5)); then {FINISH}; else {spent}fi"));

    let issue = world.assign("Work", &ada);

    issue.wait_until_done();
    let history = world.board.get_all(&format!("{}/activity", world.path));
    let holds =
        history.items().iter().rev().filter(|entry| entry["action"] == "company.outage_raised");
    let wait = |it: &Value| it["details"]["until"].time().duration_since(it["createdAt"].time());
    let waits: Vec<_> = holds.map(|hold| wait(hold).as_millis()).collect();
    let least = [100, 200, 400, 400, 400];
    let with_jitter = |(wait, least): (&i128, i128)| (least..=least * 5 / 4).contains(wait);
    assert!(waits.len() == 5 && waits.iter().zip(least).all(with_jitter), "{waits:?}");
    assert_eq!(issue.times("issue.escalated"), 0);
}

#[test]
fn a_fallback_that_cannot_start_is_passed_over_and_never_holds_the_agent() {
    let world = world_with(&[]);
    let ada = on_account(&world, "Ada", "own");
    let spare = merged(ada.read()["adapterConfig"].take(), json!({"account": "spare"}));
    let runtimes = [json!({"command": "no-such-tool"}), spare]
        .map(|settings| json!({"adapterType": "process", "adapterConfig": settings}));
    ada.edit(json!({"fallbackRuntimes": runtimes}));
    let issue = world.assign("Work", &ada);

    let own = ada.next_run();
    own.emit(&[failure("quota", Some(in_seconds(3600)))]);
    own.exit(1);

    ada.next_run().finish(&issue).assert_has(json!({"runtime": {"fallback": 1}}));
    let notices = world.get("/attention");
    notices.assert_says("allback 1 of Ada cannot start").assert_says("no-such-tool");
    let quota = notices.items().iter().find(|it| it["summary"].text().contains("quota"));
    world.apply(quota.unwrap(), "lift_outage");
    let more = world.assign("More work", &ada);
    ada.next_run().finish(&more).assert_has(json!({"runtime": {"fallback": null}}));

    world.get("/outages").only().assert_has(json!({"scope": "fallback"}));
    ada.edit(json!({"fallbackRuntimes": []}));
    assert_eq!(world.get("/outages"), json!([]));
}

#[test]
fn a_held_agent_goes_down_its_fallbacks_in_new_runs_that_say_so_and_then_returns() {
    let world = world_with(&[]);
    let ada = on_account(&world, "Ada", "own");
    let runtime = |account| {
        let settings = json!({"account": account, "env": {"PAYER": account}});
        json!({"adapterType": "process", "adapterConfig": merged(ada.read()["adapterConfig"].take(), settings)})
    };
    ada.edit(json!({"fallbackRuntimes": [runtime("second"), runtime("third")]}));
    let issue = world.assign("Work", &ada);

    let own = ada.next_run();
    own.emit(&[failure("quota", Some(in_seconds(3600)))]);
    own.exit(1).assert_has(json!({"failureKind": "quota", "runtime": {"fallback": null}}));
    let second = ada.next_run();
    assert_eq!(second.ask("echo $PAYER"), "second");
    second.emit(&[failure("login", None)]);
    second.exit(1).assert_has(json!({"failureKind": "login", "runtime": {"fallback": 0}}));
    let third = ada.next_run();

    assert_eq!(third.ask("echo $PAYER"), "third");
    third.history().assert_says("Switched to fallback 2");
    third.finish(&issue).assert_has(json!({"status": "succeeded", "runtime": {"fallback": 1}}));
    assert_eq!(issue.times("issue.escalated"), 0);

    for notice in world.get("/attention").items() {
        world.apply(notice, "lift_outage");
    }
    world.assign("More work", &ada);
    ada.next_run().read().assert_has(json!({"runtime": {"fallback": null}}));
}
