//! The untracked files that setting a worktree up left in it, which are nobody's work.
//!
//! A copy, such as `.env`, never becomes work. What provisioning made does, once it is edited.

use std::collections::HashMap;
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::{Path, PathBuf};
use std::{ffi::OsStr, fs};

use bulldog_model::text;

use crate::status::{Change, Status};
use crate::{Result, error::if_present, tree::Tree};

/// In the worktree's record: a stamp, a space, a path and a NUL for each.
const LIST: &str = "bulldog-fixtures";
/// The stamp of a copy.
const COPY: &str = "copy";
/// A larger file is judged by its size and time.
const READ_MAX: u64 = 4 << 20;

pub struct Fixtures<'a> {
    tree: &'a Tree,
    stamps: HashMap<PathBuf, String>,
}

impl<'a> Fixtures<'a> {
    pub fn of(tree: &'a Tree) -> Result<Self> {
        let list = if_present(fs::read(tree.record.join(LIST)))?.unwrap_or_default();
        let parse = |record: &[u8]| {
            let (stamp, path) = record.split_at(record.iter().position(|byte| *byte == b' ')?);
            Some((
                OsStr::from_bytes(&path[1..]).into(),
                String::from_utf8_lossy(stamp).into_owned(),
            ))
        };
        Ok(Self { tree, stamps: list.split(|byte| *byte == 0).filter_map(parse).collect() })
    }

    /// Adds these copies, and all that is untracked as it is now.
    pub fn record(mut self, copies: Vec<PathBuf>) -> Result<()> {
        self.stamps.extend(copies.into_iter().map(|path| (path, COPY.to_owned())));
        for entry in Status::of(&self.tree.git)?.entries {
            if entry.change == Change::Untracked && !self.is_copy(&entry.path) {
                let stamp = self.stamp(&entry.path);
                self.stamps.insert(entry.path, stamp);
            }
        }
        let records = self
            .stamps
            .iter()
            .flat_map(|(path, stamp)| [stamp.as_bytes(), b" ", path.as_os_str().as_bytes(), b"\0"]);
        Ok(self.tree.note(LIST, &records.collect::<Vec<_>>().concat())?)
    }

    /// Whether or not it has been edited.
    pub fn lists(&self, path: &Path) -> bool {
        self.stamps.contains_key(path)
    }

    pub fn is_copy(&self, path: &Path) -> bool {
        self.stamps.get(path).is_some_and(|stamp| stamp == COPY)
    }

    pub fn is_still_one(&self, path: &Path) -> bool {
        self.stamps.get(path).is_some_and(|stamp| stamp == COPY || *stamp == self.stamp(path))
    }

    fn stamp(&self, path: &Path) -> String {
        let path = self.tree.path().join(path);
        match path.symlink_metadata().ok().filter(|file| file.is_file()) {
            Some(file) if file.len() <= READ_MAX => {
                text::digest(fs::read(path).unwrap_or_default())
            }
            Some(file) => format!("{}@{}.{}", file.len(), file.mtime(), file.mtime_nsec()),
            None => "no-file".to_owned(),
        }
    }
}
