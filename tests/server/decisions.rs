//! Questions, approvals and review stages, from the agent that asks to the person who decides.

use crate::harness::*;

/// The one request that waits for a person.
#[track_caller]
fn the_request(world: &World) -> String {
    world.get("/decisions").only()["name"].text().to_owned()
}

#[test]
fn a_question_waits_in_the_inbox_and_its_answer_outlives_a_crash_and_a_failed_run() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let (ada, issue, run) = world.at_work("Ada");
    let said = run.ask("bulldog issue ask 'Which colour?' --option Red --option 'Dark blue'");
    assert!(said.ends_with("end your turn; you will be woken."), "{said}");
    let id = the_request(&world);
    assert!(run.ask(&format!("bulldog answer {id} Red")).contains("its own question"));
    run.exit(0);

    let cli = |args: &[&str]| world.cli().run(args);
    assert!(cli(&["inbox"]).ok().contains("Which colour? (Red / Dark blue)"));
    let watched = cli(&["issue", "watch", &issue.key]);
    assert!(watched.stdout.contains(&format!("bulldog answer {id} TEXT")), "{watched:#?}");
    assert!(cli(&["approve", &id]).failed().contains("needs an answer"));
    ada.act("pause");
    assert_eq!(cli(&["answer", &id, "dark BLUE"]).ok(), "Answered: Which colour? Dark blue\n");
    assert!(cli(&["answer", &id, "Red"]).failed().contains("hint:"));
    world.crash_and_restart();
    ada.act("resume");

    let failing = ada.next_run();
    failing.briefing().assert_says("> Which colour? Dark blue");
    failing.exit(1);
    let retry = ada.next_run();
    assert_eq!(retry.briefing().text().matches("> Which colour? Dark blue").count(), 1);
    retry.exit(0);

    let later = ada.next_run();
    assert_eq!(later.reasons(), ["finish_successful_run_handoff"]);
    later.finish(&issue);
    assert!(cli(&["approval", "show", &id]).ok().contains("Which colour? Dark blue"));
    assert!(!cli(&["approval", "list"]).ok().contains(&id));
    assert!(cli(&["approval", "list", "--all"]).ok().contains(&id));
}

#[test]
fn a_revision_and_a_refusal_each_reach_the_requester_once() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    run.ask("bulldog approval request 'Buy a licence for $40'");
    let id = the_request(&world);
    assert!(run.ask(&format!("bulldog approve {id}")).starts_with("error:"));
    run.exit(0);
    world.get("/dashboard").assert_has(json!({"pendingApprovals": 1}));

    world.cli().run(&["reject", &id, "--revise", "Too", "dear."]).ok();
    let revising = ada.next_run();
    assert_eq!(revising.reasons(), ["approval_revision_requested"]);
    revising.briefing().assert_says("> Too dear.").assert_says(&format!("approval resubmit {id}"));
    revising.ask(&format!("bulldog approval resubmit {id} 'Buy a licence for $25'"));
    revising.ask(&format!("bulldog approval comment {id} 'Found it cheaper.'"));
    revising.exit(0);
    let shown = world.cli().run(&["approval", "show", &issue.key]).ok();
    assert!(shown.contains("for $25") && shown.contains("Ada: Found it cheaper."), "{shown}");

    for _ in 0..2 {
        world.cli().run(&["reject", &id, "Use the free one."]).ok();
    }
    assert!(world.cli().run(&["approve", &id]).failed().contains("already rejected"));
    let refused = ada.next_run();
    assert_eq!(refused.reasons(), ["approval_rejected"]);
    refused.context().assert_has(json!({"approvalStatus": "rejected"}));
    let variables = refused.ask("echo $PAPERCLIP_APPROVAL_STATUS $PAPERCLIP_LINKED_ISSUE_IDS");
    assert_eq!(variables, format!("rejected {}", issue.id));
    refused.finish(&issue);
    assert_eq!(ada.runs().items().len(), 3);
}

#[test]
fn work_passes_each_stage_in_turn_and_its_author_can_neither_pass_nor_remove_one() {
    let world = World::start();
    let (ada, bob) = (world.hire("Ada"), world.hire("Bob"));
    let cli = |args: &[&str]| world.cli().run(args).ok();
    let filed = cli(&[
        "issue",
        "create",
        "Fix it",
        "--to",
        "ada",
        "--reviewer",
        "bob",
        "--approver",
        "me",
        "--json",
    ]);
    let issue = Issue::of(&filed.parse().unwrap(), &world.board);

    let author = ada.next_run();
    let itself = json!({"type": "review", "participants": [{"type": "agent", "agentId": ada.id}]});
    for policy in [json!(null), json!({"stages": []}), json!({"stages": [itself]})] {
        author.edit(&issue, json!({"executionPolicy": policy})).refused(403, "not_permitted");
    }
    author.check_back_later(&issue);
    assert!(author.ask("bulldog issue done 'It works.'").contains("next reviewer"));
    author.exit(0);

    let reviewer = bob.next_run();
    assert!(
        !ada.key().send("PATCH", &issue.path, json!({"status": "done", "comment": "Fine"})).is_ok()
    );
    reviewer.briefing().assert_says("bulldog reject 'what must change'");
    assert!(reviewer.ask("bulldog reject 'Add a test.'").starts_with("Sent back to Ada"));
    reviewer.exit(0);

    let author = ada.next_run();
    author.briefing().assert_says("> Add a test.");
    author.ask("bulldog issue done 'Tested.'");
    author.exit(0);
    let reviewer = bob.next_run();
    reviewer.ask("bulldog issue done 'Good now.'");
    reviewer.exit(0);

    let shown = json!(cli(&["issue", "show", &issue.key]));
    shown.assert_says("review asked of Bob (passed)");
    shown.assert_says("approval asked of the board");
    assert_eq!(the_request(&world), issue.key);
    cli(&["approve", &issue.key]);
    let state = json!({"status": "completed", "lastDecisionOutcome": "approved"});
    issue.read().assert_has(json!({"status": "done", "executionState": state}));
}

