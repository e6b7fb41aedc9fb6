//! Secrets. All of this is for owners.

use bulldog_control::secret;
use bulldog_model::id::{CompanyId, SecretId};
use serde_json::json;

use super::prelude::*;
use crate::wire::{Acknowledged, MasterKeyRotated, Secret, SecretDetail};
use crate::wire::{SecretFields, SecretRotation};
use crate::{error::ApiError, reply::Reply};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_secrets, create_secret))
        .routes(routes!(get_secret, update_secret, delete_secret))
        .routes(routes!(rotate_secret))
        .routes(routes!(rotate_master_key))
}

/// List a company's secrets. For owners.
#[utoipa::path(get, path = "/companies/{companyId}/secrets", params(PageQuery))]
async fn list_secrets(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Secret>> {
    call.query(company, move |q, _| secret::list(q, page)).await
}

/// Store a secret. For owners.
#[utoipa::path(post, path = "/companies/{companyId}/secrets")]
async fn create_secret(
    call: Call,
    At(company): At<CompanyId>,
    Json(mut fields): Json<SecretFields>,
) -> Answer<Created<Secret>> {
    let value = fields.value.take().unwrap_or_default();
    let call = call.known_by(json!(["create a secret", company, fields]));
    call.command(company, |cx, _| secret::create(cx, fields.into(), value.0)).await
}

/// Read about a secret, and what is bound to it. For owners.
#[utoipa::path(get, path = "/secrets/{secretId}")]
async fn get_secret(call: Call, At(id): At<SecretId>) -> Answer<One<SecretDetail>> {
    call.query(id, |q, id| Ok((secret::get(q, id)?, secret::bindings(q, id)?))).await
}

/// Change a secret's name, key or description. For owners.
#[utoipa::path(patch, path = "/secrets/{secretId}")]
async fn update_secret(
    call: Call,
    At(id): At<SecretId>,
    Json(fields): Json<SecretFields>,
) -> Answer<One<Secret>> {
    if fields.value.is_some() {
        return Err(ApiError::malformed("value", "is changed by POST /secrets/{secretId}/rotate"));
    }
    call.command(id, |cx, id| secret::update(cx, id, fields.into())).await
}

/// Delete a secret with all its versions. What is still bound to it cannot run. For owners.
#[utoipa::path(delete, path = "/secrets/{secretId}")]
async fn delete_secret(call: Call, At(id): At<SecretId>) -> Answer<One<Acknowledged>> {
    call.command(id, secret::delete).await
}

/// Give a secret a new value, as its next version. For owners.
#[utoipa::path(post, path = "/secrets/{secretId}/rotate")]
async fn rotate_secret(
    call: Call,
    At(id): At<SecretId>,
    Json(rotation): Json<SecretRotation>,
) -> Answer<One<Secret>> {
    let call = call.known_by(json!(["rotate a secret", id]));
    call.command(id, |cx, id| secret::rotate(cx, id, rotation.value.0)).await
}

/// Seal every company's secrets again, under a new master key. For the operator.
///
/// It is safe to repeat, and is repeated even under the same `Idempotency-Key`.
#[utoipa::path(post, path = "/secrets/rotate-master-key")]
async fn rotate_master_key(call: Call) -> Answer<One<MasterKeyRotated>> {
    let resealed = secret::rotate_master_key(&call.control, call.credential).await?;
    Ok(Reply::of(MasterKeyRotated { resealed }))
}
