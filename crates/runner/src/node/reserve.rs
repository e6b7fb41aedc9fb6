//! Supervisors that wait for a run. Starting one costs as much as all else that a short run asks of
//! Bulldog, so one that is free takes the next.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bulldog_adapters::variables;
use rustix::process::{Pid, Signal, kill_process};
use tokio::{sync::Notify, time::sleep};

use super::{Node, blocking};
use crate::line::{Line, Ties};
use crate::orders::Orders;

/// The longest that a free supervisor keeps what its last run left in its memory.
const REFRESH_PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Reserve {
    free: Mutex<Vec<Supervisor>>,
    changed: Notify,
}

/// If it is dropped, it finishes the run that it has and exits.
pub struct Supervisor {
    process: Child,
    line: Line,
}

impl Reserve {
    /// Only once its last run is finalized: until then, that run's lineage could be taken for the
    /// list of processes to end, and it names this supervisor.
    pub fn put(&self, supervisor: Supervisor) {
        self.free().push(supervisor);
        self.changed.notify_one();
    }

    fn take(&self) -> Option<Supervisor> {
        self.changed.notify_one();
        self.free().pop()
    }

    fn free(&self) -> MutexGuard<'_, Vec<Supervisor>> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Supervisor {
    /// Gives the orders to a free supervisor, or to a new one. It blocks.
    pub fn engage(node: &Node, orders: &Orders, ties: Ties) -> io::Result<Self> {
        let orders = orders.write()?;
        while let Some(free) = node.reserve.take() {
            free.rouse();
            match free.line.send(&orders, &ties) {
                Ok(()) => return Ok(free),
                Err(_died_waiting) => free.dismiss(),
            }
        }
        let new = Self::start(node)?;
        match new.line.send(&orders, &ties) {
            Ok(()) => Ok(new),
            Err(error) => {
                new.dismiss();
                Err(error)
            }
        }
    }

    /// Blocks until it has let go of its run. `None` if it did so by exiting.
    pub fn outlast_run(self) -> Option<Self> {
        if self.line.hears_free() {
            return Some(self);
        }
        self.dismiss();
        None
    }

    fn start(node: &Node) -> io::Result<Self> {
        let (line, other_end) = Line::pair()?;
        let passed = [variables::BASIC, variables::NETWORK].concat();
        let process = Command::new(node.binary.install()?)
            .arg("supervise")
            .arg(node.home().root())
            .current_dir("/")
            .env_clear()
            .envs(variables::select(&node.variables, &passed))
            .stdin(other_end)
            .stdout(Stdio::null())
            .spawn()?;
        Ok(Self { process, line })
    }

    /// One that somebody has stopped would neither take its orders nor exit.
    fn rouse(&self) {
        kill_process(Pid::from_child(&self.process), Signal::CONT).ok();
    }

    fn dismiss(self) {
        self.rouse();
        let Self { mut process, line } = self;
        drop(line);
        process.wait().ok();
    }
}

/// Some time after a run has begun or ended, replaces all the free supervisors with one new one.
pub async fn refresh(node: Arc<Node>) {
    loop {
        node.reserve.changed.notified().await;
        sleep(REFRESH_PAUSE).await;
        let node = Arc::clone(&node);
        let replace = move || {
            let new = Supervisor::start(&node)
                .inspect_err(|error| tracing::warn!("cannot start a spare supervisor: {error}"));
            let used = std::mem::replace(&mut *node.reserve.free(), Vec::from_iter(new));
            used.into_iter().for_each(Supervisor::dismiss);
            Ok(())
        };
        blocking(replace).await.ok();
    }
}
