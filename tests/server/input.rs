//! Bad input gets a refusal that names its cause, and stores nothing.

use crate::harness::*;

/// Sends requests as the board, and holds each reply to the rules for bad input.
struct Tester<'a> {
    world: &'a World,
    stage: Furnished,
    /// The board's latest act, as of the last request.
    latest: Value,
}

impl<'a> Tester<'a> {
    /// The company is paused, so that no odd setting is ever run.
    fn new(world: &'a World) -> Self {
        let stage = Furnished::new(world, "Initech");
        stage.company.edit(json!({"status": "paused"}));
        stage.run.ended();
        let mut tester = Self { world, stage, latest: Value::Null };
        tester.latest = tester.latest_act();
        tester
    }

    fn routes(&self) -> impl Iterator<Item = Route> + use<> {
        Route::all(&self.world.board).into_iter().filter(|route| route.template != "/shutdown")
    }

    fn latest_act(&self) -> Value {
        let among_newest = |count| {
            let newest = self.stage.company.get(&format!("/activity?limit={count}"));
            newest.items().iter().find(|it| it["actorType"] == "user").cloned()
        };
        // This is asked after every request, and the short page nearly always has the answer.
        [1, 20].into_iter().find_map(among_newest).unwrap_or_default()
    }

    #[track_caller]
    fn judge(&mut self, reply: &Reply, sent: &str) {
        let before = self.latest.take();
        self.latest = self.latest_act();
        if !reply.is_ok() {
            assert!(reply.status < 500 && reply.body["code"].is_string(), "{sent:.300}: {reply}");
            assert_eq!(self.latest, before, "{sent:.300} was refused, yet stored: {reply}");
        }
    }
}

#[test]
fn no_value_in_any_field_of_a_body_breaks_the_server() {
    let world = World::start();
    let mut tester = Tester::new(&world);
    let odd_values = [
        json!(null),
        json!(""),
        json!("nul \0 '\"%_\\ \u{1b}[2J 🐕"),
        json!("é".repeat(5_000)),
        json!("-009999-06-01T00:00:00Z"),
        json!(-1),
        json!(u64::MAX),
        json!([{"\0": [1e308]}]),
    ];

    for route in tester.routes() {
        let path = route.path(|collection| tester.stage.id(collection));
        for names in &route.body_fields {
            for value in &odd_values {
                let odd = names.iter().rfold(value.clone(), |inner, name| json!({name: inner}));
                let body = merged(tester.stage.valid_body(&route), odd.clone());

                let reply = world.board.send(&route.method, &path, body);

                tester.judge(&reply, &odd.to_string());
                if reply.status == 400 {
                    assert!(reply.body["details"][0]["path"].is_array(), "name the field: {reply}");
                }
            }
        }
    }

    for route in tester.routes().filter(|route| route.answers_with_list && route.method == "GET") {
        let reply = world.board.send("GET", &route.path(|it| tester.stage.id(it)), json!(null));
        assert!(reply.status < 500, "{reply}");
    }
}

