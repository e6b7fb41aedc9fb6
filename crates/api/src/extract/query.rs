//! A request's query, and the page that it asks for.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use bulldog_control::Page;
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use crate::error::{ApiError, Result};

/// Some of the query's parameters. Unless the route's `params` lists `T`, they count as unknown.
pub struct Query<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        query(parts).map(Self)
    }
}

pub(super) fn query<T: DeserializeOwned>(parts: &Parts) -> Result<T> {
    let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or("").as_bytes());
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
        .map_err(|error| ApiError::misfit(&error))
}

const LIMIT_DEFAULT: u32 = 500;
pub const LIMIT_MAX: u32 = 1_000;

/// The page of a list that was asked for.
pub struct Paging(pub Page);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    /// More than 1000 counts as 1000.
    #[param(minimum = 1, default = 500)]
    limit: Option<u32>,
    offset: Option<u32>,
}

impl<S: Sync> FromRequestParts<S> for Paging {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let PageQuery { limit, offset } = query(parts)?;
        let limit = bounded("limit", limit.unwrap_or(LIMIT_DEFAULT), LIMIT_MAX)?;
        Ok(Self(Page { limit, offset: offset.unwrap_or(0) }))
    }
}

/// A size that the caller asked for. The reply says where to go on, so too much is no error.
pub fn bounded(field: &str, wanted: u32, max: u32) -> Result<u32> {
    if wanted == 0 {
        Err(ApiError::malformed(field, "must be at least 1"))
    } else {
        Ok(wanted.min(max))
    }
}
