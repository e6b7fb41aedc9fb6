//! Starting a supervisor, which does nothing until it has its orders. So it can start while its
//! run's claim is still on the way to the disk.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::{fs, sync::Arc, time::Duration};

use bulldog_adapters::variables;
use bulldog_control::{Credential, Error, lifecycle};
use bulldog_model::{id::RunId, refusal::Refusal, run::LogState};
use tokio::{sync::Notify, task::JoinHandle, time::sleep};

use super::{Node, blocking};
use crate::mailbox::{Chime, Mailbox, if_present, unstarted_runs};
use crate::orders::Orders;

/// A sweep looks into every kept run's directory, and a fault can repeat many times a second.
const SWEEP_PAUSE: Duration = Duration::from_secs(60);

pub type Summons = JoinHandle<io::Result<Supervisor>>;

pub struct Supervisor {
    pub process: Process,
    pub chime: Chime,
}

/// If it is dropped without orders, it is killed and reaped. That blocks for a moment, which the
/// store's writer bears when a commit fails.
pub struct Process(Child);

impl Supervisor {
    /// It blocks, and makes the run's directory.
    pub fn summon(node: &Node, mailbox: &Mailbox) -> io::Result<Self> {
        mailbox.open()?;
        let lock =
            mailbox.try_lock()?.ok_or_else(|| io::Error::other("the run already has one"))?;
        if mailbox.may_have_started()? {
            return Err(io::Error::other("the run has been started before"));
        }
        let (chime, bell) = mailbox.bell()?;
        let passed = [variables::BASIC, variables::NETWORK].concat();
        let process = Command::new(node.binary.install()?)
            .arg("supervise")
            .arg(mailbox.root())
            .current_dir("/")
            .env_clear()
            .envs(variables::select(&node.variables, &passed))
            .stdin(Stdio::piped())
            .stdout(bell)
            .stderr(lock)
            .spawn()
            .map(Process)?;
        Ok(Self { process, chime })
    }
}

impl Process {
    pub fn instruct(&mut self, orders: &Orders) -> io::Result<()> {
        let orders = serde_json::to_vec(orders)?;
        // If this fails the supervisor is dead, which its attendant finds out as it would at any time.
        self.0.stdin.take().map(|mut pipe| pipe.write_all(&orders));
        Ok(())
    }

    /// It blocks.
    pub fn wait(mut self) -> io::Result<()> {
        self.0.wait().map(drop)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.stdin.is_some() && self.0.kill().is_ok() {
            self.0.wait().ok();
        }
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
