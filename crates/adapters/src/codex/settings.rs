//! Codex's settings for one run. Those with no flag of their own go by `--config`, though Codex
//! deprecates it: a profile must be a file in the user's own folder, and another folder would lose
//! their sign-in.

use std::fs;
use std::path::{Path, PathBuf};

use bulldog_model::adapter::CodexOptions;
use serde_json::{Value, json};

use crate::{Program, RunContext, context::MCP_SERVER};

/// A string, a boolean and a list are the same in JSON and in TOML.
fn set(key: &str, value: impl Into<Value>) -> String {
    format!("--config={key}={}", value.into())
}

pub fn of_model(options: &CodexOptions) -> impl Iterator<Item = String> {
    let CodexOptions { model_reasoning_effort: effort, search, fast_mode, .. } = options;
    [
        effort.as_deref().map(|effort| set("model_reasoning_effort", effort)),
        search.map(|on| set("web_search", if on { "live" } else { "disabled" })),
        fast_mode.filter(|on| *on).map(|_| set("service_tier", "fast")),
    ]
    .into_iter()
    .flatten()
}

pub fn of_shell() -> [String; 2] {
    [
        // A login shell may reset `PATH`, as Debian's does, and `bulldog` would be lost from it.
        set("allow_login_shell", false),
        // A snapshot is a file with every variable in it, the run's token and secrets too.
        "--disable=shell_snapshot".to_owned(),
    ]
}

/// Codex gives a server only the variables that are named for it.
pub fn mcp_server(server: &Program) -> String {
    let (command, args) = (json!(server.path.to_string_lossy()), json!(server.args));
    let names = json!(server.env.keys().collect::<Vec<_>>());
    format!(
        "--config=mcp_servers.{MCP_SERVER}={{command={command},args={args},env_vars={names},\
         required=true,default_tools_approval_mode=\"approve\"}}"
    )
}

/// Opened just enough for the agent to reach Bulldog, to commit and to keep its notes.
pub fn own_sandbox(context: &RunContext) -> Vec<String> {
    let mut args = vec![
        "--sandbox=workspace-write".to_owned(),
        set("approval_policy", "never"),
        set("sandbox_workspace_write.network_access", true),
    ];
    let notes = context.env.get("AGENT_HOME").map(PathBuf::from);
    let folders = git_folders(&context.cwd).into_iter().chain(notes);
    args.extend(folders.map(|folder| format!("--add-dir={}", folder.display())));
    args
}

/// Where a commit is written. A worktree has a folder of its own, and shares the repository's.
fn git_folders(cwd: &Path) -> Vec<PathBuf> {
    let Some(root) = cwd.ancestors().find(|folder| folder.join(".git").exists()) else {
        return Vec::new();
    };
    let follow = |folder: &Path, file: &str, prefix: &str| {
        let text = fs::read_to_string(folder.join(file)).ok()?;
        let target = folder.join(text.strip_prefix(prefix)?.trim_end()).canonicalize().ok()?;
        target.join("HEAD").is_file().then_some(target)
    };
    let own = follow(root, ".git", "gitdir: ").unwrap_or_else(|| root.join(".git"));
    follow(&own, "commondir", "").into_iter().chain([own]).collect()
}
