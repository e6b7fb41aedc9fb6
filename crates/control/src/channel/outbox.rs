//! The event log as an outbox. A sender takes a channel's next message, sends it outside any
//! transaction, and reports. Only a report of success moves the cursor.

use std::time::Duration;

use bulldog_model::channel::{Access, CLAIM_TIME, Channel, ChannelKind, Claim, Envelope};
use bulldog_model::event::{Action, Event};
use bulldog_model::id::{ChannelId, CompanyId, IssueKey, UserId};
use bulldog_model::notice::{Landmark, Message, Notice, Topic};
use bulldog_model::{issue::Issue, text, time::Timestamp};
use serde::Deserialize;
use serde_json::json;

use crate::{Command, Instance, Page, Query, Result, company};

/// The most characters of an error that are kept, and of a title inside a sentence.
const ERROR_MAX: usize = 500;
const TITLE_MAX: usize = 200;

/// A message that one node has taken.
pub struct Parcel {
    pub kind: ChannelKind,
    pub access: Access,
    pub envelope: Option<Envelope>,
    pub message: Message,
    pub ticket: Ticket,
}

/// Names an attempt, for its report.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    channel: ChannelId,
    attempt: u64,
    seq: u64,
    is_test: bool,
}

/// A message that did not arrive.
#[derive(Clone, Debug)]
pub struct Miss {
    /// It holds no secret.
    pub cause: String,
    /// How long the receiver asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl Miss {
    pub fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), retry_after: None }
    }
}

/// Every company's channels, for the server's own use.
pub fn channels(instance: &Instance<'_>) -> Result<Vec<(CompanyId, ChannelId)>> {
    Ok(instance.tx.all_channels()?)
}

/// When [`take`] will next give something, unless the channel is owed nothing.
pub fn due_at(q: &Query<'_>, id: ChannelId) -> Result<Option<Timestamp>> {
    let channel: Channel = q.get(id)?;
    let opens_at = channel.closed_until(&q.config().node, q.now).unwrap_or(q.now);
    Ok(next_event(q, &channel)?.map(|_| opens_at))
}

fn next_event(q: &Query<'_>, channel: &Channel) -> Result<Option<Event>> {
    Ok(match channel.test_seq {
        Some(seq) => q.tx.events_after(q.company.id, None, seq - 1, Page::first(1))?.items.pop(),
        None => q.tx.first_owed(channel)?,
    })
}

/// The company's lock makes this a guarded change: of two nodes, one gets the message.
pub fn take(cx: &mut Command<'_>, id: ChannelId) -> Result<Option<Parcel>> {
    let (mut channel, node) = (cx.get::<Channel>(id)?, cx.config().node.clone());
    let is_open = channel.closed_until(&node, cx.now).is_none();
    let Some(event) = next_event(cx, &channel)?.filter(|_| is_open) else { return Ok(None) };
    channel.attempts += 1;
    channel.claim = Some(Claim { node, until: cx.now + CLAIM_TIME });
    cx.tx.update(&channel)?;

    let is_test = channel.test_seq.is_some();
    let ticket = Ticket { channel: id, attempt: channel.attempts, seq: event.seq, is_test };
    let access = match super::open(cx, &channel) {
        Ok(access) => access,
        Err(refusal) => return report(cx, ticket, Err(Miss::new(refusal))).map(|()| None),
    };
    let message = Message {
        id: format!("{}_{}_{}", if is_test { "test" } else { "msg" }, id.0.simple(), event.seq),
        company: cx.company.name.clone(),
        notice: if is_test {
            Some(test_notice(cx, &channel, &event)?)
        } else {
            notice(cx, &event)?
        },
        event,
    };
    Ok(Some(Parcel { kind: channel.kind, access, envelope: channel.envelope, message, ticket }))
}

pub fn report(cx: &mut Command<'_>, ticket: Ticket, outcome: Result<(), Miss>) -> Result<()> {
    let mut channel: Channel = cx.get(ticket.channel)?;
    if channel.attempts != ticket.attempt {
        return Ok(());
    }
    channel.claim = None;
    if ticket.is_test {
        channel.test_seq.take_if(|asked| *asked == ticket.seq);
        let details = json!({"name": channel.name, "delivered": outcome.is_ok()});
        cx.record(Action::ChannelTested, channel.id.0, details)?;
    } else if outcome.is_ok() {
        channel.sent_through = ticket.seq;
    }
    match outcome {
        Ok(()) => {
            (channel.failures, channel.retry_at, channel.delivered_at) = (0, None, Some(cx.now))
        }
        Err(Miss { cause, retry_after }) => {
            channel.failures = channel.failures.saturating_add(1);
            let asked = cx.now + retry_after.unwrap_or_default();
            channel.retry_at = Some(cx.after_back_off(channel.failures).max(asked));
            channel.failed_at = Some(cx.now);
            channel.last_error = Some(text::gist(&cause, ERROR_MAX));
        }
    }
    Ok(cx.tx.update(&channel)?)
}

fn notice(q: &Query<'_>, event: &Event) -> Result<Option<Notice>> {
    let said = |field: &str| event.details[field].as_str().unwrap_or_default().to_owned();
    let (summary, person, page) = match (event.action, Topic::of(event)) {
        (Action::AttentionRaised, _) => return Ok(Notice::deserialize(&event.details).ok()),
        (Action::RoutineStalled, _) => {
            (said("summary"), UserId(said("to")), Landmark::Issue(IssueKey(said("identifier"))))
        }
        (Action::BudgetWarning, _) => (said("summary"), company::owner(q)?, Landmark::Costs),
        (_, Some(Topic::Done)) => match q.find::<Issue>(event.entity_id.into())? {
            Some(issue) => (
                format!("{} is done: {}", issue.key, text::gist(&issue.title, TITLE_MAX)),
                issue.responsible(),
                Landmark::Issue(issue.key),
            ),
            None => {
                (format!("{} is done.", said("identifier")), company::owner(q)?, Landmark::Home)
            }
        },
        _ => return Ok(None),
    };
    let (responsible, path) = (q.person_name(&person)?, page.path(&q.company.issue_prefix));
    Ok(Some(Notice { summary, responsible, path }))
}

fn test_notice(q: &Query<'_>, channel: &Channel, request: &Event) -> Result<Notice> {
    let asker = request.actor.person().cloned().map_or_else(|| company::owner(q), Ok)?;
    Ok(Notice {
        summary: format!("This is a test of the channel {}.", channel.name),
        responsible: q.person_name(&asker)?,
        path: Landmark::Home.path(&q.company.issue_prefix),
    })
}
