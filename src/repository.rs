//! The folder that a user means by "here".

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::Result;
use crate::input;

pub struct Here {
    folder: PathBuf,
    /// The top of the git work tree that holds the folder.
    top: Option<PathBuf>,
}

impl Here {
    pub fn find() -> Result<Self> {
        let folder = input::current_folder()?;
        let top = git_answer(&["rev-parse", "--show-toplevel"]).map(PathBuf::from);
        Ok(Self { folder, top })
    }

    pub fn is_repository(&self) -> bool {
        self.top.is_some()
    }

    /// The folder that a new project gets.
    pub fn root(&self) -> &Path {
        self.top.as_ref().unwrap_or(&self.folder)
    }

    /// Of the things whose folder holds this one, the nearest. A repository is never taken for a
    /// part of a folder around it.
    pub fn nearest<T>(&self, things: impl IntoIterator<Item = (PathBuf, T)>) -> Option<T> {
        let holds_here = |folder: &PathBuf| {
            self.folder.starts_with(folder)
                && self.top.as_ref().is_none_or(|top| folder.starts_with(top))
        };
        let real = things.into_iter().filter_map(|(at, it)| Some((at.canonicalize().ok()?, it)));
        let around = real.filter(|(folder, _)| holds_here(folder));
        around.max_by_key(|(folder, _)| folder.components().count()).map(|(_, thing)| thing)
    }
}

/// The one line that git prints, or nothing if git is missing or fails.
pub fn git_answer(args: &[&str]) -> Option<String> {
    let output = Command::new("git").args(args).stdin(Stdio::null()).output().ok()?;
    let answer = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    Some(answer.trim_end_matches('\n').to_owned())
}