#[test]
fn no_id_filter_or_body_that_is_malformed_breaks_the_server() {
    let world = World::start();
    let mut tester = Tester::new(&world);
    let odd_words = ["%00", "%FF", "-1", "9223372036854775808", "ACM-99999999999", "'%22*(%5C"];
    let deep = "[".repeat(10_000);
    let odd_bodies: [&[u8]; 5] =
        [b"{", b"7", b"\xff\xfe", br#"{"title":"\ud800"}"#, deep.as_bytes()];

    for route in tester.routes() {
        let valid = route.path(|collection| tester.stage.id(collection));
        let mut paths = Vec::new();
        for word in odd_words {
            for swapped in route.collections() {
                let id = |it: &str| if it == swapped { word.into() } else { tester.stage.id(it) };
                paths.push(route.path(id));
            }
            paths.extend(route.query_fields.iter().map(|field| format!("{valid}?{field}={word}")));
        }
        for path in paths {
            let body = tester.stage.valid_body(&route);
            tester.judge(&world.board.send(&route.method, &path, body), &path);
        }
        for body in odd_bodies.iter().filter(|_| !route.body_fields.is_empty()) {
            let reply =
                world.board.send_bytes(&route.method, &valid, "application/json", body.to_vec());
            assert_eq!(reply.status, 400, "{reply}");
            tester.judge(&reply, &String::from_utf8_lossy(body));
        }
    }
}

#[test]
fn a_moment_before_the_year_zero_comes_back_as_one_that_clients_can_read() {
    let world = World::start();
    let ada = world.hire("Ada");
    world.edit(json!({"status": "paused"}));
    let (sent, shown) = ("0000-01-01T00:00:00+01:00", "1970-01-01T00:00:00.000Z");

    let issue = json!({
        "title": "Overdue", "status": "in_progress", "assigneeAgentId": ada.id,
        "executionPolicy": {"monitor": {"nextCheckAt": sent}},
    });
    let cost = json!({
        "agentId": ada.id, "provider": "acme", "model": "m", "costCents": 1, "occurredAt": sent,
    });

    assert_eq!(world.post("/issues", issue)["monitorNextCheckAt"], shown);
    assert_eq!(world.post("/cost-events", cost)["occurredAt"], shown);
}

#[test]
fn a_request_that_is_bad_in_one_part_stores_no_part() {
    let world = World::start();
    let (ada, issue) = (world.hire("Ada"), world.file("As it was"));
    let before = issue.read();

    let change = json!({
        "title": "Changed", "assigneeAgentId": ada.id, "comment": "Hello",
        "labelIds": [uuid::Uuid::new_v4()],
    });
    for (method, path) in [("PATCH", &issue.path), ("POST", &format!("{}/issues", world.path))] {
        let refusal =
            world.board.send(method, path, change.clone()).refused(422, "unknown_reference");
        refusal["error"].assert_says("labelIds");
    }

    assert_eq!((issue.read(), issue.comments(), ada.runs()), (before, vec![], json!([])));
    assert_eq!(world.file("The next").key, "ACM-2");
}

#[test]
fn a_misspelt_field_is_named_in_a_warning_and_a_bad_filter_in_a_refusal() {
    let world = World::start();
    let issues = format!("{}/issues", world.path);

    let reply = world.board.send("POST", &issues, json!({"title": "Hi", "priorty": "high"}));

    json!(reply.header("Bulldog-Warning")).assert_says("priorty");
    reply.ok().assert_has(json!({"priority": "medium"}));
    for filter in ["assigneeAgentId", "projectId", "labelId", "status"] {
        let reply = world.board.send("GET", &format!("{issues}?{filter}=not-an-id"), json!(null));
        reply.refused(400, "invalid_field")["details"][0].assert_has(json!({"path": [filter]}));
    }
}

#[test]
fn settings_sent_back_with_their_masks_keep_their_secrets() {
    let world = World::start();
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"env": {"PASSWORD": "hunter2"}}}));
    let shown = ada.read();
    assert!(!shown.to_string().contains("hunter2"));

    let settings = merged(shown["adapterConfig"].clone(), json!({"timeoutSec": 900}));
    let edited = ada.edit(json!({"adapterConfig": settings}));

    assert_eq!(edited["adapterConfig"], settings);
    assert_eq!(edited["runtimeConfig"], shown["runtimeConfig"]);
    ada.wake().ok();
    assert_eq!(ada.next_run().ask("echo $PASSWORD"), "hunter2");
    let revisions = world.board.get(&format!("{}/config-revisions", ada.path));
    assert!(!format!("{revisions}{}", world.get("/activity")).contains("hunter2"));
}

#[test]
fn a_policy_reads_back_as_it_was_set_and_a_bad_one_is_refused_by_its_path() {
    let world = World::start();
    let strategy = json!({"baseRef": "main", "copyFiles": [".env"]});
    let policy =
        json!({"verifyCommand": "true", "delivery": "review", "workspaceStrategy": strategy});
    let (_, project) = world.git_project(policy.clone());
    let read = || world.board.get(&project.path)["executionWorkspacePolicy"].take();
    let send = |policy: Value| {
        world.board.send("PATCH", &project.path, json!({"executionWorkspacePolicy": policy}))
    };
    let shown = read().assert_has(policy).clone();
    assert_eq!(send(shown.clone()).header("Bulldog-Warning"), None);

    for (field, value, status, code) in [
        ("workspaceStrategy.baseRef", json!("--force"), 400, "invalid_field"),
        ("workspaceStrategy.copyFiles", json!(["../key"]), 400, "invalid_field"),
        ("commandTimeoutSec", json!(0), 400, "invalid_field"),
        ("workspaceStrategy.type", json!("cloud_sandbox"), 422, "unsupported"),
        ("defaultMode", json!("operator_branch"), 422, "unsupported"),
    ] {
        let odd = field.rsplit('.').fold(value, |inner, name| json!({name: inner}));
        let refusal = send(merged(shown.clone(), odd)).refused(status, code);
        let path: Vec<_> =
            ["executionWorkspacePolicy"].into_iter().chain(field.split('.')).collect();
        refusal["details"][0].assert_has(json!({"path": path}));
    }

    assert_eq!(read(), shown);
    send(json!(null)).ok().assert_has(json!({"executionWorkspacePolicy": null}));
}
