//! Bulldog's HTTP API. It holds no rule: a handler reads a request, calls `control` and shows the
//! result. Paperclip's names and quirks live here, in [`wire`], and nowhere else.

mod access;
mod call;
mod error;
mod extract;
mod intake;
mod live;
pub mod mcp;
mod openapi;
mod output;
mod reply;
mod reveal;
mod routes;
mod warning;
pub mod wire;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::{Json, Router, middleware, response::IntoResponse, routing::get, routing::post};
use bulldog_control::{Control, Credential};
use bulldog_files::Files;
use tokio::sync::Notify;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::OpenApiRouter;

pub use self::access::is_local;
use self::{error::ApiError, intake::Intake, openapi::Inputs};

#[derive(Clone, Debug, Default)]
pub struct ApiConfig {
    /// A request with no token, from this machine and no other site, acts as the board.
    pub trust_local: bool,
    /// Notified once the board has asked the server to stop.
    pub shutdown: Arc<Notify>,
}

/// Every route under `/api`, and `/mcp`.
pub fn router(control: Control, files: Files, config: ApiConfig) -> Router {
    let (open, guarded, mut document) = assemble();
    let inputs = Inputs::new(&mut document);
    let intake =
        Intake { control: control.clone(), files, trust_local: config.trust_local, inputs };
    let document = Arc::new(document);
    let open = open
        .route("/api/openapi.json", get(async move || Json(&*document).into_response()))
        .method_not_allowed_fallback(async || ApiError::WrongMethod);
    guarded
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

/// The routes that need no token, those that do, and the document that describes both.
fn assemble() -> (Router<ApiConfig>, Router<ApiConfig>, OpenApi) {
    let under_api = |routes| OpenApiRouter::new().nest("/api", routes).split_for_parts();
    let (open, open_paths) = under_api(routes::open());
    let (guarded, guarded_paths) = under_api(routes::guarded());
    (open, guarded, openapi::document(open_paths, guarded_paths))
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
