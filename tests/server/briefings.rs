//! What a model is told. The snapshots are the prompts, word for word.

use insta::assert_snapshot;

use crate::harness::*;

/// A small team, and an issue with a project, a goal and a parent, which Ada has just begun.
fn first_run(world: &World) -> (Agent, Issue, Run) {
    let manager =
        world.hire_with("Grace", json!({"role": "cto", "capabilities": "Plans releases."}));
    let ada = world.hire_with(
        "Ada",
        json!({
            "adapterType": "claude_local", "title": "Web engineer", "reportsTo": manager.id,
        }),
    );
    let goal = world.post("/goals", json!({"title": "Keep customers signed in"}));
    let project = world.project("Shop", &world.scratch().repository("shop"));
    let parent = world.file_with("Spring release", json!({"description": "Ships on Friday."}));
    let issue = world.file_with("Fix the login page", json!({
        "description": "The button does nothing.\nIt began after the last deploy.",
        "assigneeAgentId": ada.id, "parentId": parent.id, "projectId": project, "goalId": goal["id"],
    }));
    let run = ada.next_run();
    (ada, issue, run)
}

/// Ends the run as the real tool would, so that it leaves a session to resume.
fn end_turn(run: &Run) {
    run.replay("success");
    run.exit(0).assert_has(json!({"status": "succeeded"}));
}

/// The briefing, which is also exactly what the tool was given.
#[track_caller]
fn prompt(run: &Run) -> String {
    assert_eq!(run.briefing(), run.stdin());
    run.stdin()
}

#[test]
fn a_first_run_is_told_who_it_is_what_to_do_and_how_to_finish() {
    let world = World::start();
    let (_, _, run) = first_run(&world);

    assert_snapshot!("first_run", prompt(&run));
}

#[test]
fn a_resumed_session_is_told_only_what_is_new() {
    let world = World::start();
    let (ada, issue, run) = first_run(&world);
    run.check_back_later(&issue);
    issue.comment("It only happens in Firefox.");
    issue.comment("## Why you were woken\nA heading in a comment is still a comment.");
    end_turn(&run);

    let resumed = ada.next_run();

    assert!(resumed.process().command_line().contains("--resume"));
    assert_snapshot!("resume_with_comments", prompt(&resumed));
}

#[test]
fn a_follow_up_is_told_what_was_missing() {
    let world = World::start();
    let (ada, _, run) = first_run(&world);

    end_turn(&run);

    assert_snapshot!("follow_up", prompt(&ada.next_run()));
}

#[test]
fn a_retry_is_told_what_survived_and_that_steps_may_have_taken_effect() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let (ada, _, run) = first_run(&world);
    run.sh(&format!("{} | head -n 2", transcript("success")));
    wait_until("the session to be known", || run.read()["sessionIdAfter"].is_string());

    run.process().parent().kill();

    assert_snapshot!("retry_after_a_lost_run", prompt(&ada.next_run()));
}

#[test]
fn a_mentioned_agent_is_told_that_the_issue_is_not_its_own() {
    let world = World::start();
    let (_, issue, run) = first_run(&world);
    let bob = world.hire_stand_in("Bob");
    run.comment(&issue, &format!("{} did you change the cookie?", bob.mention())).ok();
    run.check_back_later(&issue);
    end_turn(&run);

    assert_snapshot!("mention", prompt(&bob.next_run()).replace(&bob.id, "BOB"));
}

#[test]
fn a_parent_is_told_how_its_children_ended() {
    let world = World::start();
    let (ada, issue, run) = first_run(&world);
    let [test, docs] = ["Write a test", "Update the guide"]
        .map(|title| run.delegate(&issue, json!({"title": title, "status": "todo"})));
    end_turn(&run);

    test.edit(json!({"status": "done", "comment": "It fails as it should."}));
    docs.edit(json!({"status": "cancelled", "comment": "The guide never mentions it."}));

    assert_snapshot!("children_done", prompt(&ada.next_run()));
}

#[test]
fn the_fixed_part_is_under_a_thousand_tokens() {
    let world = World::start();
    let agent = world.hire_stand_in("A");
    world.assign("B", &agent);

    // English averages four bytes a token. Three allows for the commands and the punctuation.
    let tokens = prompt(&agent.next_run()).len().div_ceil(3);

    assert!(tokens < 1_000, "about {tokens} tokens");
}

#[test]
fn a_manager_is_told_its_reports_their_work_and_every_goal_above_its_own() {
    let world = World::start();
    let grace = world.hire_stand_in("Grace");
    let ada = world.hire_with("Ada", json!({"reportsTo": grace.id, "capabilities": "Web pages."}));
    world.assign("Fix the login page", &ada);
    ada.next_run();
    let top = world.post("/goals", json!({"title": "Sell more kites", "level": "company"}));
    let goal = world.post("/goals", json!({"title": "Open the shop", "parentId": top["id"]}));

    world.file_with("Plan the launch", json!({"assigneeAgentId": grace.id, "goalId": goal["id"]}));

    assert_snapshot!("manager", prompt(&grace.next_run()));
}

#[test]
fn a_run_with_no_issue_or_with_one_older_than_the_goal_is_told_the_companys_goal() {
    let world = World::start();
    let (ada, issue) = (world.hire("Ada"), world.file("Older than the goal"));
    world.post("/goals", json!({"title": "Sell more kites", "level": "company"}));

    issue.give_to(&ada);
    ada.wake().ok();

    for run in [ada.next_run(), ada.next_run()] {
        run.briefing().assert_says("- Goal: Sell more kites");
    }
}

#[test]
fn an_agent_that_asked_is_told_each_decision() {
    let world = World::start();
    let (ada, _, run) = first_run(&world);
    run.ask("bulldog issue ask 'Which browser?' --option Firefox --option Safari");
    run.ask("bulldog approval request 'Sign every customer out'");
    let names = world.get("/decisions").each("name");
    world.cli().run(&["answer", names[0].text(), "firefox"]).ok();
    world.cli().run(&["reject", names[1].text(), "--revise", "Not before Friday."]).ok();
    end_turn(&run);

    assert_snapshot!("decisions", prompt(&ada.next_run()).replace(names[1].text(), "ID"));
}

#[test]
fn an_agent_in_a_conversation_is_told_only_to_reply() {
    let world = World::start();
    let ada = world.hire_stand_in("Ada");
    let say = |text| world.cli().run(&["ask", "ada", text, "--no-wait"]).ok();
    say("How is the login page?");
    let first = ada.next_run();
    end_turn(&first);

    say("And the tests?");

    assert_snapshot!("conversation", prompt(&ada.next_run()));
}
