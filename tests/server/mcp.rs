//! The MCP tools, over HTTP and over stdio.

use crate::harness::*;

#[test]
fn a_run_works_its_own_issue_through_the_tools() {
    let world = World::start();
    in_each_case(&Mcp::TRANSPORTS, |transport| {
        let company = world.found(transport);
        let (bob, (_, issue, run)) = (company.hire("Bob"), company.at_work("Ada"));
        let mut mcp = Mcp::over(transport, &run.api, world.cli());

        mcp.call("get_issue", json!({})).assert_has(json!({"key": issue.key, "assignee": "Ada"}));
        for body in ["Draft", "Final"] {
            mcp.call("write_document", json!({"key": "plan", "body": body}));
        }
        assert_eq!(mcp.call("read_document", json!({"key": "plan"})), "Final");
        mcp.call("add_comment", json!({"body": "A part is coming, @bob."}));
        issue.comments()[0].assert_says(&format!("[@bob](agent://{})", bob.id));

        let part = json!({"title": "A part", "assignee": "Bob", "priority": "high"});
        let answer = mcp.call("delegate_issue", part);
        let part = answer.assert_says("end your turn").text().split(' ').next().unwrap();
        let filed = json!({"parentId": issue.id, "assigneeAgentId": bob.id, "priority": "high"});
        world.board.get(&format!("/issues/{part}")).assert_has(filed);
        mcp.refused("finish_issue", json!({})).assert_says("open children");

        world.board.patch(&format!("/issues/{part}"), json!({"status": "cancelled"}));
        issue.comment("Use tabs.");
        mcp.refused("finish_issue", json!({})).assert_says("Use tabs.");
        mcp.call("finish_issue", json!({"comment": "With tabs."})).assert_says("is done");
        run.exit(0).assert_has(json!({"verdict": "completed"}));
    });
}

#[test]
fn each_way_to_end_a_turn_leaves_the_issue_a_path() {
    let world = World::start();
    let (other, bob) = (world.file("Elsewhere"), world.hire("Bob"));
    for (tool, arguments, then) in [
        (
            "block_issue",
            json!({"comment": "Which port?"}),
            json!({"nextPath": {"kind": "with_person"}}),
        ),
        ("block_issue", json!({"on": [other.key]}), json!({"nextPath": {"kind": "waiting"}})),
        ("wait_until", json!({"time": "2h"}), json!({"nextPath": {"kind": "scheduled"}})),
        ("assign_issue", json!({"assignee": "bob"}), json!({"assigneeAgentId": bob.id})),
    ] {
        let (_, issue, run) = world.at_work("Ada");

        Mcp::over("http", &run.api, world.cli()).call(tool, arguments).assert_says(&issue.key);

        run.exit(0);
        issue.read().assert_has(then);
    }
}

#[test]
fn a_persons_assistant_files_work_in_the_project_of_its_folder_and_follows_it() {
    let world = World::start();
    let folder = world.scratch().repository("shop");
    let project = world.project("Shop", &folder);
    let ada = world.hire_script("Ada", "bulldog issue block 'Which port?'");
    let mut mcp = Mcp::started_by(&world.cli().within(&folder));

    let company = json!({"agents": [{"name": "ada"}], "projects": [{"name": "shop"}]});
    mcp.call("get_company", json!({})).assert_has(company);
    assert_eq!(mcp.call("list_attention", json!({})), "Nothing needs a person.");
    mcp.call("create_issue", json!({"title": "Open the harbour", "assignee": "Ada"}));
    let issue = Issue::of(
        world.get("/issues").only().assert_has(json!({"projectId": project})),
        &world.board,
    );
    issue.wait_for_path("with_person");

    let followed = mcp.call("get_issue", json!({"issue": issue.key}));
    followed.assert_has(json!({"next": {"kind": "with_person"}, "comments": [{"author": "Ada"}]}));
    followed["next"]["remedies"].assert_says("bulldog issue comment");
    mcp.call("list_attention", json!({}))["causes"].only()["summary"].assert_says("Which port?");

    ada.follow(FINISH);
    mcp.call("add_comment", json!({"issue": issue.key, "body": "8080"}));
    issue.wait_until_done();
    assert_eq!(mcp.call("list_issues", json!({})), "No issue matches.");
    let found = mcp.call("list_issues", json!({"search": "harb", "assignee": "ada"}));
    found.assert_has(json!({"issues": [{"key": issue.key, "status": "done"}]}));
    mcp.call("update_issue", json!({"issue": issue.key, "priority": "low"}));
    issue.read().assert_has(json!({"priority": "low"}));
}

