//! The settings with which an agent is run.

use std::path::Path;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{environment::Environment, refusal::Refusal, text, words};

words! {
    #[derive(Default)]
    pub enum AdapterKind { #[default] Process, ClaudeLocal }
}

impl AdapterKind {
    /// A coding tool spends money whenever it starts, and works in the workspace.
    pub fn is_coding_tool(self) -> bool {
        match self {
            Self::Process => false,
            Self::ClaudeLocal => true,
        }
    }
}

/// Settings as a user writes them: one flat object.
pub type Settings = Map<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdapterConfig {
    pub launch: Launch,
    pub options: AdapterOptions,
}

/// What every adapter that starts a program can be told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Launch {
    pub command: Option<String>,
    pub cwd: Option<String>,
    pub env: Environment,
    /// Zero or absent is no limit.
    pub timeout_sec: Option<u32>,
    /// From the polite stop to the kill.
    pub grace_sec: Option<u32>,
    /// How long the agent may print nothing. Zero is no limit.
    pub silence_sec: Option<u32>,
    /// Confines the agent, and the project's commands on its issues, with bubblewrap.
    pub sandbox: Option<bool>,
    /// What the sandbox lets it read, and write, beyond the usual.
    pub read_paths: Vec<String>,
    pub write_paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AdapterOptions {
    Process(ProcessOptions),
    ClaudeLocal(ClaudeOptions),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProcessOptions {
    pub args: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaudeOptions {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub chrome: Option<bool>,
    pub max_turns_per_run: Option<u32>,
    pub dangerously_skip_permissions: Option<bool>,
    pub allowed_tools: Option<Vec<String>>,
    pub instructions_file_path: Option<String>,
    pub prompt_template: Option<String>,
    pub bootstrap_prompt_template: Option<String>,
    pub extra_args: Vec<String>,
}

/// Settings that say what the server will run, or with what powers. Only a person sets them.
const BOARD_ONLY: [&str; 12] = [
    "sandbox",
    "readPaths",
    "writePaths",
    "command",
    "args",
    "cwd",
    "env",
    "extraArgs",
    "instructionsFilePath",
    "dangerouslySkipPermissions",
    "allowedTools",
    "chrome",
];

impl Default for AdapterConfig {
    fn default() -> Self {
        Self { launch: Launch::default(), options: AdapterOptions::Process(Default::default()) }
    }
}

impl AdapterConfig {
    /// Reads a user's settings, and lists the keys that this kind of adapter does not have.
    pub fn read(kind: AdapterKind, settings: &Settings) -> Result<(Self, Vec<String>), Refusal> {
        let (launch, not_launch) = read_part::<Launch>(settings)?;
        let (options, not_options) = match kind {
            AdapterKind::Process => {
                read_part(settings).map(|(own, rest)| (AdapterOptions::Process(own), rest))?
            }
            AdapterKind::ClaudeLocal => {
                read_part(settings).map(|(own, rest)| (AdapterOptions::ClaudeLocal(own), rest))?
            }
        };
        if let Some(cwd) = &launch.cwd {
            check_folder("adapter_config.cwd", cwd)?;
        }
        launch.read_paths.iter().try_for_each(|it| check_folder("adapter_config.readPaths", it))?;
        launch
            .write_paths
            .iter()
            .try_for_each(|it| check_folder("adapter_config.writePaths", it))?;
        launch.env.check("adapter_config.env")?;
        let unknown = not_launch.into_iter().filter(|key| not_options.contains(key)).collect();
        Ok((Self { launch, options }, unknown))
    }

    pub fn kind(&self) -> AdapterKind {
        match self.options {
            AdapterOptions::Process(_) => AdapterKind::Process,
            AdapterOptions::ClaudeLocal(_) => AdapterKind::ClaudeLocal,
        }
    }

    /// The inverse of [`Self::read`]. Unset and empty settings are left out.
    pub fn settings(&self) -> Settings {
        let options = match &self.options {
            AdapterOptions::Process(own) => write_part(own),
            AdapterOptions::ClaudeLocal(own) => write_part(own),
        };
        write_part(&self.launch).into_iter().chain(options).collect()
    }

    /// The same settings, fit to be shown.
    pub fn masked(&self) -> Self {
        let launch = Launch { env: self.launch.env.masked(), ..self.launch.clone() };
        Self { launch, options: self.options.clone() }
    }

    /// The first setting that differs from `before` and that only a person may change.
    pub fn board_only_change(&self, before: &Self) -> Option<&'static str> {
        let (old, new) = (before.settings(), self.settings());
        BOARD_ONLY.into_iter().find(|key| old.get(*key) != new.get(*key))
    }

    /// A name shared by all agents that sign in to a provider in the same way.
    pub fn account(&self) -> Option<String> {
        let prefixes: &[&str] = match self.kind() {
            AdapterKind::Process => return None,
            AdapterKind::ClaudeLocal => {
                &["ANTHROPIC_", "CLAUDE_CODE_OAUTH", "CLAUDE_CONFIG", "HOME"]
            }
        };
        let signs_in = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let env = &self.launch.env;
        let plain = env.iter().map(|(name, value)| (name, value.to_owned()));
        let bound = env.secret_refs().map(|(name, it)| (name, it.secret_id.to_string()));
        let own = plain.chain(bound).filter(|(name, _)| signs_in(name));
        let own: String = own.map(|(name, value)| format!("{name}={value}\0")).collect();
        Some(format!("{}:{}", self.kind(), text::head(&text::digest(own), 12)))
    }
}

fn read_part<T: DeserializeOwned>(settings: &Settings) -> Result<(T, Vec<String>), Refusal> {
    // Forms send null or an empty string for a setting that was left blank.
    let set = settings.iter().filter(|(_, value)| !value.is_null() && *value != "");
    let set = Value::Object(set.map(|(key, value)| (key.clone(), value.clone())).collect());
    let mut ignored = Vec::new();
    let mut note = |path: serde_ignored::Path<'_>| ignored.push(path.to_string());
    let part = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(set, &mut note))
        .map_err(|error| {
        Refusal::invalid(format!("adapter_config.{}", error.path()), error.inner().to_string())
    })?;
    Ok((part, ignored))
}

fn write_part(part: &impl Serialize) -> Settings {
    let Ok(Value::Object(mut settings)) = serde_json::to_value(part) else {
        return Settings::new();
    };
    settings.retain(|_, value| match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
        Value::Bool(_) | Value::Number(_) | Value::String(_) => true,
    });
    settings
}

