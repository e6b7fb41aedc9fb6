//! The user's `CODEX_HOME`: their settings, their sign-in and Codex's sessions.

use std::{fs, path::PathBuf};

use crate::tools::{Installation, SignIn, ToolError};
use crate::{ToolState, variables, variables::Variables};

pub fn locate(env: &Variables) -> Option<PathBuf> {
    variables::folder(env, "CODEX_HOME", ".codex")
}

pub fn state(env: &Variables) -> Option<ToolState> {
    Some(ToolState {
        folder: locate(env)?,
        writable: &[
            "*.sqlite",
            "*.sqlite-shm",
            "*.sqlite-wal",
            // A refresh token works once, so the new one must reach the user's own file.
            "auth.json",
            "installation_id",
            "log",
            "models_cache.json",
            "session_index.jsonl",
            "sessions",
            "thread-writer-locks",
        ],
        private: &[".tmp", "shell_snapshots", "tmp"],
        settings_files: &[
            (".env", " \n"),
            ("AGENTS.md", " \n"),
            ("AGENTS.override.md", " \n"),
            ("config.toml", " \n"),
            ("hooks.json", "{ }\n"),
        ],
        settings_folders: &["agents", "plugins", "prompts", "rules", "skills"],
    })
}

/// `codex login status` knows only of a stored sign-in, which the first two come before.
pub fn sign_in(installation: &Installation) -> Result<SignIn, ToolError> {
    let config = locate(&installation.env).map(|home| fs::read_to_string(home.join("config.toml")));
    let account = match own_provider(&config.and_then(Result::ok).unwrap_or_default()) {
        Some(provider) => format!("the provider `{provider}` in your config.toml"),
        None if installation.first_set(&["CODEX_API_KEY"]).is_some() => {
            "the API key from CODEX_API_KEY".to_owned()
        }
        None => {
            return installation.ask(&["login", "status"], |answer| read_status(&answer.stderr));
        }
    };
    Ok(SignIn::SignedIn { account })
}

fn own_provider(config: &str) -> Option<&str> {
    let top_level = config.lines().take_while(|line| !line.trim_start().starts_with('['));
    let mut settings = top_level.filter_map(|line| line.split_once('='));
    let (_, value) = settings.find(|(key, _)| key.trim() == "model_provider")?;
    value.split(['"', '\'']).nth(1).filter(|provider| *provider != "openai")
}

fn read_status(answer: &str) -> Option<SignIn> {
    answer.lines().find_map(|line| {
        let account = if line.starts_with("Not logged in") {
            let hint = "run `codex login`, or set CODEX_API_KEY; Codex ignores OPENAI_API_KEY";
            return Some(SignIn::SignedOut { hint: hint.to_owned() });
        } else if line.starts_with("Logged in using ChatGPT") {
            "your ChatGPT account"
        } else if line.starts_with("Logged in") || line.starts_with("API key configured") {
            "the key from `codex login`"
        } else {
            return None;
        };
        Some(SignIn::SignedIn { account: account.to_owned() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_account_is_named_and_its_key_is_not() {
        let account = "the key from `codex login`".to_owned();
        let status = read_status("WARNING: a remark\nAPI key configured - sk-made-***67890\n");
        assert_eq!(status, Some(SignIn::SignedIn { account }));
        assert!(matches!(read_status("Not logged in\n"), Some(SignIn::SignedOut { .. })));
        assert_eq!(read_status("unknown command"), None);
    }

    #[test]
    fn only_the_top_level_of_the_settings_chooses_a_provider() {
        for (config, provider) in [
            ("model = \"m\"\nmodel_provider = 'ollama' # local\n", Some("ollama")),
            ("model_provider = \"openai\"\n", None),
            ("# model_provider = \"a\"\n[profiles.b]\nmodel_provider = \"b\"\n", None),
        ] {
            assert_eq!(own_provider(config), provider);
        }
    }
}
