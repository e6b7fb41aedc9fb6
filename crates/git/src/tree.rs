//! A linked worktree: finding, making and removing it.
//!
//! git keeps a folder for each one in the repository, called its record here. See
//! gitrepository-layout(5). An agent can write to the worktree, so the way to the record is always
//! from the repository, and never through the worktree's `.git` file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bulldog_model::worktree::Worktree;

use crate::repository::{Repo, local};
use crate::{Error, Git, Result, error::if_present};

/// The reason on git's lock while a worktree is being made or removed, and so holds nobody's work.
const UNFINISHED: &str = "Bulldog is making or removing it";

pub struct Tree {
    /// Calls git in this worktree, whatever its `.git` file says.
    pub git: Git,
    pub record: PathBuf,
}

impl Tree {
    /// The worktree that the repository has on record at this path. Its folder may be gone.
    pub fn find(repo: &Repo, path: &Path) -> Result<Option<Self>> {
        let link = resolved(&path.join(".git"));
        let is_ours =
            |record: &PathBuf| pointer(&record.join("gitdir"), "").as_ref() == Some(&link);
        Ok(repo.records()?.into_iter().find(is_ours).map(|record| {
            let git = repo.git.at(path).variable("GIT_WORK_TREE", path);
            let git = git.variable("GIT_DIR", &record).variable("GIT_COMMON_DIR", &repo.common);
            Self { git, record }
        }))
    }

    /// An issue's worktree, if it is whole. It may be on any branch.
    pub fn whole(repo: &Repo, worktree: &Worktree) -> Result<Self> {
        let path = Path::new(&worktree.path);
        if !path.try_exists()? {
            return Err(unfit(worktree, "is missing"));
        }
        let tree = Self::find(repo, path)?;
        let tree =
            tree.ok_or_else(|| unfit(worktree, "is broken: its repository does not know it"))?;
        match tree.damage(repo)? {
            Some(damage) => Err(unfit(worktree, &format!("is broken: {damage}"))),
            None => Ok(tree),
        }
    }

    /// An issue's worktree, if it is whole and on its branch.
    pub fn open(repo: &Repo, worktree: &Worktree) -> Result<Self> {
        let (tree, branch) = (Self::whole(repo, worktree)?, &worktree.branch);
        let problem = match tree.git.current_branch() {
            Ok(Some(current)) if current != *branch => format!("is on {current}, not on {branch}"),
            Ok(Some(_)) if tree.git.commit("HEAD")?.is_some() => return Ok(tree),
            Ok(Some(_)) => format!("has lost its branch {branch}"),
            Ok(None) => format!("has a detached HEAD, and is not on {branch}"),
            Err(error @ Error::Call { .. }) => format!("is broken: {error}"),
            Err(error) => return Err(error),
        };
        Err(unfit(worktree, &problem))
    }

    pub fn damage(&self, repo: &Repo) -> Result<Option<&'static str>> {
        let leads = |file: PathBuf, prefix, to: &Path| pointer(&file, prefix) == Some(resolved(to));
        Ok(if self.path().is_symlink() {
            Some("it is a link")
        } else if !leads(self.path().join(".git"), "gitdir: ", &self.record) {
            Some("its .git file does not lead to its repository")
        } else if !leads(self.record.join("commondir"), "", &repo.common) {
            Some("its git folder does not lead to its repository")
        } else if !is_plain(&self.record)? {
            Some("its git folder holds a link or a special file")
        } else if !is_plain(&repo.common.join("logs"))? {
            Some("its repository's logs hold a link or a special file")
        } else {
            None
        })
    }

    /// Checks out the branch in a new worktree, which stays unfinished until [`Self::finish`].
    pub fn make(repo: &Repo, worktree: &Worktree) -> Result<Self> {
        let Worktree { path, branch, .. } = worktree;
        let add = ["worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", UNFINISHED];
        let lock = repo.lock()?;
        match repo.git.to_the_end().run(&[&add[..], &["--", path, branch]].concat()) {
            Err(error @ Error::Call { .. }) => {
                Err(unfit(worktree, &format!("cannot be made: {error}")))
            }
            other => other,
        }?;
        drop(lock);
        let tree = Self::open(repo, worktree)?;
        tree.git.run(&["reset", "--quiet", "--hard"])?;
        Ok(tree)
    }

    pub fn finish(&self) -> Result<()> {
        Ok(fs::remove_file(self.record.join("locked"))?)
    }

    /// Why it is locked, if it is. The reason may be empty.
    pub fn lock_reason(&self) -> Option<String> {
        line_of(&self.record.join("locked"))
    }

    pub fn is_unfinished(&self) -> bool {
        self.lock_reason().as_deref() == Some(UNFINISHED)
    }

    /// Removes it with all that it holds. If this is cut short, what remains is unfinished.
    pub fn remove(self, repo: &Repo) -> Result<()> {
        if !self.is_unfinished() {
            self.note("locked", UNFINISHED.as_bytes())?;
        }
        if_present(fs::remove_dir_all(self.path()))?;
        let _lock = repo.lock()?;
        Ok(fs::remove_dir_all(&self.record)?)
    }

    /// Drops the locks of a git that was killed. Only for a caller that has the worktree to itself.
    pub fn break_locks(&self, repo: &Repo, branch: &str) -> Result<()> {
        let own = ["index", "HEAD", "ORIG_HEAD", "AUTO_MERGE"].map(|name| self.record.join(name));
        for file in own.into_iter().chain([repo.common.join(local(branch))]) {
            if_present(fs::remove_file(file.with_added_extension("lock")))?;
        }
        Ok(())
    }

    /// Writes a file in the record, all at once.
    pub fn note(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let draft = tempfile::NamedTempFile::new_in(&self.record)?;
        fs::write(&draft, contents)?;
        draft.persist(self.record.join(name))?;
        Ok(())
    }

    pub fn path(&self) -> &Path {
        self.git.folder()
    }

    pub fn head(&self) -> Result<String> {
        self.git.run(&["rev-parse", "--verify", "HEAD"])
    }
}

/// `problem` completes "The worktree …".
pub fn unfit(worktree: &Worktree, problem: &str) -> Error {
    Error::Worktree(format!("The worktree {} {problem}", worktree.path))
}

/// The contents of a small, ordinary file.
pub fn line_of(file: &Path) -> Option<String> {
    file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() < 8 << 10)?;
    Some(fs::read_to_string(file).ok()?.trim_end_matches('\n').to_owned())
}

/// The path that one of git's files names after `prefix`, which may be relative to the file.
pub fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    Some(resolved(&file.parent()?.join(line_of(file)?.strip_prefix(prefix)?)))
}

/// Resolves links as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.to_owned(),
    })
}

/// git would write through a link, and wait for ever on a FIFO. Submodules' folders are left out.
fn is_plain(folder: &Path) -> io::Result<bool> {
    let mut folders = vec![folder.to_owned()];
    while let Some(next) = folders.pop() {
        for entry in if_present(fs::read_dir(next))?.into_iter().flatten() {
            let entry = entry?;
            match entry.file_type()? {
                kind if kind.is_file() => {}
                kind if kind.is_dir() => {
                    folders.extend(Some(entry.path()).filter(|it| *it != folder.join("modules")))
                }
                _ => return Ok(false),
            }
        }
    }
    Ok(true)
}