/// A relative path would mean something different after the server is started elsewhere.
pub fn check_folder(field: &'static str, path: &str) -> Result<(), Refusal> {
    if !Path::new(path).is_absolute() || path.contains('\0') || path.len() > text::LINE_MAX {
        let problem = format!("must be an absolute path of at most {} bytes", text::LINE_MAX);
        return Err(Refusal::invalid(field, problem));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(kind: AdapterKind, settings: Value) -> Result<(AdapterConfig, Vec<String>), Refusal> {
        AdapterConfig::read(kind, settings.as_object().unwrap())
    }

    #[test]
    fn settings_survive_a_round_trip_and_unknown_keys_are_named() {
        let sent = json!({"command": "sh", "args": ["-c"], "env": {"A": "b"}, "model": "m"});
        let (config, unknown) = read(AdapterKind::Process, sent).unwrap();
        assert_eq!(unknown, ["model"]);
        let again = AdapterConfig::read(AdapterKind::Process, &config.settings()).unwrap();
        assert_eq!(again, (config, vec![]));
    }

    #[test]
    fn a_bad_setting_is_refused_by_name() {
        for (settings, field) in [
            (json!({"timeoutSec": -1}), "adapter_config.timeoutSec"),
            (json!({"cwd": "here"}), "adapter_config.cwd"),
            (json!({"env": {"A": 1}}), "adapter_config.env.A"),
            (json!({"env": {"A=B": "c"}}), "adapter_config.env"),
        ] {
            assert_eq!(read(AdapterKind::Process, settings).unwrap_err().field(), Some(field));
        }
    }

    #[test]
    fn agents_share_an_account_unless_they_sign_in_differently() {
        let account =
            |env| read(AdapterKind::ClaudeLocal, json!({"env": env})).unwrap().0.account();
        assert_eq!(account(json!({})), account(json!({"EDITOR": "ed"})));
        assert_ne!(account(json!({})), account(json!({"ANTHROPIC_API_KEY": "own"})));
    }
}
