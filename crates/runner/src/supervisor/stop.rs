//! When a run must stop, and why.

use std::{convert::Infallible, future::pending, io, time::Duration};

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::Ending;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::SetOnce;
use tokio::time::{Instant, sleep, sleep_until};

use super::{post::Post, spool::Spool};
use crate::orders::TimeLimits;

/// A stop begins once. Its first cause is the one that is recorded.
pub struct Stop {
    pub grace: Duration,
    begun: SetOnce<Begun>,
}

struct Begun {
    at: Instant,
    failure: Option<Failure>,
}

impl Stop {
    pub fn new(grace: Duration) -> Self {
        Self { grace, begun: SetOnce::new() }
    }

    pub fn begin(&self, failure: Option<Failure>) {
        self.begun.set(Begun { at: Instant::now(), failure }).ok();
    }

    /// Begins once `cause` resolves, and says why if that is a failure.
    pub async fn begin_on(
        &self,
        cause: impl Future<Output = Option<Failure>>,
        spool: &Spool,
    ) -> Infallible {
        let failure = cause.await;
        if let Some(failure) = failure.as_ref().filter(|_| self.deadline().is_none()) {
            spool.notice(failure.message.clone());
        }
        self.begin(failure);
        pending().await
    }

    pub async fn begun(&self) {
        self.begun.wait().await;
    }

    /// When the grace period ends, if it has begun.
    pub fn deadline(&self) -> Option<Instant> {
        Some(self.begun.get()?.at + self.grace)
    }

    pub async fn overdue(&self) {
        sleep_until(self.begun.wait().await.at + self.grace).await;
    }

    /// An adapter knows that it was stopped, but not that a limit was the reason.
    pub fn explain(self, ending: Ending) -> Ending {
        match (ending, self.begun.into_inner().and_then(|begun| begun.failure)) {
            (Ending::Stopped, Some(failure)) => Ending::Failed(failure),
            (ending, _) => ending,
        }
    }
}

/// Looks out for a stop that comes from outside the run.
pub struct Watch {
    /// Catching these also gives the agent their default handling, even if the server ignored them.
    signals: [Signal; 3],
}

impl Watch {
    pub fn new() -> io::Result<Self> {
        let signals = [
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
            signal(SignalKind::hangup())?,
        ];
        Ok(Self { signals })
    }

    /// Resolves to the signal's name.
    pub async fn signalled(&mut self) -> &'static str {
        let [terminate, interrupt, hangup] = &mut self.signals;
        tokio::select! {
            _ = terminate.recv() => "SIGTERM",
            _ = interrupt.recv() => "SIGINT",
            _ = hangup.recv() => "SIGHUP",
        }
    }

    /// `None` is the server's request, which is no failure.
    pub async fn first_cause(mut self, post: &Post<'_>) -> Option<Failure> {
        tokio::select! {
            () = post.stop() => None,
            name = self.signalled() => {
                Some(Failure::new(FailureKind::Lost, format!("The run's supervisor was sent {name}")))
            }
        }
    }
}

/// Resolves when a program that starts now passes one of its limits. `subject` starts the sentence.
pub async fn past_a_limit(subject: &str, limits: TimeLimits, spool: &Spool) -> Failure {
    let message = tokio::select! {
        Some(limit) = overrun(limits.total) => format!("{subject} reached its time limit of {limit:?}"),
        Some(limit) = silence(limits.silence, spool) => format!("The agent was silent for {limit:?}, its limit"),
        else => pending().await,
    };
    Failure::new(FailureKind::Timeout, message)
}

async fn overrun(limit: Option<Duration>) -> Option<Duration> {
    sleep(limit?).await;
    limit
}

async fn silence(limit: Option<Duration>, spool: &Spool) -> Option<Duration> {
    let mut quiet_since = Instant::now();
    loop {
        sleep_until(quiet_since + limit?).await;
        match spool.last_output() {
            Some(later) if later > quiet_since => quiet_since = later,
            _ => return limit,
        }
    }
}
