//! Named people: how they come in, what they may do, and what follows when they leave.

use crate::harness::*;

#[test]
fn a_person_joins_signs_in_and_recovers_a_password_from_the_command_line() {
    let world = World::start();
    let (operator, url) = (world.cli(), &world.board.url);
    let grace = Cli::new(&world.scratch().folder("grace"));
    let invite =
        |role| operator.run(&["people", "invite", " Grace@Example.test", "--role", role]).ok();
    let (replaced, link) = (invite("owner"), invite("member"));
    let join = |link: &str, typed| grace.run_on(&["join", link, "--name", "Grace Hopper"], typed);
    assert!(link.starts_with(&format!("{url}/join/")), "{link}");

    json!(join(&replaced, "first password\n").failed()).assert_says("used or revoked");
    json!(join(&link, "short\n").failed()).assert_says("10 to 1000 characters");
    json!(join(&link, "first password\r\n").ok()).assert_says("Acme (member)");
    json!(join(&link, "first password\n").failed()).assert_says("used or revoked");

    grace.run(&["issue", "create", "Mine", "--to", "me"]).ok();
    grace.run(&["issue", "comment", "ACM-1", "On it."]).ok();
    json!(grace.run(&["inbox"]).ok()).assert_says("ACM-1 is assigned to you");
    json!(operator.run(&["inbox"]).ok()).assert_says("ACM-1 is assigned to Grace Hopper");
    json!(operator.run(&["issue", "comments", "ACM-1"]).ok()).assert_says("Grace Hopper");
    json!(grace.run(&["people", "invite", "x@example.test"]).failed()).assert_says("only an owner");
    let shop = world.scratch().repository("shop");
    world.project("Shop", &shop);
    world.hire_script("Ada", "bulldog issue done Done");
    grace.within(&shop).run(&["task", "Fix it", "--budget", "5", "--watch"]).ok();

    let script = world.anonymous().with_token(grace.run(&["token", "create", "CI"]).ok().trim());
    script.get("/me").assert_has(json!({"email": "grace@example.test", "isOperator": false}));
    grace.run(&["token", "revoke", "ci"]).ok();
    script.send("GET", "/me", json!(null)).refused(401, "unauthenticated");

    grace.run_on(&["password"], "not my password\nsecond password\n").failed();
    grace.run_on(&["password"], "first password\nsecond password\n").ok();
    grace.run(&["logout"]).ok();
    grace.run(&["whoami"]).failed();
    let log_in = |typed| grace.run_on(&["login", url, "--email", "GRACE@example.test"], typed);
    json!(log_in("first password").failed()).assert_says("is wrong");
    log_in("second password").ok();

    let link = operator.run(&["people", "recover", "grace@example.test"]).ok();
    grace.run_on(&["password", "--link", &link], "third password\n").ok();
    json!(grace.run(&["whoami"]).ok()).assert_says("Grace Hopper");

    operator.run(&["whoami", "--set-name", "Olga", "--set-email", "olga@example.test"]).ok();
    operator.run_on(&["password"], PASSWORD).ok();
    let olga = json!({"email": "olga@example.test", "password": PASSWORD});
    world.anonymous().post("/auth/sign-in", olga).assert_has(json!({"userId": "local-board"}));
    operator.run(&["people", "role", "grace hopper", "viewer"]).ok();
    json!(grace.run(&["inbox"]).ok()).assert_says("ACM-1 is assigned to Olga");
    json!(operator.run(&["people", "remove", "olga"]).failed()).assert_says("of every company");
    operator.run(&["people", "remove", "grace@example.test"]).ok();
    assert!(!operator.run(&["people", "list"]).ok().contains("Grace"));
}

