//! Collecting the handlers. Their descriptions take longer to build than all the rest of a start,
//! and more memory than an idle server, so each is made only when it is asked for.

use std::pin::Pin;

use axum::extract::{Request, State};
use axum::{Router, response::Response, routing::on};
use utoipa::openapi::{OpenApi, path::HttpMethod, path::Operation};
use utoipa_axum::PathItemExt;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::ApiConfig;

const PREFIX: &str = "/api";

/// The handlers of one path, each of which has `#[utoipa::path]`.
macro_rules! routes {
    ($($handler:ident),+ $(,)?) => {
        pastey::paste! {[$(
            $crate::routing::Route::new::<[<__path_ $handler>]>(
                |request, config| axum::handler::Handler::call($handler, request, config),
                || utoipa_axum::routes!($handler),
            )
        ),+]}
    };
}
pub(crate) use routes;

/// Handlers share one type, or each would get its own copy of the router's code.
type Serve = fn(Request, ApiConfig) -> Pin<Box<dyn Future<Output = Response> + Send>>;
type Describe = fn() -> UtoipaMethodRouter<ApiConfig>;

pub struct Route {
    pub path: String,
    pub method: HttpMethod,
    pub operation: fn() -> Operation,
    describe: Describe,
    serve: Serve,
}

impl Route {
    pub fn new<P: utoipa::Path>(serve: Serve, describe: Describe) -> Self {
        Self::at(P::path(), P::methods(), P::operation, serve, describe)
    }

    fn at(
        path: String,
        methods: Vec<HttpMethod>,
        operation: fn() -> Operation,
        serve: Serve,
        describe: Describe,
    ) -> Self {
        let [method] = methods.try_into().ok().expect("a handler has one method");
        Self { path: format!("{PREFIX}{path}"), method, operation, describe, serve }
    }
}

#[derive(Default)]
pub struct Routes(pub Vec<Route>);

impl Routes {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn routes(mut self, more: impl IntoIterator<Item = Route>) -> Self {
        self.0.extend(more);
        self
    }

    pub fn merge(self, other: Self) -> Self {
        self.routes(other.0)
    }

    pub fn router(self) -> Router<ApiConfig> {
        self.0.into_iter().fold(Router::new(), |router, Route { path, method, serve, .. }| {
            let handler = move |State(config), request: Request| serve(request, config);
            router.route(&path, on(method.to_method_filter(), handler))
        })
    }

    pub fn document(&self) -> OpenApi {
        let all =
            self.0.iter().fold(OpenApiRouter::new(), |all, route| all.routes((route.describe)()));
        OpenApiRouter::new().nest(PREFIX, all).into_openapi()
    }
}
