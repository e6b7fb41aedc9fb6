//! Collecting the handlers. Their descriptions take longer to build than all the rest of a start,
//! and more memory than an idle server, so each is made only when it is asked for.

use axum::{Router, handler::Handler, routing::MethodRouter, routing::on};
use utoipa::openapi::{OpenApi, path::HttpMethod, path::Operation};
use utoipa_axum::PathItemExt;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::ApiConfig;

const PREFIX: &str = "/api";

/// The handlers of one path, each of which has `#[utoipa::path]`.
macro_rules! routes {
    ($($handler:ident),+ $(,)?) => {
        pastey::paste! {[$(
            $crate::routing::Route::new::<[<__path_ $handler>], _>($handler, || utoipa_axum::routes!($handler))
        ),+]}
    };
}
pub(crate) use routes;

type Describe = fn() -> UtoipaMethodRouter<ApiConfig>;

pub struct Route {
    pub path: String,
    pub method: HttpMethod,
    pub operation: fn() -> Operation,
    describe: Describe,
    serve: MethodRouter<ApiConfig>,
}

impl Route {
    pub fn new<P: utoipa::Path, T: 'static>(
        handler: impl Handler<T, ApiConfig>,
        describe: Describe,
    ) -> Self {
        let [method] = P::methods().try_into().ok().expect("a handler has one method");
        let serve = on(method.to_method_filter(), handler);
        Self {
            path: format!("{PREFIX}{}", P::path()),
            method,
            operation: P::operation,
            describe,
            serve,
        }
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
        self.0
            .into_iter()
            .fold(Router::new(), |router, route| router.route(&route.path, route.serve))
    }

    pub fn document(&self) -> OpenApi {
        let all =
            self.0.iter().fold(OpenApiRouter::new(), |all, route| all.routes((route.describe)()));
        OpenApiRouter::new().nest(PREFIX, all).into_openapi()
    }
}
