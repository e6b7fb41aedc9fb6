//! The address at which other systems fire a routine. It takes none of Bulldog's tokens.

use std::sync::Arc;

use axum::http::{HeaderMap, header::AUTHORIZATION};
use axum::{Extension, body::Body};
use bulldog_control::routine::webhook::{self, PublicId};
use bulldog_control::{Control, Credential::System};
use bulldog_model::refusal::Refusal;
use bulldog_model::routine::{PAYLOAD_MAX, WebhookRequest};

use super::prelude::*;
use crate::reply::{Accepted, Reply};
use crate::{access, intake, wire::RoutineRun};

pub fn open() -> Routes {
    Routes::new().routes(routes!(fire_webhook))
}

/// Fire a routine from outside. The body, of up to 1 MiB, is the payload.
///
/// By the trigger's `signingMode`, send `Authorization: Bearer SECRET`, `X-Paperclip-Signature`
/// with `X-Paperclip-Timestamp`, or `X-Hub-Signature-256`. A repeat of `Idempotency-Key` or
/// `X-GitHub-Delivery` gets the first firing.
#[utoipa::path(
    post,
    path = "/routine-triggers/public/{publicId}/fire",
    params(("publicId" = String, Path, description = "The trigger's `publicId`.")),
    request_body = Option<Object>,
    security(()),
)]
async fn fire_webhook(
    Extension(control): Extension<Control>,
    At(public_id): At<String>,
    headers: HeaderMap,
    body: Body,
) -> Answer<Accepted<RoutineRun>> {
    let body = intake::collect(&headers, body).await?;
    if body.len() > PAYLOAD_MAX {
        return Err(Refusal::PayloadTooLarge.into());
    }
    let request = Arc::new(read(&headers, body.into()));
    let (hook, copy) = (PublicId(public_id), Arc::clone(&request));
    control.query(System, hook.clone(), move |q, id| webhook::verify(q, id, &copy)).await?;
    let firing = control.command(System, hook, move |cx, id| webhook::receive(cx, id, &request));
    Ok(Reply::of(firing.await?))
}

fn read(headers: &HeaderMap, body: Vec<u8>) -> WebhookRequest {
    let header = |name: &str| {
        let value = String::from_utf8_lossy(headers.get(name)?.as_bytes());
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    };
    WebhookRequest {
        bearer: header(AUTHORIZATION.as_str()).as_deref().and_then(access::bearer),
        signature: header("X-Paperclip-Signature").or_else(|| header("X-Hub-Signature-256")),
        timestamp: header("X-Paperclip-Timestamp"),
        delivery_id: header(intake::IDEMPOTENCY_HEADER).or_else(|| header("X-GitHub-Delivery")),
        ping: header("X-GitHub-Event").is_some_and(|event| event == "ping"),
        body,
    }
}
