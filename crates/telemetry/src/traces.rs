//! OTLP traces: a span for each run that ends, with one for each of its phases.

use std::time::Duration;

use bulldog_model::{run::Phase, run::Run, time::Timestamp, trace};
use opentelemetry::trace::{SpanContext, SpanId, SpanKind, Status, TraceFlags};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_otlp::{ExporterBuildError, SpanExporter, WithExportConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{BatchSpanProcessor, SpanData, SpanProcessor};

/// How long a server that stops waits for its last spans to go out.
const FAREWELL: Duration = Duration::from_secs(2);

pub struct Traces(BatchSpanProcessor);

impl Traces {
    /// `collector` takes OTLP over HTTP. The call blocks.
    pub fn new(collector: &str, node: &str) -> Result<Self, ExporterBuildError> {
        let exporter =
            SpanExporter::builder().with_http().with_endpoint(format!("{collector}/v1/traces"));
        let mut processor = BatchSpanProcessor::builder(exporter.build()?).build();
        let resource = Resource::builder().with_service_name("bulldog");
        processor.set_resource(
            &resource.with_attribute(KeyValue::new("service.instance.id", node.to_owned())).build(),
        );
        Ok(Self(processor))
    }

    pub(crate) fn send(&self, run: &Run) {
        let ids = [
            ("company.id", Some(run.company_id.to_string())),
            ("agent.id", Some(run.agent_id.to_string())),
            ("issue.id", run.issue_id.map(|id| id.to_string())),
            ("run.id", Some(run.id.to_string())),
            ("run.kind", Some(run.job.to_string())),
            ("run.status", Some(run.status.to_string())),
            ("run.node", run.node.clone()),
        ];
        let attribute =
            |(name, value): (_, Option<_>)| Some(KeyValue::new(format!("bulldog.{name}"), value?));
        self.0.on_end(SpanData {
            attributes: ids.into_iter().filter_map(attribute).collect(),
            // A failure's message can quote the agent, so only its kind leaves the server.
            status: run.failure().map_or(Status::Unset, |it| Status::error(it.kind.to_string())),
            ..span(run, None, run.created_at, run.finished_at.unwrap_or(run.updated_at))
        });
        for (phase, start, end) in run.phases() {
            self.0.on_end(span(run, Some(phase), start, end));
        }
    }

    /// It blocks.
    pub fn flush(&self) {
        self.0.shutdown_with_timeout(FAREWELL).ok();
    }
}

fn span(run: &Run, phase: Option<Phase>, start: Timestamp, end: Timestamp) -> SpanData {
    let id = |phase| SpanId::from(trace::span_id(run.id, phase));
    let trace = trace::trace_id(run.id).into();
    SpanData {
        span_context: SpanContext::new(
            trace,
            id(phase),
            TraceFlags::SAMPLED,
            false,
            Default::default(),
        ),
        parent_span_id: phase.map_or(SpanId::INVALID, |_| id(None)),
        parent_span_is_remote: false,
        span_kind: SpanKind::Internal,
        name: phase.map_or("run", Into::into).into(),
        start_time: start.into(),
        end_time: end.into(),
        attributes: Vec::new(),
        dropped_attributes_count: 0,
        events: Default::default(),
        links: Default::default(),
        status: Status::Unset,
        instrumentation_scope: InstrumentationScope::builder("bulldog").build(),
    }
}
