//! What happens around every handler that needs a caller.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, header, request::Parts};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bulldog_control::{Control, Credential, Idempotency};
use bulldog_files::Files;
use bulldog_model::text;
use http_body_util::BodyExt;
use serde::Deserialize;

use crate::error::{ApiError, Result};
use crate::warning::{self, Ignored};
use crate::{access, call::Call, extract, inputs::Inputs};

/// The most bytes in a JSON body or in an attachment.
pub const BODY_MAX: usize = bulldog_model::attachment::BYTES_MAX;
/// The most bytes in a body that carries a package.
pub const IMPORT_MAX: usize = 64 << 20;
/// Twenty for each file that a package may have.
const IMPORT_VALUES_MAX: usize = 1_000_000;
/// Room for the boundaries and headers around an attachment.
const FRAMING_MAX: usize = 64 << 10;
/// How much of a body that is too large is read and dropped. Most clients send it all before they
/// read the answer, and would otherwise see only a reset connection.
const DRAIN_MAX: usize = 10 * BODY_MAX;

pub const IDEMPOTENCY_HEADER: &str = "Idempotency-Key";

pub struct Intake {
    pub control: Control,
    pub files: Files,
    pub trust_local: bool,
    pub inputs: Inputs,
}

pub async fn admit(State(intake): State<Arc<Intake>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let credential = match access::credential(&parts, intake.trust_local) {
        Ok(credential) => credential,
        Err(error) => return error.into_response(),
    };
    let ignored = Ignored::default();
    let mut response = match intake.read(parts, body, &credential, &ignored).await {
        Ok(request) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    let error = response.extensions_mut().remove::<ApiError>();
    if let Some(error) = error.filter(|error| !matches!(error, ApiError::Unavailable)) {
        // A token is checked inside its command, which a malformed request never reaches.
        match intake.control.instance_query(credential, |it| Ok(it.actor().is_person())).await {
            Ok(is_person) => response = error.response(is_person),
            Err(stranger) => return ApiError::from(stranger).into_response(),
        }
    }
    if let Some(names) = ignored.header() {
        response.headers_mut().insert(warning::HEADER, names);
    }
    response
}

impl Intake {
    /// Gives the request back with its body in memory, and with a [`Call`] for its handler.
    async fn read(
        &self,
        mut parts: Parts,
        body: Body,
        credential: &Credential,
        ignored: &Ignored,
    ) -> Result<Request> {
        let route = parts.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
        let is_import = route.split('/').any(|it| it == "import" || it == "imports");
        let (bytes, values) = if is_import {
            (IMPORT_MAX, IMPORT_VALUES_MAX)
        } else {
            (BODY_MAX, extract::VALUES_MAX)
        };
        let body = collect_within(bytes, &parts.headers, body).await?;
        extract::bound_values(&body, values)?;
        access::named_run(&parts.headers)?;
        self.check_unasked(&parts, &body, ignored)?;
        let idempotency = idempotency(&parts, &body)?;
        parts.extensions.insert(Call {
            control: self.control.clone(),
            files: self.files.clone(),
            credential: credential.clone(),
            idempotency,
            ignored: ignored.clone(),
        });
        Ok(Request::from_parts(parts, body.into()))
    }

    /// Looks at what the route does not document, and so its handler will not read.
    fn check_unasked(&self, parts: &Parts, body: &[u8], ignored: &Ignored) -> Result<()> {
        #[derive(Deserialize)]
        struct Nothing {}

        let route = parts.extensions.get::<MatchedPath>();
        let Some(takes) = route.and_then(|route| self.inputs.of(&parts.method, route.as_str()))
        else {
            return Ok(());
        };
        for (name, _) in form_urlencoded::parse(parts.uri.query().unwrap_or("").as_bytes()) {
            if !takes.parameters.iter().any(|known| *known == name) {
                ignored.note(&format!("?{name}"));
            }
        }
        if !takes.body && !body.is_empty() {
            extract::json::<Nothing>(body, ignored)?;
        }
        Ok(())
    }
}

pub async fn collect(headers: &HeaderMap, body: Body) -> Result<Bytes> {
    collect_within(BODY_MAX, headers, body).await
}

async fn collect_within(max: usize, headers: &HeaderMap, mut body: Body) -> Result<Bytes> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("");
    let is_form = header(header::CONTENT_TYPE).starts_with("multipart/");
    let max = if is_form { max + FRAMING_MAX } else { max };
    let awaits_leave = headers.contains_key(header::EXPECT);
    let worth_reading = if awaits_leave { max } else { DRAIN_MAX };
    if header(header::CONTENT_LENGTH).parse().is_ok_and(|length: usize| length > worth_reading) {
        return Err(ApiError::TooLarge);
    }
    let (mut bytes, mut length) = (Vec::new(), 0);
    while let Some(frame) = body.frame().await.filter(|_| length <= DRAIN_MAX) {
        let frame = frame.map_err(|cause| ApiError::malformed("", cause))?;
        let data = frame.into_data().unwrap_or_default();
        length += data.len();
        if length <= max {
            bytes.extend_from_slice(&data);
        }
    }
    if length > max { Err(ApiError::TooLarge) } else { Ok(bytes.into()) }
}

fn idempotency(parts: &Parts, body: &[u8]) -> Result<Option<Idempotency>> {
    let Some(key) = parts.headers.get(IDEMPOTENCY_HEADER) else { return Ok(None) };
    let key = key.to_str().map_err(|_| ApiError::malformed(IDEMPOTENCY_HEADER, "must be ASCII"))?;
    let request = format!("{} {} {}", parts.method, parts.uri, text::digest(body));
    Ok(Some(Idempotency { key: key.to_owned(), fingerprint: text::digest(request) }))
}
