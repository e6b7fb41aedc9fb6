//! Accepted is not finished, and a stop that the agent has not confirmed is no stop.

use crate::harness::*;

#[test]
fn an_accepted_run_keeps_its_lock_and_token_until_its_callback() {
    let world = World::with(&["--public-url=https://bulldog.example.test/"]);
    let agent = RemoteAgent::reporting(&world, json!({}));
    let (run, issue) = (agent.accept(), &agent.issue);
    let report_url = format!("https://bulldog.example.test/api/heartbeat-runs/{}/report", run.id);
    run.start.body.assert_has(json!({"type": "run.start", "reportUrl": report_url}));
    run.start.body["briefing"].assert_says("Count the stock");

    let usage = json!({"inputTokens": 100, "outputTokens": 20, "costUsd": 0.25});
    run.report(json!({"status": "running", "message": "Half way.", "usage": usage})).ok();
    run.wait_for_transcript("Half way.");
    issue.read().assert_has(json!({"checkoutRunId": run.id, "nextPath": {"kind": "running"}}));
    let (path, end) =
        (format!("/heartbeat-runs/{}/report", run.id), json!({"status": "succeeded"}));
    assert_eq!(world.board.send("POST", &path, end.clone()).status, 401);
    assert_eq!(run.report(json!({"status": "running", "usage": {"costUsd": -1}})).status, 400);
    run.api.patch(&issue.path, json!({"status": "done"}));
    let token = run.start.body["apiKey"].text();
    run.report(
        json!({"status": "succeeded", "message": format!("Used {token}"), "session": "talk-1"}),
    )
    .ok();

    run.ended().assert_has(json!({
        "status": "succeeded", "finalMessage": "Used ***REDACTED***", "usageJson": usage,
        "sessionIdAfter": "talk-1", "runtime": {"level": "reports_status"},
    }));
    run.wait_for_transcript(r#""kind":"usage""#);
    assert_eq!(run.report(end).status, 401);
    world.assert_never_stored(token);
}

#[test]
fn a_poll_ends_a_run_and_takes_credentials_to_no_other_origin() {
    let (world, elsewhere) = (World::with(&["BULLDOG_RETRY_BASE=1h"]), Endpoint::open());
    let settings =
        json!({"pollSec": 1, "headers": {"X-Key": "open-sesame"}, "signingSecret": "made-up"});
    let [near, far] = [(); 2].map(|()| RemoteAgent::reporting(&world, settings.clone()));
    let (near_run, far_run) = (near.next_run(), far.next_run());
    near_run.start.answer(202, &["Location: /runs/1"], Value::Null);
    far_run.start.answer(202, &[&format!("Location: {}/runs/2", elsewhere.url)], Value::Null);

    let (own, foreign) = (near.endpoint.next(), elsewhere.next());
    assert_eq!((own.line.as_str(), own.headers["x-key"].as_str()), ("GET /runs/1", "open-sesame"));
    assert!(own.headers.contains_key("webhook-signature"));
    assert_eq!(Vec::from_iter(foreign.headers.keys()), ["accept", "host"]);
    foreign.answer(200, &[], json!({"status": "failed", "message": "Out of stock."}));
    own.answer(200, &[], json!({"status": "failed", "message": "x".repeat(1 << 20)}));
    near.endpoint.next().answer(200, &[], json!({"status": "succeeded"}));

    far_run.ended()["error"].assert_says("Out of stock.");
    near_run.ended().assert_has(json!({"status": "succeeded"}));
    near_run.wait_for_transcript("it is longer than");
}

#[test]
fn an_agent_that_never_reports_is_stopped_at_its_deadline_a_bounded_number_of_times() {
    let world = World::with(&["BULLDOG_RETRY_BASE=10ms", "BULLDOG_IDLE_RUNS=2"]);
    let agent = RemoteAgent::reporting(&world, json!({"deadlineSec": 1, "graceSec": 600}));

    for _ in 0..2 {
        let run = agent.next_run();
        run.start.answer_with(202);
        agent.next_cancel(&run).answer(200, &[], json!({"status": "stopped"}));
        let record = run.ended();
        record.assert_has(json!({"status": "timed_out", "stopUnconfirmed": false}));
        record["error"].assert_says("deadline of 1s");
    }

    agent.issue.wait_for_path("escalated");
    agent.endpoint.assert_not_called();
}

#[test]
fn a_successor_starts_once_a_fenced_run_has_confirmed_its_stop() {
    let world = World::start();
    let (agent, bea) =
        (RemoteAgent::reporting(&world, json!({"graceSec": 600})), world.hire("Bea"));
    let run = agent.accept();

    agent.issue.give_to(&bea);
    agent.next_cancel(&run).answer_with(202);
    assert!(!run.api.send("PATCH", &agent.issue.path, json!({"status": "done"})).is_ok());
    world.let_dispatch_pass();
    assert_eq!(bea.starts(), 0);
    run.report(json!({"status": "stopped"})).ok();

    run.ended().assert_has(json!({"status": "cancelled", "stopUnconfirmed": false}));
    bea.next_run().finish(&agent.issue);
}

#[test]
fn an_unconfirmed_stop_ends_the_token_and_keeps_successors_out_until_someone_confirms() {
    in_each_case(
        &["the agent confirms", "a person confirms", "the supervisor is killed"],
        |case| {
            let world = World::with(&["BULLDOG_RETRY_BASE=10ms"]);
            let (agent, bea) =
                (RemoteAgent::reporting(&world, json!({"graceSec": 1})), world.hire("Bea"));
            let (run, issue) = (agent.accept(), &agent.issue);

            if case == "the supervisor is killed" {
                world.supervisor_of(&run.id).unwrap().kill();
                let survived = json!({"process": "unknown", "workspace": "not_used"});
                run.ended().assert_has(json!({"status": "interrupted", "survived": survived}));
            }
            issue.give_to(&bea);

            run.ended().assert_has(json!({"stopUnconfirmed": true}));
            let path = issue.wait_for_path("escalated");
            path.assert_says("did not confirm that it has stopped");
            assert_eq!(run.api.send("GET", &issue.path, Value::Null).status, 401);
            assert_eq!(run.report(json!({"status": "running"})).status, 401);
            world.let_dispatch_pass();
            assert_eq!(bea.starts(), 0);

            match case {
                "a person confirms" => world.apply(&path, "confirm_stop"),
                _ => drop(run.report(json!({"status": "stopped"})).ok()),
            }
            bea.next_run().finish(issue);
        },
    );
}

#[test]
fn a_start_that_may_have_arrived_is_cancelled_before_it_is_retried() {
    let world = World::with(&["BULLDOG_RETRY_BASE=10ms"]);
    let agent = RemoteAgent::reporting(&world, json!({"graceSec": 600}));

    let run = agent.next_run();
    run.start.answer(504, &["Retry-After: 0"], Value::Null);
    agent.endpoint.next().answer_with(400);
    agent.next_cancel(&run).answer(200, &[], json!({"status": "stopped"}));

    run.ended().assert_has(json!({"status": "failed", "stopUnconfirmed": false}));
    let retry = agent.next_run();
    assert_ne!(retry.start.headers["webhook-id"], run.start.headers["webhook-id"]);
    retry.api.patch(&agent.issue.path, json!({"status": "done"}));
    retry.start.answer(200, &[], json!({"status": "succeeded"}));
    retry.ended().assert_has(json!({"status": "succeeded"}));
}

#[test]
fn a_run_and_its_callback_outlive_the_server() {
    let world = World::start();
    let agent = RemoteAgent::reporting(&world, json!({}));
    let run = agent.next_run();

    world.server.kill();
    run.start.answer_with(202);
    world.server.start();
    run.api.patch(&agent.issue.path, json!({"status": "done"}));
    run.report(json!({"status": "succeeded", "message": "Counted."})).ok();
    world.crash_and_restart();

    run.ended().assert_has(json!({"status": "succeeded", "finalMessage": "Counted."}));
    agent.endpoint.assert_not_called();
}
