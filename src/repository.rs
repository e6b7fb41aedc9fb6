//! The folder that a user means by "here".

use std::path::{Path, PathBuf};

use bulldog_git::folder;
use bulldog_model::worktree::WorkPolicy;

use crate::error::{Error, Explain, Result};
use crate::input;

pub struct Here {
    folder: PathBuf,
    /// The top of the git work tree that holds the folder.
    top: Option<PathBuf>,
}

impl Here {
    pub fn find() -> Result<Self> {
        let folder = input::current_folder()?;
        let top = folder::root(&folder);
        Ok(Self { folder, top })
    }

    pub fn is_repository(&self) -> bool {
        self.top.is_some()
    }

    /// The folder that a new project gets.
    pub fn root(&self) -> &Path {
        self.top.as_ref().unwrap_or(&self.folder)
    }

    /// Refuses a checkout from which no worktree could be branched.
    pub fn require_branch(&self) -> Result {
        let obstacle = self.read(folder::unbranchable(self.root()))?;
        obstacle.map_or(Ok(()), |(problem, hint)| Err(Error::new(problem, hint)))
    }

    pub fn uncommitted(&self) -> Result<Vec<String>> {
        self.read(folder::uncommitted(self.root()))
    }

    pub fn usual_policy(&self) -> Result<WorkPolicy> {
        if !self.is_repository() {
            return Ok(WorkPolicy::default());
        }
        self.require_branch()?;
        self.read(bulldog_git::usual_policy(self.root()))
    }

    fn read<T>(&self, answer: bulldog_git::Result<T>) -> Result<T> {
        answer.explain(format!("cannot read {}", self.root().display()), "see `git status` there")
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
