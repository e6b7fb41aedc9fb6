//! Hiring, permissions, and what becomes of a terminated agent's work.

use crate::harness::*;

#[test]
fn a_hire_gets_no_more_than_its_hirer_has_unless_a_person_approves() {
    let world = World::start();
    let (ada, _, run) = world.at_work("Ada");
    let peer = world.hire("Bob").key();
    let hires = format!("{}/agent-hires", world.path);
    world.cli().run(&["agent", "edit", "ada", "--can-assign", "false"]).ok();

    for more in [
        json!({"permissions": {"canAssignTasks": true}}),
        json!({"role": "ceo"}),
        json!({"runtimeConfig": {"heartbeat": {"enabled": true, "intervalSec": 60}}}),
        json!({"adapterConfig": {"env": {"PATH": "/tmp"}}}),
    ] {
        let body = merged(json!({"name": "Eve", "adapterType": "claude_local"}), more);
        let reply = run.api.send("POST", &hires, body);
        assert_eq!(reply.status, 403, "{reply}");
    }
    assert!(run.ask("bulldog agent hire Cy --adapter claude_local").starts_with("Cy is hired"));
    let plain = json!({"reportsTo": ada.id, "permissions": {"canAssignTasks": false}});
    run.api.get("/agents/cy").assert_has(plain);

    for (kind, settings) in
        [("claude_local", json!({"cwd": ada.desk})), ("http", json!({"url": world.board.url}))]
    {
        let body = json!({"name": "Di", "adapterType": kind, "adapterConfig": settings});
        let agents = format!("{}/agents", world.path);
        assert_eq!(run.api.send("POST", &agents, body.clone()).status, 403);
        let hired = run.api.post(&hires, body);
        hired["agent"].assert_has(json!({"status": "pending_approval"}));
        let approval = format!("/approvals/{}", hired["approval"]["id"].text());
        world.board.get(&approval)["payload"]["adapterConfig"].assert_has(settings);
        assert_eq!(peer.get(&approval)["payload"]["adapterConfig"], json!({}));
        world.board.post(&format!("{approval}/approve"), json!({}));
        let employed = world.board.get(&format!("/agents/{}", hired["agent"]["id"].text()));
        employed.assert_has(json!({"status": "idle"}));
    }

    world.cli().run(&["agent", "edit", "ada", "--can-hire", "false"]).ok();
    assert!(run.ask("bulldog agent hire Flo --adapter claude_local").starts_with("error:"));
    assert!(run.ask("bulldog issue delegate 'A part' --to bob").starts_with("error:"));
}

#[test]
fn a_proposed_command_never_runs_if_it_is_rejected_and_its_proposer_is_told() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    assert!(run.ask("bulldog agent hire Eve -- echo hello").contains("once a person approves"));
    run.ask("bulldog issue create 'For Eve' --to eve");
    run.exit(0);
    assert!(world.cli().run(&["approval", "show", &issue.key]).ok().contains("echo"));

    world.cli().run(&["reject", &issue.key, "We have enough hands."]).ok();

    let both = [ada.next_run(), ada.next_run()];
    let told = both.iter().find(|run| run.read()["issueId"] == issue.id).unwrap();
    told.briefing().assert_says("hire Eve").assert_says("> We have enough hands.");
    assert_eq!(world.get("/agents").each("name"), ["Ada"]);
    assert!(
        world
            .get("/heartbeat-runs")
            .items()
            .iter()
            .all(|it| it["agentId"] == ada.id || it["startedAt"].is_null())
    );
}

#[test]
fn a_member_is_offered_no_approval_of_a_hire_and_the_hire_is_no_report_yet() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let hire = json!({
        "name": "Cy", "adapterType": "process", "adapterConfig": {"command": "true"},
        "sourceIssueId": issue.id,
    });
    run.api.post(&format!("/companies/{}/agent-hires", world.id), hire);
    run.exit(0);

    let member = world.admit(&world, "Grace", "member");
    let remedies = |api: &Api| api.get(&issue.path)["nextPath"]["remedies"].each("action");
    assert_eq!(remedies(&world.board), ["approve", "reject"]);
    assert_eq!(remedies(&member.api), ["reject"]);
    ada.wake().ok();
    assert!(!ada.next_run().briefing().text().contains("Cy"));

    let hire =
        json!({"name": "Di", "adapterType": "process", "adapterConfig": {"command": "true"}});
    member.api.post(&format!("/companies/{}/agent-hires", world.id), hire);
    assert_eq!(world.get("/decisions").each("askedOf"), ["the board", "the board"]);
}

#[test]
fn an_agent_that_may_not_assign_names_no_colleague_to_review() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    world.cli().run(&["agent", "edit", &ada.id, "--can-assign", "false"]).ok();
    let bob = json!({"type": "agent", "agentId": world.hire("Bob").id});

    let policy = json!({"stages": [{"type": "review", "participants": [bob]}]});
    run.edit(&issue, json!({"executionPolicy": policy})).refused(403, "not_permitted");
}

#[test]
fn a_terminated_agents_work_and_reports_pass_to_its_manager() {
    let world = World::start();
    let grace = world.hire("Grace");
    let ada = world.hire_with("Ada", json!({"reportsTo": grace.id}));
    let bob = world.hire_with("Bob", json!({"reportsTo": ada.id}));
    let issue = world.assign("Fix it", &ada);
    let run = ada.next_run();

    ada.act("terminate");

    run.ended().assert_has(json!({"status": "cancelled"}));
    grace.next_run().read().assert_has(json!({"issueId": issue.id}));
    bob.read().assert_has(json!({"reportsTo": grace.id}));
    world.post("/routines", json!({"title": "Backup", "assigneeAgentId": grace.id}));
    let said = world.cli().run(&["agent", "terminate", "grace"]).stderr;
    json!(said).assert_says("\"Backup\" is paused");
    issue.wait_for_path("with_person");
}
