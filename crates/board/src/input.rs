//! Reading forms, queries and the records that they name.

use std::{marker::PhantomData, str::FromStr, sync::Arc};

use axum::extract::multipart::{Multipart, MultipartError};
use axum::extract::{FromRequestParts, RawPathParams};
use axum::{body::Bytes, http::StatusCode, http::request::Parts};
use bulldog_control::{self as control, Lookup, Page, Query};
use bulldog_model::{id::IssueId, refusal::Refusal, text};
use serde::{Deserialize, de::DeserializeOwned};

use crate::failure::{Failure, Result};
use crate::guard::{FIELDS_MAX, Submitted, too_many_fields};
use crate::{Board, ui::choices::NONE};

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
        (!matches!(self.0.trim(), "" | NONE)).then(|| self.find(q)).transpose()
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

/// A text that was left blank is no text.
pub fn filled(text: String) -> Option<String> {
    Some(text).filter(|text| !text.trim().is_empty())
}

/// One of an enum's values, as a form or an address gives it. Blank is none of them.
pub fn word<T: FromStr>(field: &'static str, typed: &str) -> Result<Option<T>, Refusal> {
    let word = typed.trim().to_lowercase().replace([' ', '-'], "_");
    let unknown = |_| Refusal::invalid(field, format!("cannot be {:?}", text::gist(typed, 60)));
    (!word.is_empty()).then(|| word.parse().map_err(unknown)).transpose()
}

/// Keys as people type them.
pub fn issues_named(
    q: &Query<'_>,
    field: &'static str,
    typed: &str,
) -> control::Result<Vec<IssueId>> {
    let keys = typed.split([',', ';', ' ']).filter(|key| !key.is_empty());
    let find = |key| match IssueId::look_up(q, key) {
        Err(control::Error::Refused(_)) => Err(Refusal::invalid(
            field,
            format!("names {:?}, which is no issue's key", text::gist(key, 60)),
        )
        .into()),
        found => found,
    };
    keys.map(find).collect()
}

/// The files of a form that has some, each with the name of its field.
pub async fn uploads(mut form: Multipart, limit: usize) -> Result<Vec<Upload>> {
    let refuse = |why: MultipartError| match why.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(limit),
        _ => Failure::bad(format!("The upload broke off: {}", why.body_text())),
    };
    let mut all = Vec::new();
    while let Some(part) = form.next_field().await.map_err(refuse)? {
        if all.len() == FIELDS_MAX {
            return Err(too_many_fields());
        }
        let said = |it: Option<&str>| it.unwrap_or_default().to_owned();
        let (field, name, kind) =
            (said(part.name()), said(part.file_name()), said(part.content_type()));
        all.push(Upload { field, name, kind, bytes: part.bytes().await.map_err(refuse)? });
    }
    Ok(all)
}

pub fn too_large(limit: usize) -> Failure {
    Failure::bad(format!("Send at most {} MB at once.", limit >> 20))
}

/// A field that is no file has no `name`.
pub struct Upload {
    pub field: String,
    pub name: String,
    pub kind: String,
    pub bytes: Bytes,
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
