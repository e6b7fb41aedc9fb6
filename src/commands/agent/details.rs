//! What `agent create` and `agent edit` can set.

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::adapter::{AdapterConfig, AdapterKind, Settings};
use bulldog_model::agent::{OnSuccess, Role};
use bulldog_model::secret::{SecretRef, Version};
use bulldog_model::{environment::Environment, id::CompanyId, time};
use clap::Args;
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::{Error, Explain, Result};
use crate::{input, view};

#[derive(Args)]
pub struct Details {
    /// What runs it [default: process]
    #[arg(long, value_parser = input::one_of::<AdapterKind>())]
    adapter: Option<AdapterKind>,
    /// The model of a coding tool
    #[arg(long)]
    model: Option<String>,
    /// The folder in which it works
    #[arg(long, value_name = "DIR", value_parser = input::folder)]
    cwd: Option<String>,
    /// A variable for its runs
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::name_and_value)]
    env: Vec<(String, String)>,
    /// A variable that holds a secret
    #[arg(long, value_name = "VARIABLE=SECRET", value_parser = input::name_and_value)]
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
    /// Any setting of its adapter, as JSON or as text; `null` removes it
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::name_and_value)]
    set: Vec<(String, String)>,
    #[arg(long, value_parser = input::one_of::<Role>())]
    role: Option<Role>,
    /// Its job title
    #[arg(long)]
    title: Option<String>,
    /// What it is good at, for its colleagues to read
    #[arg(long, value_name = "TEXT")]
    capabilities: Option<String>,
    /// Its manager
    #[arg(long, value_name = "AGENT")]
    reports_to: Option<String>,
    /// How many runs it may have at a time
    #[arg(long, value_name = "N")]
    max_runs: Option<u32>,
    /// Also wake it on a timer; `0s` turns that off
    #[arg(long, value_name = "TIME", value_parser = time::parse_duration)]
    every: Option<Duration>,
    /// Whether anything but its timer wakes it
    #[arg(long, value_name = "BOOL")]
    wake_on_demand: Option<bool>,
    /// What exit 0 means for its issue, for a script that never says
    #[arg(long, value_parser = input::one_of::<OnSuccess>())]
    on_success: Option<OnSuccess>,
    /// The program that it runs, and its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

impl Details {
    /// `old` is the agent that is being changed.
    pub fn fields(
        self,
        client: &Client,
        company: CompanyId,
        old: Option<&wire::Agent>,
    ) -> Result<wire::AgentFields> {
        let kind = self.adapter.or(old.map(|old| old.config.adapter_type)).unwrap_or_default();
        let manager =
            self.reports_to.as_ref().map(|name| client.agent(company, name)).transpose()?;
        let heartbeat = wire::Heartbeat {
            enabled: self.every.map(|every| !every.is_zero()),
            interval_sec: self.every.map(|every| every.as_secs_f64().ceil() as u32),
            wake_on_demand: self.wake_on_demand,
            max_concurrent_runs: self.max_runs,
            ..Default::default()
        };
        Ok(wire::AgentFields {
            adapter_type: Some(kind.to_string()),
            adapter_config: Some(self.settings(
                kind,
                self.variables(client, company, old)?,
                old.is_none(),
            )?),
            role: self.role,
            title: self.title.map(Some),
            capabilities: self.capabilities.map(Some),
            reports_to: manager.map(|manager| Some(manager.id)),
            runtime_config: Some(wire::RuntimeConfig {
                heartbeat: Some(heartbeat),
                on_success: self.on_success,
            }),
            ..Default::default()
        })
    }

    /// All of them, if any changes.
    fn variables(
        &self,
        client: &Client,
        company: CompanyId,
        old: Option<&wire::Agent>,
    ) -> Result<Option<Environment>> {
        if self.env.is_empty() && self.secret.is_empty() {
            return Ok(None);
        }
        let mut env = old.map(view::agent::variables).transpose()?.unwrap_or_default();
        self.env.iter().for_each(|(name, value)| env.set(name.clone(), value.clone()));
        for (variable, secret) in &self.secret {
            let secret_id = client.secret(company, secret)?.id;
            env.bind(variable.clone(), SecretRef { secret_id, version: Version::default() });
        }
        Ok(Some(env))
    }

    /// Only the settings that change, since the server merges them with the rest.
    fn settings(
        &self,
        kind: AdapterKind,
        env: Option<Environment>,
        is_new: bool,
    ) -> Result<Settings> {
        let mut settings = Settings::new();
        let mut set = |name: &str, value: Value| settings.insert(name.to_owned(), value);
        if let [program, args @ ..] = &self.command[..] {
            set("command", json!(program));
            set(if kind.is_coding_tool() { "extraArgs" } else { "args" }, json!(args));
        }
        for (name, value) in [
            ("model", json!(self.model)),
            ("cwd", json!(self.cwd)),
            ("env", json!(env)),
            ("sandbox", json!(self.sandbox)),
            ("readPaths", json!(input::new_list(&self.read_path))),
            ("writePaths", json!(input::new_list(&self.write_path))),
        ] {
            if !value.is_null() {
                set(name, value);
            }
        }
        for (name, value) in &self.set {
            set(name, value.parse().unwrap_or_else(|_| json!(value)));
        }
        if is_new && !kind.is_coding_tool() && !settings.contains_key("command") {
            let hint = "end with `-- COMMAND ARGS`, or choose a coding tool with `--adapter`";
            return Err(Error::new("the agent has nothing to run", hint));
        }
        refuse_unknown(kind, &settings)?;
        Ok(settings)
    }
}

/// The API ignores a setting that it does not know. On a command line that is a slip.
fn refuse_unknown(kind: AdapterKind, settings: &Settings) -> Result {
    let hint = "docs/adapters.md lists each adapter's settings";
    let (_, unknown) = AdapterConfig::read(kind, settings).explain("cannot use this", hint)?;
    match unknown.first() {
        Some(name) => Err(Error::new(format!("a {kind} agent has no setting `{name}`"), hint)),
        None => Ok(()),
    }
}