#[test]
fn what_waited_for_a_person_who_is_removed_passes_to_an_owner() {
    let world = World::start();
    let [owen, mia] =
        [("Owen", "owner"), ("Mia", "member")].map(|it| world.admit(&world, it.0, it.1));
    let file =
        |fields| Issue::of(&mia.api.post(&format!("{}/issues", world.path), fields), &world.board);
    let (idler, ada) = (world.hire_script("Idler", "exit 0"), world.hire("Ada"));
    let stuck = file(json!({"title": "Stuck", "assigneeAgentId": idler.id}));
    let own = file(json!({"title": "Hers", "assigneeUserId": mia.id}));
    let closed = file(json!({"title": "Closed", "assigneeUserId": mia.id, "status": "done"}));
    let stage = json!({"type": "review", "participants": [{"type": "user", "userId": mia.id}]});
    let policy = json!({"stages": [stage]});
    let reviewed =
        file(json!({"title": "Big", "assigneeAgentId": ada.id, "executionPolicy": policy}));
    let run = ada.next_run();
    let delegated = run.delegate(&reviewed, json!({"title": "Part", "assigneeAgentId": idler.id}));
    for issue in [&stuck, &delegated] {
        issue.wait_for_path("escalated");
        issue.next_path().assert_has(json!({"responsible": {"id": mia.id, "name": "Mia"}}));
    }
    mia.api.post(&format!("{}/comments", reviewed.path), json!({"body": "Keep it small."}));
    run.exit(0);
    let run = ada.next_run();
    run.briefing().assert_says("(Mia)");
    let mut stream = EventStream::open(&mia.api, &world.id).unwrap();

    owen.api.send("DELETE", &mia.path, json!(null)).ok();

    stream.read_until_closed();
    mia.api.send("GET", &own.path, json!(null)).refused(404, "not_found");
    assert_eq!(mia.api.get("/companies"), json!([]));
    let with_owen = json!({"responsible": {"id": owen.id, "name": "Owen"}});
    closed.move_to("todo");
    for issue in [&stuck, &delegated, &own, &closed] {
        issue.next_path().assert_has(with_owen.clone());
    }
    delegated.move_to("cancelled");
    reviewed.move_to("done");
    reviewed.read().assert_has(json!({"status": "in_review", "assigneeUserName": "Owen"}));
    reviewed.get("/comments").only().assert_has(json!({"authorName": "Mia"}));
    let removal = world.get("/activity?entityType=company")[0].take();
    removal.assert_has(json!({"action": "company.person_removed", "actorName": "Owen"}));
    let back = json!({"assigneeUserId": mia.id});
    world.board.send("PATCH", &own.path, back).refused(422, "unknown_reference");
}

#[test]
fn only_an_owner_chooses_what_the_server_runs() {
    let world = World::start();
    let [owen, mia] =
        [("Owen", "owner"), ("Mia", "member")].map(|it| world.admit(&world, it.0, it.1));
    let ada = world.hire("Ada");
    let at = |list| format!("{}/{list}", world.path);
    let command = json!({"name": "Script", "adapterConfig": {"command": "true"}});
    let policy = json!({"defaultMode": "isolated_workspace"});

    for (method, path, body) in [
        ("POST", at("agents"), command.clone()),
        ("POST", at("agents"), json!({"name": "Chief", "role": "ceo"})),
        ("PATCH", ada.path.clone(), json!({"adapterConfig": {"env": {"A": "b"}}})),
        ("PATCH", ada.path.clone(), json!({"budgetMonthlyCents": 100})),
        ("POST", at("projects"), json!({"name": "P", "workspace": {"cwd": ada.desk}})),
        ("POST", at("projects"), json!({"name": "Q", "executionWorkspacePolicy": policy})),
    ] {
        mia.api.send(method, &path, body.clone()).refused(403, "owner_only");
        owen.api.send(method, &path, body).ok();
    }

    for (hirer, proposal) in [(&mia.api, command.clone()), (&ada.key(), command)] {
        let hire = hirer.post(&at("agent-hires"), proposal);
        let approve = format!("/approvals/{}/approve", hire["approval"]["id"].text());
        mia.api.send("POST", &approve, json!({})).refused(403, "owner_only");
        owen.api.post(&approve, json!({})).assert_has(json!({"decidedByUserId": owen.id}));
    }
}