#[test]
fn a_bad_call_is_refused_with_its_cause_and_changes_nothing() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let before = world.get("/activity");
    in_each_case(&Mcp::TRANSPORTS, |transport| {
        let mut mcp = Mcp::over(transport, &run.api, world.cli());
        for (tool, arguments, cause) in [
            ("finish_issue", json!({"issueId": "ACM-9"}), "unknown field `issueId`"),
            ("finish_issue", json!({"issue": "ACM-9"}), "no issue is named \"ACM-9\""),
            ("add_comment", json!({}), "body: is required"),
            ("add_comment", json!({"body": "Stop", "interrupt": true}), "only the board"),
            ("assign_issue", json!({"assignee": "Zed"}), "no agent is named \"Zed\""),
            ("block_issue", json!({}), "comment: is required"),
            ("block_issue", json!({"on": [issue.key]}), "loop"),
            ("update_issue", json!({"status": "blocked"}), "`block_issue` and `wait_until`"),
            ("wait_until", json!({"time": "2001-01-01T00:00Z"}), "a time to come"),
            ("create_issue", json!({"title": "New", "priority": "urgent"}), "`critical`"),
        ] {
            mcp.refused(tool, arguments).assert_says(cause);
        }
        mcp.ask("tools/call", json!({"name": "no_such"}))
            .assert_has(json!({"error": {"code": -32602}}));
    });
    assert_eq!(world.get("/activity"), before);
}

#[test]
fn a_run_reaches_only_its_own_company_and_only_while_it_has_its_issue() {
    let world = World::start();
    let globex = world.found("Globex");
    let foreign = globex.file("A secret");
    let ada = world.hire_slow_to_stop("Ada");
    let (issue, run) = (world.assign("Ada's task", &ada), ada.next_run());
    run.ignore_stops();
    let mut sessions = Mcp::TRANSPORTS.map(|it| Mcp::over(it, &run.api, world.cli()));

    for mcp in &mut sessions {
        mcp.refused("get_issue", json!({"issue": foreign.key})).assert_says("no issue is named");
        mcp.refused("block_issue", json!({"on": [foreign.id]})).assert_says("no issue is named");
        let listing = mcp.refused("list_issues", json!({"company": globex.id}));
        assert!(!listing.text().contains("Globex"), "{listing}");
    }
    let mut board = Mcp::over("http", &world.board, world.cli());
    board.refused("list_issues", json!({})).assert_says("Globex");
    board.call("list_issues", json!({"company": "globex"})).assert_says("A secret");

    issue.give_to(&world.hire("Bob"));
    for mcp in &mut sessions {
        mcp.refused("finish_issue", json!({})).assert_says("has lost its issue");
    }
    run.exit(0);
    Mcp::post(&run.api, list_tools()).refused(401, "unauthenticated");
    sessions[1].refused("get_issue", json!({})).assert_says("needs a valid token");
}

fn list_tools() -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
}

#[test]
fn the_route_lets_in_only_whom_the_api_does() {
    let world = World::start();
    Mcp::post(&world.anonymous(), list_tools()).refused(401, "unauthenticated");
    Mcp::post(&world.board.with_header("Host", "bulldog.example"), list_tools()).ok();

    let trusting = World::with(&["--trust-local"]);
    let local = trusting.anonymous();
    Mcp::post(&local, list_tools()).ok()["result"]["tools"].assert_says("finish_issue");
    Mcp::post(&local.with_token("not-a-token"), list_tools()).refused(401, "unauthenticated");
    for (header, value) in [("Host", "other.example"), ("Origin", "http://other.example")] {
        Mcp::post(&local.with_header(header, value), list_tools()).refused(403, "untrusted_origin");
    }
}

#[test]
fn a_call_that_is_repeated_under_its_key_writes_once() {
    let world = World::start();
    let mut mcp = Mcp::Http(world.board.with_header("Idempotency-Key", "once"));

    let answers = [(); 2].map(|()| mcp.call("create_issue", json!({"title": "Only one"})));

    assert_eq!(answers[0], answers[1]);
    world.get("/issues").only();
}

#[test]
fn an_assistant_can_start_before_the_server_and_outlasts_it() {
    let world = World::start();
    world.server.stop();
    let mut mcp = Mcp::started_by(world.cli());

    mcp.ask("tools/list", json!({}))["result"]["tools"].assert_says("create_issue");
    mcp.refused("get_company", json!({})).assert_says("no server is running");

    world.server.start();
    mcp.call("get_company", json!({})).assert_has(json!({"name": "Acme"}));
}

#[test]
fn every_argument_of_every_tool_is_described_and_has_one_plain_type() {
    let scratch = Scratch::new();
    let listing = Mcp::started_by(&Cli::new(scratch.path())).ask("tools/list", json!({}));

    let tools = listing["result"]["tools"].items();
    assert!(tools.len() > 10);
    for tool in tools {
        assert!(!tool["description"].text().is_empty());
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let plain = schema["type"].is_string() && !schema.to_string().contains("$ref");
            assert!(plain && schema["description"].is_string(), "{name}: {schema}");
        }
    }
}
