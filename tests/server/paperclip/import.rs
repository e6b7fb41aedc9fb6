//! `bulldog import --from-paperclip`.

use crate::harness::*;

/// More than one page of Paperclip's list.
const OLD_ISSUES: usize = 501;

#[test]
fn a_pull_that_cannot_start_says_why_and_imports_nothing() {
    let world = World::start();
    let pull =
        |cli: &Cli, url: &str| Value::from(cli.run(&["import", "--from-paperclip", url]).failed());
    let cli = world.cli().env("BULLDOG_PAPERCLIP_TOKEN", " pcp_board_made_up\n");
    let endpoint = Endpoint::open();
    let health =
        json!({"status": "ok", "deploymentMode": "authenticated", "bootstrapStatus": "ready"});
    let answered = |cli: &Cli, answers: &[(u16, Value)]| {
        std::thread::scope(|scope| {
            let said = scope.spawn(|| pull(cli, &format!("{}/LAN/dashboard", endpoint.url)));
            let answer = |(status, body): &(u16, Value)| {
                let request = endpoint.next();
                request.answer(*status, &["Connection: close"], body.clone());
                request.headers.get("authorization").cloned()
            };
            let tokens: Vec<_> = answers.iter().map(answer).collect();
            (said.join().unwrap(), tokens)
        })
    };

    pull(&cli, "localhost:3100").assert_says("expected an address such as http://");
    let not_listening = Server::prepare(&world.scratch().folder("unused"), &[]);
    pull(&cli, &format!("http://{}", not_listening.address))
        .assert_says("no answer from Paperclip");
    pull(&cli, &world.board.url).assert_says("no working Paperclip");
    let (said, tokens) = answered(&cli, &[(404, json!("Nothing here"))]);
    said.assert_says("no working Paperclip").assert_says("404");
    assert_eq!(tokens, [None], "the token went to a stranger");

    let (said, tokens) =
        answered(&cli, &[(200, health.clone()), (401, json!({"error": "Expired"}))]);
    said.assert_says("401 Unauthorized: Expired").assert_says("BULLDOG_PAPERCLIP_TOKEN");
    assert_eq!(tokens[1].as_deref(), Some("Bearer pcp_board_made_up"));
    let two =
        json!([{"name": "Lantern", "issuePrefix": "LAN"}, {"name": "Oak", "issuePrefix": "OAK"}]);
    let (said, _) = answered(&cli, &[(200, health.clone()), (200, two)]);
    said.assert_says("--from-company").assert_says("Lantern (LAN), Oak (OAK)");
    let (said, _) = answered(&cli.env("PAPERCLIP_API_URL", &endpoint.url), &[(200, health)]);
    said.assert_says("unset PAPERCLIP_API_URL");

    assert_eq!(world.board.get("/companies").each("name"), ["Acme"]);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn a_company_moves_from_a_real_paperclip() {
    let (paperclip, world) = (Paperclip::start(), World::start());
    let folder = world.scratch().folder("catalogue");
    let folder = folder.to_str().unwrap();
    paperclip.board.post("/companies", json!({"name": "Oak"}));
    let old =
        Place::new(&paperclip.board, json!({"name": "Lantern", "budgetMonthlyCents": 50_000}));
    fill(&old, folder);
    let pull = ["import", "--from-paperclip", &paperclip.board.url, "--from-company", "lan"];

    Value::from(world.cli().run(&[&pull[..], &["--preview"]].concat()).ok()).assert_says("Lantern");
    assert_eq!(world.board.get("/companies").each("name"), ["Acme"]);
    let finished = world.cli().run(&pull);
    let report = Value::from(format!("{}{}", finished.stdout, finished.stderr));
    finished.ok();

    let company = named(&world.board.get("/companies"), "name", "Lantern");
    company.assert_has(json!({"issuePrefix": "LAN", "budgetMonthlyCents": 50_000}));
    let new = Place { api: &world.board, path: format!("/companies/{}", company["id"].text()) };
    check_the_team(&new, folder);
    check_the_work(&old, &new, folder);
    let runs = || new.get("/heartbeat-runs");
    wait_until("the open work to be queued", || !runs().items().is_empty());
    world.let_dispatch_pass();
    runs().only().assert_has(json!({"status": "queued", "issueIdentifier": "LAN-1"}));
    for lost in ["catalogue-token", "grok_local", "Fennel's env.PATH", "1 attachment", "runs and"] {
        report.assert_says(lost);
    }
}

/// A company on either server.
struct Place<'a> {
    api: &'a Api,
    path: String,
}

impl<'a> Place<'a> {
    fn new(api: &'a Api, company: Value) -> Self {
        Self { api, path: format!("/companies/{}", api.post("/companies", company)["id"].text()) }
    }

    #[track_caller]
    fn get(&self, route: &str) -> Value {
        self.api.get(&format!("{}{route}", self.path))
    }

