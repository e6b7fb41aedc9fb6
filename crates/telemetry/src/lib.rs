//! What an operator's tools read: metrics, probes and traces.

mod metrics;
mod traces;

use std::{sync::Arc, time::Duration};

use axum::extract::State;
use axum::http::{StatusCode, header, request::Parts};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing::get};
use bulldog_control::{Control, Credential, Error, vitals};
use bulldog_model::refusal::{Class, Refusal};
use tokio::time::timeout;

pub use self::{metrics::Metrics, traces::Traces};

/// How long the database may take to answer before this node counts as not ready.
const READY_WITHIN: Duration = Duration::from_secs(3);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Caller = Box<dyn Fn(&Parts) -> Option<Credential> + Send + Sync>;

pub struct Telemetry {
    pub control: Control,
    pub metrics: Metrics,
    pub traces: Option<Traces>,
    /// Says as whom a request reads the metrics, which are the operator's.
    pub caller: Caller,
}

impl Telemetry {
    /// From now on, each run that ends on this node is counted and traced.
    pub fn start(self) -> Arc<Self> {
        let telemetry = Arc::new(self);
        let watcher = Arc::downgrade(&telemetry);
        telemetry.control.signals().on_run_ended(move |run| {
            let Some(telemetry) = watcher.upgrade() else { return };
            telemetry.metrics.count(&run);
            telemetry.traces.iter().for_each(|traces| traces.send(&run));
        });
        telemetry
    }

    pub fn router(self: &Arc<Self>) -> Router {
        Router::new()
            .route("/livez", get(async || "alive\n"))
            .route("/readyz", get(ready))
            .route("/metrics", get(scrape))
            .with_state(Arc::clone(self))
    }
}

async fn ready(State(it): State<Arc<Telemetry>>) -> (StatusCode, &'static str) {
    let asked = it.control.instance_query(Credential::System, vitals::is_ready);
    match timeout(READY_WITHIN, asked).await {
        Ok(Ok(true)) => (StatusCode::OK, "ready\n"),
        Ok(Ok(false)) => (StatusCode::SERVICE_UNAVAILABLE, "this node has lost its lease\n"),
        Ok(Err(_)) | Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}

async fn scrape(State(it): State<Arc<Telemetry>>, request: Parts) -> Response {
    let read = match (it.caller)(&request) {
        Some(caller) => it.control.instance_query(caller, vitals::read).await,
        None => Err(Refusal::Unauthenticated.into()),
    };
    match read {
        Ok(vitals) => {
            ([(header::CONTENT_TYPE, OPEN_METRICS)], it.metrics.text(&vitals)).into_response()
        }
        Err(Error::Refused(refusal)) => {
            let is_known = refusal.class() == Class::Forbidden;
            let status = if is_known { StatusCode::FORBIDDEN } else { StatusCode::UNAUTHORIZED };
            (status, "send the board token, or serve with --public-metrics\n").into_response()
        }
        Err(Error::Store(_)) => {
            (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n").into_response()
        }
    }
}
