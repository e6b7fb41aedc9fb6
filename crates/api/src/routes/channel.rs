//! Notification channels. All of this is for owners only.

use bulldog_control::channel::{self, ChannelView};
use bulldog_model::id::{ChannelId, CompanyId};
use serde_json::json;

use super::prelude::*;
use crate::reply::Reply;
use crate::wire::{Acknowledged, Channel, ChannelFields};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_channels, add_channel))
        .routes(routes!(remove_channel))
        .routes(routes!(test_channel))
}

/// List a company's notification channels, each with its state. Owners only.
#[utoipa::path(get, path = "/companies/{companyId}/channels", params(PageQuery))]
async fn list_channels(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Channel>> {
    call.query(company, move |q, _| channel::list(q, page)).await
}

/// Add a channel, which is told of what happens from now on. Owners only.
#[utoipa::path(post, path = "/companies/{companyId}/channels")]
async fn add_channel(
    call: Call,
    At(company): At<CompanyId>,
    Json(fields): Json<ChannelFields>,
) -> Answer<Created<Channel>> {
    let ChannelFields { kind, name, topics, from, to, .. } = &fields;
    let call = call.known_by(json!(["add a channel", company, kind, name, topics, from, to]));
    call.command(company, |cx, _| channel::add(cx, fields.into())).await
}

/// Remove a channel, with the messages that it is still owed. Owners only.
#[utoipa::path(delete, path = "/channels/{channelId}")]
async fn remove_channel(call: Call, At(id): At<ChannelId>) -> Answer<One<Acknowledged>> {
    call.command(id, channel::remove).await
}

/// Send a test message now, and wait for the outcome. Owners only.
///
/// It has arrived if `testing` is false and `status` is `ok`. That also ends a back-off.
#[utoipa::path(post, path = "/channels/{channelId}/test")]
async fn test_channel(call: Call, At(id): At<ChannelId>) -> Answer<One<Channel>> {
    let company = call.start(id, |cx, id| channel::test(cx, id).map(|()| cx.company_id())).await?;
    let tried = |view: &ChannelView| view.channel.test_seq.is_none();
    Ok(Reply::of(call.read_until(company, id, channel::get, tried).await?))
}
