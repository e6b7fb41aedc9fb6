//! Whether the sandbox works on this machine.

use std::path::Path;
use std::process::{Command, Stdio};

use bulldog_adapters::variables::{self, Variables};
use bulldog_model::{home::Home, text};

use super::{Grants, Sandbox};

/// The user's own git settings apply, so that a signing key which the sandbox hides fails the trial.
const COMMIT: &str = "echo trial >trial.txt && git add --force trial.txt && \
    git -c user.name=Bulldog -c user.email=bulldog@localhost commit -q --no-verify -m Trial";
const SET_UP: &str = "git init -q repository && cd repository && git -c user.name=Bulldog \
    -c user.email=bulldog@localhost commit -q --no-verify --no-gpg-sign --allow-empty -m Start && \
    git worktree add -q -b trial ../worktree";

/// Commits in a worktree of a throwaway repository, inside the sandbox that a server with this
/// process's environment would make. It blocks. An error is a sentence without its full stop.
pub fn trial(home: &Home) -> Result<(), String> {
    let server = variables::current();
    let env = variables::select(&server, variables::BASIC);
    let sandbox =
        Sandbox::new(home.root(), &server, &env, Grants::default()).map_err(|it| it.message)?;
    let folder = tempfile::tempdir().map_err(|error| cannot_set_up(&error.to_string()))?;
    set_up(folder.path(), &env)?;
    let confinement = sandbox.around(&folder.path().join("worktree"));
    confinement.and_then(|it| it.try_script(COMMIT, &env)).map_err(|failure| failure.message)
}

fn set_up(folder: &Path, env: &Variables) -> Result<(), String> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SET_UP]).current_dir(folder).env_clear().envs(env).stdin(Stdio::null());
    match shell.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(cannot_set_up(&String::from_utf8_lossy(&output.stderr))),
        Err(error) => Err(cannot_set_up(&error.to_string())),
    }
}

fn cannot_set_up(why: &str) -> String {
    format!("Cannot make a repository for the sandbox's trial: {}", text::gist(why, text::LINE_MAX))
}
