//! What one record may hold.

use super::*;

/// A company in which nothing runs.
fn paused() -> World {
    let world = World::start();
    world.edit(json!({"status": "paused"}));
    world
}

fn create(world: &World, collection: &str, body: Value) -> Reply {
    world.board.send("POST", &format!("{}/{collection}", world.path), body)
}

#[test]
fn an_issue_is_bounded() {
    let world = paused();
    let (issue, ada) = (world.file("Roomy"), world.hire("Ada"));
    let edit = |change| world.board.send("PATCH", &issue.path, change);
    let add = |part, body| world.board.send("POST", &format!("{}/{part}", issue.path), body);
    let write = |key: &str, body: String| {
        let document = json!({"format": "markdown", "body": body});
        world.board.send("PUT", &format!("{}/documents/{key}", issue.path), document)
    };
    let label = world.post("/labels", json!({"name": "Bug", "color": "#ff8800"}))["id"].take();
    let blocker = world.file("First");
    let reviewer = json!({"type": "agent", "agentId": ada.id});
    let review = |stages, participants| {
        let stage = json!({"type": "review", "participants": vec![&reviewer; participants]});
        edit(json!({"executionPolicy": {"stages": vec![stage; stages]}}))
    };

    bounds("A name or a title", |n| edit(json!({"title": "é".repeat(n)})));
    bounds("A document's key", |n| write(&text(n), text(1)));
    bounds("Agents mentioned in a comment", |n| {
        let mention = |_| format!("[@colleague](agent://{})", uuid::Uuid::new_v4());
        add("comments", json!({"body": (0..n).map(mention).collect::<String>()}))
    });
    let links = "An issue's blockers, its labels, or an approval's issues";
    bounds(links, |n| edit(json!({"labelIds": vec![&label; n]})));
    bounds(links, |n| edit(json!({"blockedByIssueIds": vec![&blocker.id; n]})));
    bounds(links, |n| {
        let issues = vec![&blocker.id; n];
        let request = json!({"type": "request_board_approval", "payload": {}, "issueIds": issues});
        create(&world, "approvals", request)
    });
    bounds("Review stages, and participants in each", |n| review(n, 1));
    bounds("Review stages, and participants in each", |n| review(1, n));
    let prose = "A description, a comment or a document";
    bounds(prose, |n| add("comments", json!({"body": text(n)})));
    bounds(prose, |n| write("plan", text(n)));
    bounds(prose, |n| edit(json!({"description": text(n)})));
}

#[test]
fn trees_are_bounded() {
    let world = paused();
    for (collection, name, above) in [
        ("issues", "title", "parentId"),
        ("goals", "title", "parentId"),
        ("agents", "name", "reportsTo"),
    ] {
        let what = "Levels in a tree of issues, goals or agents";
        let below = |parent: &Value| {
            let script = json!({"command": "true"});
            let record =
                json!({name: uuid::Uuid::new_v4(), above: parent, "adapterConfig": script});
            create(&world, collection, record)
        };
        let mut line = vec![Value::Null];
        fills(what, |n| {
            let reply = below(&line[n]);
            line.push(reply.body["id"].clone());
            reply
        });

        // A tree of three levels is moved so that its lowest is level `n`.
        let top = below(&Value::Null).ok()["id"].take();
        below(&below(&top).ok()["id"]).ok();
        let path = format!("/{collection}/{}", top.text());
        bounds(what, |n| world.board.send("PATCH", &path, json!({above: line[n - 3]})));
    }
}

