//! Calls of an HTTP agent: what is sent, what is sent again, and what a failure says.

use std::process::Command;

use crate::harness::*;

const SECRET: &str = "whsec_bWFkZS11cC1zaWduaW5nLWtleQ==";

#[test]
fn a_plain_call_has_paperclips_body_and_is_not_repeated_until_its_deadline() {
    let world = World::with(&["BULLDOG_RETRY_BASE=10ms"]);
    let template = json!({"team": "shop", "runId": "not the template's to set"});
    let patient = RemoteAgent::assigned(
        &world,
        |url| json!({"url": format!("{url}/hook"), "method": "put", "payloadTemplate": template, "headers": {"X-Key": "open-sesame"}}),
    );

    let run = patient.next_run();
    run.start.answer(200, &[], json!("anything"));

    let record = run.ended();
    record
        .assert_has(json!({"status": "succeeded", "runtime": {"level": "callable", "pid": null}}));
    assert!(record["phases"]["invokedAt"].is_string());
    let (agent, context) = (&record["agentId"], &record["contextSnapshot"]);
    let body = json!({"team": "shop", "agentId": agent, "runId": run.id, "context": context});
    assert_eq!((run.start.line.as_str(), &run.start.body), ("PUT /hook", &body));
    assert_eq!(run.start.headers["x-key"], "open-sesame");
    patient.issue.read().assert_has(json!({"status": "in_progress"}));

    let hasty = RemoteAgent::assigned(&world, |_| json!({"deadlineSec": 1}));
    let first = hasty.next_run();
    first.start.answer_with(204);
    let second = hasty.next_run();
    let waited =
        second.get("")["startedAt"].time().duration_since(first.ended()["finishedAt"].time());
    assert!(waited.as_secs() >= 1, "{waited:?}");
    patient.endpoint.assert_not_called();
    patient.issue.post("/takeover", json!({})).assert_has(json!({"cwd": null}));
}

#[test]
fn a_resend_has_the_same_delivery_id_and_heeds_retry_after() {
    let world = World::start();
    let agent = RemoteAgent::assigned(&world, |_| json!({"signingSecret": SECRET}));

    let dropped = agent.endpoint.next();
    let (id, body) = (dropped.headers["webhook-id"].clone(), dropped.body.clone());
    drop(dropped);
    let limited = agent.endpoint.next();
    limited.answer(429, &["Retry-After: 1"], Value::Null);
    let run = agent.next_run();
    run.start.answer_with(200);

    run.ended().assert_has(json!({"status": "succeeded"}));
    for resend in [&limited, &run.start] {
        assert_eq!((&resend.headers["webhook-id"], &resend.body), (&id, &body));
        assert!(resend.headers["webhook-signature"].starts_with("v1,"));
    }
    assert!(run.start.headers["webhook-timestamp"] > limited.headers["webhook-timestamp"]);
    run.wait_for_transcript("Sending again in 1s");
}

#[test]
fn a_long_retry_after_is_waited_out_in_the_queue() {
    let world = World::with(&["BULLDOG_RETRY_BASE=10ms"]);
    let agent = RemoteAgent::reporting(&world, json!({}));

    let run = agent.next_run();
    run.start.answer(429, &["Retry-After: 600"], Value::Null);

    run.ended().assert_has(json!({"failureKind": "transient", "stopUnconfirmed": false}));
    let due = agent.issue.wait_for_path("scheduled")["dueAt"].time();
    assert!(due.duration_since(run.get("")["startedAt"].time()).as_secs() >= 600);
}

#[test]
fn a_failure_names_the_endpoint_and_the_status_and_no_secret() {
    let (world, elsewhere) = (World::with(&["BULLDOG_RETRY_BASE=1h"]), Endpoint::open());
    let redirect = format!("Location: {}", elsewhere.url);
    for (statuses, kind, words) in [
        (&[500; 3][..], "transient", "answered 500 Internal Server Error"),
        (&[401], "configuration", "answered 401 Unauthorized"),
        (
            &[307],
            "configuration",
            "answered 307 Temporary Redirect, and redirects are not followed",
        ),
        (&[], "timeout", "did not answer in time"),
    ] {
        let agent = RemoteAgent::assigned(&world, |url| {
            json!({
                "url": url.replace("//", "//hush-user@") + "/hook?key=hush-query",
                "headers": {"X-Key": "hush-header"},
                "timeoutMs": if statuses.is_empty() { 1_000 } else { 0 },
            })
        });

        for status in statuses {
            let request = agent.endpoint.next();
            request.answer(*status, &["Retry-After: 0", &redirect], json!(request.headers));
        }

        let record = agent.issue.ended(0);
        let error = format!("POST {}/hook {words}", agent.endpoint.url);
        record.assert_has(json!({"failureKind": kind, "error": error}));
        for route in ["", "/log", "/transcript", "/events"] {
            let kept = world.board.get(&format!("/heartbeat-runs/{}{route}", record["id"].text()));
            assert!(!kept.to_string().contains("hush"), "{kept}");
        }
    }
    elsewhere.assert_not_called();
}

#[test]
fn testing_an_agent_starts_no_work() {
    let (world, endpoint) = (World::start(), Endpoint::open());
    let test = |adapter, url: &str| {
        world.post("/adapters/test", json!({"adapterType": adapter, "adapterConfig": {"url": url}}))
    };

    std::thread::scope(|scope| {
        let http = scope.spawn(|| test("http", &endpoint.url));
        let request = endpoint.next();
        assert_eq!((request.line.as_str(), &request.body), ("OPTIONS /", &Value::Null));
        request.answer_with(405);
        let checks = json!([{"status": "pass"}, {"name": "signing", "status": "warn"}]);
        http.join().unwrap().assert_has(json!({"checks": checks}));

        let gateway = scope.spawn(|| test("openclaw_gateway", &endpoint.url.replace("http", "ws")));
        endpoint.next().answer_with(404);
        gateway.join().unwrap().assert_has(json!({"status": "fail"})).assert_says("404 Not Found");
    });
}

fn an_example_closes_its_issue_and_refuses_another_key(command: &mut Command) {
    let world = World::start();
    let example = Service::start(command.envs([
        ("SIGNING_SECRET", SECRET),
        ("PORT", "0"),
        ("no_proxy", "*"),
    ]));
    let assign = |secret| {
        let settings = json!({"url": example.url, "mode": "reporting", "signingSecret": secret});
        world.assign_remotely("http", settings)
    };

    let (issue, forged) = (assign(SECRET), assign("another key"));

    issue.wait_until_done();
    issue.ended(0).assert_has(json!({"finalMessage": "There is nothing more to do."}));
    forged.ended(0)["error"].assert_says("401");
}

#[test]
fn the_python_example_works() {
    let script = repository("examples/http-agent/agent.py");
    an_example_closes_its_issue_and_refuses_another_key(&mut Command::new(script));
}

#[test]
fn the_typescript_example_works_on_real_node() {
    let mut node = Command::new(pinned("node").join("node"));
    node.arg(repository("examples/http-agent/agent.mts"));
    an_example_closes_its_issue_and_refuses_another_key(&mut node);
}
