//! Units of work, and the threads that take them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender};

use crate::{Error, Result, Tx};

pub trait Job: Send {
    /// Does the work, and says whether its writes are to be kept.
    fn run(&mut self, tx: &Tx) -> bool;
    /// Reports back, once the transaction around the work has ended.
    fn finish(self: Box<Self>, ended: Result<()>);
}

pub struct Callbacks<W, D, T, E> {
    work: Option<W>,
    done: D,
    outcome: Option<Result<T, E>>,
}

impl<W, D, T, E> Callbacks<W, D, T, E> {
    pub fn new(work: W, done: D) -> Self {
        Self { work: Some(work), done, outcome: None }
    }
}

impl<W, D, T, E> Job for Callbacks<W, D, T, E>
where
    W: FnOnce(&Tx) -> Result<T, E> + Send,
    D: FnOnce(Result<T, E>) + Send,
    T: Send,
    E: From<Error> + Send,
{
    fn run(&mut self, tx: &Tx) -> bool {
        // A bug in one command must not take the writer, and so every other command, with it.
        let attempt = |work: W| catch_unwind(AssertUnwindSafe(|| work(tx))).ok();
        self.outcome = self.work.take().and_then(attempt);
        matches!(self.outcome, Some(Ok(_)))
    }

    fn finish(self: Box<Self>, ended: Result<()>) {
        let Self { done, outcome, .. } = *self;
        done(match (outcome, ended) {
            // A full disk ends the whole transaction, and only the work's own error says why.
            (Some(Err(own)), _) => Err(own),
            (_, Err(error)) => Err(error.into()),
            (outcome, Ok(())) => outcome.unwrap_or_else(|| Err(Error::Panicked.into())),
        });
    }
}

pub type Queue = Receiver<Box<dyn Job>>;

/// Threads that share one queue, each with its own way to the database.
pub struct Workers {
    queue: Option<Sender<Box<dyn Job>>>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn spawn<C: Send + 'static>(
        name: &str,
        connections: impl IntoIterator<Item = C>,
        serve: fn(C, Queue),
    ) -> Result<Self> {
        let (queue, jobs) = crossbeam_channel::unbounded();
        let start = |connection| {
            let jobs = jobs.clone();
            thread::Builder::new().name(name.to_owned()).spawn(move || serve(connection, jobs))
        };
        let threads = connections.into_iter().map(start).collect::<Result<_, _>>();
        let threads = threads.map_err(|error| Error::Database(error.to_string()))?;
        Ok(Self { queue: Some(queue), threads })
    }

    pub fn submit(&self, job: Box<dyn Job>) {
        if let Some(Err(refused)) = self.queue.as_ref().map(|queue| queue.send(job)) {
            refused.into_inner().finish(Err(Error::Closed));
        }
    }
}

impl Drop for Workers {
    /// Lets the queue drain, so that connections close cleanly.
    fn drop(&mut self) {
        self.queue = None;
        let here = thread::current().id();
        for worker in self.threads.drain(..).filter(|worker| worker.thread().id() != here) {
            let _ = worker.join();
        }
    }
}
