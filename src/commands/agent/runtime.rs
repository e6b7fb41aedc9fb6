//! The flags that say what runs an agent, turned into settings by the adapter's schema.

use std::path::Path;

use bulldog_api::wire;
use bulldog_model::adapter::{AdapterKind, Setting, SettingType, Settings, SettingsSchema};
use bulldog_model::id::CompanyId;
use clap::Args;
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::{Error, Explain, Result};
use crate::{input, view};

/// The setting under which a plugin's own settings are kept.
const PLUGINS_OWN: &str = "settings";
/// Several adapters have these, and one's values mean nothing to another.
const NOT_CARRIED_OVER: [&str; 4] = ["model", "mode", "args", "extraArgs"];

#[derive(Args)]
pub struct Runtime {
    /// What runs it: a type or a plugin from `bulldog adapter list` [default: process, or by `--url`]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// The model of a coding tool
    #[arg(long)]
    model: Option<String>,
    /// The address of an HTTP agent, or with ws:// or wss://, of an OpenClaw gateway
    #[arg(long)]
    url: Option<String>,
    /// The folder in which it works
    #[arg(long, value_name = "DIR", value_parser = input::folder)]
    cwd: Option<String>,
    /// A variable for its runs
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::name_and_value)]
    env: Vec<(String, String)>,
    /// A variable that holds a secret, or for a remote agent, a setting such as authToken
    #[arg(long, value_name = "NAME=SECRET", value_parser = input::name_and_value)]
    secret: Vec<(String, String)>,
    /// Confine it with bubblewrap
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    sandbox: Option<bool>,
    /// What the sandbox also lets it read; `''` is nothing
    #[arg(long, value_name = "PATH", value_parser = input::path_or_empty)]
    read_path: Vec<String>,
    /// What the sandbox also lets it write; `''` is nothing
    #[arg(long, value_name = "PATH", value_parser = input::path_or_empty)]
    write_path: Vec<String>,
    /// Any setting of its adapter or plugin, such as timeoutSec or headers.Accept; `null` removes it
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::name_and_value)]
    set: Vec<(String, String)>,
    /// What runs it while its account is held, in order, with a model or settings; `''` is nothing
    #[arg(long, value_name = "ADAPTER[:MODEL|:JSON]")]
    fallback: Vec<String>,
    /// The program that it runs, and its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

impl Runtime {
    /// `old` is the agent that is being changed.
    pub fn fields(
        &self,
        client: &Client,
        company: CompanyId,
        old: Option<&wire::Agent>,
    ) -> Result<wire::AgentFields> {
        let adapters = client.adapters()?;
        let present = old.map(view::agent::adapter);
        let name = self.adapter.clone().or(present.clone()).unwrap_or_else(|| self.usual_adapter());
        let mut draft = Draft::new(&adapters, &name, old)?;
        self.fill(&mut draft)?;
        for (name, secret) in &self.secret {
            let secret_id = client.secret(company, secret)?.id;
            let place = if draft.kind.is_remote() { name.clone() } else { format!("env.{name}") };
            draft.set(&place, json!({"type": "secret_ref", "secretId": secret_id}))?;
        }
        if present != Some(name) {
            draft.check_required()?;
        }
        let fallbacks = input::new_list(&self.fallback)
            .map(|all| all.iter().map(|typed| fallback(&adapters, typed)).collect());
        Ok(wire::AgentFields {
            adapter_type: Some(draft.kind.to_string()),
            adapter_config: Some(draft.changes),
            fallback_runtimes: fallbacks.transpose()?,
            ..Default::default()
        })
    }

    /// Chooses this adapter, unless the options say or imply another.
    pub fn default_to(&mut self, kind: AdapterKind) {
        if self.url.is_none() && self.command.is_empty() {
            self.adapter.get_or_insert_with(|| kind.to_string());
        }
    }

    fn usual_adapter(&self) -> String {
        let kind = match &self.url {
            Some(url) if url.starts_with("ws") => AdapterKind::OpenclawGateway,
            Some(_) => AdapterKind::Http,
            None => AdapterKind::Process,
        };
        kind.to_string()
    }

    fn fill(&self, draft: &mut Draft) -> Result {
        let (program, args) = self.command.split_first().unzip();
        let has_folder = self.cwd.is_some() || draft.old.contains_key("cwd");
        let program = program.map(|it| if has_folder { it.clone() } else { as_found_here(it) });
        for (name, value) in [
            ("command", json!(program)),
            (if draft.kind.is_coding_tool() { "extraArgs" } else { "args" }, json!(args)),
            ("model", json!(self.model)),
            ("url", json!(self.url)),
            ("cwd", json!(self.cwd)),
            ("sandbox", json!(self.sandbox)),
            ("readPaths", json!(input::new_list(&self.read_path))),
            ("writePaths", json!(input::new_list(&self.write_path))),
        ] {
            if !value.is_null() {
                draft.set(name, value)?;
            }
        }
        for (name, value) in &self.env {
            draft.set(&format!("env.{name}"), json!(value))?;
        }
        self.set.iter().try_for_each(|(name, typed)| draft.set_as_typed(name, typed))
    }
}

/// A run starts in another folder, from which `./script` would not be the file that was meant.
fn as_found_here(program: &str) -> String {
    let is_here = program.contains('/') && Path::new(program).is_file();
    input::path_or_empty(program).ok().filter(|_| is_here).unwrap_or_else(|| program.to_owned())
}