    /// Gives the new record's id.
    #[track_caller]
    fn add(&self, route: &str, record: Value) -> String {
        self.api.post(&format!("{}{route}", self.path), record)["id"].text().to_owned()
    }

    #[track_caller]
    fn agent(&self, name: &str) -> Value {
        named(&self.get("/agents"), "name", name)
    }
}

#[track_caller]
fn named(records: &Value, field: &str, name: &str) -> Value {
    let found = records.items().iter().find(|record| record[field] == name);
    found.unwrap_or_else(|| panic!("no {name} in {records:#}")).clone()
}

/// Longer than what Paperclip's export keeps.
fn long_description() -> String {
    format!("{}That is all.", "Count the packets on every shelf. ".repeat(60))
}

fn fill(old: &Place<'_>, folder: &str) {
    let api = old.api;
    let secret = old.add("/secrets", json!({"name": "catalogue-token", "value": "made-up"}));
    let markdown = "---\nname: labels\ndescription: Prints packet labels\n---\nUse large type.\n";
    let skill = json!({"name": "labels", "slug": "labels", "markdown": markdown});
    let skill = api.post(&format!("{}/skills", old.path), skill)["key"].take();
    // Each is paused before it has work, so that Paperclip runs none of them.
    let hire = |agent: Value| {
        let id =
            old.add("/agents", merged(json!({"adapterConfig": {"command": "/bin/false"}}), agent));
        api.post(&format!("/agents/{id}/pause"), json!({}));
        id
    };
    let zoe = hire(json!({
        "name": "Zoë", "role": "ceo", "adapterType": "claude_local", "budgetMonthlyCents": 8_000,
        "adapterConfig": {"model": "example-large", "dangerouslySkipPermissions": false},
        "runtimeConfig": {"heartbeat": {"enabled": true, "intervalSec": 3_600, "wakeOnDemand": false}},
        "instructionsBundle": {"entryFile": "RULES.md", "files": {"RULES.md": "Be kind.\n", "more/tone.md": "Plain.\n"}},
        "desiredSkills": [skill],
    }));
    let env = json!({"REGION": "north", "PATH": "/bin", "TOKEN": {"type": "secret_ref", "secretId": secret}});
    let fennel = hire(json!({
        "name": "Fennel", "reportsTo": zoe, "adapterType": "process",
        "adapterConfig": {"cwd": folder, "args": ["--all"], "env": env},
        "permissions": {"canCreateAgents": false},
    }));
    hire(json!({"name": "Gorse", "adapterType": "grok_local"}));

    let aim =
        old.add("/goals", json!({"title": "Lend seeds", "level": "company", "status": "active"}));
    let goal = old.add("/goals", json!({"title": "Spring", "parentId": aim, "ownerAgentId": zoe}));
    let project = json!({"name": "Catalogue", "goalIds": [goal], "workspace": {"cwd": folder}});
    let project = old.add("/projects", project);
    let policy = json!({"scopeType": "project", "scopeId": project, "amount": 2_500, "windowKind": "lifetime", "warnPercent": 60});
    api.post(&format!("{}/budgets/policies", old.path), policy);
    let label = old.add("/labels", json!({"name": "spring", "color": "#22aa55"}));

    let review = json!({"type": "review", "participants": [{"type": "agent", "agentId": zoe}]});
    let parent = old.add("/issues", json!({
        "title": "Publish", "description": long_description(), "priority": "high", "projectId": project,
        "assigneeAgentId": fennel, "labelIds": [label], "executionPolicy": {"stages": [review]},
    }));
    let count = json!({"title": "Count", "parentId": parent, "assigneeUserId": "local-board"});
    let count = old.add("/issues", count);
    old.add(
        "/issues",
        json!({"title": "Print", "status": "blocked", "blockedByIssueIds": [count]}),
    );
    let closed =
        json!({"title": "Order", "description": long_description(), "blockedByIssueIds": [count]});
    let closed = old.add("/issues", merged(closed, json!({"labelIds": [label]})));
    api.patch(&format!("/issues/{closed}"), json!({"status": "cancelled"}));
    for body in ["Beans moved.", "Peas: \"gone\"\n\n- all of them"] {
        api.post(&format!("/issues/{count}/comments"), json!({"body": body}));
    }
    let plan = json!({"format": "markdown", "title": "Plan", "body": "Count, then print."});
    api.send("PUT", &format!("/issues/{parent}/documents/plan"), plan).ok();
    api.upload(&format!("{}/issues/{parent}/attachments", old.path), "a.txt", "Red").ok();

    let routine =
        json!({"title": "Chase", "assigneeAgentId": fennel, "projectId": project, "goalId": goal});
    let schedule =
        json!({"kind": "schedule", "cronExpression": "0 9 1 1 *", "timezone": "Europe/Lisbon"});
    api.post(&format!("/routines/{}/triggers", old.add("/routines", routine)), schedule);
    add_old_issues(old);
}

