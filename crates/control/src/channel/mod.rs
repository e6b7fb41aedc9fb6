//! Notification channels. [`herald`] puts what needs a person into the event log, and [`outbox`]
//! hands each channel its events in turn.

pub mod herald;
pub mod outbox;

use bulldog_model::channel::{Access, CHANNELS_MAX, Channel, ChannelKind, Envelope};
use bulldog_model::id::ChannelId;
use bulldog_model::{actor::Actor, text, time::Timestamp};
use bulldog_model::{event::Action, notice::Topic, refusal::Refusal};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result};

const DEED: &str = "manage notifications";

pub struct NewChannel {
    pub kind: ChannelKind,
    /// Left out, it is the kind.
    pub name: Option<String>,
    /// Empty is what needs a person.
    pub topics: Vec<Topic>,
    pub access: Access,
    pub from: Option<String>,
    pub to: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ChannelView {
    pub channel: Channel,
    /// How many messages it is owed, and since when.
    pub waiting: u64,
    pub waiting_since: Option<Timestamp>,
}

/// The channel is told of what happens from now on.
pub fn add(cx: &mut Command<'_>, new: NewChannel) -> Result<ChannelView> {
    cx.require_owner(DEED)?;
    let NewChannel { kind, name, topics, access, from, to } = new;
    let (access, envelope) = (access.checked(kind)?, Envelope::new(kind, from, to)?);
    let (name, topics) = (free_name(cx, name, kind)?, checked_topics(kind, topics)?);
    cx.keyring().check_present(cx.tx.has_sealed_values()?)?;
    let id: ChannelId = cx.new_id();
    let (key_id, sealed) = seal(cx, id, &access)?;
    // What is there already is no news to this channel.
    cx.acting_as(Actor::System, herald::announce)?;
    let details = json!({"name": name, "kind": kind, "topics": topics});
    let sent_through = cx.record(Action::ChannelAdded, id.0, details)?;
    cx.tx.insert(&Channel {
        id,
        company_id: cx.company.id,
        name,
        kind,
        topics,
        envelope,
        key_id,
        sealed,
        sent_through,
        test_seq: None,
        attempts: 0,
        claim: None,
        failures: 0,
        retry_at: None,
        delivered_at: None,
        failed_at: None,
        last_error: None,
        created_at: cx.now,
    })?;
    get(cx, id)
}

fn free_name(q: &Query<'_>, name: Option<String>, kind: ChannelKind) -> Result<String> {
    let name = text::optional_line("name", name)?.unwrap_or_else(|| kind.to_string());
    let others = q.tx.channels(q.company.id, Page::ALL)?.items;
    if others.len() >= CHANNELS_MAX {
        let problem = format!("a company may have {CHANNELS_MAX} channels, and this one has them");
        return Err(Refusal::broken("name", problem).into());
    }
    if others.iter().any(|other| other.name.to_lowercase() == name.to_lowercase()) {
        return Err(Refusal::NameTaken(format!("the channel name {name:?}")).into());
    }
    Ok(name)
}

fn checked_topics(kind: ChannelKind, mut topics: Vec<Topic>) -> Result<Vec<Topic>, Refusal> {
    topics.sort();
    topics.dedup();
    match topics.last() {
        None => Ok(vec![Topic::Attention]),
        Some(Topic::All) if kind == ChannelKind::Webhook => Ok(vec![Topic::All]),
        Some(Topic::All) => Err(Refusal::invalid("topics", "`all` is only for a webhook")),
        Some(Topic::Attention | Topic::Done) => Ok(topics),
    }
}

pub fn get(q: &Query<'_>, id: ChannelId) -> Result<ChannelView> {
    q.require_owner(DEED)?;
    view(q, q.get(id)?)
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<ChannelView>> {
    q.require_owner(DEED)?;
    q.tx.channels(q.company.id, page)?.try_map(|channel| view(q, channel))
}

fn view(q: &Query<'_>, channel: Channel) -> Result<ChannelView> {
    Ok(ChannelView {
        waiting: q.tx.count_owed(&channel)?,
        waiting_since: q.tx.first_owed(&channel)?.map(|event| event.created_at),
        channel,
    })
}

/// Asks for a test message, at once and whatever the back-off. It has been tried when the
/// channel's `test_seq` is empty again, and has arrived if `failures` is then zero.
pub fn test(cx: &mut Command<'_>, id: ChannelId) -> Result<()> {
    let channel = get(cx, id)?.channel;
    let seq = cx.record(Action::ChannelTestRequested, id.0, json!({"name": channel.name}))?;
    Ok(cx.tx.update(&Channel { test_seq: Some(seq), ..channel })?)
}

/// What it was still owed is not sent.
pub fn remove(cx: &mut Command<'_>, id: ChannelId) -> Result<()> {
    let channel = get(cx, id)?.channel;
    cx.tx.delete::<Channel>(id)?;
    cx.record(Action::ChannelRemoved, id.0, json!({"name": channel.name})).map(drop)
}

/// Seals the company's channels under the newest master key, and returns how many needed it.
pub(crate) fn reseal(cx: &Command<'_>) -> Result<usize> {
    let current = cx.keyring().current_id(cx.world())?;
    let mut stale = cx.tx.channels(cx.company.id, Page::ALL)?.items;
    stale.retain(|channel| channel.key_id != current);
    for channel in &mut stale {
        (channel.key_id, channel.sealed) = seal(cx, channel.id, &open(cx, channel)?)?;
        cx.tx.update(channel)?;
    }
    Ok(stale.len())
}

fn seal(q: &Query<'_>, id: ChannelId, access: &Access) -> Result<(String, String), Refusal> {
    q.keyring().seal_for(q.world(), id.0, &json!(access).to_string())
}

fn open(q: &Query<'_>, channel: &Channel) -> Result<Access, Refusal> {
    let opened = q.keyring().open_for(channel.id.0, &channel.key_id, &channel.sealed)?;
    let unreadable = |_| Refusal::MasterKeyUnusable("a stored value cannot be read".to_owned());
    serde_json::from_str(&opened).map_err(unreadable)
}
