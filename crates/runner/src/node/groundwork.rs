//! Making a run's directory, which can be done while the run's claim is still on the way to the disk,
//! and clearing it if that claim is lost.

use std::{fs, io, sync::Arc, time::Duration};

use bulldog_control::{Credential, Error, lifecycle};
use bulldog_model::{id::RunId, refusal::Refusal, run::LogState};
use tokio::{sync::Notify, task::JoinHandle, time::sleep};

use super::{Node, blocking};
use crate::line::Ties;
use crate::mailbox::{Chime, Mailbox, if_present, unstarted_runs};

/// A sweep looks into every kept run's directory, and a fault can repeat many times a second.
const SWEEP_PAUSE: Duration = Duration::from_secs(60);

pub type Laying = JoinHandle<io::Result<Groundwork>>;

/// A run's directory, locked and ready for a supervisor.
pub struct Groundwork {
    pub ties: Ties,
    pub chime: Chime,
}

impl Groundwork {
    /// It blocks.
    pub fn lay(mailbox: &Mailbox) -> io::Result<Self> {
        mailbox.open()?;
        let lock =
            mailbox.try_lock()?.ok_or_else(|| io::Error::other("the run already has one"))?;
        if mailbox.may_have_started()? {
            return Err(io::Error::other("the run has been started before"));
        }
        mailbox.furnish()?;
        let (chime, bell) = mailbox.bell()?;
        Ok(Self { ties: Ties { bell: bell.into(), lock: lock.into() }, chime })
    }
}

/// Clears the directories that lost claims have left, each time that a claim may have been lost.
pub async fn sweep(node: Arc<Node>, doubt: Arc<Notify>) {
    loop {
        doubt.notified().await;
        let home = node.home().clone();
        let failed = |error: &_| tracing::warn!("cannot look for lost claims: {error}");
        let unstarted = blocking(move || unstarted_runs(&home)).await.inspect_err(failed);
        for run in unstarted.unwrap_or_default() {
            clear(&node, run).await;
        }
        sleep(SWEEP_PAUSE).await;
    }
}

/// Removes the directory of a run that was never stored, or that ended with no log. No log's expiry
/// would take it along.
pub async fn clear(node: &Node, run: RunId) {
    // A query could overtake the commit that makes the run. A command cannot.
    let ending = node.control.command(Credential::System, run, |cx, id| lifecycle::ending(cx, id));
    let is_unused = match ending.await {
        Ok((status, log)) => status.is_terminal() && log == LogState::Open,
        Err(error) => matches!(error, Error::Refused(Refusal::NotFound(_))),
    };
    let folder = node.home().run(run).0;
    if is_unused && let Err(error) = blocking(|| if_present(fs::remove_dir_all(folder))).await {
        tracing::warn!(run_id = %run, "cannot remove the run's directory: {error}");
    }
}
