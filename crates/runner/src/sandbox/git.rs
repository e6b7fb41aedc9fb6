//! What git needs for a commit, without what would make git run a program outside the sandbox.
//!
//! The layout is that of gitrepository-layout(5). Git itself is not asked, because it would
//! follow a `.git` that an agent had written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bulldog_git::pointer;

use super::stand_in::{StandIns, ensure_folder};
use super::view::{Access, View};

/// The parts of a repository that a commit in any of its worktrees writes.
const SHARED_PARTS: [&str; 6] = ["objects", "refs", "reftable", "logs", "lfs", "rr-cache"];
/// Folders of hooks, of settings, and of other checkouts' settings.
const SETTINGS_FOLDERS: [&str; 4] = ["hooks", "info", "modules", "worktrees"];
const BLANK_CONFIG: &str = "# Kept empty while an agent works in a sandbox.\n";

pub fn allow_commits(
    view: &mut View,
    stand_ins: &mut StandIns,
    workspace: &Path,
    server_home: &Path,
) -> io::Result<()> {
    let (workspace, server_home) = (workspace.canonicalize()?, server_home.canonicalize().ok());
    let folders =
        workspace.ancestors().take_while(|folder| Some(*folder) != server_home.as_deref());
    let Some(dot_git) = folders.map(|folder| folder.join(".git")).find(|it| it.exists()) else {
        return Ok(());
    };
    if let Some(checkout) = dot_git.parent().filter(|top| *top != workspace) {
        view.reveal(checkout);
    }
    view.protect(&dot_git);
    if is_real(&dot_git) && dot_git.is_dir() {
        plain_checkout(view, stand_ins, &dot_git)
    } else if let Some(own) = records_of(&dot_git) {
        worktree(view, stand_ins, &own, &dot_git)
    } else {
        Ok(())
    }
}

/// Its index and HEAD are replaced by renaming, so the whole folder must be writable.
fn plain_checkout(view: &mut View, stand_ins: &mut StandIns, repository: &Path) -> io::Result<()> {
    view.grant(repository, Access::Write)?;
    for folder in SETTINGS_FOLDERS.map(|name| repository.join(name)) {
        ensure_folder(&folder)?;
        view.protect(&folder);
    }
    view.protect(&repository.join("objects/info"));
    stand_ins.protect_file(view, &repository.join("config"), BLANK_CONFIG)?;
    stand_ins.protect_file(view, &repository.join("config.worktree"), BLANK_CONFIG)?;
    // This file could name another folder to take the settings from.
    stand_ins.protect_file(view, &repository.join("commondir"), ".\n")
}

/// `own` is the worktree's folder in `<repository>/worktrees`.
fn worktree(
    view: &mut View,
    stand_ins: &mut StandIns,
    own: &Path,
    dot_git: &Path,
) -> io::Result<()> {
    let Some(repository) = own.ancestors().nth(2) else { return Ok(()) };
    view.reveal(repository);
    for part in SHARED_PARTS.map(|name| repository.join(name)).iter().filter(|it| is_real(it)) {
        view.grant(part, Access::Write)?;
    }
    view.protect(&repository.join("objects/info"));
    view.grant(own, Access::Write)?;
    view.protect(&own.join("commondir"));
    view.protect(&own.join("gitdir"));
    stand_ins.protect_file(view, &own.join("config.worktree"), BLANK_CONFIG)?;

    // A project may keep its worktrees outside the server's home.
    for records in fs::read_dir(repository.join("worktrees"))? {
        let other = pointer(&records?.path().join("gitdir"), "")
            .filter(|other| other != dot_git && other.exists());
        let beside =
            other.as_deref().filter(|it| it.ancestors().nth(2) == dot_git.ancestors().nth(2));
        beside.and_then(Path::parent).inspect(|folder| view.hide(folder));
    }
    Ok(())
}

/// The folder that a worktree's `.git` file names, if that names the worktree in turn.
fn records_of(dot_git: &Path) -> Option<PathBuf> {
    let own = pointer(dot_git, "gitdir: ")?;
    let repository = own.parent().filter(|it| it.ends_with("worktrees"))?.parent()?;
    // The server's home has a `worktrees` too, whose folders agents write.
    let is_repository = repository.join("HEAD").is_file();
    (is_repository && pointer(&own.join("gitdir"), "")? == dot_git).then_some(own)
}

fn is_real(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real == path)
}
