//! In the morning there is one short list: a row for each root cause, most work held first.

use crate::harness::*;

/// A chain of issues, each blocked by the one before. Gives the last.
fn chain_behind(world: &World, root: &Issue, length: usize) -> Issue {
    let owner = world.hire_script("Waiter", FINISH);
    let behind = |blocker: &Issue| {
        let fields = json!({"assigneeAgentId": owner.id, "blockedByIssueIds": [blocker.id]});
        world.file_with("Waits", fields)
    };
    (1..length).fold(behind(root), |last, _| behind(&last))
}

#[test]
fn attention_has_one_row_for_each_root_cause_ordered_by_the_work_held() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    let (_, question, run) = world.at_work("Asker");
    run.sh("bulldog issue block 'Choose a colour'");
    run.exit(0);
    let (_, stuck, run) = world.at_work("Idler");
    run.exit(0);
    chain_behind(&world, &stuck, 3);
    let paused = world.hire("Sleeper");
    paused.act("pause");
    world.assign("One", &paused);
    world.assign("Two", &paused);
    world.at_work("Busy");
    world.file_with("Some day", json!({"status": "backlog"}));

    let rows = world.get("/attention");

    rows.assert_has(json!([
        {"kind": "escalated", "identifier": stuck.key, "workHeld": 4},
        {"kind": "held", "workHeld": 2},
        {"kind": "with_person", "identifier": question.key, "workHeld": 1},
    ]));
    rows[1]["summary"].assert_says("Sleeper");
    rows[2]["summary"].assert_says("Choose a colour");
    assert!(rows.each("remedies").iter().all(|remedies| !remedies.items().is_empty()));
    let paths = json!({"running": 1, "waiting": 3, "held": 2, "escalated": 1, "resting": 1});
    world.get("/dashboard").assert_has(json!({"attention": 3, "paths": paths}));
}

#[test]
fn a_wait_names_the_root_of_its_chain_and_lifting_that_restarts_it_all() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    let (ada, root, run) = world.at_work("Ada");
    run.exit(0);
    let last = chain_behind(&world, &root, 3);

    let path = last.next_path();
    path.assert_has(json!({"kind": "waiting", "rootIdentifier": root.key}));
    path["summary"].assert_says(&root.key);
    let why = last.get("/why");
    assert_eq!(why["steps"].each("kind"), ["waiting", "waiting", "waiting", "escalated"]);

    ada.follow(FINISH);
    world.apply(&why, "resume");
    last.wait_until_done();
    assert_eq!(world.get("/attention"), json!([]));
}

#[test]
fn work_that_waits_on_an_issue_nobody_has_is_not_left_out() {
    let world = World::start();
    let forgotten = world.file_with("Forgotten", json!({"status": "backlog"}));
    assert_eq!(world.get("/attention"), json!([]));

    chain_behind(&world, &forgotten, 1);

    world.get("/attention").only().assert_has(json!({"identifier": forgotten.key}));
}
