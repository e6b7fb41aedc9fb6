//! Each way in which a checkout is refused has its own code, names the holder, and gives a hint.

use crate::harness::*;

/// A live run of an agent that has no issue.
fn newcomer(world: &World) -> (Agent, Run) {
    let agent = world.hire("Newcomer");
    agent.wake().ok();
    let run = agent.next_run();
    (agent, run)
}

#[test]
fn an_issue_that_somebody_has_is_refused_with_the_holder() {
    let world = World::start();
    let (_, run) = newcomer(&world);
    let ada = world.hire_slow_to_stop("Ada");
    let issue = world.assign("Ada's task", &ada);
    let owner = ada.next_run();
    owner.ignore_stops();

    let live = run.check_out(&issue).refused(409, "owned_by_live_run");
    live["details"].assert_has(json!({
        "issueId": issue.id, "status": "in_progress", "assigneeAgentId": ada.id,
        "checkoutRunId": owner.id, "executionRunId": owner.id,
    }));
    live["details"]["holder"].assert_says("Ada");
    live["hint"].assert_says("do not retry");

    issue.edit(json!({"assigneeAgentId": null, "status": "todo"}));
    let stopping = run.check_out(&issue).refused(409, "owner_still_stopping");
    stopping["details"].assert_has(json!({"checkoutRunId": null, "executionRunId": owner.id}));
    stopping["details"]["holder"].assert_says("Ada");
    stopping["hint"].assert_says("try again");

    owner.exit(1);
    run.check_out(&issue).ok().assert_has(json!({"checkoutRunId": run.id}));

    let parked = world.file_with("Later", json!({"assigneeAgentId": ada.id, "status": "backlog"}));
    let assigned = run.check_out(&parked).refused(409, "assigned_elsewhere");
    assigned["details"].assert_has(json!({"assigneeAgentId": ada.id, "checkoutRunId": null}));
    assigned["details"]["holder"].assert_says("Ada");
    assigned["hint"].assert_says(&parked.key);
}

#[test]
fn an_issue_that_is_not_ready_is_refused_with_the_cause_and_left_as_it_was() {
    let world = World::start();
    let (agent, run) = newcomer(&world);
    let blocker = world.file("First this");
    let blocked = world.file_with("Then this", json!({"blockedByIssueIds": [blocker.id]}));
    let closed = world.file_with("Over", json!({"status": "done"}));
    let question = json!({"owner": "board", "action": "Choose a colour"});
    let asking =
        world.file_with("Ask", json!({"status": "blocked", "unblockDescriptor": question}));
    let (held, stopped) = (world.file("On hold"), world.file("Stopped"));
    held.post("/tree-holds", json!({"mode": "pause"}));
    stopped.post("/stop", json!({}));

    for (issue, status, code, details) in [
        (&blocked, 422, "unresolved_blockers", json!({"unresolvedBlockerIssueIds": [blocker.id]})),
        (&closed, 409, "issue_closed", json!({"status": "done"})),
        (&asking, 409, "waiting_on_person", json!({"status": "blocked"})),
        (&held, 409, "pause_hold", json!({"issueId": held.id})),
    ] {
        let before = issue.read();
        run.check_out(issue).refused(status, code)["details"].assert_has(details);
        assert_eq!(issue.read(), before, "{code}");
    }
    run.check_out(&stopped).refused(409, "issue_halted")["hint"].assert_says("end your turn");

    let expecting_backlog = json!({"agentId": agent.id, "expectedStatuses": ["backlog"]});
    let reply = run.api.send("POST", &format!("{}/checkout", blocker.path), expecting_backlog);
    reply.refused(409, "unexpected_status")["details"].assert_has(json!({"status": "todo"}));
}

#[test]
fn a_checkout_is_refused_for_the_wrong_caller_and_for_a_paused_agent_or_company() {
    let world = World::start();
    let (agent, run) = newcomer(&world);
    let (bob, issue) = (world.hire("Bob"), world.file("Up for grabs"));
    let check_out_for = |api: &Api, agent: &Agent| {
        let body = json!({"agentId": agent.id, "expectedStatuses": ["todo"]});
        api.send("POST", &format!("{}/checkout", issue.path), body)
    };

    check_out_for(&run.api, &bob).refused(403, "not_permitted");
    check_out_for(&agent.key(), &agent).refused(401, "run_required");

    bob.act("pause");
    check_out_for(&world.board, &bob).refused(409, "agent_paused")["hint"]
        .assert_says("bulldog agent resume");
    world.edit(json!({"status": "paused"}));
    check_out_for(&world.board, &agent).refused(409, "company_paused")["hint"]
        .assert_says("bulldog resume --all");
    issue.read().assert_has(json!({"status": "todo", "assigneeAgentId": null}));
}

#[test]
fn the_boards_checkout_takes_no_lock_and_wakes_the_agent() {
    let world = World::start();
    let ada = world.hire_one_slot("Ada");
    let busy = world.assign("Keeps Ada busy", &ada);
    let issue = world.file("Up for grabs");
    let first = ada.next_run();

    let taken = issue.post("/checkout", json!({"agentId": ada.id, "expectedStatuses": ["todo"]}));

    taken.assert_has(json!({"status": "in_progress", "checkoutRunId": null}));
    first.finish(&busy);
    ada.next_run().context().assert_has(json!({"issueId": issue.id}));
}
