//! The loop that claims runs. It sleeps until a commit, or the next due time, gives it work.

use std::{collections::HashMap, future::pending, sync::Arc, time::Duration};

use bulldog_control::dispatch::{self, Ahead, Begin};
use bulldog_control::{Credential, Result, Standby, audit};
use bulldog_model::{id::RunId, run::Run};
use tokio::task::{self, JoinSet};
use tokio::{runtime::Handle, sync::Notify, time::sleep};
use tracing::Instrument;

use super::groundwork::{self, Groundwork, Laying};
use super::{Node, attendant::Attendant, relay::Relay, retry::Pauses};
use crate::mailbox::Mailbox;

/// Timers stand still while a laptop sleeps, so a long wait is checked against the calendar.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How long after some activity the backstop audit looks at it.
const AUDIT_DELAY: Duration = Duration::from_secs(10 * 60);

pub fn start(node: Arc<Node>) -> JoinSet<()> {
    let (mut tasks, activity) = (JoinSet::new(), Arc::new(Notify::new()));
    tasks.spawn(backstop(Arc::clone(&node), Arc::clone(&activity)));
    let doubt = Arc::new(Notify::new());
    tasks.spawn(groundwork::sweep(Arc::clone(&node), Arc::clone(&doubt)));
    let (home, runtime) = (node.home().clone(), Handle::current());
    let begin: Begin<Laying> = Arc::new(move |run| {
        let mailbox = Mailbox(home.run(run));
        runtime.spawn_blocking(move || Groundwork::lay(&mailbox))
    });
    let (live, attendants) = (HashMap::new(), JoinSet::new());
    let dispatcher = Dispatcher { node, live, attendants, begin, standby: None, doubt };
    tasks.spawn(dispatcher.run(activity));
    tasks
}

async fn backstop(node: Arc<Node>, activity: Arc<Notify>) {
    loop {
        activity.notified().await;
        sleep(AUDIT_DELAY).await;
        if let Err(error) = audit::backstop(&node.control).await {
            tracing::warn!("cannot audit: {error}");
            activity.notify_one();
        }
    }
}

struct Dispatcher {
    node: Arc<Node>,
    live: HashMap<RunId, Live>,
    attendants: JoinSet<()>,
    begin: Begin<Laying>,
    standby: Option<Standby<Laying>>,
    /// Calls for a sweep.
    doubt: Arc<Notify>,
}

/// A run may be running with nobody attending it.
struct Doubt;

struct Live {
    attendant: task::Id,
    relay: Relay,
}

impl Dispatcher {
    async fn run(mut self, activity: Arc<Notify>) {
        let mut pauses = Pauses::default();
        // At the start, and after any fault, a run may be running with nobody attending it.
        let mut in_doubt = true;
        loop {
            let outcome = self.pass(in_doubt).await;
            in_doubt = outcome.is_err();
            let wait = match outcome {
                Ok(wait) => {
                    pauses = Pauses::default();
                    wait
                }
                Err(error) => {
                    pauses.complain("dispatch", &error);
                    Some(pauses.longer())
                }
            };
            in_doubt |= self.rest(wait, &activity).await.is_err();
        }
    }

    /// Returns how long it is until something falls due.
    async fn pass(&mut self, in_doubt: bool) -> Result<Option<Duration>> {
        let node = Arc::clone(&self.node);
        let control = &node.control;
        if let Some(standby) = self.standby.take() {
            standby.end().await?.into_iter().for_each(|it| self.attend(it.run, it.ahead));
        }
        if in_doubt {
            let running =
                control.instance_query(Credential::System, dispatch::running_here).await?;
            if running.is_empty()
                && let Err(error) = node.binary.remove_other_versions()
            {
                tracing::warn!("cannot remove the binaries of earlier versions: {error}");
            }
            running.into_iter().for_each(|run| self.attend(run, None));
            self.doubt.notify_one();
        }
        let begin = Arc::clone(&self.begin);
        let pass = dispatch::pass(control, &begin, |it| self.attend(it.run, it.ahead)).await?;
        self.standby = pass.standby;
        pass.stopping.into_iter().for_each(|run| self.relay_stop(run));
        for (run, callback) in pass.called_back {
            if let Some(live) = self.live.get(&run) {
                live.relay.call_back(callback);
            }
        }
        let due = pass.next_due.map(|due| due.since(control.now()).min(LONGEST_WAIT));
        // Another node's signal may be lost.
        let recheck = control.is_shared().then(|| control.config().limits.lease.renewal());
        Ok(due.into_iter().chain(recheck).min())
    }

    /// Fails if an attendant has panicked, or the standby's claim has failed.
    async fn rest(&mut self, wait: Option<Duration>, activity: &Notify) -> Result<(), Doubt> {
        let mut due = std::pin::pin!(async {
            match wait {
                Some(wait) => sleep(wait).await,
                None => pending().await,
            }
        });
        loop {
            tokio::select! {
                () = &mut due => return Ok(()),
                Some(answer) = async { Some(self.standby.as_mut()?.answer().await) } => {
                    self.standby = None;
                    let failed = |error| tracing::warn!("cannot claim a run: {error}");
                    let claimed = answer.map_err(failed).map_err(|()| Doubt)?;
                    // Only a claim signals work, and so brings the pass that posts the next standby.
                    if claimed.is_empty() {
                        return Ok(());
                    }
                    claimed.into_iter().for_each(|it| self.attend(it.run, it.ahead));
                }
                () = self.node.control.signals().work() => {
                    activity.notify_one();
                    return Ok(());
                }
                Some(ended) = self.attendants.join_next_with_id() => {
                    let id = ended.as_ref().map_or_else(task::JoinError::id, |(id, ())| *id);
                    self.live.retain(|_, live| live.attendant != id);
                    ended.map_err(|_| Doubt)?;
                }
            }
        }
    }

    fn attend(&mut self, run: Run, ahead: Option<Ahead<Laying>>) {
        let (id, stopping) = (run.id, run.stop.is_some());
        self.live.entry(id).or_insert_with(|| {
            let relay = Relay::default();
            let issue_id = run.issue_id.map(tracing::field::display);
            let span = tracing::error_span!("run", run_id = %id, issue_id);
            let work = Attendant::new(Arc::clone(&self.node), run).attend(relay.clone(), ahead);
            let task = self.attendants.spawn(work.instrument(span));
            Live { attendant: task.id(), relay }
        });
        if stopping {
            self.relay_stop(id);
        }
    }

    fn relay_stop(&self, run: RunId) {
        if let Some(live) = self.live.get(&run) {
            live.relay.stop();
        }
    }
}
