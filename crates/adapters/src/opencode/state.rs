//! What OpenCode keeps between runs.

use std::path::{Path, PathBuf};

use crate::{ToolState, variables::Variables};

/// Its settings are in a fourth folder, which stays read-only.
pub fn of(env: &Variables) -> Vec<ToolState> {
    let state = |variable: &str, usual: &str, writable, settings_folders| {
        let usual = || Some(Path::new(env.get("HOME")?).join(usual));
        let folder = env.get(variable).map(PathBuf::from).or_else(usual)?.join("opencode");
        Some(ToolState { folder, writable, private: &[], settings_files: &[], settings_folders })
    };
    let data = &[
        "auth.json",
        "log",
        "mcp-auth.json",
        "opencode.db",
        "opencode.db-shm",
        "opencode.db-wal",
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
