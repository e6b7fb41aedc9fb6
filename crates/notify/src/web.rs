//! The receivers that take an HTTP request.

use std::{sync::OnceLock, time::SystemTime};

use bulldog_control::channel::outbox::{Miss, Parcel};
use bulldog_model::signature::{self, SigningKey};
use bulldog_model::{notice::Message, time};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use reqwest::{Client, RequestBuilder, Url, redirect};
use serde_json::json;

use crate::root_cause;
use crate::wording::{DISCORD, PLAIN, SLACK};

/// Discord's message flag that leaves links without previews.
const SUPPRESS_EMBEDS: u32 = 1 << 2;
/// Discord may block a client that does not name itself in this form.
const DISCORD_AGENT: &str = concat!("DiscordBot (Bulldog, ", env!("CARGO_PKG_VERSION"), ")");
const NTFY_TITLE_MAX: usize = 250;

/// Each is made on first use, since that reads the system's certificates.
#[derive(Default)]
pub struct Clients {
    usual: OnceLock<Client>,
    /// A proxy cannot reach this machine's loopback.
    direct: OnceLock<Client>,
}

impl Clients {
    pub fn post(&self, url: &str) -> Result<RequestBuilder, Miss> {
        let url = Url::parse(url).map_err(Miss::new)?;
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let slot = if is_local { &self.direct } else { &self.usual };
        if let Some(client) = slot.get() {
            return Ok(client.post(url));
        }
        let builder = Client::builder()
            .user_agent(concat!("Bulldog/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            // An idle connection that the receiver has just closed would fail the next message.
            .pool_max_idle_per_host(0);
        let client = if is_local { builder.no_proxy() } else { builder }.build();
        let client =
            client.map_err(|it| Miss::new(format!("cannot set up HTTP: {}", root_cause(&it))))?;
        Ok(slot.get_or_init(|| client).post(url))
    }
}

/// A reply's body is never read, since it may repeat the URL.
pub async fn send(request: RequestBuilder) -> Result<(), Miss> {
    let reply = request.send().await.map_err(|error| {
        let what = if error.is_connect() { "cannot be reached" } else { "gave no answer" };
        Miss::new(format!("the receiver {what}: {}", root_cause(&error.without_url())))
    })?;
    let status = reply.status();
    if status.is_success() {
        return Ok(());
    }
    let more = if status.is_redirection() { ", and redirects are not followed" } else { "" };
    let asked = reply.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    Err(Miss {
        cause: format!("the receiver answered {status}{more}"),
        retry_after: asked.and_then(|value| time::retry_after(value, SystemTime::now())),
    })
}

pub fn webhook(request: RequestBuilder, parcel: &Parcel, base_url: &str) -> RequestBuilder {
    let Message { id, company, event, notice } = &parcel.message;
    let body = json!({
        "type": event.action.to_string(),
        "timestamp": event.created_at,
        "data": {
            "companyId": event.company_id,
            "companyName": company,
            "seq": event.seq,
            "summary": notice.as_ref().map(|it| &it.summary),
            "responsible": notice.as_ref().map(|it| &it.responsible),
            "url": notice.as_ref().map(|it| format!("{base_url}{}", it.path)),
            "entityType": event.entity_kind,
            "entityId": event.entity_id,
            "agentId": event.actor.agent(),
            "userId": event.actor.person(),
            "details": event.details,
        },
    })
    .to_string();
    let key = parcel.access.secret.as_deref().and_then(|secret| SigningKey::new(secret).ok());
    let headers = signature::headers(key.as_ref(), id, SystemTime::now().into(), body.as_bytes());
    let request = request.header(CONTENT_TYPE, "application/json").body(body);
    headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))
}

pub fn slack(request: RequestBuilder, parcel: &Parcel, base_url: &str) -> RequestBuilder {
    request.json(&json!({
        "text": SLACK.text(&parcel.message, base_url),
        "mrkdwn": false,
        "link_names": false,
        "unfurl_links": false,
        "unfurl_media": false,
    }))
}

pub fn discord(request: RequestBuilder, parcel: &Parcel, base_url: &str) -> RequestBuilder {
    let request = request.header(USER_AGENT, DISCORD_AGENT);
    // Without `wait`, Discord answers 204 even for a message that it fails to save.
    request.query(&[("wait", "true")]).json(&json!({
        "content": DISCORD.text(&parcel.message, base_url),
        "allowed_mentions": {"parse": []},
        "flags": SUPPRESS_EMBEDS,
    }))
}

/// ntfy takes its options in the query as well as in headers, and there any text is safe.
pub fn ntfy(request: RequestBuilder, parcel: &Parcel, base_url: &str) -> RequestBuilder {
    let Parcel { message, access, .. } = parcel;
    let click = message.notice.as_ref().map(|it| format!("{base_url}{}", it.path));
    let title = PLAIN.line(&message.company, NTFY_TITLE_MAX);
    let request = request.query(&[("title", Some(title)), ("click", click)]);
    let request = match (&access.username, &access.secret) {
        (Some(user), password) => request.basic_auth(user, password.as_ref()),
        (None, Some(token)) => request.bearer_auth(token),
        (None, None) => request,
    };
    request.header(CONTENT_TYPE, "text/plain; charset=utf-8").body(PLAIN.text(message, base_url))
}
