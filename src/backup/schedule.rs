//! Backups on a schedule. Each is a process of its own, so that one which hangs can be ended.

use std::{fs, io, path::PathBuf, process::Stdio, time::Duration, time::SystemTime};

use bulldog_control::Location;
use bulldog_model::{home::Home, text, time::Timestamp};
use bulldog_telemetry::Metrics;
use clap::{Args, value_parser};
use tokio::process::Command;
use tokio::task::{block_in_place, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::{Backup, Destination, Folder, Occasion, note_trouble};
use crate::server::{records::Records, settings::whole_seconds};

/// A failed backup is tried again after this, unless the next is due sooner.
const RETRY: Duration = Duration::from_secs(15 * 60);
/// Timers stand still while a laptop sleeps, so a long wait is checked against the calendar.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Args)]
#[command(next_help_heading = "Backups")]
pub struct Schedule {
    /// Take a backup this often
    #[arg(long, env = "BULLDOG_BACKUP_EVERY", value_name = "TIME", value_parser = whole_seconds)]
    backup_every: Option<Duration>,

    /// How many of the scheduled ones are kept
    #[arg(long, env = "BULLDOG_BACKUP_KEEP", value_name = "N", default_value_t = 7)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    backup_keep: u32,

    /// How long one may take before it is ended and counts as failed
    #[arg(long, env = "BULLDOG_BACKUP_TIMEOUT", value_name = "TIME", value_parser = whole_seconds)]
    #[arg(default_value = "1h")]
    backup_timeout: Duration,

    #[command(flatten)]
    destination: Destination,
}

impl Schedule {
    pub fn folder(&self, home: &Home) -> Folder {
        self.destination.folder(home)
    }

    /// `program` gives this program's path, and may block.
    pub fn keep<P: Fn() -> io::Result<PathBuf> + Send + Sync>(
        &self,
        records: &Records,
        program: P,
        metrics: Metrics,
    ) -> impl Future<Output = ()> + use<P> {
        let Self { backup_every, backup_keep, backup_timeout, .. } = *self;
        let job = Job {
            folder: self.folder(&records.home),
            home: records.home.clone(),
            node: records.node.clone(),
            location: records.location.clone(),
            keep: backup_keep as usize,
        };
        async move {
            let Some(every) = backup_every else { return };
            let last =
                timeout(backup_timeout, job.prune()).await.ok().and_then(Result::ok).flatten();
            last.into_iter().for_each(|at| metrics.note_good_backup(at));
            let mut due = last.map_or_else(now, |last| last + every);
            loop {
                while due > now() {
                    sleep(due.since(now()).min(LONGEST_WAIT)).await;
                }
                let attempt = async {
                    job.run(block_in_place(&program)?).await?;
                    job.prune().await
                };
                let late =
                    |_| Err(io::Error::other(format!("it was ended after {backup_timeout:?}")));
                let outcome = timeout(backup_timeout, attempt).await.unwrap_or_else(late);
                metrics.count_backup(outcome.is_ok());
                due = now() + if outcome.is_ok() { every } else { every.min(RETRY) };
                match outcome {
                    Ok(taken) => taken.into_iter().for_each(|at| metrics.note_good_backup(at)),
                    Err(why) => {
                        tracing::error!("a scheduled backup failed: {why}");
                        let said = format!("the backup of {} failed: {why}", now().in_words());
                        block_in_place(|| note_trouble(&job.home, &said));
                    }
                }
            }
        }
    }
}

struct Job {
    folder: Folder,
    home: Home,
    node: String,
    location: Location,
    keep: usize,
}

impl Job {
    async fn run(&self, program: PathBuf) -> io::Result<()> {
        let url = if let Location::Postgres(url) = &self.location { url.as_str() } else { "" };
        let mut backup = Command::new(program);
        backup.args(["backup", "--occasion", "scheduled", "--node-name", &self.node]);
        backup.arg("--home").arg(self.home.root()).arg("--backup-dir").arg(&self.folder.0);
        backup.env("BULLDOG_DATABASE_URL", url).stdin(Stdio::null()).kill_on_drop(true);
        let ended = backup.output().await?;
        let said = String::from_utf8_lossy(&ended.stderr);
        let why =
            said.lines().next().map(|line| text::gist(line.trim_start_matches("error: "), 500));
        match ended.status.success() {
            true => Ok(()),
            false => Err(io::Error::other(why.unwrap_or_else(|| ended.status.to_string()))),
        }
    }

    /// Removes this node's scheduled backups but the newest few, and says when the newest was taken.
    async fn prune(&self) -> io::Result<Option<Timestamp>> {
        let (folder, node, keep) = (self.folder.clone(), self.node.clone(), self.keep);
        let prune = move || {
            let mut own = folder.list()?;
            own.retain(|it| {
                it.manifest.occasion == Occasion::Scheduled && it.manifest.node == node
            });
            for Backup { path, .. } in own.iter().rev().skip(keep) {
                // Half a backup must not be listed as good.
                fs::remove_file(path.join(super::MANIFEST))?;
                fs::remove_dir_all(path)?;
            }
            Ok(own.last().map(|newest| newest.manifest.taken_at))
        };
        spawn_blocking(prune).await?
    }
}

fn now() -> Timestamp {
    SystemTime::now().into()
}
