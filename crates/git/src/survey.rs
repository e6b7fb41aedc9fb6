//! The state of the git work tree in which a run works, to tell whether the run changed it.

use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::{Path, PathBuf};
use std::{fs, io, time::Duration};

use bulldog_model::worktree::{TreeState, Worktree};
use sha2::{Digest, Sha256};

use crate::status::{self, Entry, Status};
use crate::submodule;
use crate::{Git, Result, error::if_present, repository::Repo, repository::on_origin, tree::Tree};

pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
/// Larger files, and those after this many bytes in all, are judged by their size and time.
const FILE_MAX: u64 = 1 << 20;
const CONTENTS_MAX: u64 = 32 << 20;
const UNCOMMITTED_MAX: usize = 100;

/// What to look at. Looking takes no lock and writes nothing.
pub struct Survey<'a> {
    pub worktree: Option<&'a Worktree>,
    /// The run's directory, which a `process` agent may have apart from its issue's worktree.
    pub cwd: &'a Path,
    /// Bulldog's home may lie inside a repository, but is never a part of it.
    pub home: &'a Path,
    /// The agent is confined, so no command may be run because a repository in `cwd` names it.
    pub confined: bool,
}

pub struct Snapshot {
    /// That of the worktree, or else of the repository around `cwd`, if there is one.
    pub state: Option<TreeState>,
    /// Of HEAD, the index and the files that differ from it.
    pub digest: [u8; 32],
}

impl Survey<'_> {
    pub fn take(&self) -> Result<Snapshot> {
        let real = |path: &Path| path.canonicalize().unwrap_or(path.to_owned());
        let (git, cwd, home) = (Git::default().within(PATIENCE), real(self.cwd), real(self.home));
        let mut tally =
            Tally { digest: Sha256::new(), inner: Vec::new(), contents_left: CONTENTS_MAX };
        let mut state = None;
        if let Some(worktree) = self.worktree {
            let tree = Tree::whole(&Repo::open(&git, &worktree.repository)?, worktree)?;
            let pushed = tree.git.current_branch()?.map(|it| tree.git.commit(&on_origin(&it)));
            let pushed = pushed.transpose()?.flatten();
            state = Some(TreeState { pushed, ..tally.add(&tree.git, tree.status()?)? });
        }
        let in_worktree = self.worktree.is_some_and(|it| cwd.starts_with(real(it.path.as_ref())));
        let mut around = cwd.ancestors().take_while(|folder| *folder != home && !in_worktree);
        if let Some(root) = around.find(|folder| is_repository(folder)) {
            let git = if self.confined { status::warily(git.at(root))? } else { git.at(root) };
            let mut status = Status::of(&git)?;
            if let Ok(home) = home.strip_prefix(root) {
                status.entries.retain(|entry| !entry.path.starts_with(home));
            }
            state = state.or(Some(tally.add(&git, status)?));
        }
        while let Some(root) = tally.inner.pop() {
            let git = status::warily(git.at(root))?;
            tally.add(&git, Status::of(&git)?)?;
        }
        Ok(Snapshot { state, digest: tally.digest.finalize().into() })
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

struct Tally {
    digest: Sha256,
    /// The submodules and nested clones that have been met, and are still to do.
    inner: Vec<PathBuf>,
    contents_left: u64,
}

impl Tally {
    fn add(&mut self, git: &Git, Status { commit, entries }: Status) -> Result<TreeState> {
        self.digest.update(commit.as_deref().unwrap_or("no commit"));
        self.inner.extend(submodule::list(git)?);
        for entry in &entries {
            self.digest.update(&entry.record);
            // A file that cannot be read still counts by its name and status.
            self.contents(git.folder().join(&entry.path)).ok();
        }
        Ok(TreeState {
            commit,
            uncommitted: entries.iter().take(UNCOMMITTED_MAX).map(Entry::name).collect(),
            uncommitted_count: entries.len().try_into().unwrap_or(u32::MAX),
            pushed: None,
        })
    }

    fn contents(&mut self, path: PathBuf) -> io::Result<()> {
        let Some(file) = if_present(fs::symlink_metadata(&path))? else { return Ok(()) };
        self.digest.update(file.len().to_le_bytes());
        if file.is_symlink() {
            self.digest.update(fs::read_link(path)?.as_os_str().as_bytes());
        } else if file.is_dir() {
            self.inner
                .extend(Some(path).filter(|it| is_repository(it) && !self.inner.contains(it)));
        } else if file.is_file() && file.len() <= FILE_MAX.min(self.contents_left) {
            self.contents_left -= file.len();
            self.digest.update(fs::read(path)?);
        } else {
            self.digest.update([file.mtime(), file.mtime_nsec()].map(i64::to_le_bytes).concat());
        }
        Ok(())
    }
}
