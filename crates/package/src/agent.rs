//! Agents, and the variables that they and projects are given.

use std::collections::BTreeMap;

use bulldog_model::adapter::{AdapterKind, Settings};
use bulldog_model::agent::OnSuccess;
use bulldog_model::bundle::{Files, INSTRUCTIONS_FILE};
use serde_json::Value;

use crate::Budget;

pub type Variables = BTreeMap<String, Input>;

parts! {
    pub struct Agent {
        pub slug: String,
        pub card: AgentCard,
        /// The text below the card is the file `AGENTS.md` here.
        pub instructions: Files,
        pub setup: AgentSetup,
        pub extra: AgentExtra,
    }

    pub struct AgentCard {
        pub name: String,
        pub title: Option<String>,
        #[serde(alias = "reportsto", alias = "reports_to")]
        pub reports_to: Option<String>,
        /// Slugs, or keys that end in one.
        pub skills: Vec<String>,
    }

    pub struct AgentSetup {
        /// Other tools have roles that Bulldog lacks.
        pub role: Option<String>,
        pub icon: Option<String>,
        pub capabilities: Option<String>,
        pub adapter: Adapter,
        pub runtime: Runtime,
        pub permissions: Permissions,
        pub budget_monthly_cents: Option<u32>,
        pub metadata: Option<Value>,
        pub inputs: Inputs,
    }

    pub struct AgentExtra {
        pub paused: bool,
        /// The file of its instructions that is read first, if not `AGENTS.md`.
        pub entry_file: Option<String>,
        pub on_success: Option<OnSuccess>,
        pub node_labels: Vec<String>,
        pub budgets: Vec<Budget>,
        /// A remote agent's `authToken`, `password`, `signingSecret` and `headers.NAME`.
        pub credentials: Variables,
        pub fallbacks: Vec<Fallback>,
    }

    pub struct Adapter {
        /// Other tools have adapters that Bulldog lacks.
        #[serde(rename = "type")]
        pub kind: Option<String>,
        pub config: Settings,
    }

    pub struct Fallback {
        pub adapter: Adapter,
        pub env: Variables,
        pub credentials: Variables,
    }

    pub struct Runtime {
        pub heartbeat: Heartbeat,
    }

    pub struct Heartbeat {
        pub enabled: Option<bool>,
        pub interval_sec: Option<u32>,
        pub wake_on_demand: Option<bool>,
        pub max_concurrent_runs: Option<u32>,
        pub skip_timer_when_no_actionable_work: Option<bool>,
        /// These two become daily budgets.
        pub max_daily_runs: Option<u32>,
        pub max_daily_cost_cents: Option<u32>,
    }

    pub struct Permissions {
        pub can_create_agents: Option<bool>,
        pub can_create_skills: Option<bool>,
        pub can_assign_tasks: Option<bool>,
    }

    pub struct Inputs {
        pub env: Variables,
    }

    /// A variable. A secret one has no value in a package.
    pub struct Input {
        pub kind: Option<InputKind>,
        pub default: Option<String>,
        pub description: Option<String>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    Plain,
    Secret,
}

impl Input {
    pub fn plain(value: &str) -> Self {
        Self { kind: Some(InputKind::Plain), default: Some(value.to_owned()), description: None }
    }

    pub fn secret() -> Self {
        Self { kind: Some(InputKind::Secret), ..Self::default() }
    }

    /// Its value, unless it is a secret or the package gives none.
    pub fn value(&self) -> Option<&str> {
        self.default.as_deref().filter(|_| self.kind != Some(InputKind::Secret))
    }
}

impl Adapter {
    pub fn kind_name(&self) -> String {
        self.kind.clone().unwrap_or_else(|| AdapterKind::default().to_string())
    }
}

impl Agent {
    pub fn path(&self) -> String {
        format!("agents/{}/{INSTRUCTIONS_FILE}", self.slug)
    }
}