fn fallback(adapters: &[wire::Adapter], typed: &str) -> Result<wire::AgentRuntime> {
    let (name, more) = typed.split_once(':').unwrap_or((typed, "{}"));
    let mut draft = Draft::new(adapters, name, None)?;
    if more.starts_with('{') {
        let hint = r#"write it as in `--fallback 'acp:{"command": "my-agent"}'`"#;
        let settings: Settings =
            serde_json::from_str(more).explain("cannot read the fallback", hint)?;
        settings.into_iter().try_for_each(|(name, value)| draft.set(&name, value))?;
    } else {
        draft.set("model", json!(more))?;
    }
    Ok(wire::AgentRuntime { adapter_type: draft.kind.to_string(), adapter_config: draft.changes })
}

/// Only the settings that change, since the server merges them with the rest.
struct Draft {
    kind: AdapterKind,
    name: String,
    schema: SettingsSchema,
    /// Empty unless the adapter is a plugin.
    plugin_schema: SettingsSchema,
    /// Masked values in it keep what they stand for when they are sent back.
    old: Settings,
    changes: Settings,
}

impl Draft {
    fn new(adapters: &[wire::Adapter], name: &str, old: Option<&wire::Agent>) -> Result<Self> {
        let label = view::agent::adapter_name;
        let choices = || adapters.iter().filter(|it| label(it) != AdapterKind::Plugin.to_string());
        let adapter = choices().find(|it| label(it) == name).ok_or_else(|| {
            let hint =
                format!("choose from {}", choices().map(label).collect::<Vec<_>>().join(", "));
            Error::missing(format!("no adapter is named {name:?}"), hint)
        })?;
        let mut draft = Self {
            kind: adapter.kind,
            name: name.to_owned(),
            schema: adapter.kind.schema(),
            plugin_schema: SettingsSchema::default(),
            old: old.map(|it| it.config.adapter_config.clone()).unwrap_or_default(),
            changes: Settings::new(),
        };
        if old.is_some_and(|old| old.config.adapter_type != adapter.kind) {
            draft.changes.extend(NOT_CARRIED_OVER.map(|name| (name.to_owned(), Value::Null)));
        }
        if let Some(plugin) = &adapter.plugin {
            draft.plugin_schema = adapter.settings_schema.clone();
            if draft.old.get("plugin") != Some(&json!(plugin)) {
                draft
                    .changes
                    .extend([("plugin".into(), json!(plugin)), (PLUGINS_OWN.into(), json!({}))]);
            }
        }
        Ok(draft)
    }

    /// The API ignores a setting that it does not know. On a command line that is a slip.
    fn describe(&self, name: &str) -> Result<&Setting> {
        let known = || self.plugin_schema.properties.iter().chain(&self.schema.properties);
        known().find_map(|(key, setting)| (key == name).then_some(setting)).ok_or_else(|| {
            let names: Vec<_> = known().map(|(key, _)| key.as_str()).collect();
            let message = format!("the adapter {} has no setting `{name}`", self.name);
            Error::new(message, format!("choose from {}", names.join(", ")))
        })
    }

    /// The schema says whether `7` or `true` is text. So does a dot, for a variable or a header.
    fn set_as_typed(&mut self, name: &str, typed: &str) -> Result {
        let is_text = match name.split_once('.') {
            Some((object, _)) => ["env", "headers"].contains(&object),
            None => self.describe(name)?.kind == SettingType::String,
        };
        let json = typed.parse().ok().filter(|json: &Value| json.is_null() || !is_text);
        self.set(name, json.unwrap_or_else(|| json!(typed)))
    }

    fn set(&mut self, name: &str, value: Value) -> Result {
        if self.plugin_schema.properties.contains_key(name) {
            return self.set_field(PLUGINS_OWN, name, value);
        }
        if let Some((object, field)) = name.split_once('.') {
            return self.set_field(object, field, value);
        }
        let setting = self.describe(name)?;
        let may_be_bound = setting.format.as_deref() == Some("password");
        if let Some(fault) = setting.fault(&value).filter(|_| !value.is_null() && !may_be_bound) {
            let hint = setting.description.clone().unwrap_or_default();
            return Err(Error::new(format!("`{name}` {fault}"), hint));
        }
        self.changes.insert(name.to_owned(), value);
        Ok(())
    }

    fn set_field(&mut self, object: &str, field: &str, value: Value) -> Result {
        let so_far = self.changes.get(object).or(self.old.get(object));
        let mut fields = so_far.and_then(Value::as_object).cloned().unwrap_or_default();
        match value {
            Value::Null => fields.remove(field),
            value => fields.insert(field.to_owned(), value),
        };
        self.set(object, fields.into())
    }

    fn check_required(&self) -> Result {
        let missing = self.schema.required.iter().find(|it| !self.changes.contains_key(*it));
        match missing.map(String::as_str) {
            None => Ok(()),
            Some("command") => Err(Error::new(
                "the agent has nothing to run",
                "end with `-- COMMAND ARGS`, or choose a coding tool with `--adapter`",
            )),
            Some(name) => Err(Error::new(
                format!("the agent needs a {name}"),
                format!("give it with `--{name}`"),
            )),
        }
    }
}
