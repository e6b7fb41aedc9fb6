//! The loops that follow other nodes' output, and remove what has expired or been deleted.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::{fs, path::Path, path::PathBuf, time::Duration};

use bulldog_control::{Credential::System, retention, run};
use bulldog_model::id::RunId;
use bulldog_model::retention::{Discard, FileKind, Retention};
use tokio::{sync::mpsc, task::JoinSet, time::sleep};

use crate::{Files, Result, blocking, output::Part};

const FIRST_SWEEP: Duration = Duration::from_secs(60);
const MIRROR_LIFE: Duration = Duration::from_secs(24 * 3600);
/// The least time between two fetches of a live log.
const FOLLOW_GAP: Duration = Duration::from_millis(100);
const FAULT_PAUSE: Duration = Duration::from_secs(30);

impl Files {
    /// The loops run until the set is dropped.
    pub fn keep_up(&self, keep: Retention) -> JoinSet<()> {
        let (printed, heard) = mpsc::channel(4_096);
        self.control().signals().on_printed_elsewhere(move |it| _ = printed.try_send(it.run));
        let mut loops = JoinSet::new();
        loops.spawn(self.clone().follow(heard));
        loops.spawn(self.clone().expire(keep));
        loops.spawn(self.clone().clear_away());
        loops
    }

    async fn follow(self, mut heard: mpsc::Receiver<RunId>) {
        let mut runs = Vec::new();
        while heard.recv_many(&mut runs, usize::MAX).await > 0 {
            let fetch = async |id: RunId| -> Result<_> {
                self.output(&self.control().query(System, id, run::get).await?.run).await
            };
            // A reader who asks for the log is told why it cannot be had.
            futures_util::future::join_all(
                runs.drain(..).collect::<HashSet<_>>().into_iter().map(fetch),
            )
            .await;
            sleep(FOLLOW_GAP).await;
        }
    }

    async fn expire(self, keep: Retention) {
        sleep(FIRST_SWEEP.min(keep.period())).await;
        loop {
            if let Err(error) = retention::sweep(self.control(), keep).await {
                tracing::warn!("cannot expire old records: {error}");
            }
            let mirrors = self.home().mirrors();
            if let Err(error) = blocking(move || if_there(remove_old(mirrors))).await {
                tracing::warn!("cannot remove old copies of other nodes' logs: {error}");
            }
            sleep(keep.period()).await;
        }
    }

    async fn clear_away(self) {
        loop {
            match self.discard_some().await {
                Ok(0) => self.control().signals().discards().await,
                Ok(_) => {}
                Err(error) => {
                    tracing::warn!("cannot remove discarded files, and will try again: {error}");
                    sleep(FAULT_PAUSE).await;
                }
            }
        }
    }

    async fn discard_some(&self) -> Result<usize> {
        let (home, control) = (self.home(), self.control());
        let discards = control.instance_query(System, retention::discards).await?;
        for &Discard { kind, id } in &discards {
            if kind == FileKind::Attachment {
                self.remove(&home.attachment(id.into())).await?;
                continue;
            }
            for part in Part::BOTH {
                self.remove(&part.of(&home.run(id.into()))).await?;
            }
            for folder in [home.run(id.into()), home.mirror(id.into())] {
                if_there(tokio::fs::remove_dir_all(folder.0).await)?;
            }
        }
        let count = discards.len();
        if count > 0 {
            retention::removed(control, discards).await?;
        }
        Ok(count)
    }

    /// Removes a file of the home, and its copy in the bucket.
    pub(crate) async fn remove(&self, file: &Path) -> Result<()> {
        if let Some(bucket) = &self.0.bucket {
            bucket.delete(file).await?;
        }
        Ok(if_there(tokio::fs::remove_file(file).await)?)
    }
}

fn remove_old(mirrors: PathBuf) -> io::Result<()> {
    for mirror in fs::read_dir(mirrors)? {
        let mirror = mirror?;
        if mirror.metadata()?.modified()?.elapsed().is_ok_and(|age| age > MIRROR_LIFE) {
            fs::remove_dir_all(mirror.path())?;
        }
    }
    Ok(())
}

fn if_there(removed: io::Result<()>) -> io::Result<()> {
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
