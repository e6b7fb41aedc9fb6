//! Metrics, probes, logs and traces.

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;

use crate::harness::*;

#[test]
fn one_run_shows_in_the_metrics_the_log_and_a_trace_that_its_agent_can_join() {
    let collector = Endpoint::open();
    let endpoint = format!("--otlp-endpoint={}", collector.url);
    let world = World::with(&[
        "--log-format=json",
        &endpoint,
        "OTEL_BSP_SCHEDULE_DELAY=100",
        "--node-runs=1",
    ]);
    let (ada, issue, run) = world.at_work("Ada");
    let waiting = world.assign("Next", &ada);
    world.spend(&ada, 150, json!({}));
    let metrics = || world.board.page("/metrics").ok();
    let value = |name: &str| -> f64 {
        let line =
            metrics().text().lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok());
        line.unwrap_or_else(|| panic!("no {name} in {}", metrics().text()))
    };

    assert_eq!(value(r#"bulldog_open_issues{company="ACM",next_path="running"}"#), 1.0);
    assert_eq!(value(r#"bulldog_live_runs{company="ACM",status="queued"}"#), 1.0);
    assert!(value(r#"bulldog_queue_age_seconds{company="ACM"}"#) > 0.0);
    assert_eq!(value(r#"bulldog_month_spend_dollars{company="ACM"}"#), 1.5);
    assert_eq!(value("bulldog_audit_findings_total"), 0.0);
    assert_eq!([&world.anonymous(), &run.api].map(|it| it.page("/metrics").status), [401, 403]);
    assert!(["/livez", "/readyz"].iter().all(|probe| world.anonymous().page(probe).is_ok()));
    let parent = run.ask("echo $TRACEPARENT");
    waiting.move_to("backlog");
    run.finish(&issue);

    let ended =
        r#"bulldog_runs_ended_total{kind="agent",status="succeeded",verdict="completed"} 1"#;
    wait_until("the run to be counted", || metrics().text().contains(ended));
    assert_eq!(value(r#"bulldog_run_phase_seconds_count{phase="invoke"}"#), 1.0);
    let (trace, mut spans) = (run.id.replace('-', ""), Vec::new());
    while spans.len() < 6 {
        let request = collector.next();
        assert_eq!(request.line, "POST /v1/traces");
        let sent = ExportTraceServiceRequest::decode(&request.bytes[..]).unwrap().resource_spans;
        let sent = sent.into_iter().flat_map(|it| it.scope_spans).flat_map(|it| it.spans);
        spans.extend(sent.filter(|span| hex::encode(&span.trace_id) == trace));
        request.answer(200, &["Connection: close"], Value::Null);
    }
    let names: Vec<_> = spans.iter().map(|span| span.name.as_str()).collect();
    assert_eq!(names, ["run", "queue", "prepare", "launch", "invoke", "finalize"]);
    assert!(spans[1..].iter().all(|phase| phase.parent_span_id == spans[0].span_id));
    assert_eq!(parent.trim(), format!("00-{trace}-{}-01", hex::encode(&spans[4].span_id)));
    let log = world.server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let start = lines.iter().find(|line| line["message"] == "the run starts").unwrap();
    start.assert_has(json!({"span": {"run_id": run.id, "issue_id": issue.id}}));
}
