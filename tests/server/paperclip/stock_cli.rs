//! Paperclip's own command line, unchanged, against Bulldog.

use std::fs;

use crate::harness::*;

#[test]
#[ignore = "slow: scripts/test --all"]
fn companies_are_managed_exported_and_imported() {
    let world = World::start();
    let cli = StockCli::of(&world);
    let ada = world.hire_with("Ada", json!({"title": "Gardener"}));
    ada.act("pause");
    world.assign("Paint the shed", &ada);

    let made = cli.json("company create --payload-json {}", &[&json!({"name": "Birch"})]);
    let (id, path) = (&made["id"], format!("/companies/{}", made["id"].text()));
    cli.json("company update {} --payload-json {}", &[id, &json!({"description": "Timber"})]);
    cli.json("company get {}", &[id]).assert_has(json!({"name": "Birch", "description": "Timber"}));
    cli.text("company list", &[]).assert_says("name=Acme").assert_says("name=Birch");

    let folder = world.scratch().path().join("export");
    cli.json("company export {} --out {} --include company,agents,issues", &[&world.id, &folder]);
    assert!(fs::read_to_string(folder.join("agents/ada/AGENTS.md")).unwrap().contains("Gardener"));
    cli.text("company import {} --target new --new-company-name Copy --yes", &[&folder])
        .assert_says("Copy");
    let companies = world.board.get("/companies");
    let copy = companies.items().iter().find(|it| it["name"] == "Copy").unwrap();
    let copy = format!("/companies/{}", copy["id"].text());
    // The command turns every script into a Claude Code agent.
    let agents = world.board.get(&format!("{copy}/agents"));
    agents.assert_has(json!([{"name": "Ada", "adapterType": "claude_local", "status": "paused"}]));
    let issues = world.board.get(&format!("{copy}/issues"));
    issues.assert_has(json!([{"title": "Paint the shed", "assigneeAgentId": agents[0]["id"]}]));

    cli.json("company import {} --target existing -C {} --yes", &[&folder, id]);
    assert_eq!(world.board.get(&format!("{path}/agents")).each("name"), ["Ada"]);
    cli.json("company delete BIR --yes --confirm BIR", &[]);
    assert_eq!(world.board.send("GET", &path, Value::Null).status, 404);
    cli.failed("company stats", &[]).assert_says("404").assert_says("docs/paperclip.md");
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn issues_are_filed_changed_and_read() {
    let world = World::start();
    let cli = StockCli::of(&world);
    world.file("Another");

    let filed = cli.json("issue create -C {} --title Shed --priority high", &[&world.id]);
    let issue = Issue::of(&filed, &world.board);
    let key = &issue.key;
    cli.json("issue update {} --status done --comment Painted", &[key]);
    cli.json("issue get {}", &[key]).assert_has(json!({"priority": "high", "status": "done"}));
    assert_eq!(cli.json("issue list --status done", &[]).each("title"), ["Shed"]);
    cli.json("issue comment {} --body Again --resume", &[key]);
    issue.read().assert_has(json!({"status": "todo"}));
    let first = &issue.get("/comments?order=asc")[0]["id"];
    let later = cli.json("issue comments {} --order asc --after-comment-id {}", &[key, first]);
    assert_eq!(later.each("body"), ["Again"]);

    let child =
        cli.json("issue child:create {} --payload-json {}", &[key, &json!({"title": "Sand"})]);
    let context = cli.json("issue heartbeat-context {}", &[&child["id"]]);
    context.assert_has(json!({"issue": {"title": "Sand"}, "ancestors": [{"id": issue.id}]}));
    cli.json("issue delete {} --yes", &[&child["id"]]);
    assert_eq!(world.get("/issues").items().len(), 2);
    cli.json("issue document:put {} plan --body Twice", &[key]);
    cli.json("issue documents {}", &[key]).assert_has(json!([{"key": "plan", "body": "Twice"}]));

    issue.post("/work-products", json!({"type": "branch", "provider": "git", "title": "shed"}));
    assert_eq!(cli.json("issue work-products {}", &[key]).each("title"), ["shed"]);
    world.board.upload(&format!("{}{}/attachments", world.path, issue.path), "a.txt", "Red").ok();
    assert_eq!(cli.json("issue attachments {}", &[key]).each("originalFilename"), ["a.txt"]);
    let payload = json!({"version": 1, "prompt": "Red?"});
    issue.post("/interactions", json!({"kind": "request_confirmation", "payload": payload}));
    assert_eq!(cli.json("issue interactions {}", &[key]).each("status"), ["pending"]);
    issue.post("/tree-holds", json!({"mode": "pause"}));
    assert_eq!(cli.json("issue tree-holds {}", &[key]).each("mode"), ["pause"]);

    cli.json("dashboard get -C {}", &[&world.id]).assert_has(json!({"tasks": {"open": 2}}));
    cli.text("activity list -C {} --entity-id {}", &[&world.id, &issue.id])
        .assert_says("issue.created");
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn agents_are_hired_changed_and_let_go() {
    let world = World::start();
    let cli = StockCli::of(&world);
    let script = |name| json!({"name": name, "adapterType": "process", "adapterConfig": {"command": "true"}});

    let ada = &cli.json("agent create --payload-json {}", &[&script("Ada")])["id"];
    cli.json("agent hire --payload-json {}", &[&script("Bo")]);
    cli.text("agent list -C {}", &[&world.id]).assert_says("name=Ada").assert_says("name=Bo");
    cli.json("agent update {} --payload-json {}", &[ada, &json!({"title": "Gardener"})]);
    cli.json("agent get {}", &[ada])
        .assert_has(json!({"title": "Gardener", "adapterConfig": {"command": "true"}}));
    let key = cli.json("agent local-cli ada -C {} --no-install-skills", &[&world.id]);
    let as_ada = cli.with("PAPERCLIP_API_KEY", key["key"]["token"].text());
    as_ada.json("agent me", &[]).assert_has(json!({"id": ada}));

    for (verb, status) in [("pause", "paused"), ("resume", "idle"), ("terminate", "terminated")] {
        cli.json(&format!("agent {verb} {{}}"), &[ada]);
        world.board.get(&format!("/agents/{}", ada.text())).assert_has(json!({"status": status}));
    }
    as_ada.failed("agent me", &[]).assert_says("401");
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn runs_are_started_followed_and_stopped() {
    let world = World::start();
    let cli = StockCli::of(&world);
    let bo = world.hire("Bo");
    let (mut follower, mut lines) =
        cli.following(&["heartbeat", "run", "-a", &bo.id, "--timeout-ms", "90000"]);
    // The command reads the log only while the run is live.
    let followed = bo.next_run();
    followed.sh("echo watering");
    assert!(lines.any(|line| line.contains("watering")));
    followed.exit(0);
    json!(lines.last()).assert_says("completed with status succeeded");
    assert!(follower.wait().unwrap().success());
    let done = &bo.runs().only()["id"].clone();
    assert_eq!(cli.json("run list --agent-id {}", &[&bo.id]).each("status"), ["succeeded"]);
    cli.json("run get {}", &[done]).assert_has(json!({"exitCode": 0}));
    assert!(cli.json("run events {}", &[done]).each("eventType").contains(&json!("lifecycle")));
    cli.text("run log {} --text", &[done]).assert_says("watering");

    let ada = world.hire("Ada");
    cli.json("agent wake ada -C {} --reason Look", &[&world.id]);
    let run = ada.next_run();
    assert_eq!(cli.json("run live", &[]).each("id"), [run.id.as_str()]);
    let in_run = cli.with("PAPERCLIP_API_KEY", run.api.token.as_ref().unwrap());
    let in_run = in_run.with("PAPERCLIP_RUN_ID", &run.id);
    let issue = world.file("Paint the shed");
    let check_out = || {
        in_run.json("issue checkout {} --agent-id {}", &[&issue.key, &ada.id]);
        issue.read().assert_has(json!({"status": "in_progress", "checkoutRunId": run.id}));
    };
    check_out();
    assert_eq!(cli.json("issue runs {}", &[&issue.key]).each("runId"), [run.id.as_str()]);
    in_run.json("issue release {}", &[&issue.key]);
    issue.read().assert_has(json!({"status": "todo", "assigneeAgentId": null}));
    cli.json("run cancel {}", &[&run.id]);
    run.ended().assert_has(json!({"status": "cancelled"}));

    let (_, held, holder) = world.at_work("Cy");
    let freed = cli.json("issue force-release {}", &[&held.key]);
    freed.assert_has(json!({"previous": {"checkoutRunId": holder.id}}));
    holder.ended().assert_has(json!({"status": "cancelled"}));
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn approvals_are_asked_for_and_decided() {
    let world = World::start();
    let cli = StockCli::of(&world);
    let issue = world.file("Paint the shed");
    let create = "approval create -C {} --type request_board_approval --payload {} --issue-ids {}";
    let ask = |title: &str| {
        cli.json(create, &[&world.id, &json!({"title": title}), &issue.id])["id"].take()
    };
    let (paint, gild) = (ask("Buy paint"), ask("Buy gold"));

    cli.json("approval request-revision {} --decision-note Less", &[&paint]);
    let revised = cli.json("approval list -C {} --status revision_requested", &[&world.id]);
    revised.assert_has(json!([{"id": paint, "decisionNote": "Less"}]));
    cli.json("approval resubmit {} --payload {}", &[&paint, &json!({"title": "Buy a tin"})]);
    cli.json("approval comment {} --body Better", &[&paint]);
    cli.json("approval approve {}", &[&paint]);
    cli.json("approval reject {}", &[&gild]);

    cli.json("approval get {}", &[&paint])
        .assert_has(json!({"status": "approved", "payload": {"title": "Buy a tin"}}));
    let comments = world.board.get(&format!("/approvals/{}/comments", paint.text()));
    assert_eq!(comments.each("body"), ["Better"]);
    world.get("/approvals?status=rejected").assert_has(json!([{"id": gild}]));
    assert_eq!(issue.get("/approvals").items().len(), 2);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn goals_projects_and_secrets_are_kept() {
    let world = World::start();
    let (cli, company) = (StockCli::of(&world), &world.id);

    let goal = &cli.json("goal create -C {} --title Bloom --level company", &[company])["id"];
    cli.json("goal update {} --status active", &[goal]);
    cli.json("goal get {}", &[goal]).assert_has(json!({"level": "company", "status": "active"}));
    assert_eq!(cli.json("goal list", &[]).each("title"), ["Bloom"]);
    cli.json("project create -C {} --name Garden --goal-id {}", &[company, goal]);
    cli.json("project update garden --status planned", &[]);
    cli.json("project get garden", &[]).assert_has(json!({"status": "planned", "goalIds": [goal]}));
    assert_eq!(cli.json("project list", &[]).each("name"), ["Garden"]);
    cli.json("project delete garden --yes", &[]);
    cli.json("goal delete {} --yes", &[goal]);
    assert_eq!([world.get("/projects"), world.get("/goals")], [json!([]), json!([])]);

    let secret = &cli.json("secrets create -C {} --name Gate --value first-code", &[company])["id"];
    cli.json("secrets rotate {} --value second-code", &[secret]);
    cli.json(
        "secrets update {} --payload-json {}",
        &[secret, &json!({"description": "Side gate"})],
    );
    cli.json("secrets list -C {}", &[company])
        .assert_has(json!([{"name": "Gate", "latestVersion": 2, "description": "Side gate"}]));
    cli.json("secrets delete {} --yes --confirm {}", &[secret, secret]);
    assert_eq!(world.get("/secrets"), json!([]));
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn routines_are_set_up_and_fired() {
    let world = World::start();
    let cli = StockCli::of(&world);
    let ada = world.hire_script("Ada", FINISH);
    let new =
        json!({"title": "Water", "assigneeAgentId": ada.id, "concurrencyPolicy": "always_enqueue"});

    let routine = &cli.json("routine create --payload-json {}", &[&new])["id"];
    cli.json("routine update {} --payload-json {}", &[routine, &json!({"priority": "high"})]);
    assert_eq!(cli.json("routine list", &[]).each("priority"), ["high"]);
    let hook = json!({"kind": "webhook", "signingMode": "bearer"});
    let made = cli.json("routine trigger:create {} --payload-json {}", &[routine, &hook]);
    let trigger = &made["trigger"];
    cli.json(
        "routine trigger:update {} --payload-json {}",
        &[&trigger["id"], &json!({"label": "Rain"})],
    );
    cli.json("routine get {}", &[routine]).assert_has(json!({"triggers": [{"label": "Rain"}]}));
    let rotated = cli.json("routine trigger:rotate-secret {}", &[&trigger["id"]]);

    cli.json("routine run {}", &[routine]);
    cli.with("PAPERCLIP_API_KEY", rotated["secretMaterial"]["webhookSecret"].text())
        .json("routine trigger:fire {}", &[&trigger["publicId"]]);
    assert_eq!(cli.json("routine runs {}", &[routine]).each("source"), ["webhook", "manual"]);
    assert_eq!(world.get("/issues").each("title"), ["Water", "Water"]);
    cli.text("routine trigger:delete {}", &[&trigger["id"]]);
    world.board.get(&format!("/routines/{}", routine.text())).assert_has(json!({"triggers": []}));
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn costs_are_booked_and_a_spent_budget_is_raised() {
    let world = World::start();
    let cli = StockCli::of(&world);
    let ada = world.hire("Ada");
    let project = world.post("/projects", json!({"name": "Garden"}))["id"].take();
    let issue = world.file_with("Paint the shed", json!({"projectId": project}));
    let monthly = |cents: u32| json!({"budgetMonthlyCents": cents});

    cli.json("budget company:update --payload-json {}", &[&monthly(1000)]);
    cli.json("budget agent:update {} --payload-json {}", &[&ada.id, &monthly(100)]);
    let policy = json!({"scopeType": "project", "scopeId": project, "amount": 900});
    cli.json("budget policy:upsert --payload-json {}", &[&policy]);
    let event = json!({
        "agentId": ada.id, "issueId": issue.id, "projectId": project, "provider": "acme",
        "model": "m", "costCents": 150, "occurredAt": in_seconds(0),
    });
    cli.json("cost event:create --payload-json {}", &[&event]);

    cli.json("cost summary", &[]).assert_has(json!({"spendCents": 150, "budgetCents": 1000}));
    for report in ["by-agent", "by-provider", "by-project"] {
        assert_eq!(cli.json(&format!("cost {report}"), &[]).each("costCents"), [150], "{report}");
    }
    cli.json("cost issue {}", &[&issue.key]).assert_has(json!({"costCents": 150}));
    ada.read().assert_has(json!({"status": "paused", "pauseReason": "budget"}));
    let overview = cli.json("budget overview", &[]);
    assert_eq!(overview["policies"].items().len(), 3);
    let incident =
        overview["activeIncidents"].items().iter().find(|it| it["thresholdType"] == "hard");
    let raise = json!({"action": "raise_budget_and_resume", "amount": 500});
    cli.json("budget incident:resolve {} --payload-json {}", &[&incident.unwrap()["id"], &raise]);
    ada.read().assert_has(json!({"status": "idle", "budgetMonthlyCents": 500}));
}
