//! Requests that create or change an agent.

use bulldog_control::agent::config::{AgentChange, PermissionsChange};
use bulldog_model::agent::{OnSuccess, Role};
use bulldog_model::{id::AgentId, id::IssueId, usage::Micros};
use serde_json::{Map, Value};

use super::adapter::{adapter_kind, supported_settings};
use super::{AgentRuntime, NewInstructions};
use crate::error::Result;

requests! {
    pub struct AgentFields {
        /// Required on creation. A name that is taken gets a number.
        pub name: Option<String>,
        pub role: Option<Role>,
        pub title: Option<Option<String>>,
        pub icon: Option<Option<String>>,
        pub reports_to: Option<Option<AgentId>>,
        pub capabilities: Option<Option<String>>,
        /// One of `AdapterKind`. Any other name is refused with 422.
        pub adapter_type: Option<String>,
        /// Merged into the present settings by top-level key. A null removes one.
        pub adapter_config: Option<Map<String, Value>>,
        pub replace_adapter_config: Option<bool>,
        /// Tried in order while the account of each earlier runtime is held. Replaces the whole list.
        pub fallback_runtimes: Option<Vec<AgentRuntime>>,
        pub runtime_config: Option<RuntimeConfig>,
        pub budget_monthly_cents: Option<u32>,
        pub permissions: Option<PermissionFields>,
        pub metadata: Option<Option<Value>>,
        /// Keys, slugs or ids. Replaces the whole set.
        pub desired_skills: Option<Vec<String>>,
        /// Null changes nothing. To clear the instructions, send no `files`.
        pub instructions_bundle: Option<Option<NewInstructions>>,
        /// Only for `agent-hires`: the issues that wait for the hire's approval.
        pub source_issue_ids: Option<Vec<IssueId>>,
        /// One more of those.
        pub source_issue_id: Option<Option<IssueId>>,
    }

    pub struct RuntimeConfig {
        pub heartbeat: Option<Heartbeat>,
        /// What a run that exits 0 means for its issue.
        pub on_success: Option<OnSuccess>,
        /// It runs only on nodes that have all of these labels.
        pub node_labels: Option<Vec<String>>,
    }

    pub struct Heartbeat {
        /// The timer needs this and an interval.
        pub enabled: Option<bool>,
        pub interval_sec: Option<u32>,
        /// When false, every wakeup but the timer's is skipped.
        pub wake_on_demand: Option<bool>,
        /// From 1 to 50.
        pub max_concurrent_runs: Option<u32>,
        /// Null means that coding tools skip and other agents run.
        pub skip_timer_when_no_actionable_work: Option<Option<bool>>,
        /// Its daily budget of runs. Null or zero is no limit.
        pub max_daily_runs: Option<Option<u32>>,
        /// Its daily budget of money. Null or zero is no limit.
        pub max_daily_cost_cents: Option<Option<u32>>,
    }

    pub struct PermissionFields {
        pub can_create_agents: Option<bool>,
        pub can_create_skills: Option<bool>,
        pub can_assign_tasks: Option<bool>,
    }

    pub struct NewKey {
        pub name: Option<String>,
    }
}

impl AgentFields {
    pub(crate) fn into_change(self) -> Result<AgentChange> {
        let RuntimeConfig { heartbeat, on_success, node_labels } =
            self.runtime_config.unwrap_or_default();
        let heartbeat = heartbeat.unwrap_or_default();
        Ok(AgentChange {
            name: self.name,
            role: self.role,
            title: self.title,
            icon: self.icon,
            reports_to: self.reports_to,
            capabilities: self.capabilities,
            adapter_kind: self.adapter_type.map(adapter_kind).transpose()?,
            adapter_settings: supported_settings(self.adapter_config.unwrap_or_default())?,
            replace_adapter_settings: self.replace_adapter_config == Some(true),
            fallbacks: self
                .fallback_runtimes
                .map(|all| all.into_iter().map(AgentRuntime::into_written).collect())
                .transpose()?,
            timer_enabled: heartbeat.enabled,
            interval_sec: heartbeat.interval_sec,
            wake_on_demand: heartbeat.wake_on_demand,
            max_concurrent_runs: heartbeat.max_concurrent_runs,
            skip_idle_timer: heartbeat.skip_timer_when_no_actionable_work,
            on_success,
            node_labels,
            monthly_budget: self.budget_monthly_cents.map(Micros::from_cents),
            daily_budget: heartbeat
                .max_daily_cost_cents
                .map(|it| Micros::from_cents(it.unwrap_or(0))),
            daily_runs: heartbeat.max_daily_runs.map(|it| it.unwrap_or(0).into()),
            metadata: self.metadata,
            permissions: self.permissions.unwrap_or_default().into(),
            desired_skills: self.desired_skills,
            instructions: self.instructions_bundle.flatten().map(Into::into),
        })
    }
}

impl From<PermissionFields> for PermissionsChange {
    fn from(fields: PermissionFields) -> Self {
        let PermissionFields { can_create_agents, can_create_skills, can_assign_tasks } = fields;
        Self { can_create_agents, can_create_skills, can_assign_tasks }
    }
}
