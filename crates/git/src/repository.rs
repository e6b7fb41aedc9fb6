//! A project's repository: the user's own, or Bulldog's clone of a URL.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use bulldog_model::worktree::Repository;

use crate::{Error, Git, Result, call::GLANCE, error::complaint, error::if_present};

pub struct Repo {
    /// Calls git in the project's folder.
    pub git: Git,
    /// The git folder that all of its worktrees share.
    pub common: PathBuf,
    /// Set for Bulldog's own clone.
    pub url: Option<String>,
}

impl Repo {
    pub fn open(git: &Git, repository: &Repository) -> Result<Self> {
        let Repository { path, remote } = repository;
        let folder = format!("The project's folder {path}");
        if !Path::new(path).is_dir() {
            return Err(Error::Workspace(format!("{folder} is missing")));
        }
        let git = git.at(path);
        let answer = git
            .run(&["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-prefix"])
            .map_err(|error| error.of_project(&format!("{folder} is not a git repository")))?;
        if answer.contains('\n') {
            let problem = "is not a git repository itself, only a folder inside one";
            return Err(Error::Workspace(format!("{folder} {problem}")));
        }
        Ok(Self { git, common: answer.into(), url: remote.clone() })
    }

    /// Opens it, and first clones or fetches it if it comes from a URL.
    pub fn obtain(git: &Git, repository: &Repository) -> Result<Self> {
        let cloned = match &repository.remote {
            Some(url) => clone_once(git, url, Path::new(&repository.path))?,
            None => false,
        };
        let repo = Self::open(git, repository)?;
        if !cloned {
            repo.refresh()?;
        }
        Ok(repo)
    }

    /// Brings a clone up to date. The user's own repository always is.
    pub fn refresh(&self) -> Result<()> {
        let Some(url) = &self.url else { return Ok(()) };
        let _lock = self.lock()?;
        if self.origin()?.as_ref() != Some(url) {
            self.git.run(&["config", "--", "remote.origin.url", url])?;
        }
        match self.git.run(&["fetch", "--quiet", "--prune", "origin"]) {
            Err(Error::Call { said, .. }) => Err(Error::Unreachable(format!(
                "Cannot fetch {}: {}",
                without_password(url),
                complaint(&said)
            ))),
            other => other.map(drop),
        }
    }

    pub fn origin(&self) -> Result<Option<String>> {
        self.git.ask(&["config", "remote.origin.url"])
    }

    /// Keeps other supervisors from fetching, and from adding or removing a worktree.
    pub fn lock(&self) -> Result<File> {
        lock(&self.git, &self.common)
    }

    /// The base of a project that names none.
    pub fn default_branch(&self) -> Result<String> {
        let branch = match self.url {
            None => self.git.current_branch()?,
            Some(_) => self.origins_branch()?,
        };
        branch.ok_or_else(|| match self.url {
            None => {
                self.unfit("has a detached HEAD. Check out a branch, or set the project's base")
            }
            Some(_) => self.unfit("has no commit on a default branch"),
        })
    }

    fn origins_branch(&self) -> Result<Option<String>> {
        const HEAD: &str = "refs/remotes/origin/HEAD";
        if self.git.commit(HEAD)?.is_none() {
            // It was cloned while it was empty, or the branch has been renamed.
            self.git.call(&["remote", "set-head", "origin", "--auto"], &[])?;
        }
        let name = self.git.ask(&["symbolic-ref", "--quiet", HEAD])?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/remotes/origin/")?.to_owned())))
    }

    /// The ref that says where a base branch is.
    pub fn base_ref(&self, base: &str) -> String {
        if self.url.is_some() { on_origin(base) } else { local(base) }
    }

    pub fn base_tip(&self, base: &str) -> Result<String> {
        match self.git.commit(&self.base_ref(base))? {
            Some(commit) => Ok(commit),
            None if self.git.run(&["for-each-ref", "--count=1"])?.is_empty() => {
                Err(self.unfit("has no commit yet. Make one, for worktrees to start from"))
            }
            None => Err(self.unfit(&format!("has no branch {base}, which is the project's base"))),
        }
    }

    fn unfit(&self, problem: &str) -> Error {
        let folder = || self.git.folder().display().to_string();
        let name = self.url.as_deref().map_or_else(folder, without_password);
        Error::Workspace(format!("The repository {name} {problem}"))
    }

    /// The folder in which the branch is checked out, if it is.
    pub fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let own = self.git.folder();
        if own != self.common && self.git.current_branch()?.as_deref() == Some(branch) {
            return Ok(Some(own.to_owned()));
        }
        let path = self.git.run(&["for-each-ref", "--format=%(worktreepath)", &local(branch)])?;
        Ok(Some(PathBuf::from(path)).filter(|path| path.is_dir()))
    }

    /// The git folders of its linked worktrees.
    pub fn records(&self) -> Result<Vec<PathBuf>> {
        let entries = if_present(fs::read_dir(self.common.join("worktrees")))?;
        Ok(entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect())
    }
}

/// True if it made the clone. A half-made one never has the final name.
fn clone_once(git: &Git, url: &str, path: &Path) -> Result<bool> {
    if path.try_exists()? {
        return Ok(false);
    }
    let (turn, drafts) = (path.with_extension("lock"), path.with_extension("drafts"));
    fs::create_dir_all(&turn)?;
    let _lock = lock(git, &turn)?;
    if path.try_exists()? {
        return Ok(false);
    }
    fs::create_dir_all(&drafts)?;
    // A git that outlived its supervisor may still be writing to an earlier one.
    let draft = tempfile::tempdir_in(&drafts)?;
    let cloned = git.at(&draft).run(&["clone", "--quiet", "--origin=origin", "--", url, "."]);
    let placed = cloned.and_then(|_| Ok(fs::rename(&draft, path)?));
    fs::remove_dir_all(drafts).ok();
    placed.map_err(|error| cannot_clone(url, error))?;
    Ok(true)
}

pub fn cannot_clone(url: &str, error: Error) -> Error {
    error.of_project(&format!("Cannot clone {}", without_password(url)))
}

/// Locks a folder until the file is dropped, or this process dies.
fn lock(git: &Git, folder: &Path) -> Result<File> {
    let file = File::open(folder)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => git.halt.check()?,
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
        std::thread::sleep(GLANCE);
    }
}

pub fn local(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

pub fn on_origin(branch: &str) -> String {
    format!("refs/remotes/origin/{branch}")
}

/// A URL that may be shown. A token is often given in place of the user's name, so that goes too.
pub fn without_password(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_without_its_credentials() {
        for (url, want) in [
            ("https://me:p@ss@example.com/a@b.git", "https://example.com/a@b.git"),
            ("https://token@example.com", "https://example.com"),
            ("file:///srv/a@b", "file:///srv/a@b"),
            ("git@example.com:a/b.git", "git@example.com:a/b.git"),
        ] {
            assert_eq!(without_password(url), want);
        }
    }
}
