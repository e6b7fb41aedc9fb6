//! Signals that follow a commit. They carry no truth: a listener that misses one is only late.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bulldog_model::id::{AgentId, CompanyId, RunId};
use bulldog_model::spool::LogLine;
use tokio::sync::{Notify, broadcast, watch};

/// How far a listener may fall behind before it misses output. The log itself misses nothing.
const OUTPUT_BACKLOG: usize = 256;

#[derive(Default)]
pub struct Signals {
    work: Notify,
    channels: Notify,
    companies: Mutex<HashMap<CompanyId, Listeners>>,
}

struct Listeners {
    events: watch::Sender<()>,
    output: broadcast::Sender<Arc<OutputFrame>>,
}

/// A live run's output, on its way to the live stream.
#[derive(Clone, Debug)]
pub struct OutputFrame {
    pub run: RunId,
    pub agent: AgentId,
    pub line: LogLine,
}

impl Signals {
    /// Returns once a commit may have given the dispatcher something to do. For one listener.
    pub async fn work(&self) {
        self.work.notified().await;
    }

    /// Returns once a commit may have added or removed a channel. For one listener.
    pub async fn channels(&self) {
        self.channels.notified().await;
    }

    /// Changes whenever the company has new events.
    pub fn events(&self, company: CompanyId) -> watch::Receiver<()> {
        self.listen(company, |listeners| listeners.events.subscribe())
    }

    pub fn output(&self, company: CompanyId) -> broadcast::Receiver<Arc<OutputFrame>> {
        self.listen(company, |listeners| listeners.output.subscribe())
    }

    /// Whether it is worth reading output in order to publish it.
    pub fn wants_output(&self, company: CompanyId) -> bool {
        self.companies().get(&company).is_some_and(|it| it.output.receiver_count() > 0)
    }

    pub fn publish_output(&self, company: CompanyId, frame: OutputFrame) {
        if let Some(listeners) = self.companies().get(&company) {
            let _ = listeners.output.send(Arc::new(frame));
        }
    }

    pub(crate) fn announce_work(&self) {
        self.work.notify_one();
    }

    pub(crate) fn announce_channels(&self) {
        self.channels.notify_one();
    }

    pub(crate) fn announce_events(&self, company: CompanyId) {
        let mut companies = self.companies();
        let abandoned =
            |it: &Listeners| it.events.send(()).is_err() && it.output.receiver_count() == 0;
        if companies.get(&company).is_some_and(abandoned) {
            companies.remove(&company);
        }
    }

    fn listen<T>(&self, company: CompanyId, subscribe: impl FnOnce(&Listeners) -> T) -> T {
        subscribe(self.companies().entry(company).or_insert_with(|| Listeners {
            events: watch::Sender::new(()),
            output: broadcast::Sender::new(OUTPUT_BACKLOG),
        }))
    }

    fn companies(&self) -> MutexGuard<'_, HashMap<CompanyId, Listeners>> {
        self.companies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
