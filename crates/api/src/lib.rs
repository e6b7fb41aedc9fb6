//! Bulldog's HTTP API. It holds no rule: a handler reads a request, calls `control` and shows the
//! result. Paperclip's names and quirks live here, in [`wire`], and nowhere else.

mod access;
mod call;
mod error;
mod extract;
mod inputs;
mod intake;
mod live;
pub mod mcp;
mod openapi;
mod output;
mod reply;
mod reveal;
mod routes;
mod routing;
mod warning;
pub mod wire;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware, routing::get, routing::post};
use bulldog_control::{Control, Credential};
use bulldog_files::Files;
use tokio::sync::Notify;

pub use self::access::is_local;
use self::{error::ApiError, inputs::Inputs, intake::Intake};

#[derive(Clone, Debug, Default)]
pub struct ApiConfig {
    /// A request with no token, from this machine and no other site, acts as the board.
    pub trust_local: bool,
    /// Notified once the board has asked the server to stop.
    pub shutdown: Arc<Notify>,
}

/// Every route under `/api`, and `/mcp`.
pub fn router(control: Control, files: Files, config: ApiConfig) -> Router {
    let guarded = routes::guarded();
    let inputs = Inputs::new(&guarded);
    let intake =
        Intake { control: control.clone(), files, trust_local: config.trust_local, inputs };
    let open = routes::open()
        .router()
        .route("/api/openapi.json", get(openapi::serve))
        .method_not_allowed_fallback(async || ApiError::WrongMethod);
    guarded
        .router()
        .route(mcp::PATH, post(mcp::serve))
        // A route of Paperclip's, which would otherwise pass for a malformed id.
        .route("/api/companies/stats", get(async || ApiError::NoRoute))
        .fallback(async || ApiError::NoRoute)
        .method_not_allowed_fallback(async || ApiError::WrongMethod)
        // The intake has a limit of its own, whose refusal is JSON.
        .layer(DefaultBodyLimit::disable())
        .layer(middleware::from_fn_with_state(Arc::new(intake), intake::admit))
        .merge(open.layer(axum::Extension(control)))
        .with_state(config)
}

/// As whom a request calls, for a route that is not the API's own.
pub fn caller(request: &axum::http::request::Parts, trust_local: bool) -> Option<Credential> {
    access::credential(request, trust_local).ok()
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 64,
        ..Config::default()
    }
}
