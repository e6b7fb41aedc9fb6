//! Signals that follow a commit. They carry no truth: a listener that misses one is only late.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bulldog_model::id::{AgentId, CompanyId, RunId};
use bulldog_model::{run::Run, spool::LogLine};
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, broadcast, watch};

/// How far a listener may fall behind before it misses output. The log itself misses nothing.
const OUTPUT_BACKLOG: usize = 256;

#[derive(Default)]
pub struct Signals {
    work: Notify,
    channels: Notify,
    discards: Notify,
    companies: Mutex<HashMap<CompanyId, Listeners>>,
    /// Sends a line to the other nodes.
    others: Hook<String>,
    printed_elsewhere: Hook<Printed>,
    ended: Hook<Run>,
}

type Hook<T> = OnceLock<Box<dyn Fn(T) + Send + Sync>>;

/// Nodes of two versions may hear each other, and pass over what they do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Signal {
    Work,
    Channels,
    Discards,
    Events(CompanyId),
    Printed(Printed),
}

/// A run's log has grown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Printed {
    pub company: CompanyId,
    pub run: RunId,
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

    /// Returns once a commit may have left files to remove. For one listener.
    pub async fn discards(&self) {
        self.discards.notified().await;
    }

    /// `hear` is given each run that a command on this node ends. It must not block.
    pub fn on_run_ended(&self, hear: impl Fn(Run) + Send + Sync + 'static) {
        let _ = self.ended.set(Box::new(hear));
    }

    /// `hear` is told of output on other nodes that somebody here follows. It must not block.
    pub fn on_printed_elsewhere(&self, hear: impl Fn(Printed) + Send + Sync + 'static) {
        let _ = self.printed_elsewhere.set(Box::new(hear));
    }

    pub fn announce_printed(&self, printed: Printed) {
        self.tell_others(Signal::Printed(printed));
    }

    /// Has all listeners but the dispatcher look again, in case another node's signal was lost.
    pub fn rouse(&self) {
        let companies: Vec<_> = self.companies().keys().copied().map(Signal::Events).collect();
        [Signal::Channels, Signal::Discards]
            .into_iter()
            .chain(companies)
            .for_each(|it| self.hear(it));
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

    pub(crate) fn connect(&self, send: impl Fn(String) + Send + Sync + 'static) {
        let _ = self.others.set(Box::new(send));
    }

    pub(crate) fn announce(&self, signal: Signal) {
        self.hear(signal);
        self.tell_others(signal);
    }

    pub(crate) fn announce_end(&self, run: Run) {
        self.ended.get().into_iter().zip([run]).for_each(|(hear, run)| hear(run));
    }

    fn tell_others(&self, signal: Signal) {
        if let Some(send) = self.others.get()
            && let Ok(line) = serde_json::to_string(&signal)
        {
            send(line);
        }
    }

    pub(crate) fn hear(&self, signal: Signal) {
        match signal {
            Signal::Work => self.work.notify_one(),
            Signal::Channels => self.channels.notify_one(),
            Signal::Discards => self.discards.notify_one(),
            Signal::Events(company) => self.hear_of_events(company),
            Signal::Printed(printed) => {
                let wanted =
                    self.printed_elsewhere.get().filter(|_| self.wants_output(printed.company));
                wanted.into_iter().for_each(|hear| hear(printed));
            }
        }
    }

    fn hear_of_events(&self, company: CompanyId) {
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
