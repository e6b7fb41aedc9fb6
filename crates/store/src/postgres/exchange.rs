//! Messages between nodes, by `LISTEN` and `NOTIFY`. Any of them may be lost.
//!
//! They are sent after the commit and not inside it, where `NOTIFY` would make all of the
//! database's commits take turns.

use std::collections::BTreeSet;
use std::{io, thread, time::Duration};

use crossbeam_channel::{Receiver, Sender};
use postgres::{Client, fallible_iterator::FallibleIterator};
use uuid::Uuid;

use super::address::Address;
use crate::Result;

/// PostgreSQL takes under 8,000 bytes, and a message has about a hundred.
const MESSAGES_AT_ONCE: usize = 50;
/// Messages that follow one closely wait this long, and go together.
const GATHER: Duration = Duration::from_millis(20);
const PING: Duration = Duration::from_secs(10);
const RECONNECT: Duration = Duration::from_secs(1);
/// Past this many unsent messages, new ones are dropped.
const BACKLOG: usize = 4_096;

pub struct Exchange {
    address: Address,
}

impl Exchange {
    pub(super) fn new(address: Address) -> Self {
        Self { address }
    }

    /// For the rest of the process's life, `hear` is given the lines that other nodes send.
    /// Returns the way to send them one.
    pub fn open(&self, hear: impl Fn(&str) + Send + 'static) -> io::Result<Sender<String>> {
        let (sender, outgoing) = crossbeam_channel::bounded(BACKLOG);
        let (address, own) = (self.address.clone(), Uuid::new_v4().to_string());
        let spawn = |name: &str| thread::Builder::new().name(name.to_owned());
        spawn("store-notify").spawn({
            let (address, own) = (address.clone(), own.clone());
            move || notify(&address, &own, &outgoing)
        })?;
        spawn("store-listen").spawn(move || {
            loop {
                let Err(error) = listen(&address, &own, &hear);
                tracing::debug!("cannot listen to the other nodes: {error}");
                thread::sleep(RECONNECT);
            }
        })?;
        Ok(sender)
    }
}

fn notify(address: &Address, own: &str, outgoing: &Receiver<String>) {
    let mut kept: Option<Client> = None;
    for first in outgoing {
        let distinct: BTreeSet<_> = outgoing.try_iter().take(BACKLOG).chain([first]).collect();
        let messages = Vec::from_iter(distinct);
        let send = |mut client: Client| -> Result<Client> {
            for some in messages.chunks(MESSAGES_AT_ONCE) {
                let payload = format!("{own}\n{}", some.join("\n"));
                client.execute("SELECT pg_notify('bulldog', $1)", &[&payload])?;
            }
            Ok(client)
        };
        // A kept connection may have died while idle.
        kept = kept.and_then(|it| send(it).ok()).or_else(|| address.connect().and_then(send).ok());
        thread::sleep(if kept.is_some() { GATHER } else { RECONNECT });
    }
}

fn listen(address: &Address, own: &str, hear: &impl Fn(&str)) -> Result<std::convert::Infallible> {
    let mut client = address.connect()?;
    loop {
        // Saying it again is harmless, and shows whether the connection still stands.
        client.batch_execute("LISTEN bulldog")?;
        let mut notifications = client.notifications();
        let mut arriving = notifications.timeout_iter(PING);
        while let Some(notification) = arriving.next()? {
            let mut lines = notification.payload().lines();
            if lines.next() != Some(own) {
                lines.for_each(hear);
            }
        }
    }
}
