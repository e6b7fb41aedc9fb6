//! Starting a supervisor, which does nothing until it has its orders. So it can start while its
//! run's claim is still on the way to the disk.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::{fs, sync::Arc};

use bulldog_adapters::variables;
use bulldog_control::{Credential, Error};
use bulldog_model::refusal::Refusal;
use tokio::task::JoinHandle;

use super::{Node, blocking, kit};
use crate::mailbox::{Chime, Mailbox, unstarted_runs};
use crate::orders::Orders;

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
        kit::make_room(&mailbox.kit()).map(|()| Self { process, chime })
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

/// Removes the directories that were made for runs whose own commit was then lost.
pub async fn clear_away(node: Arc<Node>) {
    let cleared = async {
        let home = node.home().clone();
        for run in blocking(move || unstarted_runs(&home)).await? {
            // A query could overtake the commit that makes the run. A command cannot.
            let found = node.control.command(Credential::System, run, |_, _| Ok(())).await;
            if let Err(Error::Refused(Refusal::NotFound(_))) = found {
                let folder = node.home().run(run);
                blocking(move || fs::remove_dir_all(folder.0)).await?;
            }
        }
        io::Result::Ok(())
    };
    if let Err(error) = cleared.await {
        tracing::warn!("cannot remove the directories of lost claims: {error}");
    }
}
