//! What the command line needs to know of a folder, and to do with one.

use std::path::{Path, PathBuf};

use crate::repository::cannot_clone;
use crate::status::{Entry, Status};
use crate::{Git, Result};

/// Such as `2.47.3`. `None` if git cannot be run.
pub fn git_version() -> Option<String> {
    let answer = Git::default().run(&["--version"]).ok()?;
    Some(answer.trim_start_matches("git version ").to_owned())
}

/// The top of the work tree that holds the folder. `None` outside one, or without git.
pub fn root(folder: &Path) -> Option<PathBuf> {
    Git::default().at(folder).run(&["rev-parse", "--show-toplevel"]).ok().map(PathBuf::from)
}

/// `None` if HEAD is detached.
pub fn current_branch(folder: &Path) -> Result<Option<String>> {
    Git::default().at(folder).current_branch()
}

/// Why no worktree could be branched from this checkout, and what to do about that.
pub fn unbranchable(root: &Path) -> Result<Option<(String, &'static str)>> {
    let name = root.display();
    Ok(if Git::default().at(root).commit("HEAD")?.is_none() {
        let hint = "make the first one: git add --all && git commit --allow-empty -m Start";
        Some((format!("{name} has no commit for work to start from"), hint))
    } else if current_branch(root)?.is_none() {
        let hint = "run `git switch BRANCH`, or `git switch -c NEW`";
        Some((format!("{name} has a detached HEAD, so work has no branch to go into"), hint))
    } else {
        None
    })
}

pub fn is_ignored(folder: &Path, file: &str) -> Result<bool> {
    // This command refuses to be told that paths are literal, though it takes them so.
    let git = Git::default().at(folder).variable("GIT_LITERAL_PATHSPECS", "0");
    Ok(git.ask(&["check-ignore", "--quiet", "--", file])?.is_some())
}

/// The files that differ from the last commit, untracked ones included.
pub fn uncommitted(folder: &Path) -> Result<Vec<String>> {
    Ok(Status::of(&Git::default().at(folder))?.entries.iter().map(Entry::name).collect())
}

/// Clones the newest commit of a branch or tag, or of the default branch, into an empty folder.
pub fn shallow_clone(url: &str, branch: Option<&str>, into: &Path) -> Result<()> {
    let branch = branch.map(|branch| format!("--branch={branch}"));
    let mut args = vec!["clone", "--quiet", "--depth=1"];
    args.extend(branch.as_deref().into_iter().chain(["--", url, "."]));
    let cloned = Git::default().at(into).run(&args).map(drop);
    cloned.map_err(|error| cannot_clone(url, error))
}

/// Makes the folder a repository on `main`, with its files as the first commit, whatever the
/// user's own settings are.
pub fn found(folder: &Path, message: &str) -> Result<()> {
    let git = Git::default().at(folder).variable("GIT_CONFIG_GLOBAL", "/dev/null");
    git.run(&["init", "--quiet", "--initial-branch=main"])?;
    git.run(&["add", "--all"])?;
    git.with_identity()?.run(&["commit", "--quiet", "--message", message]).map(drop)
}
