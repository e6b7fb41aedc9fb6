//! What OpenCode keeps between runs.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{ToolState, variables, variables::Variables};

/// OpenCode writes this into each of its settings folders that has no `.gitignore`.
const IGNORED: &str = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore";

/// Its settings are in a fourth folder, which stays read-only.
pub fn of(env: &Variables) -> Vec<ToolState> {
    let state = |variable, usual, writable, settings_folders| {
        let folder = folder(env, variable, usual)?;
        Some(ToolState { folder, writable, private: &[], settings_files: &[], settings_folders })
    };
    let data = &[
        "*auth.json",
        "*.db",
        "*.db-shm",
        "*.db-wal",
        "log",
        "repos",
        "snapshot",
        "storage",
        "tool-output",
    ];
    [
        state("XDG_DATA_HOME", ".local/share", data, &[]),
        state("XDG_STATE_HOME", ".local/state", &["locks", "plugin-meta.json"], &[]),
        // The programs that it downloads also run outside the sandbox.
        state("XDG_CACHE_HOME", ".cache", &["models.json"], &["bin", "packages"]),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Makes what OpenCode would make on its first start, and cannot in the sandbox. If that fails,
/// OpenCode names the file itself.
pub fn prepare_for_sandbox(env: &Variables) {
    let usual = folder(env, "XDG_CONFIG_HOME", ".config");
    if let Some(usual) = &usual {
        fs::create_dir_all(usual).ok();
    }
    let installed = env.get("HOME").map(|home| Path::new(home).join(".opencode"));
    let named = env.get("OPENCODE_CONFIG_DIR").map(PathBuf::from);
    for settings in [usual, installed, named].into_iter().flatten() {
        let file = File::create_new(settings.join(".gitignore"));
        file.and_then(|mut file| file.write_all(IGNORED.as_bytes())).ok();
    }
}

fn folder(env: &Variables, variable: &str, usual: &str) -> Option<PathBuf> {
    Some(variables::folder(env, variable, usual)?.join("opencode"))
}
