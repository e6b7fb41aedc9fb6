//! Gemini CLI's home, and the one that stands in for it during a run.
//!
//! No flag adds an extension or a server, and a system settings file counts only if root owns it.
//! So a run has a home of links to the user's sign-in, settings and sessions, and to one extension
//! more.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bulldog_model::failure::{Failure, FailureKind};

use crate::{ToolState, variables::Variables};

/// Names the folder that holds `.gemini`.
pub const VARIABLE: &str = "GEMINI_CLI_HOME";
pub const EXTENSION: &str = "bulldog-run";

fn of_user(env: &Variables) -> Option<&Path> {
    [VARIABLE, "HOME"]
        .iter()
        .filter_map(|name| env.get(*name))
        .find(|it| !it.is_empty())
        .map(Path::new)
}

pub fn state(env: &Variables) -> Option<ToolState> {
    Some(ToolState {
        folder: of_user(env)?.join(".gemini"),
        writable: &[
            "gemini-credentials.json",
            "google_accounts.json",
            "history",
            "mcp-oauth-tokens.json",
            "oauth_creds.json",
            "tmp",
        ],
        private: &["tmp/bin"],
        settings_files: &[("settings.json", "{ }\n"), ("GEMINI.md", " \n"), (".env", " \n")],
        settings_folders: &["agents", "commands", "extensions", "policies", "skills"],
    })
}

/// Makes the run's home in its scratch folder, since the tool must be able to write there.
pub fn for_run(env: &Variables, extension: &Path) -> Result<PathBuf, Failure> {
    let Some((user, scratch)) = of_user(env).zip(env.get("PAPERCLIP_RUN_SCRATCH_DIR")) else {
        return Err(Failure::new(FailureKind::Configuration, "Gemini CLI needs HOME to be set"));
    };
    let home = Path::new(scratch).join("gemini-home");
    mirror(user, &home, extension).map_err(|error| {
        let message = format!("Cannot link {}/.gemini into the run: {error}", user.display());
        Failure::new(FailureKind::Configuration, message)
    })?;
    Ok(home)
}

fn mirror(user: &Path, home: &Path, extension: &Path) -> io::Result<()> {
    let (theirs, ours) = (user.join(".gemini"), home.join(".gemini"));
    // Sessions are kept here, and must outlast the run.
    ["tmp", "history"].iter().try_for_each(|name| fs::create_dir_all(theirs.join(name)))?;
    fs::create_dir(home)?;
    [".agents", ".env"].iter().try_for_each(|name| symlink(user.join(name), home.join(name)))?;
    // The list of projects is replaced on each write, and is rebuilt from `tmp` when missing.
    link_entries(&theirs, &ours, &["extensions", "projects.json", "projects.json.lock"])?;
    link_entries(&theirs.join("extensions"), &ours.join("extensions"), &[])?;
    symlink(extension, ours.join("extensions").join(EXTENSION))
}

fn link_entries(from: &Path, to: &Path, except: &[&str]) -> io::Result<()> {
    fs::create_dir(to)?;
    if !from.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if !except.iter().any(|it| name == *it) {
            symlink(from.join(&name), to.join(&name))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_shares_the_users_sign_in_and_sessions_and_adds_nothing_to_their_extensions() {
        let folder = tempfile::tempdir().unwrap();
        let (theirs, home) = (folder.path().join(".gemini"), folder.path().join("run"));
        fs::create_dir_all(theirs.join("extensions/own")).unwrap();
        fs::write(theirs.join("oauth_creds.json"), "old").unwrap();

        mirror(folder.path(), &home, folder.path()).unwrap();
        let ours = home.join(".gemini");
        fs::write(ours.join("oauth_creds.json"), "renewed").unwrap();
        fs::write(ours.join("tmp/session"), "").unwrap();
        assert!(["own", EXTENSION].iter().all(|name| ours.join("extensions").join(name).exists()));
        fs::remove_dir_all(home).unwrap();

        assert_eq!(fs::read_to_string(theirs.join("oauth_creds.json")).unwrap(), "renewed");
        assert!(theirs.join("tmp/session").exists());
        assert_eq!(fs::read_dir(theirs.join("extensions")).unwrap().count(), 1);
    }
}
