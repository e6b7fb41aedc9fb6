//! Agents, their keys, and the history of their settings.

use bulldog_control::agent::{self as control, AgentView};
use bulldog_model::adapter::AdapterKind;
use bulldog_model::agent::{self, AgentStatus, Role};
use bulldog_model::id::{AgentId, CompanyId, KeyId, RevisionId, SkillId, UserId};
use bulldog_model::time::Timestamp;
use serde_json::{Map, Value, json};

use super::{AgentRuntime, Heartbeat, MonthlySpend, RuntimeConfig};

objects! {
    pub struct Agent {
        pub id: AgentId,
        pub company_id: CompanyId,
        pub url_key: String,
        #[serde(flatten)]
        pub config: AgentConfig,
        pub permissions: Permissions,
        pub status: AgentStatus,
        pub pause_reason: Option<PauseReason>,
        pub paused_at: Option<Timestamp>,
        /// Zero is no limit.
        pub budget_monthly_cents: i64,
        #[serde(flatten)]
        pub month: MonthlySpend,
        pub last_heartbeat_at: Option<Timestamp>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    /// The part of an agent that has revisions.
    pub struct AgentConfig {
        pub name: String,
        pub role: Role,
        pub title: Option<String>,
        pub icon: Option<String>,
        pub reports_to: Option<AgentId>,
        pub capabilities: Option<String>,
        pub adapter_type: AdapterKind,
        /// Plain values in `env` are masked. A peer sees this, and `runtimeConfig`, as `{}`.
        pub adapter_config: Map<String, Value>,
        /// Masked and hidden as `adapterConfig` is.
        pub fallback_runtimes: Vec<AgentRuntime>,
        pub runtime_config: RuntimeConfig,
        pub skill_ids: Vec<SkillId>,
        pub metadata: Option<Value>,
    }

    pub struct Permissions {
        pub can_create_agents: bool,
        pub can_create_skills: bool,
        pub can_assign_tasks: bool,
    }

    pub struct Me {
        #[serde(flatten)]
        pub agent: Agent,
        /// Nearest manager first.
        pub chain_of_command: Vec<Manager>,
    }

    pub struct Manager {
        pub id: AgentId,
        pub name: String,
        pub role: Role,
        pub title: Option<String>,
    }

    pub struct OrgNode {
        pub id: AgentId,
        pub name: String,
        pub role: Role,
        pub status: AgentStatus,
        #[schema(no_recursion)]
        pub reports: Vec<OrgNode>,
    }

    pub struct ConfigRevision {
        pub id: RevisionId,
        pub company_id: CompanyId,
        pub agent_id: AgentId,
        pub source: RevisionSource,
        pub rolled_back_from_revision_id: Option<RevisionId>,
        pub changed_keys: Vec<String>,
        pub before_config: AgentConfig,
        pub after_config: AgentConfig,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub created_at: Timestamp,
    }

    pub struct Key {
        pub id: KeyId,
        pub name: String,
        pub created_at: Timestamp,
        pub revoked_at: Option<Timestamp>,
    }

    pub struct CreatedKey {
        #[serde(flatten)]
        pub key: Key,
        /// Shown this once. It is null when the reply is a replay.
        pub token: Option<String>,
    }
}

words! {
    pub enum PauseReason { Manual, Budget }

    pub enum RevisionSource { Patch, Rollback }
}

impl From<AgentView> for Agent {
    fn from(view: AgentView) -> Self {
        let agent = view.agent;
        let mut config = AgentConfig::from(agent.config);
        let funds = view.funds;
        if let Some(heartbeat) = &mut config.runtime_config.heartbeat {
            let cap = |amount: u64| Some(amount.try_into().ok()).filter(|_| amount > 0);
            heartbeat.max_daily_runs = cap(funds.daily_runs);
            heartbeat.max_daily_cost_cents = cap(funds.daily.cents().unsigned_abs());
        }
        let by_hand = agent.paused_at.map(|at| (PauseReason::Manual, at));
        let by_budget = funds.spent.filter(|_| view.status == AgentStatus::Paused);
        let (pause_reason, paused_at) =
            by_hand.or(by_budget.map(|it| (PauseReason::Budget, it.since))).unzip();
        if !view.settings_visible {
            (config.adapter_config, config.fallback_runtimes, config.runtime_config) =
                Default::default();
        }
        let agent::Permissions { can_create_agents, can_create_skills, can_assign_tasks } =
            agent.permissions;
        Self {
            id: agent.id,
            company_id: agent.company_id,
            url_key: agent.url_key,
            config,
            permissions: Permissions { can_create_agents, can_create_skills, can_assign_tasks },
            status: view.status,
            pause_reason,
            paused_at,
            budget_monthly_cents: funds.monthly.cents(),
            month: view.month.into(),
            last_heartbeat_at: view.last_heartbeat_at,
            created_at: agent.created_at,
            updated_at: agent.updated_at,
        }
    }
}

impl From<agent::AgentConfig> for AgentConfig {
    fn from(config: agent::AgentConfig) -> Self {
        let heartbeat = Heartbeat {
            enabled: Some(config.heartbeat.timer_enabled),
            interval_sec: Some(config.heartbeat.interval_sec),
            wake_on_demand: Some(config.heartbeat.wake_on_demand),
            max_concurrent_runs: Some(config.heartbeat.max_concurrent_runs),
            skip_timer_when_no_actionable_work: Some(config.heartbeat.skip_idle_timer),
            ..Heartbeat::default()
        };
        Self {
            name: config.name,
            role: config.role,
            title: config.title,
            icon: config.icon,
            reports_to: config.reports_to,
            capabilities: config.capabilities,
            adapter_type: config.adapter.kind(),
            adapter_config: config.adapter.settings(),
            fallback_runtimes: super::all(config.fallbacks),
            runtime_config: RuntimeConfig {
                heartbeat: Some(heartbeat),
                on_success: Some(config.on_success),
                node_labels: Some(config.node_labels),
            },
            skill_ids: config.skills,
            metadata: config.metadata,
        }
    }
}

impl From<(AgentView, Vec<AgentView>)> for Me {
    fn from((me, managers): (AgentView, Vec<AgentView>)) -> Self {
        Self { agent: me.into(), chain_of_command: super::all(managers) }
    }
}

impl From<AgentView> for Manager {
    fn from(AgentView { agent, .. }: AgentView) -> Self {
        let agent::AgentConfig { name, role, title, .. } = agent.config;
        Self { id: agent.id, name, role, title }
    }
}

impl From<control::OrgNode> for OrgNode {
    fn from(node: control::OrgNode) -> Self {
        let AgentView { agent, status, .. } = node.agent;
        let agent::AgentConfig { name, role, .. } = agent.config;
        Self { id: agent.id, name, role, status, reports: super::all(node.reports) }
    }
}

impl From<agent::ConfigRevision> for ConfigRevision {
    fn from(revision: agent::ConfigRevision) -> Self {
        let (before, after) = (revision.config_before.into(), revision.config_after.into());
        let mut changed_keys: Vec<_> =
            super::changes(json!(before), json!(after)).into_keys().collect();
        if changed_keys.is_empty() {
            // Only a masked value can have changed unseen.
            changed_keys.push("adapterConfig".to_owned());
        }
        Self {
            id: revision.id,
            company_id: revision.company_id,
            agent_id: revision.agent_id,
            source: match revision.restored_from {
                Some(_) => RevisionSource::Rollback,
                None => RevisionSource::Patch,
            },
            rolled_back_from_revision_id: revision.restored_from,
            changed_keys,
            before_config: before,
            after_config: after,
            created_by_agent_id: revision.author.agent(),
            created_by_user_id: revision.author.person().cloned(),
            created_at: revision.created_at,
        }
    }
}

impl From<agent::AgentKey> for Key {
    fn from(agent::AgentKey { id, name, created_at, revoked_at, .. }: agent::AgentKey) -> Self {
        Self { id, name, created_at, revoked_at }
    }
}
