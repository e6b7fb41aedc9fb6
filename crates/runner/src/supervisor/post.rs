//! The messages that the server leaves for a supervisor.

use std::{convert::Infallible, future::pending};

use bulldog_model::callback::Callback;
use tokio::sync::Notify;

use crate::mailbox::{Chime, Mailbox};

pub struct Post<'a> {
    mailbox: &'a Mailbox,
    knocks: Notify,
}

impl<'a> Post<'a> {
    pub fn new(mailbox: &'a Mailbox) -> Self {
        Self { mailbox, knocks: Notify::new() }
    }

    /// Nothing that waits for a message is woken unless this runs.
    pub async fn listen(&self, mut knocker: Chime) -> Infallible {
        while knocker.rung().await {
            self.knocks.notify_waiters();
        }
        pending().await
    }

    pub async fn stop(&self) {
        self.wait_for(|| self.mailbox.is_asked_to_stop().then_some(())).await;
    }

    pub async fn callback(&self, after: u64) -> Callback {
        self.wait_for(|| self.mailbox.callback().ok()?.filter(|it| it.seq > after)).await
    }

    async fn wait_for<T>(&self, look: impl Fn() -> Option<T>) -> T {
        loop {
            let knock = self.knocks.notified();
            match look() {
                Some(message) => return message,
                None => knock.await,
            }
        }
    }
}
