//! The settings with which an agent is run.

mod kind;
mod local;
mod options;
mod remote;
mod schema;

use std::path::Path;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub use self::{kind::*, local::*, options::*, remote::*, schema::*};
use crate::{environment::Environment, masking, refusal::Refusal, text};

/// Settings as a user writes them: one flat object.
pub type Settings = Map<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdapterConfig {
    pub launch: Launch,
    pub options: AdapterOptions,
}

/// What every adapter can be told. A remote one has only [`FOR_REMOTE`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Launch {
    /// The program: a path, or a name on the PATH.
    pub command: Option<String>,
    /// The working directory, as an absolute path.
    pub cwd: Option<String>,
    /// Variables, plain or bound to secrets.
    #[schema(value_type = Object)]
    pub env: Environment,
    /// The longest that a run may take, in seconds. Zero or blank is no limit.
    pub timeout_sec: Option<u32>,
    /// The seconds from the polite stop to the kill.
    pub grace_sec: Option<u32>,
    /// How many seconds the agent may print nothing. Zero is no limit.
    pub silence_sec: Option<u32>,
    /// Confines the agent, and the project's commands on its issues, with bubblewrap.
    pub sandbox: Option<bool>,
    /// What the sandbox lets it read, beyond the usual.
    pub read_paths: Vec<String>,
    /// What the sandbox lets it write, beyond the usual.
    pub write_paths: Vec<String>,
    /// Agents with the same name here wait together for a quota or a sign-in.
    pub account: Option<String>,
    /// The size of context at which a fresh session is started. Zero is never.
    pub rotate_at_tokens: Option<u32>,
}

const FOR_REMOTE: [&str; 5] = ["timeoutSec", "graceSec", "silenceSec", "account", "rotateAtTokens"];

/// What an agent may set.
const OPEN_TO_AGENTS: [&str; 12] = [
    "timeoutSec",
    "graceSec",
    "silenceSec",
    "rotateAtTokens",
    "model",
    "effort",
    "modelReasoningEffort",
    "variant",
    "thinking",
    "maxTurnsPerRun",
    "promptTemplate",
    "bootstrapPromptTemplate",
];

/// Whether a setting says what the server will run or call, or with what powers.
pub fn is_guarded(setting: &str) -> bool {
    !OPEN_TO_AGENTS.contains(&setting)
}

/// What names one runtime's program, or its model, is no use to another.
pub fn is_portable(setting: &str) -> bool {
    !["command", "args", "extraArgs", "model", "mode", "url"].contains(&setting)
}

/// The variables that say where a tool keeps its sign-in and its sessions.
const HOMES: [&str; 6] = [
    "HOME",
    "XDG_DATA_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "PI_CODING_AGENT_DIR",
];

impl Default for AdapterConfig {
    fn default() -> Self {
        Self::default_for(AdapterKind::default())
    }
}

impl AdapterKind {
    pub fn schema(self) -> SettingsSchema {
        let mut shared = SettingsSchema::default().with::<Launch>();
        shared.properties.retain(|key, _| match self {
            Self::Plugin => key != "command",
            _ => !self.is_remote() || FOR_REMOTE.contains(&key.as_str()),
        });
        shared.required.extend(match self {
            Self::Process | Self::Acp => Some("command".to_owned()),
            Self::Http | Self::OpenclawGateway => Some("url".to_owned()),
            Self::Plugin => Some("plugin".to_owned()),
            _ => None,
        });
        AdapterOptions::schema(self, shared)
    }
}

impl AdapterConfig {
    pub fn default_for(kind: AdapterKind) -> Self {
        Self { launch: Launch::default(), options: AdapterOptions::default_for(kind) }
    }

    /// Reads a user's settings, and lists the keys that this kind of adapter does not have.
    pub fn read(kind: AdapterKind, settings: &Settings) -> Result<(Self, Vec<String>), Refusal> {
        let known = kind.schema().properties;
        // Forms send null or an empty string for a setting that was left blank.
        let set = settings.clone().into_iter().filter(|(_, value)| !value.is_null() && value != "");
        let (own, unknown): (Settings, Settings) =
            set.partition(|(key, _)| known.contains_key(key));
        let (launch, options) = (read_part::<Launch>(&own)?, AdapterOptions::read(kind, &own)?);
        launch.cwd.iter().try_for_each(|it| check_folder("adapter_config.cwd", it))?;
        launch.read_paths.iter().try_for_each(|it| check_folder("adapter_config.readPaths", it))?;
        launch
            .write_paths
            .iter()
            .try_for_each(|it| check_folder("adapter_config.writePaths", it))?;
        launch.env.check("adapter_config.env")?;
        options.check()?;
        Ok((Self { launch, options }, unknown.into_iter().map(|(key, _)| key).collect()))
    }

    pub fn kind(&self) -> AdapterKind {
        self.options.kind()
    }

