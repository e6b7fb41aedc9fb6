//! What a repository's own files say about how to check it and how to set it up.

use std::fs;
use std::path::Path;

use bulldog_model::{delivery::DeliveryPolicy, worktree::WorkPolicy};

use crate::{Result, folder};

/// The ignored file without which many a checkout does not run.
const LOCAL_SETTINGS: &str = ".env";

/// Each lock file, with its package manager's commands to install and to test.
const NODE_LOCKS: [(&str, &str, &str); 3] = [
    ("package-lock.json", "npm ci", "npm test"),
    ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
    ("yarn.lock", "yarn install --frozen-lockfile", "yarn test"),
];

/// For a new project in the repository whose top is `root`.
pub fn usual_policy(root: &Path) -> Result<WorkPolicy> {
    let has_settings =
        root.join(LOCAL_SETTINGS).is_file() && folder::is_ignored(root, LOCAL_SETTINGS)?;
    Ok(WorkPolicy {
        isolated: true,
        delivery: DeliveryPolicy::Review,
        verify_command: verify_command(root).map(str::to_owned),
        provision_command: provision_command(root).map(str::to_owned),
        copy_files: Vec::from_iter(has_settings.then(|| LOCAL_SETTINGS.to_owned())),
        ..WorkPolicy::default()
    })
}

fn verify_command(root: &Path) -> Option<&'static str> {
    let has = |file: &str| root.join(file).is_file();
    if has("Cargo.toml") {
        Some("cargo test --workspace")
    } else if has("go.mod") {
        Some("go test ./...")
    } else if has_test_script(root) {
        Some(node_lock(root).map_or("npm test", |(_, _, test)| test))
    } else if has_test_target(root) {
        Some("make test")
    } else if uses_pytest(root) {
        Some(if has("uv.lock") { "uv run pytest" } else { "python3 -m pytest" })
    } else {
        None
    }
}

/// A new worktree has no `node_modules`. The other tools fetch what they need by themselves.
fn provision_command(root: &Path) -> Option<&'static str> {
    node_lock(root).map(|(_, install, _)| install)
}

fn node_lock(root: &Path) -> Option<(&'static str, &'static str, &'static str)> {
    NODE_LOCKS.into_iter().find(|(lock, ..)| root.join(lock).is_file())
}

/// `npm init` writes a test script that only fails.
fn has_test_script(root: &Path) -> bool {
    let package: serde_json::Value = read(root, "package.json").parse().unwrap_or_default();
    let script = package["scripts"]["test"].as_str().unwrap_or_default();
    !script.trim().is_empty() && !script.contains("no test specified")
}

fn has_test_target(root: &Path) -> bool {
    let is_rule_for_test = |line: &str| {
        line.split_once(':').is_some_and(|(targets, rest)| {
            !line.starts_with(['\t', '#'])
                && !targets.contains('=')
                && !rest.trim_start_matches(':').starts_with('=')
                && targets.split_whitespace().any(|target| target == "test")
        })
    };
    let makefiles = ["GNUmakefile", "makefile", "Makefile"];
    makefiles.iter().any(|file| read(root, file).lines().any(is_rule_for_test))
}

fn uses_pytest(root: &Path) -> bool {
    let own_files = ["pytest.ini", "conftest.py", "tests/conftest.py"];
    let shared_files =
        ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
    own_files.iter().any(|file| root.join(file).is_file())
        || shared_files.iter().any(|file| read(root, file).contains("pytest"))
}

/// A file that cannot be read suggests nothing.
fn read(root: &Path, file: &str) -> String {
    let bytes = fs::read(root.join(file)).unwrap_or_default();
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_check_that_the_repository_has_is_proposed() {
        let unwritten = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        for (file, content, want) in [
            ("Cargo.toml", "", Some("cargo test --workspace")),
            ("go.mod", "", Some("go test ./...")),
            ("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\"}}", Some("npm test")),
            ("package.json", unwritten, None),
            ("package.json", "[", None),
            ("Makefile", "all:\n\tcc a.c\ncheck test: all\n", Some("make test")),
            ("Makefile", ".PHONY: test\ntest := 1\n# test: later\nunit-test:\n", None),
            ("pyproject.toml", "[tool.pytest.ini_options]", Some("python3 -m pytest")),
            ("pyproject.toml", "[project]", None),
        ] {
            let root = tempfile::tempdir().unwrap();
            fs::write(root.path().join(file), content).unwrap();
            assert_eq!(verify_command(root.path()), want, "{file}: {content}");
        }
    }
}
