//! Adapters, plugins, and checks that an agent could run.

use bulldog_adapters::{Check, CheckStatus, Feature, probe_opened, side_by_side, supports};
use bulldog_control::agent::runtime::{Testable, Written};
use bulldog_model::adapter::{AdapterConfig, AdapterKind, Level, Settings, SettingsSchema};
use bulldog_model::plugin::{Manifest, Plugin};
use bulldog_model::{home::Home, id::AgentId};
use serde_json::{Map, Value};

use super::refuse_if;
use crate::error::{ApiError, Result};

objects! {
    /// A built-in adapter, or a plugin.
    pub struct Adapter {
        /// The `adapterType` of its agents.
        #[serde(rename = "type")]
        pub kind: AdapterKind,
        pub name: String,
        /// With default settings. Each run records the level that it had.
        pub level: Level,
        /// The most that its agents can give.
        pub supports: Vec<Feature>,
        /// Describes `adapterConfig`, or for a plugin, `adapterConfig.settings`.
        pub settings_schema: SettingsSchema,
        /// For a plugin, the `adapterConfig.plugin` of its agents. The rest is null without it.
        pub plugin: Option<String>,
        pub version: Option<String>,
        pub description: Option<String>,
        pub command: Option<String>,
    }

    pub struct NewPlugin {
        /// The executable, as an absolute path on the server.
        pub command: String,
        pub manifest: Manifest,
    }

    /// An adapter with its settings.
    pub struct AgentRuntime {
        /// One of `AdapterKind`. Any other name is refused with 422.
        pub adapter_type: String,
        #[serde(default)]
        pub adapter_config: Map<String, Value>,
    }

    /// An adapter with settings that are not saved.
    pub struct RuntimeDraft {
        pub adapter_type: String,
        #[serde(default)]
        pub adapter_config: Map<String, Value>,
        /// The agent whose stored values the masked ones stand for.
        pub agent_id: Option<AgentId>,
    }

    pub struct AgentTest {
        /// The worst among the checks.
        pub status: CheckStatus,
        pub checks: Vec<RuntimeCheck>,
    }

    pub struct RuntimeCheck {
        #[serde(flatten)]
        pub check: Check,
        pub adapter_type: AdapterKind,
        /// The place in `fallbackRuntimes` of the runtime that was checked. Null is the agent's own.
        pub fallback: Option<usize>,
    }
}

impl From<AdapterKind> for Adapter {
    fn from(kind: AdapterKind) -> Self {
        Self {
            kind,
            name: kind.name().to_owned(),
            level: kind.level(),
            supports: supports(kind).to_vec(),
            settings_schema: kind.schema(),
            plugin: None,
            version: None,
            description: None,
            command: None,
        }
    }
}

impl From<Plugin> for Adapter {
    fn from(Plugin { manifest, command, .. }: Plugin) -> Self {
        let mut any = Self::from(AdapterKind::Plugin);
        if manifest.level != Level::Instrumented {
            // The rest is known only from what a plugin reports.
            any.supports.retain(|it| matches!(it, Feature::Skills | Feature::Sandbox));
        }
        Self {
            name: manifest.name.clone(),
            level: manifest.level,
            settings_schema: manifest.settings,
            plugin: Some(manifest.name),
            version: Some(manifest.version),
            description: manifest.description,
            command: Some(command),
            ..any
        }
    }
}

impl From<AdapterConfig> for AgentRuntime {
    fn from(config: AdapterConfig) -> Self {
        Self { adapter_type: config.kind().to_string(), adapter_config: config.settings() }
    }
}

impl AgentRuntime {
    pub(crate) fn into_written(self) -> Result<Written> {
        let kind = adapter_kind(self.adapter_type)?;
        Ok(Written { kind, settings: supported_settings(self.adapter_config)? })
    }
}

impl AgentTest {
    /// Checks an agent's own runtime, then its fallbacks. It blocks.
    pub(crate) fn of(runtimes: Vec<(AdapterKind, Testable)>, home: &Home) -> Self {
        let found = side_by_side(&runtimes, |(_, runtime)| probe_opened(runtime, home));
        let mut checks = Vec::new();
        for (place, (&(adapter_type, _), found)) in runtimes.iter().zip(found).enumerate() {
            let fallback = place.checked_sub(1);
            checks.extend(found.into_iter().map(|check| RuntimeCheck {
                check,
                adapter_type,
                fallback,
            }));
        }
        let worst = checks.iter().map(|it| it.check.status).max();
        Self { status: worst.unwrap_or(CheckStatus::Pass), checks }
    }
}

pub(super) fn adapter_kind(name: String) -> Result<AdapterKind> {
    super::word(&name).map_err(|unknown| ApiError::unsupported("adapterType", unknown))
}

/// An agent must not run with fewer bounds than its settings ask for.
pub(super) fn supported_settings(settings: Settings) -> Result<Settings> {
    let set = |key| settings.get(key).filter(|value| !value.is_null() && *value != "");
    let isolated = set("workspaceStrategy").is_some_and(|it| it["type"] != "project_primary");
    refuse_if(
        isolated,
        "adapterConfig.workspaceStrategy",
        "worktrees for one agent; they are a project's policy",
    )?;
    let scoped = set("filesystemScope").is_some();
    refuse_if(scoped, "adapterConfig.filesystemScope", "such scope; it confines with `sandbox`")?;
    refuse_if(
        set("networkScope").is_some(),
        "adapterConfig.networkScope",
        "limits on the network",
    )?;
    Ok(settings)
}
