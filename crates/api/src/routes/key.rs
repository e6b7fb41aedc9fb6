//! An agent's long-lived keys.

use bulldog_control::{AgentRef, agent::key};
use bulldog_model::id::KeyId;

use super::prelude::*;
use crate::reveal;
use crate::wire::{Acknowledged, CreatedKey, Key, NewKey};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_keys, create_key)).routes(routes!(revoke_key))
}

/// List an agent's keys. For owners.
#[utoipa::path(get, path = "/agents/{agent}/keys", params(PageQuery))]
async fn list_keys(call: Call, At(agent): At<AgentRef>, Paging(page): Paging) -> Answer<List<Key>> {
    call.query(agent, move |q, id| key::list(q, id, page)).await
}

/// Create a key. For owners.
#[utoipa::path(post, path = "/agents/{agent}/keys")]
async fn create_key(
    call: Call,
    At(agent): At<AgentRef>,
    Json(new): Json<NewKey>,
) -> Answer<Created<CreatedKey>> {
    let created = reveal::once(|door| {
        call.command(agent, |cx, id| {
            let (key, token) = key::create(cx, id, new.name)?;
            Ok(door.pass(CreatedKey { key: key.into(), token: Some(token) }, |it| it.token = None))
        })
    });
    created.await
}

/// Revoke a key. For owners.
#[utoipa::path(delete, path = "/agents/{agent}/keys/{keyId}")]
async fn revoke_key(
    call: Call,
    At((agent, id)): At<(AgentRef, KeyId)>,
) -> Answer<One<Acknowledged>> {
    call.command(agent, move |cx, agent| key::revoke(cx, agent, id)).await
}
