//! Stops and callbacks, on their way from the database to a run's directory.

use std::{convert::Infallible, future::pending};

use bulldog_model::callback::Callback;
use tokio::sync::watch;

use super::retry::persist;
use crate::mailbox::Mailbox;

/// What the database holds for a run's supervisor.
#[derive(Clone, Default)]
struct Messages {
    stop: bool,
    callback: Option<Callback>,
}

/// Each dispatch pass tells it all again, and it passes on what is new.
#[derive(Clone, Default)]
pub struct Relay(watch::Sender<Messages>);

impl Relay {
    pub fn stop(&self) {
        self.0.send_if_modified(|messages| !std::mem::replace(&mut messages.stop, true));
    }

    pub fn call_back(&self, callback: Callback) {
        let seq = callback.seq;
        self.0.send_if_modified(|messages| {
            messages.callback.replace(callback).is_none_or(|last| last.seq != seq)
        });
    }

    pub async fn deliver_to(&self, mailbox: &Mailbox) -> Infallible {
        let mut changes = self.0.subscribe();
        loop {
            let Messages { stop, callback } = changes.borrow_and_update().clone();
            if stop {
                persist("relay a stop", || async { mailbox.ask_to_stop() }).await;
            }
            if let Some(callback) = &callback {
                persist("relay a callback", || async { mailbox.write_callback(callback) }).await;
            }
            if changes.changed().await.is_err() {
                return pending().await;
            }
        }
    }
}
