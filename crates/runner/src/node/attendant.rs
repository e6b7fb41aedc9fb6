//! One run's life in the server: prepare, launch, follow, finalize.
//!
//! It starts from what the database and the run's directory say, so a run that an earlier server
//! left at any step goes on from there.

use std::{io, sync::Arc, time::Duration};

use bulldog_control::dispatch::Ahead;
use bulldog_control::lifecycle::{self, Prepared};
use bulldog_control::{Command, Credential, Error, OutputFrame, Printed, Result, Target};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::run::{Fate, LogState, Run, Survival};
use bulldog_model::spool::{Ending, Report, RunResult};
use bulldog_model::{id::RunId, refusal::Refusal};
use tokio::time::{sleep, timeout};

use super::groundwork::{self, Groundwork, Laying};
use super::launch::{cannot_start, launch};
use super::reserve::Supervisor;
use super::retry::{Pauses, persist};
use super::tail::{BATCH_MAX, Tail};
use super::{Node, blocking, lease, relay::Relay, survival};
use crate::mailbox::{Chime, Mailbox};

/// A chatty agent's rings are answered this many at a time, with a pause in between.
const BURST: u64 = 16;
const BURST_PAUSE: Duration = Duration::from_millis(10);
/// Recording that the agent has started would otherwise compete with its start for a core.
const HEAD_START: Duration = Duration::from_millis(5);
/// How long the directory of a lost claim may stay locked. Past it, the run fails.
const STRAY_WAIT: Duration = Duration::from_secs(10);

pub struct Attendant {
    node: Arc<Node>,
    run: Run,
    mailbox: Mailbox,
    log: Tail,
    /// The supervisor, once it has let go of the run and is free for another.
    freed: Option<Supervisor>,
}

/// How a run ended, and what survived if that was ever in doubt.
#[derive(Clone)]
struct End {
    result: RunResult,
    survival: Option<Survival>,
}

/// Whether this server saw the supervisor die.
#[derive(Clone, Copy, PartialEq)]
enum Death {
    Witnessed,
    Discovered,
}

impl Attendant {
    pub fn new(node: Arc<Node>, run: Run) -> Self {
        let mailbox = Mailbox(node.home().run(run.id));
        Self { log: Tail { path: mailbox.0.log(), offset: 0 }, node, run, mailbox, freed: None }
    }

