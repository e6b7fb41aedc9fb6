//! Reading forms, queries and the records that they name.

use std::{marker::PhantomData, sync::Arc};

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use bulldog_control::{self as control, Lookup, Page, Query};
use bulldog_model::{refusal::Refusal, text};
use serde::{Deserialize, de::DeserializeOwned};

use crate::failure::{Failure, Result};
use crate::{Board, guard::Submitted};

/// How many rows a list shows at once.
pub const ROWS: u32 = 50;

/// A posted form. A list is a field that is repeated.
pub struct Form<T>(pub T);

/// The query of the address.
pub struct Params<T>(pub T);

/// The rows that `?offset=` asks for.
pub struct Paging(pub Page);

/// A record's id, key or name, as a request gave it. It is of no use until it has been found in
/// the visit's company. As an extractor, it is the `{id}` of the route.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Ref<Id>(pub String, #[serde(skip)] PhantomData<Id>);

impl<Id: Lookup> Ref<Id> {
    pub fn find(&self, q: &Query<'_>) -> control::Result<Id> {
        Id::look_up(q, self.0.trim())
    }

    /// A field that was left empty names nothing.
    pub fn find_any(&self, q: &Query<'_>) -> control::Result<Option<Id>> {
        (!self.0.trim().is_empty()).then(|| self.find(q)).transpose()
    }
}

impl<Id> From<String> for Ref<Id> {
    fn from(text: String) -> Self {
        Self(text, PhantomData)
    }
}

impl<Id> Default for Ref<Id> {
    fn default() -> Self {
        String::new().into()
    }
}

fn read<T: DeserializeOwned>(encoded: &str) -> Result<T> {
    let fields = serde_html_form::Deserializer::from_bytes(encoded.as_bytes());
    serde_path_to_error::deserialize(fields).map_err(|error| {
        let problem = text::gist(&error.inner().to_string(), 200);
        match problem.strip_prefix("missing field `") {
            Some(name) => Refusal::invalid(name.trim_end_matches('`').to_owned(), "is required"),
            None => {
                Refusal::invalid(error.path().to_string(), format!("cannot be read: {problem}"))
            }
        }
        .into()
    })
}

pub async fn path_part(parts: &mut Parts, name: &str) -> Result<String> {
    let missing = || Failure::from(Refusal::NotFound("page"));
    let params = RawPathParams::from_request_parts(parts, &()).await.map_err(|_| missing())?;
    params.iter().find(|(it, _)| *it == name).map(|(_, it)| it.to_owned()).ok_or_else(missing)
}

impl<T: DeserializeOwned> FromRequestParts<Arc<Board>> for Form<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Board>) -> Result<Self> {
        read(&parts.extensions.get().map(Submitted::encoded).unwrap_or_default()).map(Self)
    }
}

impl<T: DeserializeOwned> FromRequestParts<Arc<Board>> for Params<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Board>) -> Result<Self> {
        read(parts.uri.query().unwrap_or_default()).map(Self)
    }
}

impl FromRequestParts<Arc<Board>> for Paging {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Board>) -> Result<Self> {
        #[derive(Deserialize)]
        struct From {
            offset: Option<u32>,
        }

        let From { offset } = read(parts.uri.query().unwrap_or_default())?;
        Ok(Self(Page { limit: ROWS, offset: offset.unwrap_or(0) }))
    }
}

impl<Id> FromRequestParts<Arc<Board>> for Ref<Id> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Board>) -> Result<Self> {
        Ok(path_part(parts, "id").await?.into())
    }
}