#[test]
fn an_agent_that_did_a_part_of_the_work_does_not_review_the_whole() {
    let world = World::start();
    let (ada, bob) = (world.hire("Ada"), world.hire("Bob"));
    let stage = json!({"type": "review", "participants": [{"type": "agent", "agentId": bob.id}]});
    let fields = json!({"assigneeAgentId": ada.id, "executionPolicy": {"stages": [stage]}});
    let issue = world.file_with("Fix it", fields);
    let author = ada.next_run();
    let part = author.delegate(&issue, json!({"title": "All of it", "assigneeAgentId": bob.id}));
    bob.next_run().finish(&part);

    author.ask("bulldog issue done 'Bob did it.'");

    issue.read().assert_has(json!({"status": "in_review", "assigneeUserId": "local-board"}));
    issue.move_to("cancelled");
    assert_eq!(
        (issue.times("issue.review_requested"), issue.times("issue.review_decided")),
        (1, 0)
    );
}

#[test]
fn a_request_is_told_to_the_issues_next_owner_and_goes_when_the_issue_is_cancelled() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    run.ask("bulldog approval request 'Empty the bucket'");
    run.exit(0);
    let (request, bob) = (the_request(&world), world.hire("Bob"));

    issue.give_to(&bob);
    bob.next_run().briefing().assert_says("Ada asked: Empty the bucket");
    issue.move_to("cancelled");

    assert_eq!(world.get("/decisions"), json!([]));
    json!(world.cli().run(&["approve", &request]).failed()).assert_says("cancelled");
}

#[test]
fn suggested_tasks_are_filed_as_chosen_and_a_verb_must_fit() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let interactions = format!("{}/interactions", issue.path);
    let tasks = ["a", "b"].map(|key| json!({"clientKey": key, "title": format!("Task {key}")}));
    let suggest =
        |tasks| json!({"kind": "suggest_tasks", "payload": {"version": 1, "tasks": tasks}});
    let untitled = run.api.send("POST", &interactions, suggest(json!([{"clientKey": "a"}])));
    untitled.refused(400, "invalid_field")["error"].assert_says("payload.tasks");
    let asked = run.api.post(&interactions, suggest(json!(tasks)));
    let verb = |verb: &str| format!("{interactions}/{}/{verb}", asked["id"].text());

    run.api.send("POST", &verb("accept"), json!({})).refused(403, "not_permitted");
    assert_eq!(world.board.send("POST", &verb("respond"), json!({})).status, 422);
    world.cli().run(&["approve", &issue.key, "--only", "c"]).failed();
    world.cli().run(&["approve", &issue.key, "--only", "b"]).ok();

    assert_eq!(world.get(&format!("/issues?parentId={}", issue.id)).each("title"), ["Task b"]);
    issue.get("/interactions").only()["result"].assert_has(json!({"outcome": "accepted"}));
    world
        .board
        .send("POST", &verb("reject"), json!({}))
        .refused(409, "interaction_already_resolved");
}

#[test]
fn an_agent_asks_and_a_persons_assistant_decides_through_the_tools() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let [mut agent, mut assistant] =
        [&run.api, &world.board].map(|api| Mcp::over("http", api, world.cli()));
    agent.call("ask_person", json!({"question": "Which day?", "options": ["Monday", "Friday"]}));
    agent.call("request_approval", json!({"request": "Publish the post\nIt is proofread."}));

    let listed = assistant.call("list_decisions", json!({}))["requests"].take();
    assert_eq!(listed.each("kind"), ["question", "approval"]);
    listed[1]["details"].assert_says("It is proofread.");
    agent.refused("decide", json!({"name": listed[1]["name"], "verdict": "approve"}));
    assistant
        .refused("decide", json!({"name": issue.key, "verdict": "approve"}))
        .assert_says("several");
    assistant.call("decide", json!({"name": listed[1]["name"], "verdict": "approve"}));
    assistant.call("decide", json!({"name": issue.key, "verdict": "answer", "words": ["friday"]}));
    run.exit(0);

    assert_eq!(ada.next_run().reasons(), ["approval_approved", "interaction_resolved"]);
}

#[test]
fn a_conversation_rests_between_messages_and_needs_nobody() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    let ada = world.hire_with("Ada", json!({"runtimeConfig": {"onSuccess": "done"}}));
    let ask = |text| world.cli().run(&["ask", "ada", text]);

    ada.follow("bulldog issue comment 'Nearly done.'");
    assert_eq!(ask("How is the login page?").ok(), "Nearly done.\n");
    ada.follow("exit 0");
    let unanswered = ask("And the tests?");
    assert!(unanswered.code == Some(1) && unanswered.stdout.contains("has not replied"));
    ada.follow(&emit(&[json!({"type": "result", "message": "They pass."})]));
    assert_eq!(ask("Hello?").ok(), "They pass.\n");

    let talk = Issue::of(world.get("/issues").only(), &world.board);
    talk.read().assert_has(json!({"conversation": true, "nextPath": {"kind": "resting"}}));
    assert_eq!(world.get("/attention"), json!([]));
    assert_eq!(ada.key().get("/agents/me/inbox-lite"), json!([]));
    assert_eq!((talk.comments().len(), ada.runs().items().len()), (5, 3));

    talk.move_to("done");
    ask("Something else.").ok();
    ada.act("terminate");
    assert_eq!(world.get("/issues").each("status"), ["cancelled", "done"]);
}
