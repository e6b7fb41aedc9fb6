//! Issues that wait for other issues.

use crate::harness::*;

fn block(world: &World, issue: &Issue, blocker: &Issue) -> Reply {
    world.board.send("PATCH", &issue.path, json!({"blockedByIssueIds": [blocker.id]}))
}

#[test]
fn the_edge_that_closes_a_loop_is_refused_with_the_path() {
    let world = World::start();
    let [a, b, c] = ["A", "B", "C"].map(|title| world.file(title));
    block(&world, &b, &a).ok();
    block(&world, &c, &b).ok();

    let refusal = block(&world, &a, &c).refused(422, "cycle");

    refusal["error"].assert_says(&[&a, &c, &b, &a].map(|it| it.key.as_str()).join(" -> "));
    a.read().assert_has(json!({"blockedBy": []}));
}

#[test]
fn of_two_opposite_edges_sent_at_once_only_one_wins() {
    let world = World::start();
    for _ in 0..5 {
        let pair = [world.file("A"), world.file("B")];

        let mut statuses = together(2, |n| block(&world, &pair[n], &pair[1 - n]).status);

        statuses.sort_unstable();
        assert_eq!(statuses, [200, 422]);
    }
}

#[test]
fn a_cancelled_blocker_wakes_the_owner_once_to_drop_or_replace_it() {
    let world = World::start();
    let (ada, blocker) = (world.hire("Ada"), world.file("First this"));
    let fields = json!({"assigneeAgentId": ada.id, "blockedByIssueIds": [blocker.id]});
    let issue = world.file_with("Then this", fields);

    blocker.move_to("cancelled");

    let run = ada.next_run();
    run.context().assert_has(json!({"wakeReason": "issue_blocker_cancelled"}));
    run.check_out(&issue).refused(422, "unresolved_blockers");
    run.exit(0);
    let path = issue.next_path();
    path.assert_has(json!({"kind": "escalated"}))["summary"].assert_says(&blocker.key);
    assert_eq!(ada.starts(), 1);
}

#[test]
fn an_owner_that_drops_a_cancelled_blocker_goes_on() {
    let world = World::start();
    let (ada, blocker) = (world.hire("Ada"), world.file("First this"));
    let fields = json!({"assigneeAgentId": ada.id, "blockedByIssueIds": [blocker.id]});
    let issue = world.file_with("Then this", fields);
    blocker.move_to("cancelled");
    let run = ada.next_run();

    run.edit(&issue, json!({"blockedByIssueIds": []})).ok();

    run.check_out(&issue).ok();
    run.finish(&issue).assert_has(json!({"verdict": "completed"}));
}

#[test]
fn a_persons_comment_reaches_the_owner_of_a_blocked_issue_without_unblocking_it() {
    let world = World::start();
    let (ada, blocker) = (world.hire("Ada"), world.file("First this"));
    let fields =
        json!({"assigneeAgentId": ada.id, "status": "blocked", "blockedByIssueIds": [blocker.id]});
    let issue = world.file_with("Then this", fields);

    issue.comment("Can you prepare meanwhile?");

    let visit = ada.next_run();
    issue.read().assert_has(json!({"status": "blocked", "checkoutRunId": null}));
    visit.exit(0);
    issue.next_path().assert_has(json!({"kind": "waiting"}));
    blocker.move_to("done");
    ada.next_run().context().assert_has(json!({"wakeReason": "issue_blockers_resolved"}));
    issue.read().assert_has(json!({"status": "in_progress"}));
}
