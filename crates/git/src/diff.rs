//! An issue's work, as a diff.

use std::fs::{self, File};
use std::{os::unix::ffi::OsStrExt, path::Path, time::Duration};

use bulldog_model::worktree::{Worktree, WorktreeState};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::repository::{Repo, local};
use crate::tree::{Tree, unfit};
use crate::{Git, Result};

pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
const PATCH_MAX: u64 = 4 << 20;
const FILES_MAX: usize = 5_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    /// The last commit of its target that the branch took in. Null until the branch exists.
    pub from: Option<String>,
    /// The branch's commit. What is uncommitted in its worktree is in the diff too.
    pub to: Option<String>,
    pub files: Vec<FileChange>,
    pub patch: String,
    /// `patch` or `files` is cut short.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    pub path: String,
    /// Set for a renamed file.
    pub old_path: Option<String>,
    pub status: FileStatus,
    pub additions: u32,
    pub deletions: u32,
    pub binary: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// Writes nothing to the repository or the worktree.
pub fn diff(worktree: &Worktree) -> Result<Diff> {
    let Some(from) = &worktree.fork_commit else { return Ok(Diff::default()) };
    let git = Git::default().within(PATIENCE).setting("core.bigFileThreshold=16m");
    let repo = Repo::open(&git, &worktree.repository)?;
    let tree = Tree::find(&repo, Path::new(&worktree.path))?;
    let in_use = worktree.state != WorktreeState::Removed
        && tree.is_some_and(|tree| tree.path().exists() && !tree.is_unfinished());
    if !in_use {
        let to = match &worktree.head_commit {
            Some(commit) => repo.git.commit(commit)?,
            None => repo.git.commit(&local(&worktree.branch))?,
        };
        let to = to.ok_or_else(|| unfit(worktree, "is gone, and so is its last commit"))?;
        return Ok(Diff { to: Some(to.clone()), ..between(&repo.git, from, &to)? });
    }
    let (tree, scratch) = (Tree::whole(&repo, worktree)?, tempfile::tempdir()?);
    let (status, git) = (tree.status()?, on_the_side(&repo, &tree, scratch.path())?);
    tree.stage(&git, &status.entries)?;
    Ok(Diff { to: status.commit, ..between(&git, from, &git.run(&["write-tree"])?)? })
}

/// Calls git with a copy of the worktree's index, and with new objects going to `scratch`.
fn on_the_side(repo: &Repo, tree: &Tree, scratch: &Path) -> Result<Git> {
    let (index, objects) = (scratch.join("index"), scratch.join("objects"));
    let (mut original, mut copy) = (File::open(tree.record.join("index"))?, File::create(&index)?);
    std::io::copy(&mut original, &mut copy)?;
    // By its time git knows which files it must read to be sure.
    copy.set_modified(original.metadata()?.modified()?)?;
    fs::create_dir_all(objects.join("info"))?;
    fs::write(objects.join("info/alternates"), repo.common.join("objects").as_os_str().as_bytes())?;
    let git = tree.git.clone().setting("core.splitIndex=false");
    Ok(git.variable("GIT_INDEX_FILE", index).variable("GIT_OBJECT_DIRECTORY", objects))
}

fn between(git: &Git, from: &str, to: &str) -> Result<Diff> {
    let args = |format: &[&'static str]| {
        [&["diff-tree", "-r", "--find-renames"], format, &[from, to]].concat()
    };
    let mut files = parse(&git.fields(&args(&["-z", "--raw", "--numstat"]))?);
    let (patch, cut) = git.call(&args(&["--patch"]), &[])?.success()?.head(PATCH_MAX)?;
    let truncated = cut || files.len() > FILES_MAX;
    files.truncate(FILES_MAX);
    let patch = String::from_utf8_lossy(&patch).into_owned();
    Ok(Diff { from: Some(from.to_owned()), to: None, files, patch, truncated })
}

/// A raw record for each file, then their counts in the same order. See git-diff-tree(1).
fn parse(fields: &[Vec<u8>]) -> Vec<FileChange> {
    let mut fields = fields.iter().map(|it| String::from_utf8_lossy(it).into_owned()).peekable();
    let mut files = Vec::new();
    while let Some(record) = fields.next_if(|field| field.starts_with(':')) {
        let status = match record.rsplit(' ').next().and_then(|status| status.chars().next()) {
            Some('A') => FileStatus::Added,
            Some('D') => FileStatus::Deleted,
            Some('R') => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let old_path = fields.next_if(|_| status == FileStatus::Renamed);
        let path = fields.next().unwrap_or_default();
        files.push(FileChange {
            path,
            old_path,
            status,
            additions: 0,
            deletions: 0,
            binary: false,
        });
    }
    for file in &mut files {
        let counts = fields.next().unwrap_or_default();
        let mut counts = counts.split('\t').map(|count| count.parse().ok());
        match (counts.next().flatten(), counts.next().flatten()) {
            (Some(additions), Some(deletions)) => {
                (file.additions, file.deletions) = (additions, deletions)
            }
            _ => file.binary = true,
        }
        if file.old_path.is_some() {
            let _both_paths_again = fields.nth(1);
        }
    }
    files
}
