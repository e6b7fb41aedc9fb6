//! What each route takes, so that a caller can be told of whatever else it sent.

use std::{collections::HashMap, sync::OnceLock};

use axum::http::Method;
use utoipa::openapi::RefOr;
use utoipa::openapi::path::{HttpMethod, Operation, Parameter, ParameterIn};

use crate::{openapi::common_parameters, routing::Routes};

pub struct Inputs(HashMap<String, Vec<Known>>);

struct Known {
    method: HttpMethod,
    operation: fn() -> Operation,
    takes: OnceLock<Takes>,
}

pub struct Takes {
    /// The names of its query parameters.
    pub parameters: Vec<String>,
    pub body: bool,
}

impl Inputs {
    pub fn new(routes: &Routes) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for route in &routes.0 {
            let known = Known {
                method: route.method.clone(),
                operation: route.operation,
                takes: OnceLock::new(),
            };
            all.entry(route.path.clone()).or_default().push(known);
        }
        Self(all)
    }

    pub fn of(&self, method: &Method, route: &str) -> Option<&Takes> {
        let wanted = match *method {
            Method::GET => HttpMethod::Get,
            Method::POST => HttpMethod::Post,
            Method::PUT => HttpMethod::Put,
            Method::PATCH => HttpMethod::Patch,
            Method::DELETE => HttpMethod::Delete,
            _ => return None,
        };
        let known = self.0.get(route)?.iter().find(|known| known.method == wanted)?;
        Some(
            known
                .takes
                .get_or_init(|| Takes::of((known.operation)(), common_parameters(route, method))),
        )
    }
}

impl Takes {
    fn of(operation: Operation, common: Vec<Parameter>) -> Self {
        let in_query = |parameter| match parameter {
            RefOr::T(Parameter { parameter_in: ParameterIn::Query, name, .. }) => Some(name),
            RefOr::T(_) | RefOr::Ref(_) => None,
        };
        let all =
            common.into_iter().map(RefOr::T).chain(operation.parameters.into_iter().flatten());
        Self {
            parameters: all.filter_map(in_query).collect(),
            body: operation.request_body.is_some(),
        }
    }
}
