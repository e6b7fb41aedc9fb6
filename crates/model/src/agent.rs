//! Agents: who they are, how they are run, and when.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, CompanyId, KeyId, RevisionId, SkillId};
use crate::{actor::Actor, adapter::AdapterConfig, outage::OutageScope};
use crate::{time::Timestamp, words};

words! {
    #[derive(Default)]
    pub enum Role {
        Ceo, Cto, Cmo, Cfo, Security, Engineer, Designer, Pm, Qa, Devops, Researcher,
        #[default] General,
    }
}

words! {
    /// What people have decided about an agent.
    pub enum Standing { Active, Paused, PendingApproval, Terminated }
}

words! {
    /// What an agent is doing. It is computed, never stored.
    pub enum AgentStatus { Idle, Running, Error, Paused, PendingApproval, Terminated }
}

impl AgentStatus {
    pub fn of(standing: Standing, over_budget: bool, running: bool, last_run_failed: bool) -> Self {
        match standing {
            Standing::Terminated => Self::Terminated,
            Standing::Paused => Self::Paused,
            Standing::PendingApproval => Self::PendingApproval,
            Standing::Active if over_budget => Self::Paused,
            Standing::Active if running => Self::Running,
            Standing::Active if last_run_failed => Self::Error,
            Standing::Active => Self::Idle,
        }
    }
}

words! {
    /// What a run that succeeds means for its issue, for scripts that never call the API.
    #[derive(Default)]
    pub enum OnSuccess { #[default] Nothing, Done, Review }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub id: AgentId,
    pub company_id: CompanyId,
    pub url_key: String,
    pub config: AgentConfig,
    /// Goes up whenever the adapter's type or settings change.
    pub adapter_revision: u32,
    pub permissions: Permissions,
    pub standing: Standing,
    pub paused_at: Option<Timestamp>,
    pub next_timer_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Agent {
    pub fn name(&self) -> &str {
        &self.config.name
    }

    /// The scope of a quota or login outage that its own runtime meets.
    pub fn account(&self) -> OutageScope {
        self.account_of(&self.config.adapter)
    }

    pub fn account_of(&self, runtime: &AdapterConfig) -> OutageScope {
        let own = || format!("{}:{}", runtime.kind(), self.id);
        OutageScope::Account(runtime.account().unwrap_or_else(own))
    }

    /// The agent as a run on one of its fallbacks sees it. This is never stored.
    pub fn on_fallback(mut self, fallback: Option<usize>) -> Self {
        if let Some(runtime) = fallback.and_then(|index| self.config.fallbacks.get(index)) {
            self.config.adapter = runtime.clone();
        }
        self
    }

    /// Whether its timer starts a run when it has nothing to work on.
    pub fn runs_when_idle(&self) -> bool {
        let costs_money = self.config.adapter.kind().calls_a_model();
        !self.config.heartbeat.skip_idle_timer.unwrap_or(costs_money)
    }
}

/// The part of an agent that has revisions and can be rolled back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentConfig {
    pub name: String,
    pub role: Role,
    pub title: Option<String>,
    pub icon: Option<String>,
    pub reports_to: Option<AgentId>,
    pub capabilities: Option<String>,
    pub adapter: AdapterConfig,
    /// Tried in order while the account of each earlier runtime is held.
    pub fallbacks: Vec<AdapterConfig>,
    pub heartbeat: Heartbeat,
    pub on_success: OnSuccess,
    /// It runs only on nodes that have all of these.
    pub node_labels: Vec<String>,
    pub skills: Vec<SkillId>,

    /// The caller's own data, which Bulldog never reads.
    pub metadata: Option<serde_json::Value>,
}

pub const FALLBACKS_MAX: usize = 5;

impl AgentConfig {
    /// Its own, then its fallbacks.
    pub fn runtimes(&self) -> impl Iterator<Item = &AdapterConfig> {
        [&self.adapter].into_iter().chain(&self.fallbacks)
    }

    /// The same settings, fit to be shown.
    pub fn masked(self) -> Self {
        let fallbacks = self.fallbacks.iter().map(AdapterConfig::masked).collect();
        Self { adapter: self.adapter.masked(), fallbacks, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heartbeat {
    pub timer_enabled: bool,
    pub interval_sec: u32,
    /// When false, every wakeup but the timer's is skipped.
    pub wake_on_demand: bool,
    pub max_concurrent_runs: u32,
    /// Unset means that coding tools skip and other agents run.
    pub skip_idle_timer: Option<bool>,
}

/// The highest concurrency that an agent can be given.
pub const CONCURRENT_RUNS_MAX: u32 = 50;

impl Default for Heartbeat {
    fn default() -> Self {
        Self {
            timer_enabled: false,
            interval_sec: 0,
            wake_on_demand: true,
            max_concurrent_runs: 20,
            skip_idle_timer: None,
        }
    }
}

impl Heartbeat {
    pub fn timer(&self) -> Option<Duration> {
        (self.timer_enabled && self.interval_sec > 0)
            .then(|| Duration::from_secs(self.interval_sec.into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Permissions {
    pub can_create_agents: bool,
    pub can_create_skills: bool,
    pub can_assign_tasks: bool,
}

impl Default for Permissions {
    fn default() -> Self {
        Self { can_create_agents: true, can_create_skills: true, can_assign_tasks: true }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigRevision {
    pub id: RevisionId,
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    /// The number of the event that made it.
    pub seq: u64,
    pub config_before: AgentConfig,
    pub config_after: AgentConfig,
    /// The revision that a rollback applied.
    pub restored_from: Option<RevisionId>,
    pub author: Actor,
    pub created_at: Timestamp,
}

/// A long-lived credential of an agent.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentKey {
    pub id: KeyId,
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    pub name: String,
    pub token_hash: String,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}
