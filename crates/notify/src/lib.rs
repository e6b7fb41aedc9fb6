//! Sends Bulldog's notifications. Each channel has a loop of its own, so that no receiver waits
//! for another, and each loop sleeps until a commit or a due retry gives it work.

mod mail;
mod web;
mod wording;

use std::collections::{HashMap, HashSet};
use std::{error::Error, sync::Arc, time::Duration};

use bulldog_control::channel::herald;
use bulldog_control::channel::outbox::{self, Miss, Parcel};
use bulldog_control::{Control, Credential::System, Result};
use bulldog_model::channel::{ChannelKind, SEND_TIMEOUT};
use bulldog_model::id::{ChannelId, CompanyId};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

/// Timers stand still while a laptop sleeps, so a long wait is checked against the calendar.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The pause after the database has failed.
const FAULT_PAUSE: Duration = Duration::from_secs(5);
/// The least time between two looks at what needs a person, however busy the company is.
const LOOK_GAP: Duration = Duration::from_millis(250);

/// It sends until it is dropped.
pub struct Notifier {
    _loops: JoinSet<()>,
}

impl Notifier {
    /// Links lead to `own_url`, unless the server has a public one. rustls must have its provider.
    pub fn start(control: Control, own_url: &str) -> Self {
        let base_url = control.config().public_url.as_deref().unwrap_or(own_url).to_owned();
        let post = Post { control, base_url, web: web::Clients::default() };
        let mut loops = JoinSet::new();
        loops.spawn(Arc::new(post).keep_loops());
        Self { _loops: loops }
    }
}

struct Post {
    control: Control,
    base_url: String,
    web: web::Clients,
}

/// A loop: a company's herald, or the sender of one of its channels.
type Duty = (CompanyId, Option<ChannelId>);

impl Post {
    async fn keep_loops(self: Arc<Self>) {
        // Dropping a set ends its one task.
        let mut loops = HashMap::<Duty, JoinSet<()>>::new();
        loop {
            let channels = match self.control.instance_query(System, outbox::channels).await {
                Ok(channels) => channels,
                Err(error) => {
                    pause_after(error).await;
                    continue;
                }
            };
            let duties = |(company, channel)| [(company, None), (company, Some(channel))];
            let wanted: HashSet<Duty> = channels.into_iter().flat_map(duties).collect();
            loops.retain(|duty, _| wanted.contains(duty));
            for duty in wanted {
                let start = || JoinSet::from_iter([Arc::clone(&self).attend(duty)]);
                loops.entry(duty).or_insert_with(start);
            }
            self.control.signals().channels().await;
        }
    }

    async fn attend(self: Arc<Self>, (company, channel): Duty) {
        let mut events = self.control.signals().events(company);
        loop {
            events.mark_unchanged();
            let pass = match channel {
                Some(channel) => self.send_next(channel).await,
                None => self.announce(company).await.map(|()| None),
            };
            match pass {
                Ok(Some(Duration::ZERO)) => {}
                Ok(Some(wait)) => drop(timeout(wait.min(LONGEST_WAIT), events.changed()).await),
                Ok(None) => drop(events.changed().await),
                Err(error) if is_gone(&error, channel) => return,
                Err(error) => pause_after(error).await,
            }
        }
    }

    async fn announce(&self, company: CompanyId) -> Result<()> {
        if self.control.query(System, company, |q, _| herald::has_news(q)).await? {
            self.control.command(System, company, |cx, _| herald::announce(cx)).await?;
        }
        sleep(LOOK_GAP).await;
        Ok(())
    }

    /// Returns how long it is until there may be more to send, unless nothing is owed.
    async fn send_next(&self, channel: ChannelId) -> Result<Option<Duration>> {
        let due_at = self.control.query(System, channel, outbox::due_at).await?;
        let wait = due_at.map(|at| at.since(self.control.now()));
        if wait == Some(Duration::ZERO)
            && let Some(parcel) = self.control.command(System, channel, outbox::take).await?
        {
            let (ticket, outcome) = (parcel.ticket, self.send(&parcel).await);
            if let Err(miss) = &outcome {
                tracing::warn!(%channel, "cannot notify: {:?}", miss.cause);
            }
            self.control
                .command(System, channel, move |cx, _| outbox::report(cx, ticket, outcome))
                .await?;
        }
        Ok(wait)
    }

    async fn send(&self, parcel: &Parcel) -> Result<(), Miss> {
        let attempt = async {
            let request = match parcel.kind {
                ChannelKind::Email => return mail::send(parcel, &self.base_url).await,
                ChannelKind::Webhook => web::webhook,
                ChannelKind::Slack => web::slack,
                ChannelKind::Discord => web::discord,
                ChannelKind::Ntfy => web::ntfy,
            };
            web::send(request(self.web.post(&parcel.access.url)?, parcel, &self.base_url)).await
        };
        let late = |_| Err(Miss::new(format!("the receiver did not answer in {SEND_TIMEOUT:?}")));
        let outcome = timeout(SEND_TIMEOUT, attempt).await.unwrap_or_else(late);
        outcome.map_err(|miss| Miss { cause: parcel.access.mask(&miss.cause), ..miss })
    }
}

/// Whether the loop's own company or channel has been deleted.
fn is_gone(error: &bulldog_control::Error, channel: Option<ChannelId>) -> bool {
    use bulldog_control::{Error::Refused, Target};
    let noun = if channel.is_some() { ChannelId::NOUN } else { CompanyId::NOUN };
    matches!(error, Refused(bulldog_model::refusal::Refusal::NotFound(it)) if *it == noun)
}

async fn pause_after(error: bulldog_control::Error) {
    tracing::warn!("cannot look after notifications, and will try again: {error}");
    sleep(FAULT_PAUSE).await;
}

/// Only the innermost error says what went wrong, and the outer ones may name the URL.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
