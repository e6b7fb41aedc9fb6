//! What Claude Code keeps between runs.

use crate::{ToolState, variables, variables::Variables};

/// `~/.claude.json` is left out. It names MCP servers to start, and a run works without writing it.
pub fn of(env: &Variables) -> Option<ToolState> {
    Some(ToolState {
        folder: variables::folder(env, "CLAUDE_CONFIG_DIR", ".claude")?,
        writable: &[
            ".credentials.json",
            ".oauth_refresh.lock",
            ".oauth_refresh.lock.owner",
            ".storage-write.lock",
            "cache",
            "debug",
            "file-history",
            "plans",
            "projects",
            "statsig",
            "tasks",
            "telemetry",
            "todos",
        ],
        private: &["backups", "ide", "rm-guard", "session-env", "sessions", "shell-snapshots"],
        settings_files: &[
            ("settings.json", "{ }\n"),
            (".claude.json", "{ }\n"),
            ("CLAUDE.md", " \n"),
        ],
        settings_folders: &["agents", "commands", "hooks", "plugins", "rules", "skills"],
    })
}
