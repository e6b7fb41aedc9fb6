//! Runs' logs and transcripts. Those from elsewhere are mirrored in this node's home, so that
//! every reader has plain files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use axum::body::Bytes;
use bulldog_control::OutputFrame;
use bulldog_model::run::{LogState, Run};
use bulldog_model::{home::RunDir, id::RunId};

use crate::{Error, Files, Result, blocking};

/// Marks a mirror to which nothing more will come.
const WHOLE: &str = "whole";
/// The live stream skips all but this much of what arrives at once.
const PUBLISHED_MAX: usize = 512 * 1024;

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Log,
    Transcript,
}

impl Part {
    pub const BOTH: [Self; 2] = [Self::Log, Self::Transcript];

    pub fn of(self, run: &RunDir) -> PathBuf {
        if self == Self::Log { run.log() } else { run.transcript() }
    }

    fn name(self) -> &'static str {
        if self == Self::Log { "log" } else { "transcript" }
    }
}

impl Files {
    /// What this node has of the run's output, without fetching more.
    pub fn at_hand(&self, run: &Run) -> RunDir {
        let own = self.home().run(run.id);
        if own.0.exists() { own } else { self.home().mirror(run.id) }
    }

    /// All of the run's output so far.
    pub async fn output(&self, run: &Run) -> Result<RunDir> {
        let folder = self.at_hand(run);
        let has_none = run.prepared_at.is_none() || run.log_state == LogState::Expired;
        if has_none || folder != self.home().mirror(run.id) {
            return Ok(folder);
        }
        let _turn = self.0.turns[run.id.0.as_u128() as usize % self.0.turns.len()].lock().await;
        if !folder.0.join(WHOLE).exists() {
            for part in Part::BOTH {
                self.mirror(run, part).await?;
            }
            if run.log_state == LogState::Kept && folder.0.exists() {
                File::create(folder.0.join(WHOLE))?;
            }
        }
        Ok(folder)
    }

    async fn mirror(&self, run: &Run, part: Part) -> Result<()> {
        let path = part.of(&self.home().mirror(run.id));
        let length = path.metadata().map_or(0, |file| file.len());
        let Some(news) = self.fetch(run, part, length).await?.filter(|it| !it.is_empty()) else {
            return Ok(());
        };
        let appended = news.clone();
        blocking(move || append(path, length, &appended)).await?;
        if part == Part::Log && !run.status.is_terminal() {
            let recent = &news[news.len().saturating_sub(PUBLISHED_MAX)..];
            for line in recent.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice) {
                let frame = OutputFrame { run: run.id, agent: run.agent_id, line };
                self.control().signals().publish_output(run.company_id, frame);
            }
        }
        Ok(())
    }

    async fn fetch(&self, run: &Run, part: Part, offset: u64) -> Result<Option<Bytes>> {
        let mut fault = Ok(None);
        if let Some(bucket) = self.0.bucket.as_ref().filter(|_| run.log_state == LogState::Kept) {
            match bucket.get(&part.of(&self.home().run(run.id))).await {
                Ok(Some(all)) => return Ok(Some(all.slice(all.len().min(offset as usize)..))),
                other => fault = other.map_err(Error::from),
            }
        }
        match run.node.as_ref().filter(|node| **node != self.control().config().node) {
            Some(node) => {
                self.ask(node, &format!("runs/{}/{}/{offset}", run.id, part.name())).await
            }
            None => fault,
        }
    }

    /// Copies the output of a run that has ended on this node to the bucket, if there is one.
    pub async fn archive(&self, run: RunId) -> Result<()> {
        let Some(bucket) = &self.0.bucket else { return Ok(()) };
        for path in Part::BOTH.map(|part| part.of(&self.home().run(run))) {
            let bytes = match tokio::fs::read(&path).await {
                Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
                read => read?,
            };
            bucket.put(&path, bytes.into()).await?;
        }
        Ok(())
    }
}

/// All of it or none, so that the next fetch starts on a line.
fn append(path: PathBuf, length: u64, bytes: &[u8]) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = File::options().create(true).append(true).open(path)?;
    file.write_all(bytes).inspect_err(|_| drop(file.set_len(length)))
}
