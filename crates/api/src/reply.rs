//! Successful replies. A handler's return type names a shape, which both renders the reply and
//! documents it, so the two cannot disagree.

use std::{cell::LazyCell, collections::BTreeMap, marker::PhantomData, mem};

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bulldog_control::{Once, Paged};
use bulldog_model::json;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::openapi::{self, Content, Header, Ref, RefOr, ResponseBuilder, Schema};
use utoipa::{IntoResponses, PartialSchema, ToSchema};

use crate::error::{ApiError, Result};

const NEXT_OFFSET_HEADER: &str = "bulldog-next-offset";
const REPLAYED_HEADER: &str = "bulldog-replayed";

pub type Answer<S> = Result<Reply<S>>;
pub type Documented = BTreeMap<String, RefOr<openapi::Response>>;

/// A way to show a `T`.
pub trait Shape<T> {
    fn render(value: T) -> Rendered;
}

/// A reply as it is sent, and as it is remembered under an idempotency key.
#[derive(Default, Serialize, Deserialize)]
pub struct Rendered {
    status: u16,
    body: String,
    next_offset: Option<u32>,
}

impl Rendered {
    pub fn json(status: StatusCode, body: &impl Serialize) -> Self {
        Self { status: status.as_u16(), body: json::write(body), next_offset: None }
    }
}

/// A reply that is rendered when it is first needed, so that the one writer is seldom held up by it.
pub struct Draft(LazyCell<Rendered, Box<dyn FnOnce() -> Rendered + Send>>);

impl Draft {
    pub fn of<S: Shape<T>, T: Send + 'static>(value: T) -> Self {
        let render: fn(T) -> Rendered = S::render;
        Self(LazyCell::new(Box::new(move || render(value))))
    }
}

impl Serialize for Draft {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Draft {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Rendered::deserialize(deserializer).map(|done| Self(LazyCell::new(Box::new(|| done))))
    }
}

pub struct Reply<S> {
    rendered: Once<Rendered>,
    shape: PhantomData<fn() -> S>,
}

impl<S> Reply<S> {
    pub fn of<T>(value: T) -> Self
    where
        S: Shape<T>,
    {
        Self { rendered: Once { value: S::render(value), repeated: false }, shape: PhantomData }
    }
}

impl<S> From<Once<Draft>> for Reply<S> {
    fn from(Once { value: Draft(mut draft), repeated }: Once<Draft>) -> Self {
        let value = mem::take(LazyCell::force_mut(&mut draft));
        Self { rendered: Once { value, repeated }, shape: PhantomData }
    }
}

impl<S> IntoResponse for Reply<S> {
    fn into_response(self) -> Response {
        let Once { value: Rendered { status, body, next_offset }, repeated } = self.rendered;
        let status = StatusCode::from_u16(status).map_err(ApiError::unavailable);
        let json = [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))];
        let next = next_offset.map(|offset| [(NEXT_OFFSET_HEADER, offset)]);
        let replayed = repeated.then_some([(REPLAYED_HEADER, "true")]);
        status.map(|status| (status, json, next, replayed, body)).into_response()
    }
}

impl<S: IntoResponses> IntoResponses for Reply<S> {
    fn responses() -> Documented {
        S::responses()
    }
}

/// One `W`, with a fixed status.
pub struct One<W, const STATUS: u16 = 200>(PhantomData<W>);
pub type Created<W> = One<W, 201>;
pub type Accepted<W> = One<W, 202>;

impl<T: Into<W>, W: Serialize, const STATUS: u16> Shape<T> for One<W, STATUS> {
    fn render(value: T) -> Rendered {
        Rendered { status: STATUS, ..Rendered::json(StatusCode::OK, &value.into()) }
    }
}

impl<W: ToSchema, const STATUS: u16> IntoResponses for One<W, STATUS> {
    fn responses() -> Documented {
        [documented::<W>(STATUS, "Success.")].into()
    }
}

pub struct NoContent;

impl Shape<()> for NoContent {
    fn render((): ()) -> Rendered {
        Rendered { status: StatusCode::NO_CONTENT.as_u16(), body: String::new(), next_offset: None }
    }
}

impl IntoResponses for NoContent {
    fn responses() -> Documented {
        [("204".to_owned(), ResponseBuilder::new().description("Success.").into())].into()
    }
}

/// 201 for a `W` that is new, and 200 for one that was there already.
pub struct CreatedOrFound<W>(PhantomData<W>);

impl<T: Into<W>, W: Serialize> Shape<Once<T>> for CreatedOrFound<W> {
    fn render(Once { value, repeated }: Once<T>) -> Rendered {
        Rendered::json(if repeated { StatusCode::OK } else { StatusCode::CREATED }, &value.into())
    }
}

impl<W: ToSchema> IntoResponses for CreatedOrFound<W> {
    fn responses() -> Documented {
        [documented::<W>(200, "It was there already."), documented::<W>(201, "It is new.")].into()
    }
}

/// A page of `W`, as a bare array.
pub struct List<W>(PhantomData<W>);

impl<T: Into<W>, W: Serialize> Shape<Paged<T>> for List<W> {
    fn render(Paged { items, next_offset }: Paged<T>) -> Rendered {
        let items: Vec<W> = items.into_iter().map(Into::into).collect();
        Rendered { next_offset, ..Rendered::json(StatusCode::OK, &items) }
    }
}

impl<W: ToSchema> IntoResponses for List<W> {
    fn responses() -> Documented {
        let mut next = Header::new(u32::schema());
        next.description = Some("Where the next page starts. Absent on the last.".to_owned());
        let items = openapi::Array::new(Ref::from_schema_name(W::name()));
        let page = json_response("One page.", items.into()).header(NEXT_OFFSET_HEADER, next);
        [("200".to_owned(), page.into())].into()
    }
}

/// The entry for a JSON reply in an operation's `responses`.
pub fn documented<W: ToSchema>(
    status: impl ToString,
    meaning: &str,
) -> (String, RefOr<openapi::Response>) {
    (status.to_string(), json_response(meaning, Ref::from_schema_name(W::name()).into()).into())
}

fn json_response(meaning: &str, schema: RefOr<Schema>) -> ResponseBuilder {
    ResponseBuilder::new()
        .description(meaning)
        .content("application/json", Content::new(Some(schema)))
}
