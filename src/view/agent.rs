//! Agents.

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::adapter::{AdapterConfig, Settings};
use bulldog_model::environment::Environment;
use serde_json::Value;

use crate::client::Roster;
use crate::error::{Error, Result};
use crate::terminal::{Fields, Table, phrase};

/// Its settings as the API shows them, with the values of its variables masked.
pub fn settings(agent: &wire::Agent) -> Option<AdapterConfig> {
    Some(AdapterConfig::read(agent.config.adapter_type, &agent.config.adapter_config).ok()?.0)
}

/// Its own settings, then its fallbacks'.
pub fn runtimes(agent: &wire::Agent) -> impl Iterator<Item = AdapterConfig> {
    let fallbacks = agent.config.fallback_runtimes.iter().filter_map(|it| {
        Some(AdapterConfig::read(it.adapter_type.parse().ok()?, &it.adapter_config).ok()?.0)
    });
    settings(agent).into_iter().chain(fallbacks)
}

/// Its adapter's type, or its plugin's name.
pub fn adapter(agent: &wire::Agent) -> String {
    let plugin = agent.config.adapter_config.get("plugin").and_then(Value::as_str);
    plugin.map_or_else(|| agent.config.adapter_type.to_string(), str::to_owned)
}

/// As `--adapter` takes it.
pub fn adapter_name(adapter: &wire::Adapter) -> String {
    adapter.plugin.clone().unwrap_or_else(|| adapter.kind.to_string())
}

/// The plain ones are masked. Sent back like that, they keep their values.
pub fn variables(agent: &wire::Agent) -> Result<Environment> {
    let unreadable =
        || Error::new("cannot read the agent's settings", "use the same version as the server");
    Ok(settings(agent).ok_or_else(unreadable)?.launch.env)
}

pub fn table(agents: &[wire::Agent]) -> Table<5> {
    let row = |agent: &wire::Agent| {
        [
            agent.url_key.clone(),
            agent.status.to_string(),
            adapter(agent),
            agent.config.title.clone().unwrap_or_else(|| agent.config.role.to_string()),
            agent.last_heartbeat_at.map_or("-".to_owned(), phrase::ago),
        ]
    };
    Table::new(["AGENT", "STATUS", "ADAPTER", "JOB", "LAST RUN"], agents.iter().map(row))
}

pub fn print(agent: &wire::Agent, roster: &Roster) -> Result {
    let config = &agent.config;
    let heartbeat = config.runtime_config.heartbeat.clone().unwrap_or_default();
    let every = heartbeat.interval_sec.filter(|_| heartbeat.enabled == Some(true));
    let fallbacks = config.fallback_runtimes.iter().enumerate().map(|(place, it)| {
        format!("{}. {} {}", place + 1, it.adapter_type, in_words(&it.adapter_config).join(" "))
    });
    let [spent, cap] = [agent.month.spent_monthly_cents, agent.budget_monthly_cents]
        .map(|cents| cents as f64 / 100.0);
    let budget = format!("${spent:.2} of ${cap:.2}");
    let fields = Fields::new()
        .with("Id", agent.id)
        .with("Status", agent.status)
        .with("Role", config.role)
        .with_some("Title", config.title.as_ref())
        .with_some("Reports to", config.reports_to.map(|manager| roster.name(manager)))
        .with_some("Does", config.capabilities.as_ref())
        .with("May hire", agent.permissions.can_create_agents)
        .with("May assign", agent.permissions.can_assign_tasks)
        .with("Adapter", config.adapter_type)
        .with_each("Settings", in_words(&config.adapter_config))
        .with_each("Variables", variable_names(&variables(agent)?))
        .with_each("Fallbacks", fallbacks)
        .with_some("Runs at a time", heartbeat.max_concurrent_runs)
        .with_some("Wakes on demand", heartbeat.wake_on_demand)
        .with_some(
            "Wakes every",
            every.map(|sec| phrase::duration(Duration::from_secs(sec.into()))),
        )
        .with_some("On success", config.runtime_config.on_success)
        .with_each("Node labels", config.runtime_config.node_labels.iter().flatten())
        .with_some("Monthly budget", (agent.budget_monthly_cents > 0).then_some(budget))
        .with_some("Last run", agent.last_heartbeat_at.map(phrase::ago));
    fields.print_under(&config.name)
}

/// A credential is shown as masked, or as a secret.
fn in_words(settings: &Settings) -> Vec<String> {
    fn shown(value: &Value) -> Value {
        match (value["type"].as_str(), value) {
            (Some("plain"), _) => value["value"].clone(),
            (Some("secret_ref"), _) => "a secret".into(),
            (_, Value::Object(fields)) => fields.iter().map(|(key, it)| (key, shown(it))).collect(),
            _ => value.clone(),
        }
    }
    let plain = settings.iter().filter(|(name, _)| *name != "env");
    plain.map(|(name, value)| format!("{name}={}", shown(value))).collect()
}

pub fn variable_names(env: &Environment) -> impl Iterator<Item = String> {
    let bound = env.secret_refs().map(|(name, _)| format!("{name} (a secret)"));
    env.iter().map(|(name, _)| name.to_owned()).chain(bound)
}
