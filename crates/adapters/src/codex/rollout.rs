//! Codex's own record of a thread. It has what the events lack: the usage of a run that fails or is
//! stopped, the size of the context, the model, and what an edit changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use serde::Deserialize;
use walkdir::WalkDir;

use super::events::{Status, Tokens};
use crate::{coding::lines::LINE_MAX, plain_file};

#[derive(Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
pub enum Record {
    SessionMeta {
        cli_version: String,
    },
    TurnContext {
        model: String,
    },
    /// One for each reply. Its total, unlike the final event's, keeps the last reply of a killed run.
    #[serde(rename = "token_usage_record")]
    Reply {
        usage: Tokens,
        thread_token_usage: Tokens,
    },
    #[serde(rename = "event_msg")]
    Item {
        item: Item,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum Item {
    FileChange { changes: Changes, status: Status },
}

/// By path.
pub type Changes = BTreeMap<String, Change>;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    Add { content: String },
    Delete { content: String },
    Update { unified_diff: String },
}

/// Follows the file as it grows.
pub struct Rollout {
    file: BufReader<File>,
    /// The start of a line that is still being written.
    partial: Vec<u8>,
}

impl Rollout {
    /// `None` until Codex has made it.
    pub fn open(home: &Path, thread: &str) -> Option<Self> {
        let name_ends = format!("-{thread}.jsonl");
        // The folders are dates, and so the newest are looked in first.
        let walk = WalkDir::new(home.join("sessions")).sort_by(|a, b| b.path().cmp(a.path()));
        let found = walk.into_iter().flatten().find(|entry| {
            entry.file_type().is_file() && entry.file_name().to_string_lossy().ends_with(&name_ends)
        })?;
        let file = plain_file::open(found.path()).ok()??;
        Some(Self { file: BufReader::new(file), partial: Vec::new() })
    }

    pub fn without_its_past(mut self) -> Option<Self> {
        self.file.seek(SeekFrom::End(0)).ok().map(|_| self)
    }

    /// `None` if no more is there for now. A line that is too long comes in pieces.
    pub fn next_line(&mut self) -> Option<String> {
        let room = (LINE_MAX - self.partial.len()) as u64;
        std::io::Read::take(&mut self.file, room).read_until(b'\n', &mut self.partial).ok()?;
        let is_whole = self.partial.ends_with(b"\n") || self.partial.len() == LINE_MAX;
        is_whole.then(|| String::from_utf8_lossy(&std::mem::take(&mut self.partial)).into_owned())
    }
}
