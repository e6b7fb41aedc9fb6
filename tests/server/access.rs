//! Who a request acts as, and what an agent's process is given.

use crate::harness::*;

#[test]
fn an_agent_sees_an_allowlist_and_its_own_variables_and_nothing_of_the_servers() {
    let world = World::with(&[
        "DATABASE_URL=private-database",
        "SIGNING_KEY=private-signing-key",
        "AWS_SECRET_ACCESS_KEY=private-cloud-token",
        "ANTHROPIC_API_KEY=sk-ant-made-up",
    ]);
    for adapter in ["process", "claude_local"] {
        let env = json!({"COLOUR": "teal", "PAPERCLIP_AGENT_ID": "someone else"});
        let fields = json!({"adapterType": adapter, "adapterConfig": {"env": env}});
        let agent = world.hire_with(adapter, fields);
        let issue = world.assign("Print your environment", &agent);
        let run = agent.next_run();

        let seen = run.ask("env");

        for hidden in ["private-", "BULLDOG_DATABASE_URL", &world.server.board_token()] {
            assert!(!seen.contains(hidden), "{adapter} sees {hidden}:\n{seen}");
        }
        let own = run.ask("echo $COLOUR $PAPERCLIP_AGENT_ID $PAPERCLIP_TASK_ID");
        assert_eq!(own, format!("teal {} {}", agent.id, issue.id));
        assert_eq!(seen.contains("sk-ant-made-up"), adapter == "claude_local");
        let token = run.api.token.as_ref().unwrap();
        assert!(!run.process().parent().command_line().contains(token));
    }
}

#[test]
fn loopback_alone_grants_nothing() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let token = run.api.token.as_ref().unwrap();
    let stranger = world.anonymous();

    for caller in [
        stranger.clone(),
        stranger.with_token("not-a-token"),
        stranger.with_header("Authorization", "Bearer "),
        stranger.with_header("Authorization", &format!("Basic {token}")),
        stranger.with_header("X-Api-Key", token),
        stranger.with_header("X-Paperclip-Run-Id", &run.id),
    ] {
        caller.send("GET", "/companies", json!(null)).refused(401, "unauthenticated");
        caller
            .send("PATCH", &issue.path, json!({"status": "done"}))
            .refused(401, "unauthenticated");
        assert_eq!(EventStream::open(&caller, &world.id).err(), Some(401));
    }

    stranger.get("/health").assert_has(json!({"deploymentMode": "authenticated"}));
    issue.read().assert_has(json!({"status": "in_progress", "assigneeAgentId": ada.id}));
}

#[test]
fn a_run_cannot_do_what_only_the_board_may() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let own_command = json!({"name": "Recruit", "adapterConfig": {"command": "true"}});

    for (path, body) in [
        (format!("{}/resume", issue.path), json!({})),
        (format!("{}/takeover", issue.path), json!({})),
        (format!("{}/keys", ada.path), json!({})),
        (format!("{}/agents", world.path), own_command),
        (format!("{}/projects", world.path), json!({"name": "P", "workspace": {"cwd": ada.desk}})),
        ("/shutdown".to_owned(), json!({})),
    ] {
        run.api.send("POST", &path, body).refused(403, "board_only");
    }

    run.api.get(&issue.path).assert_has(json!({"nextPath": {"kind": "running", "remedies": []}}));
}

#[test]
fn a_runs_token_works_exactly_while_it_runs() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    run.comment(&issue, "Early.").ok();

    world.crash_and_restart();
    run.edit(&issue, json!({"status": "done"})).ok();
    run.comment(&issue, "Late.").ok();
    run.exit(0);

    run.comment(&issue, "Too late.").refused(401, "unauthenticated");
    run.api.send("GET", &issue.path, json!(null)).refused(401, "unauthenticated");
    assert_eq!(issue.comments(), ["Early.", "Late."]);
}

#[test]
fn trust_local_lets_a_local_caller_in_but_not_another_sites_page() {
    let world = World::with(&["--trust-local"]);
    let (local, address) = (world.anonymous(), &world.server.address);
    let port = address.rsplit(':').next().unwrap();
    let file =
        |api: Api| api.send("POST", &format!("{}/issues", world.path), json!({"title": "Hi"}));

    file(local.clone()).ok();
    file(local.with_header("Host", &format!("localhost:{port}"))).ok();
    file(local.with_header("Origin", &format!("http://{address}"))).ok();

    for (header, value) in [
        ("Host", format!("other.example:{port}")),
        ("Host", format!("localhost.other.example:{port}")),
        ("Origin", "http://other.example".to_owned()),
        ("Origin", "http://127.0.0.1:1".to_owned()),
        ("Origin", "null".to_owned()),
    ] {
        let reply = file(local.with_header(header, &value));
        assert_eq!(reply.status, 403, "{header}: {value}: {reply}");
    }
    let page = local.with_header("Origin", "http://other.example");
    assert_eq!(EventStream::open(&page, &world.id).err(), Some(403));
    file(local.with_token("not-a-token")).refused(401, "unauthenticated");
    assert_eq!(world.get("/issues").items().len(), 3);
}

#[test]
fn trust_local_is_refused_off_loopback() {
    let scratch = Scratch::new();
    // The port is ours, so even a server that forgot the rule could not open it to the network.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let everywhere = format!("0.0.0.0:{}", taken.local_addr().unwrap().port());

    let serve = ["serve", "--home", "home", "--trust-local", "--listen", &everywhere];
    let complaint = json!(Cli::new(scratch.path()).run(&serve).failed());

    complaint.assert_says("--trust-local").assert_says("loopback");
}