    /// What its runs are sure to report. A plugin's manifest, or a script's events, may raise it.
    pub fn level(&self) -> Level {
        match &self.options {
            AdapterOptions::Http(own) if own.mode == Some(HttpMode::Reporting) => {
                Level::ReportsStatus
            }
            other => other.kind().level(),
        }
    }

    /// The inverse of [`Self::read`]. Unset and empty settings are left out.
    pub fn settings(&self) -> Settings {
        write_part(&self.launch).into_iter().chain(self.options.settings()).collect()
    }

    /// Its variables and its credentials together: all that can be bound to a secret.
    pub fn bindings(&self) -> Environment {
        self.options.credentials().overlaid(&self.launch.env)
    }

    /// The same settings, fit to be shown.
    pub fn masked(&self) -> Self {
        let mut masked = self.clone();
        masked.launch.env = self.launch.env.masked();
        masked.options.set_credentials(&self.options.credentials().masked());
        masked
    }

    /// Puts the stored value back wherever a client returned the mask that it was shown.
    pub fn unmask(&mut self, stored: &Self) -> Result<(), Refusal> {
        self.launch.env.unmask("adapter_config.env", &stored.launch.env)?;
        let mut credentials = self.options.credentials();
        credentials.unmask("adapter_config", &stored.options.credentials())?;
        self.options.set_credentials(&credentials);
        Ok(())
    }

    /// The first setting that differs from `before` and that only a person may change.
    pub fn board_only_change(&self, before: &Self) -> Option<String> {
        let (old, new) = (before.settings(), self.settings());
        let mut guarded = old.keys().chain(new.keys()).filter(|it| is_guarded(it));
        guarded.find(|key| old.get(*key) != new.get(*key)).cloned()
    }

    /// Whether a person has taken powers from it that an agent with default settings has.
    pub fn is_restricted(&self) -> bool {
        let off = |switch: Option<bool>| switch == Some(false);
        match &self.options {
            AdapterOptions::ClaudeLocal(_, own) => {
                own.allowed_tools.is_some() || off(own.dangerously_skip_permissions)
            }
            AdapterOptions::CodexLocal(_, own) => off(own.dangerously_bypass_approvals_and_sandbox),
            AdapterOptions::OpencodeLocal(_, own) => off(own.dangerously_skip_permissions),
            AdapterOptions::Cursor(_, own) => own.mode.is_some(),
            AdapterOptions::Acp(own) => {
                own.permissions.is_some_and(|it| it != PermissionPolicy::Allow)
            }
            // It runs nothing on this machine, and its hire would.
            other => other.kind().is_remote(),
        }
    }

    /// A name shared by all agents that sign in to a provider in the same way.
    pub fn account(&self) -> Option<String> {
        let kind = self.kind();
        if let Some(named) = &self.launch.account {
            return Some(named.clone());
        }
        let signs_in = |name: &str| {
            masking::is_credential(name)
                || HOMES.contains(&name)
                || kind.sign_in_variables().iter().any(|prefix| name.starts_with(prefix))
        };
        // A tool for many providers names the provider before the model.
        let provider = self.options.model().and_then(|model| Some(model.split_once('/')?.0));
        let own = (self.runtime(), provider, self.launch.env.spelt_out(signs_in));
        kind.calls_a_model().then(|| format!("{kind}:{}", fingerprint(own)))
    }

    /// The same for all settings under which a provider session can be continued.
    pub fn session_home(&self) -> String {
        fingerprint((self.runtime(), self.launch.env.spelt_out(|name| HOMES.contains(&name))))
    }

    /// Tells apart the runtimes that one kind of adapter can reach.
    fn runtime(&self) -> Option<&str> {
        match &self.options {
            AdapterOptions::Acp(_) => self.launch.command.as_deref(),
            AdapterOptions::Http(own) => Some(&own.url),
            AdapterOptions::OpenclawGateway(own) => Some(&own.url),
            AdapterOptions::Plugin(own) => Some(&own.plugin),
            _ => None,
        }
    }
}

fn fingerprint(parts: impl Serialize) -> String {
    text::head(&text::digest(serde_json::json!(parts).to_string()), 12).to_owned()
}

fn read_part<T: DeserializeOwned>(settings: &Settings) -> Result<T, Refusal> {
    serde_path_to_error::deserialize(Value::Object(settings.clone())).map_err(|error| {
        Refusal::invalid(format!("adapter_config.{}", error.path()), error.inner().to_string())
    })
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

    #[test]
    fn a_remote_agents_credentials_are_masked_and_survive_being_sent_back() {
        let sent =
            json!({"url": "wss://a.test", "authToken": "one", "headers": {"X": "two"}, "cwd": "/"});
        let (config, unknown) = read(AdapterKind::OpenclawGateway, sent).unwrap();
        assert_eq!(unknown, ["cwd"]);
        let shown = Value::from(config.masked().settings());
        assert!(!["one", "two"].iter().any(|secret| shown.to_string().contains(secret)));
        let mut returned = read(AdapterKind::OpenclawGateway, shown).unwrap().0;
        returned.unmask(&config).unwrap();
        assert_eq!(returned, config);
    }
}
