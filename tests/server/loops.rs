//! Automation converges: without progress it stops, with one escalation to a person.

use jiff::SignedDuration;

use crate::harness::*;

/// Waits for the issue's one escalation, checks that all has come to rest, and gives its row.
#[track_caller]
fn escalated_once(world: &World, issue: &Issue) -> Value {
    let path = issue.wait_for_path("escalated");
    path.assert_has(json!({"responsible": {"type": "user", "id": "local-board"}}));
    issue.read().assert_has(json!({"status": "blocked"}));
    assert_eq!(issue.times("issue.escalated"), 1);
    assert_eq!(issue.get("/live-runs"), json!([]));
    world.get("/attention").only().assert_has(json!({"issueId": issue.id})).clone()
}

#[test]
fn agents_that_only_answer_each_other_are_stopped_until_a_person_replies() {
    let world = World::with(&["BULLDOG_EXCHANGES=4"]);
    let (ada, bob) = (world.hire("Ada"), world.hire("Bob"));
    for (agent, other) in [(&ada, &bob), (&bob, &ada)] {
        agent.follow(&format!("bulldog issue comment '{} your turn'", other.mention()));
    }
    let issue = world.assign("Agree on a name", &ada);

    escalated_once(&world, &issue);

    assert_eq!(ada.starts() + bob.starts(), 1 + 4);
    let turns = issue.comments().into_iter().filter(|it| it.text().contains("your turn"));
    assert_eq!(turns.count(), 1 + 4);

    ada.follow(FINISH);
    bob.follow("exit 0");
    issue.comment("Call it Bulldog.");
    issue.wait_until_done();
}

#[test]
fn delegation_back_and_forth_stops_at_the_depth_limit() {
    let world = World::with(&["BULLDOG_DELEGATION_DEPTH=3"]);
    let ada = world.hire_script("Ada", "bulldog issue delegate --to bob 'You do it'");
    world.hire_script("Bob", "bulldog issue delegate --to ada 'No, you do it'");
    let top = world.assign("Somebody do it", &ada);

    let row = wait_for("an escalation", || world.get("/attention").get(0).cloned());
    wait_until("the runs to end", || world.get("/live-runs") == json!([]));

    let deepest = world.board.get(&format!("/issues/{}", row["issueId"].text()));
    escalated_once(&world, &Issue::of(&deepest, &world.board));
    assert!(world.get("/issues").items().len() <= 1 + 3 + 1);
    top.next_path().assert_has(json!({"kind": "waiting", "rootIssueId": row["issueId"]}));
}

#[test]
fn a_reviewer_who_always_asks_for_changes_meets_the_limit_on_rounds() {
    let world = World::with(&["BULLDOG_REVIEW_ROUNDS=2"]);
    let ada = world.hire_script("Ada", "bulldog issue assign bob 'Ready for review'");
    let bob = world.hire_script("Bob", "bulldog issue assign ada 'Needs changes'");
    let issue = world.assign("Write the guide", &ada);

    escalated_once(&world, &issue);

    assert_eq!((ada.starts(), bob.starts()), (2, 2));
}

#[test]
fn promises_are_not_progress() {
    let world = World::start();
    let ada = world.hire_script("Ada", r#"bulldog issue comment "Nearly there ($RANDOM)""#);
    let issue = world.assign("Fix the login page", &ada);

    let row = escalated_once(&world, &issue);

    assert_eq!(ada.runs().each("status"), ["succeeded"; 3]);
    assert_eq!(ada.runs().each("verdict"), ["no_progress"; 3]);
    row["evidence"].assert_says("no progress");
}

#[test]
fn true_progress_may_go_on_but_not_for_ever_without_a_person() {
    let world = World::with(&["BULLDOG_UNATTENDED_RUNS=6"]);
    let project = world.project("Site", &world.scratch().repository("site"));
    let ada = world.hire_script("Ada", "echo $PAPERCLIP_RUN_ID >>notes.txt");
    let issue = world.file_with("Write", json!({"assigneeAgentId": ada.id, "projectId": project}));

    escalated_once(&world, &issue);

    assert_eq!(ada.runs().each("verdict"), ["advanced"; 6]);
}

#[test]
fn retries_back_off_and_their_count_survives_restarts() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let manager = world.hire_script("Manager", "exit 1");
    let ada = world.hire_with("Ada", json!({"reportsTo": manager.id}));
    let issue = world.assign("Fix the login page", &ada);

    let attempts = [(); 3].map(|()| {
        let record = ada.next_run().exit(1);
        world.crash_and_restart();
        record
    });

    escalated_once(&world, &issue)["evidence"].assert_says("exited with code 1");
    for (pair, seconds) in attempts.windows(2).zip([1, 2]) {
        pair[1].assert_has(json!({"retryOfRunId": pair[0]["id"], "failureKind": "crash"}));
        let waited = pair[1]["startedAt"].time().duration_since(pair[0]["finishedAt"].time());
        assert!(waited >= SignedDuration::from_secs(seconds), "waited only {waited}");
    }
    world.get("/issues").only().assert_has(json!({"assigneeAgentId": ada.id}));
    world.let_dispatch_pass();
    assert_eq!((ada.starts(), manager.starts()), (3, 0));
}

#[test]
fn a_resumed_issue_starts_with_a_clean_count() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=2"]);
    let (ada, issue, first) = world.at_work("Ada");
    first.exit(0);
    ada.next_run().exit(0);
    let row = escalated_once(&world, &issue);

    world.apply(&row, "resume");

    ada.next_run().exit(0);
    ada.next_run().finish(&issue);
    assert_eq!((ada.starts(), issue.times("issue.escalated")), (4, 1));
    assert_eq!(world.get("/attention"), json!([]));
}

#[test]
fn wakeups_that_reach_an_escalated_issue_are_kept_for_when_it_resumes() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    let (ada, issue, run) = world.at_work("Ada");
    run.exit(0);

    let colleague = world.hire("Bob").key();
    colleague.post(&format!("{}/comments", issue.path), json!({"body": "Try the other branch."}));

    escalated_once(&world, &issue);
    issue.post("/resume", json!({}));
    assert_eq!(ada.next_run().comments(), ["Try the other branch."]);
}

#[test]
fn an_issue_that_waits_for_its_own_waiter_is_escalated_while_the_rest_recover() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let (ada, parent, run) = world.at_work("Ada");
    let child =
        json!({"title": "A part", "assigneeAgentId": ada.id, "blockedByIssueIds": [parent.id]});
    run.delegate(&parent, child);
    let (bob, stranded, lost) = world.found("Globex").at_work("Bob");

    world.server.kill();
    run.begin("exit 0");
    lost.process().parent().kill();
    world.server.start();

    bob.next_run().finish(&stranded);
    escalated_once(&world, &parent);
    world.crash_and_restart();
    escalated_once(&world, &parent);
}