    pub async fn attend(mut self, relay: Relay, ahead: Option<Ahead<Laying>>) {
        let mailbox = self.mailbox.clone();
        let end = tokio::select! {
            end = self.see_through(ahead) => end,
            never = relay.deliver_to(&mailbox) => match never {},
        };
        if let Err(error) = blocking(move || mailbox.close()).await {
            tracing::warn!("cannot remove the run's scratch files: {error}");
        }
        let finalize = move |cx: &mut Command<'_>, id| {
            end.map(|end| lifecycle::finalize(cx, id, end.result, end.survival)).transpose()?;
            lifecycle::ending(cx, id)
        };
        let ending = self.command("finalize", finalize).await;
        self.freed.take().into_iter().for_each(|it| self.node.reserve.put(it));
        let Some((status, log)) = ending else { return };
        tracing::info!(%status, "the run has ended");
        if log == LogState::Due {
            persist("copy the log to the bucket", || self.node.files.archive(self.run.id)).await;
            self.command("record that the log is kept", lifecycle::keep_log).await;
        } else if log == LogState::Open {
            groundwork::clear(&self.node, self.run.id).await;
        }
    }

    /// `None` if the run turns out to have ended already.
    async fn see_through(&mut self, ahead: Option<Ahead<Laying>>) -> Option<End> {
        if self.run.prepared_at.is_some()
            && let Some(end) = self.recover().await
        {
            return Some(end);
        }
        let (prepared, laid) = self.prepare(ahead).await?;
        self.run = prepared.run.clone();
        lease::held(&self.node.lease, prepared.term).await;
        tracing::info!(agent = prepared.agent.name(), "the run starts");
        let node = Arc::clone(&self.node);
        let launch = move |mailbox: &Mailbox| Ok(launch(&node, mailbox, prepared, laid));
        let launched = self.with_mailbox(launch).await;
        let launched = launched.unwrap_or_else(|error| Err(cannot_start(&error)));
        let (supervisor, chime) = match launched {
            Ok(launched) => launched,
            Err(failure) => return Some(End { result: self.unheard(failure), survival: None }),
        };
        sleep(HEAD_START).await;
        self.follow(chime).await;
        self.freed = blocking(move || Ok(supervisor.outlast_run())).await.ok().flatten();
        Some(self.conclude(Death::Witnessed).await)
    }

    /// With the groundwork that was laid for it, if any was.
    async fn prepare(
        &self,
        ahead: Option<Ahead<Laying>>,
    ) -> Option<(Prepared, Option<Groundwork>)> {
        let (prepared, laid) = match ahead {
            Some(Ahead { prepared, begun }) => {
                (prepared.await.ok(), begun.await.ok().and_then(io::Result::ok))
            }
            None => (None, None),
        };
        if laid.is_none() {
            timeout(STRAY_WAIT, self.outlast_supervisor()).await.ok();
        }
        let prepared = match prepared {
            Some(prepared) => prepared,
            None => self.command("prepare", lifecycle::prepare).await.flatten(),
        };
        Some((prepared?, laid))
    }

    async fn outlast_supervisor(&self) {
        let mut pauses = Pauses::default();
        while self.inspect(Mailbox::is_supervised).await {
            pauses.wait().await;
        }
    }

    /// Takes up a run that an earlier server prepared. `None` if its agent never started.
    async fn recover(&mut self) -> Option<End> {
        self.log.skip_to_last(0);
        let (chime, alive) = self
            .inspect(|mailbox| {
                mailbox.open()?;
                Ok((mailbox.bell()?.0, mailbox.is_supervised()?))
            })
            .await;
        if alive {
            if self.may_have_started().await {
                let survival = survival::assess(&self.run, Fate::Survived);
                self.command("adopt", move |cx, id| lifecycle::adopt(cx, id, survival)).await;
            }
            self.follow(chime).await;
            // A dying process closes its files one by one.
            self.outlast_supervisor().await;
        }
        match self.may_have_started().await {
            true => {
                Some(self.conclude(if alive { Death::Witnessed } else { Death::Discovered }).await)
            }
            false => None,
        }
    }

    async fn may_have_started(&self) -> bool {
        self.run.invoked_at.is_some() || self.inspect(Mailbox::may_have_started).await
    }

    /// Returns when the supervisor has let go of the run, or died.
    async fn follow(&mut self, mut chime: Chime) {
        for rings in 1.. {
            self.catch_up().await;
            if !chime.rung().await {
                return;
            }
            if rings % BURST == 0 {
                sleep(BURST_PAUSE).await;
            }
        }
    }

    async fn catch_up(&mut self) {
        self.publish_output().await;
        let mut tail = Tail { path: self.mailbox.reports(), offset: self.run.reports_offset };
        while tail.unread() > 0 {
            let reading = tail.clone();
            let (reports, end) = self.inspect(move |_| reading.batch::<Report>()).await;
            if end == tail.offset {
                return;
            }
            for report in &reports {
                match report {
                    Report::Session { id } => self.run.session_after = Some(id.clone()),
                    Report::Remote { live } => self.run.runtime.remote_live = *live,
                    _ => {}
                }
            }
            self.command("record a report", move |cx, id| lifecycle::report(cx, id, reports, end))
                .await;
            (tail.offset, self.run.reports_offset) = (end, end);
        }
    }

    /// The live stream skips what it cannot keep up with. The log has all of it.
    async fn publish_output(&mut self) {
        let (signals, run) = (self.node.control.signals(), &self.run);
        if self.log.unread() > 0 {
            signals.announce_printed(Printed { company: run.company_id, run: run.id });
        }
        self.log.skip_to_last(if signals.wants_output(run.company_id) { BATCH_MAX } else { 0 });
        let log = self.log.clone();
        if log.unread() > 0
            && let Ok((lines, end)) = blocking(move || log.batch()).await
        {
            self.log.offset = end;
            for line in lines {
                let frame = OutputFrame { run: run.id, agent: run.agent_id, line };
                signals.publish_output(run.company_id, frame);
            }
        }
    }

    /// Reads how a run ended, once no supervisor has it.
    async fn conclude(&mut self, death: Death) -> End {
        self.catch_up().await;
        if let Some(result) = self.inspect(Mailbox::result).await {
            let unseen = death == Death::Discovered;
            let survival = unseen.then(|| survival::after_result(&self.run, &result));
            return End { result, survival };
        }
        if let Some(mut lineage) = self.inspect(Mailbox::lineage).await {
            if death == Death::Witnessed {
                lineage.just_died();
            }
            survival::end_survivors(lineage).await;
        }
        let why = self.mailbox.last_words().map(|words| format!(": {words}")).unwrap_or_default();
        let lost = Failure::new(FailureKind::Lost, format!("The run's supervisor died{why}"));
        End {
            // A session is reported only once the model has answered its briefing.
            result: RunResult { briefed: self.run.session_after.is_some(), ..self.unheard(lost) },
            survival: Some(survival::assess(&self.run, Fate::Lost)),
        }
    }

    fn unheard(&self, failure: Failure) -> RunResult {
        RunResult::unheard(Ending::Failed(failure), self.node.control.now())
    }

    /// Runs a command on the run until it commits. `None` if the run no longer exists.
    async fn command<T: Send + 'static>(
        &self,
        what: &str,
        command: impl FnOnce(&mut Command<'_>, RunId) -> Result<T> + Clone + Send + 'static,
    ) -> Option<T> {
        let attempt = || {
            let answer =
                self.node.control.command(Credential::System, self.run.id, command.clone());
            async {
                match answer.await {
                    Err(Error::Refused(Refusal::NotFound(RunId::NOUN))) => Ok(None),
                    other => other.map(Some),
                }
            }
        };
        persist(what, attempt).await
    }

    /// Looks in the run's directory until that works.
    async fn inspect<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Mailbox) -> io::Result<T> + Clone + Send + 'static,
    ) -> T {
        persist("read the run's directory", || self.with_mailbox(look.clone())).await
    }

    async fn with_mailbox<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Mailbox) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let mailbox = self.mailbox.clone();
        blocking(move || work(&mailbox)).await
    }
}
