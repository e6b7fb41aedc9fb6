//! Paperclip's own MCP server, unchanged, as an agent in a run uses it.

use crate::harness::*;

/// An agent at work, and the tools that it has.
fn at_work(world: &World) -> (Agent, Issue, Run, StockMcp) {
    let (ada, issue, run) = world.at_work("Ada");
    let mcp = StockCli::of(world)
        .with("PAPERCLIP_API_KEY", run.api.token.as_ref().unwrap())
        .with("PAPERCLIP_AGENT_ID", &ada.id)
        .with("PAPERCLIP_RUN_ID", &run.id)
        .mcp();
    (ada, issue, run, mcp)
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn an_agent_reads_its_company_and_works_on_issues() {
    let world = World::start();
    let goal = world.post("/goals", json!({"title": "Bloom"}))["id"].take();
    world.post("/projects", json!({"name": "Garden"}));
    let (ada, issue, run, mut mcp) = at_work(&world);
    let on = |more: Value| merged(json!({"issueId": issue.key}), more);

    for (tool, arguments, expected) in [
        ("Me", json!({}), json!({"id": ada.id})),
        ("InboxLite", json!({}), json!([{"id": issue.id}])),
        ("ListAgents", json!({}), json!([{"name": "Ada"}])),
        ("GetAgent", json!({"agentId": "ada"}), json!({"id": ada.id})),
        ("ListProjects", json!({}), json!([{"name": "Garden"}])),
        ("GetProject", json!({"projectId": "garden"}), json!({"name": "Garden"})),
        ("ListGoals", json!({}), json!([{"id": goal}])),
        ("GetGoal", json!({"goalId": goal}), json!({"title": "Bloom"})),
        ("ListIssues", json!({"status": "in_progress", "q": "task"}), json!([{"id": issue.id}])),
        ("GetIssue", on(json!({})), json!({"checkoutRunId": run.id})),
        ("GetHeartbeatContext", on(json!({})), json!({"issue": {"id": issue.id}})),
        ("GetIssueWorkspaceRuntime", on(json!({})), json!({"runtimeServices": []})),
        ("ApiRequest", json!({"method": "GET", "path": issue.path}), json!({"id": issue.id})),
    ] {
        mcp.call(tool, arguments).assert_has(expected);
    }

    let other =
        mcp.call("CreateIssue", json!({"title": "Sand", "status": "todo", "parentId": issue.id}));
    let other = Issue::of(&other, &world.board);
    mcp.call("CheckoutIssue", json!({"issueId": other.key}));
    other.read().assert_has(json!({"parentId": issue.id, "checkoutRunId": run.id}));
    mcp.call("ReleaseIssue", json!({"issueId": other.key}));
    other.read().assert_has(json!({"status": "todo", "assigneeAgentId": null}));

    let comment = mcp.call("AddComment", on(json!({"body": "Started"})))["id"].take();
    mcp.call("UpdateIssue", on(json!({"priority": "high", "comment": "Urgent"})));
    issue.read().assert_has(json!({"priority": "high", "status": "in_progress"}));
    mcp.call("GetComment", on(json!({"commentId": comment})))
        .assert_has(json!({"body": "Started", "createdByRunId": run.id}));
    let later = mcp.call("ListComments", on(json!({"after": comment, "order": "asc"})));
    assert_eq!(later.each("body"), ["Urgent"]);

    let plan = |more: Value| on(merged(json!({"key": "plan"}), more));
    let first =
        mcp.call("UpsertIssueDocument", plan(json!({"body": "Red"})))["latestRevisionId"].take();
    mcp.call("UpsertIssueDocument", plan(json!({"body": "Blue", "baseRevisionId": first})));
    mcp.call("RestoreIssueDocumentRevision", plan(json!({"revisionId": first})));
    assert_eq!(
        mcp.call("ListDocumentRevisions", plan(json!({}))).each("body"),
        ["Red", "Blue", "Red"]
    );
    assert_eq!(mcp.call("ListDocuments", on(json!({}))).each("key"), ["plan"]);
    mcp.call("GetDocument", plan(json!({}))).assert_has(json!({"latestRevisionNumber": 3}));

    let path = format!("/execution-workspaces/{}/runtime-services/start", issue.id);
    let absent = mcp.attempt("ApiRequest", json!({"method": "POST", "path": path}));
    absent.assert_has(json!({"status": 404})).assert_says("docs/paperclip.md");
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn an_agent_asks_for_decisions_and_only_the_board_makes_them() {
    let world = World::start();
    let (ada, issue, _run, mut mcp) = at_work(&world);
    let on = |more: Value| merged(json!({"issueId": issue.key}), more);

    let options = json!([{"id": "red", "label": "Red"}, {"id": "blue", "label": "Blue"}]);
    let question =
        json!({"id": "c", "prompt": "Colour?", "selectionMode": "single", "options": options});
    for (tool, kind, payload) in [
        ("SuggestTasks", "suggest_tasks", json!({"tasks": [{"clientKey": "s", "title": "Sand"}]})),
        ("AskUserQuestions", "ask_user_questions", json!({"questions": [question]})),
        ("RequestConfirmation", "request_confirmation", json!({"prompt": "Paint it?"})),
        (
            "RequestCheckboxConfirmation",
            "request_checkbox_confirmation",
            json!({"prompt": "Which?", "options": options}),
        ),
    ] {
        let payload = merged(json!({"version": 1}), payload);
        let id = mcp.call(tool, on(json!({"payload": payload})))["id"].take();
        let all = issue.get("/interactions");
        let stored = all.items().iter().find(|it| it["id"] == id).unwrap();
        stored.assert_has(json!({"kind": kind, "status": "pending", "payload": payload}));
    }

    let new = json!({"type": "request_board_approval", "payload": {"title": "Buy paint"}});
    let id = mcp.call("CreateApproval", new)["id"].take();
    let about = |more: Value| merged(json!({"approvalId": id}), more);
    mcp.call("ListApprovals", json!({"status": "pending"}))
        .assert_has(json!([{"id": id, "requestedByAgentId": ada.id}]));
    mcp.call("LinkIssueApproval", on(about(json!({}))));
    mcp.call("ListIssueApprovals", on(json!({}))).assert_has(json!([{"id": id}]));
    mcp.call("GetApprovalIssues", about(json!({}))).assert_has(json!([{"id": issue.id}]));
    mcp.call("UnlinkIssueApproval", on(about(json!({}))));
    assert_eq!(issue.get("/approvals"), json!([]));
    mcp.call("AddApprovalComment", about(json!({"body": "Two tins"})));
    assert_eq!(mcp.call("ListApprovalComments", about(json!({}))).each("body"), ["Two tins"]);

    let mut board = StockCli::of(&world).mcp();
    let decide =
        |action: &str| about(json!({"action": action, "payloadJson": r#"{"title": "One tin"}"#}));
    mcp.attempt("ApprovalDecision", decide("approve")).assert_has(json!({"status": 403}));
    board.call("ApprovalDecision", decide("requestRevision"));
    mcp.call("ApprovalDecision", decide("resubmit"));
    board.call("ApprovalDecision", decide("approve"));
    mcp.call("GetApproval", about(json!({})))
        .assert_has(json!({"status": "approved", "payload": {"title": "One tin"}}));
}