#[test]
fn decisions_are_bounded() {
    let world = paused();
    let ask = |issue: &Issue, kind: &str, payload: Value| {
        let question = json!({"kind": kind, "payload": payload});
        world.board.send("POST", &format!("{}/interactions", issue.path), question)
    };
    let (one, other) = (world.file("One"), world.file("Other"));

    bounds("The payload of an approval or a question", |n| {
        let payload = json!({"a": text(n - r#"{"a":""}"#.len())});
        create(&world, "approvals", json!({"type": "request_board_approval", "payload": payload}))
    });
    bounds("Questions, options or tasks in one list", |n| {
        let questions = list(n, |n| json!({"id": format!("q{n}"), "prompt": "Why?"}));
        ask(&one, "ask_user_questions", json!({"questions": questions}))
    });
    fills("Answers that one issue waits for", |n| {
        let question = json!({"id": "q", "prompt": format!("Why {n}?")});
        ask(&other, "ask_user_questions", json!({"questions": [question]}))
    });
}

#[test]
fn an_agent_is_bounded() {
    let world = paused();
    let ada = world.hire("Ada");
    let edit = |change| world.board.send("PATCH", &ada.path, change);
    let runtime = |config| edit(json!({"runtimeConfig": config}));

    bounds("An agent's `maxConcurrentRuns`", |n| {
        runtime(json!({"heartbeat": {"maxConcurrentRuns": n}}))
    });
    bounds("A node's name, or a label", |n| runtime(json!({"nodeLabels": [text(n)]})));
    bounds("Labels of a node, or required by an agent", |n| {
        runtime(json!({"nodeLabels": list(n, |n| json!(format!("l{n}")))}))
    });
    bounds("An agent's fallbacks", |n| {
        let fallback = json!({"adapterType": "process", "adapterConfig": {"command": "true"}});
        edit(json!({"fallbackRuntimes": vec![fallback; n]}))
    });
    bounds("A path in `readPaths` or `writePaths`", |n| {
        edit(json!({"adapterConfig": {"sandbox": true, "readPaths": [padded("/", n)]}}))
    });
    bounds("A remote agent's URL", |n| {
        let config = json!({"url": padded(&format!("{}/", world.board.url), n)});
        create(
            &world,
            "agents",
            json!({"name": "Far", "adapterType": "http", "adapterConfig": config}),
        )
    });
    let skills: Vec<_> = (0..=stated("An agent's skills"))
        .map(|n| world.post("/skills", json!({"name": format!("skill-{n}")}))["id"].take())
        .collect();
    bounds("An agent's skills", |n| {
        let sync = json!({"mode": "replace", "desiredSkills": skills[..n]});
        world.board.send("POST", &format!("{}/skills/sync", ada.path), sync)
    });
}

#[test]
fn a_company_s_settings_are_bounded() {
    let world = paused();
    let project = world.post("/projects", json!({"name": "Shop"}))["id"].take();
    let project = format!("/projects/{}", project.text());
    let (web, mail) = (format!("{}/", world.board.url), world.board.url.replace("http", "smtp"));

    fills("A project's workspaces", |n| {
        let folder = json!({"cwd": world.scratch().folder(&format!("shop-{n}"))});
        world.board.send("POST", &format!("{project}/workspaces"), folder)
    });
    bounds("A project's `copyFiles`", |n| {
        let policy = json!({"workspaceStrategy": {"copyFiles": vec![".env"; n]}});
        world.board.send("PATCH", &project, json!({"executionWorkspacePolicy": policy}))
    });
    bounds("A secret's value", |n| {
        create(&world, "secrets", json!({"name": "KEY", "value": text(n)}))
    });
    bounds("The price of a million tokens", |n| {
        let price = json!({"input": n, "cachedInput": 1, "output": 1});
        world.board.send("PUT", &format!("{}/prices/dear", world.path), price)
    });
    let spender = world.hire("Spender").id;
    let book = |cents: usize, tokens: usize| {
        let cost = json!({"agentId": spender, "provider": "a", "model": "b", "costCents": cents, "outputTokens": tokens, "occurredAt": in_seconds(0)});
        create(&world, "cost-events", cost)
    };
    bounds("The cost in a cost event", |n| book(n * 100, 0));
    bounds("Its tokens of each kind", |n| book(0, n));
    let budget = |amount| {
        create(
            &world,
            "budgets",
            json!({"scopeType": "company", "scopeId": world.id, "amount": amount}),
        )
    };
    budget(stated("A budget") + 1).refused(400, "invalid_field")["error"].assert_says("too large");
    budget(stated("A budget")).ok();

    bounds("A channel's URL, user name or secret", |n| {
        create(&world, "channels", json!({"kind": "slack", "url": padded(&web, n)}))
    });
    bounds("An e-mail's recipients", |n| {
        let to = list(n, |n| json!(format!("p{n}@example.test")));
        create(&world, "channels", json!({"kind": "email", "url": mail, "from": to[0], "to": to}))
    });
    let channels = format!("{}/channels", world.found("Initech").path);
    fills("A company's channels", |n| {
        world.board.send(
            "POST",
            &channels,
            json!({"kind": "slack", "name": text(n + 1), "url": web}),
        )
    });
}

#[test]
fn an_account_is_bounded() {
    let world = World::start();
    let rename = |change| world.board.send("PATCH", "/me", change);
    let address = |n| rename(json!({"email": padded("me@", n)}));
    let set = |n| world.board.send("PUT", "/me/password", json!({"password": "é".repeat(n)}));

    bounds("A person's name", |n| rename(json!({"name": "é".repeat(n)})));
    address(stated("An e-mail address") + 1).refused(400, "invalid_field");
    address(stated("An e-mail address")).ok();
    bounds("A password", set);
    assert_refused("A password", set(9));
    set(10).ok();
}

#[test]
fn routines_are_bounded() {
    let world = paused();
    let ada = world.hire("Ada");
    let (as_ada, routines) = (ada.key(), format!("{}/routines", world.path));
    let set_up = |api: &Api, fields| {
        let usual = json!({"title": "Sweep", "assigneeAgentId": ada.id});
        api.send("POST", &routines, merged(usual, fields))
    };
    let with = |fields| set_up(&world.board, fields);
    let window = |n| with(json!({"triggers": [{"kind": "webhook", "replayWindowSec": n}]}));
    let gap = |minutes| {
        let trigger = json!({"kind": "schedule", "cronExpression": format!("0,{minutes} 0 1 1 *")});
        set_up(&as_ada, json!({"triggers": [trigger]}))
    };

    bounds("A routine's triggers", |n| with(json!({"triggers": vec![json!({"kind": "api"}); n]})));
    bounds("A routine's variables", |n| {
        with(json!({"variables": list(n, |n| json!({"name": format!("v{n}")}))}))
    });
    bounds("A variable's name", |n| with(json!({"variables": [{"name": text(n)}]})));
    bounds("A webhook's `replayWindowSec`", window);
    assert_refused("A webhook's `replayWindowSec`", window(29));
    window(30).ok();
    let least = "The gap in a schedule that an agent sets";
    assert_refused(least, gap(stated(least) - 1));
    fills("Routines that one agent sets up", |_| gap(stated(least)));
}

#[test]
fn what_a_webhook_brings_is_cut_or_set_aside() {
    let world = World::start();
    let routine = json!({
        "title": "{{a}}", "assigneeAgentId": world.hire_script("Ada", FINISH).id,
        "concurrencyPolicy": "always_enqueue",
        "triggers": [{"kind": "webhook", "signingMode": "none"}],
    });
    let hook = world.post("/routines", routine)["triggers"][0]["publicId"].take();
    let filed = |length| {
        let path = format!("/routine-triggers/public/{}/fire", hook.text());
        let firing = world.anonymous().post(&path, json!({"a": text(length)}));
        world.board.get(&format!("/issues/{}", firing["linkedIssueId"].text()))
    };
    let value = stated("A value taken from a webhook");
    let shown = stated("A payload shown in the issue") - r#"{"a":""}"#.len();

    assert_eq!(filed(value)["title"], text(value));
    assert_eq!(filed(value + 1)["title"], text(value - 1) + "…");
    filed(shown)["description"].assert_says(&text(shown));
    filed(shown + 1)["description"].assert_says("document `payload`");
}