/// Paperclip's import files them much faster than its route for one issue.
fn add_old_issues(old: &Place<'_>) {
    let mut files = json!({"COMPANY.md": "---\nname: Lantern\n---\n"});
    let mut setups = "tasks:\n".to_owned();
    for n in 0..OLD_ISSUES {
        files[format!("tasks/old-{n}/TASK.md")] = format!("---\nname: Old {n}\n---\n").into();
        setups += &format!("  old-{n}:\n    status: done\n");
    }
    files[".paperclip.yaml"] = setups.into();
    old.api.post(
        "/companies/import",
        json!({
            "source": {"type": "inline", "files": files},
            "target": {"mode": "existing_company", "companyId": old.path.rsplit('/').next()},
            "include": {"company": false, "agents": false, "issues": true},
        }),
    );
}

fn check_the_team(new: &Place<'_>, folder: &str) {
    assert_eq!(new.get("/agents").each("status"), ["paused"; 3]);
    let zoe = new.agent("Zoë");
    zoe.assert_has(json!({
        "role": "ceo", "adapterType": "claude_local", "budgetMonthlyCents": 8_000,
        "adapterConfig": {"command": "/bin/false", "model": "example-large", "dangerouslySkipPermissions": false},
        "runtimeConfig": {"heartbeat": {"enabled": true, "intervalSec": 3_600, "wakeOnDemand": false}},
    }));
    let of_zoe = |route: &str| new.api.get(&format!("/agents/{}{route}", zoe["id"].text()));
    of_zoe("/instructions-bundle").assert_has(json!({"entryFile": "RULES.md"}));
    of_zoe("/instructions-bundle/file?path=more/tone.md")
        .assert_has(json!({"content": "Plain.\n"}));
    of_zoe("/skills")["desiredSkills"].only().assert_says("labels");
    assert_eq!(new.get("/skills").each("slug"), ["labels"]);
    new.agent("Fennel").assert_has(json!({
        "reportsTo": zoe["id"], "permissions": {"canCreateAgents": false},
        "adapterConfig": {"cwd": folder, "args": ["--all"], "env": {"REGION": {"type": "plain"}}},
    }));
}

fn check_the_work(old: &Place<'_>, new: &Place<'_>, folder: &str) {
    let (zoe, fennel) = (new.agent("Zoë")["id"].take(), new.agent("Fennel")["id"].take());
    let goals = new.get("/goals");
    let goal = named(&goals, "title", "Spring");
    goal.assert_has(
        json!({"parentId": named(&goals, "title", "Lend seeds")["id"], "ownerAgentId": zoe}),
    );
    let project = new.get("/projects").only().clone();
    project.assert_has(json!({"goalIds": [goal["id"]], "primaryWorkspace": {"cwd": folder}}));
    named(&new.get("/budgets/overview")["policies"], "scopeType", "project")
        .assert_has(json!({"amount": 2_500, "windowKind": "lifetime", "warnPercent": 60}));
    let routine = new.api.get(&format!("/routines/{}", new.get("/routines").only()["id"].text()));
    routine.assert_has(json!({
        "title": "Chase", "status": "paused", "assigneeAgentId": fennel, "goalId": goal["id"],
        "triggers": [{"cronExpression": "0 9 1 1 *", "timezone": "Europe/Lisbon"}],
    }));

    let issue = |number: usize| new.api.get(&format!("/issues/LAN-{number}"));
    assert_eq!(new.api.get_all(&format!("{}/issues", new.path)).items().len(), 4 + OLD_ISSUES);
    for number in [1, 2, 3, 4, 4 + OLD_ISSUES] {
        let before = old.api.get(&format!("/issues/LAN-{number}"));
        for field in ["title", "description", "status", "priority", "createdAt", "cancelledAt"] {
            assert_eq!(issue(number)[field], before[field], "{field} of LAN-{number}");
        }
    }
    issue(1).assert_has(json!({
        "assigneeAgentId": fennel, "projectId": project["id"], "goalId": goal["id"],
        "labels": [{"name": "spring", "color": "#22aa55"}],
        "executionPolicy": {"stages": [{"type": "review", "participants": [{"agentId": zoe}]}]},
    }));
    issue(2).assert_has(json!({"parentId": issue(1)["id"], "assigneeUserId": "local-board"}));
    for blocked in [3, 4] {
        issue(blocked).assert_has(json!({"blockedBy": [{"identifier": "LAN-2"}]}));
    }
    new.api
        .get("/issues/LAN-1/documents/plan")
        .assert_has(json!({"title": "Plan", "body": "Count, then print."}));
    let [before, after] = [old, new].map(|it| it.api.get("/issues/LAN-2/comments?order=asc"));
    for field in ["body", "authorType", "createdAt"] {
        assert_eq!(after.each(field), before.each(field));
    }
}
