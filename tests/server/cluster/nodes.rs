//! Roles, labels, signals and restarts.

use super::node_of;
use crate::harness::*;

#[test]
fn an_api_node_follows_and_steers_runs_that_workers_take_by_their_labels() {
    let mut cluster = Cluster::start(Postgres::start(), &[], &["--role=api"]);
    let (ada, hook) = (cluster.hire("Ada"), Endpoint::open());
    cluster.post("/channels", json!({"kind": "webhook", "url": hook.url, "secret": "whsec_bWFkZSB1cCBmb3IgdGhpcyB0ZXN0IG9ubHku", "topics": ["done"]}));
    cluster.cli().run(&["agent", "edit", "Ada", "--node-labels", "GPU"]).ok();
    let issue = cluster.assign("Train it", &ada);
    cluster.add(&["--role=worker"]);
    issue.next_path()["summary"].assert_says("when a node with gpu takes runs");
    let mut stream = EventStream::open(&cluster.board, &cluster.id).unwrap();
    cluster.add(&["--role=worker", "--labels=eu,gpu"]);
    let [b, c] = cluster.others.as_array().unwrap();

    let run = ada.next_run();

    assert_eq!(node_of(&run), "c");
    run.sh("echo hello from afar");
    stream.read_through("hello from afar");
    assert_eq!(run.log("stdout"), "hello from afar\n");
    let file = run
        .api
        .upload(&format!("{}{}/attachments", cluster.path, issue.path), "a.txt", "Notes")
        .ok();
    assert_eq!(cluster.board.get(&format!("/attachments/{}/content", file["id"].text())), "Notes");
    let theirs = format!("/node/c/runs/{}/log/0", run.id);
    let as_run = c.board().with_token(run.ask("echo $PAPERCLIP_API_KEY").trim());
    assert_eq!([c.board(), as_run].map(|it| it.page(&theirs).status), [401; 2]);
    assert_eq!([&cluster.server, b].map(|it| it.board().page("/sign-in").status), [200, 404]);
    json!(cluster.cli().run(&["node", "list"]).ok()).assert_says("eu,gpu").assert_says("1/1000");
    assert_eq!(cluster.board.get_all("/nodes?limit=1").each("name"), ["a", "b", "c"]);
    run.cancel();
    run.ended().assert_has(json!({"status": "cancelled"}));

    // With every listener's connection ended, the signal for this is lost.
    let deafen = "SELECT COUNT(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE query = 'LISTEN bulldog'";
    assert_eq!(cluster.postgres.count(deafen), 3);
    issue.post("/resume", json!({}));
    let run = ada.next_run();
    run.edit(&issue, json!({"executionPolicy": {"monitor": {"nextCheckAt": in_seconds(2)}}})).ok();
    run.exit(0);
    let run = ada.next_run();
    assert_eq!(run.reasons(), ["issue_monitor_due"]);
    run.finish(&issue);
    hook.next().answer_with(204);
    wait_until("the notice to be recorded", || cluster.get("/channels")[0]["waiting"] == 0);
    hook.assert_not_called();
    assert_eq!(ada.starts(), 3);

    json!(cluster.cli().run(&["node", "forget", "c"]).failed())
        .assert_says("still holds its lease");
    c.stop();
    let copy = Server::prepare(&cluster.scratch().folder("copy"), &[]);
    let url = cluster.postgres.url();
    let serve = |name, key: &str| {
        json!(
            copy.cli
                .env("BULLDOG_SECRETS_KEY", key)
                .run(&["serve", "--lease=10s", "--database-url", &url, "--node-name", name])
                .failed()
        )
    };
    serve("C", &Cluster::key()).assert_says("another home is running as the node c");
    std::fs::copy(b.home.join("node.key"), copy.home.join("node.key")).unwrap();
    serve("b", &Cluster::key()).assert_says("another home is running as the node b");
    serve("d", "").assert_says("master key is missing");
    cluster
        .board
        .send("GET", &format!("{}/log", run.path), Value::Null)
        .refused(503, "node_unreachable");
}

#[test]
fn short_restarts_of_a_node_and_of_postgres_kill_no_agent_and_tls_is_checked() {
    let (postgres, scratch) = (Postgres::start(), Scratch::new());
    let [real, other] = ["real", "other"].map(|name| certify(scratch.folder(name)));
    postgres.require_tls(&real);
    let url = postgres.url();
    let trusting = |folder: &std::path::Path| {
        format!(
            "BULLDOG_DATABASE_URL={url}?sslmode=verify-full&sslrootcert={}/client.pem",
            folder.display()
        )
    };
    let mut cluster = Cluster::start(postgres, &[], &["--role=api", &trusting(&real)]);
    // With no `sslmode`, it encrypts if it can.
    cluster.add(&[]);
    let misled = Server::prepare(scratch.path(), &[&trusting(&other)]);
    json!(misled.cli.run(&["serve"]).failed()).assert_says("invalid peer certificate");
    let ((_, issue, run), worker) = (cluster.at_work("Ada"), &cluster.others[0]);
    wait_until("the agent to have a deadline", || {
        std::fs::read_to_string(worker.home.join("lease.json")).unwrap().contains("kill_at")
    });

    cluster.postgres.restart();
    worker.kill();
    worker.start();

    wait_until("the first node to be ready", || cluster.board.page("/readyz").is_ok());
    run.finish(&issue)
        .assert_has(json!({"status": "succeeded", "survived": {"process": "survived"}}));
}

#[test]
fn db_move_takes_everything_to_postgres_under_a_live_agent() {
    let (postgres, world) = (Postgres::start(), World::with(&[Server::SQLITE]));
    let stage = Furnished::new(&world, "Initech");
    let before = crate::releases::answers(&world.board, &crate::releases::paths(&world, &stage));
    let (url, cli) = (postgres.url(), world.cli());
    json!(cli.run(&["db", "move", "--to", &url]).failed()).assert_says("bulldog shutdown");
    world.server.stop();

    let said = cli.run(&["db", "move", "--to", &url, "--node-name", "laptop"]).ok();

    json!(said).assert_says("Moved and checked");
    world.server.start();
    crate::releases::assert_answers(&world.board, &before);
    assert_eq!(
        postgres.count("SELECT COUNT(*) FROM runs WHERE node = 'laptop' AND status = 'running'"),
        1
    );
    assert_eq!(stage.company.get("/issues?q=also").each("title"), ["Also in hand"]);
    stage.run.comment(&stage.issue, "Still here.").ok();
    assert!(!world.server.home.join("bulldog.db").exists());
}

#[test]
fn a_node_that_stopped_alone_or_cannot_record_its_lease_loses_its_issues_to_the_others() {
    let mut cluster = Cluster::start(Postgres::start(), &["--lease=10s"], &[]);
    let (ada, issue, run) = cluster.at_work("Ada");
    run.check_back_later(&issue);
    run.exit(0);
    cluster.server.stop();

    cluster.add(&[]);
    let b = &cluster.others[0];
    b.board().post(&format!("{}/comments", issue.path), json!({"body": "Go on"}));

    let is_on_b = "SELECT COUNT(*) FROM runs WHERE node = 'b' AND invoked_at IS NOT NULL";
    wait_until("the issue to move", || cluster.postgres.count(is_on_b) > 0);
    cluster.server.start();
    ada.next_run().finish(&issue);
    wait_until("the file to be out of the way", || {
        std::fs::create_dir(b.home.join("lease.draft")).is_ok()
    });
    cluster.wait_for_node("b", "gone");
    std::fs::remove_dir(b.home.join("lease.draft")).unwrap();
    cluster.wait_for_node("b", "up");
}
