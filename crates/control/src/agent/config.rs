//! Creating an agent and changing its settings.

use super::equipment::{self, Instructions, SyncMode};
use super::runtime::{self, Written};
use bulldog_model::adapter::{AdapterConfig, AdapterKind, Settings};
use bulldog_model::agent::{
    self, Agent, AgentConfig, ConfigRevision, OnSuccess, Permissions, Role, Standing,
};
use bulldog_model::id::{AgentId, RevisionId};
use bulldog_model::{
    budget::BudgetScope, event::Action, outage::OutageScope, refusal::Refusal, text, usage::Micros,
};
use serde_json::{Value, json};

use super::{AgentView, employed, get, lineage};
use crate::{
    Clearable, Command, Page, Paged, Query, Result, budget, outage, relation, set, set_checked,
    timer,
};

#[derive(Clone, Debug, Default)]
pub struct AgentChange {
    /// Required on creation. A name that is taken gets a number.
    pub name: Option<String>,
    pub role: Option<Role>,
    pub title: Clearable<String>,
    pub icon: Clearable<String>,
    pub reports_to: Clearable<AgentId>,
    pub capabilities: Clearable<String>,
    pub adapter_kind: Option<AdapterKind>,
    /// Merged into the present settings by top-level key. A null removes one.
    pub adapter_settings: Settings,
    pub replace_adapter_settings: bool,
    /// Replaces the whole list.
    pub fallbacks: Option<Vec<Written>>,
    pub timer_enabled: Option<bool>,
    pub interval_sec: Option<u32>,
    pub wake_on_demand: Option<bool>,
    pub max_concurrent_runs: Option<u32>,
    pub skip_idle_timer: Clearable<bool>,
    pub on_success: Option<OnSuccess>,
    pub node_labels: Option<Vec<String>>,
    /// Zero is no limit, here and in the next two.
    pub monthly_budget: Option<Micros>,
    pub daily_budget: Option<Micros>,
    pub daily_runs: Option<u64>,
    pub metadata: Clearable<Value>,
    pub permissions: PermissionsChange,
    /// Keys, slugs or ids. It replaces the whole set, as `instructions` does the whole bundle.
    pub desired_skills: Option<Vec<String>>,
    pub instructions: Option<Instructions>,
}

impl AgentChange {
    fn caps(&self) -> budget::Caps {
        let (monthly, daily) = (self.monthly_budget, self.daily_budget);
        budget::Caps { monthly, daily, daily_runs: self.daily_runs }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PermissionsChange {
    pub can_create_agents: Option<bool>,
    pub can_create_skills: Option<bool>,
    pub can_assign_tasks: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Configured {
    pub agent: AgentView,
    /// The keys of `adapter_settings` that its adapter does not have.
    pub ignored_settings: Vec<String>,
}

pub fn create(cx: &mut Command<'_>, change: AgentChange) -> Result<Configured> {
    employ(cx, change, false)
}

/// With `proposed`, an agent that needs a person's approval is left waiting for it, and not refused.
pub(super) fn employ(
    cx: &mut Command<'_>,
    mut change: AgentChange,
    proposed: bool,
) -> Result<Configured> {
    let hirer = cx.acting_agent()?;
    if hirer.as_ref().is_some_and(|hirer| !hirer.permissions.can_create_agents) {
        return Err(Refusal::NotPermitted("create agents").into());
    }
    let restricted = hirer.as_ref().is_some_and(|hirer| hirer.config.adapter.is_restricted());
    let needs_approval =
        restricted || (cx.company.hires_need_approval && (proposed || hirer.is_some()));
    if needs_approval && !proposed {
        return Err(Refusal::HireNeedsApproval.into());
    }
    // A confined agent must not get out by way of its hire.
    let mut config = AgentConfig::default();
    config.adapter.launch.sandbox =
        hirer.as_ref().and_then(|hirer| hirer.config.adapter.launch.sandbox);
    let (instructions, caps) = (change.instructions.take(), change.caps());
    let mut agent = Agent {
        id: cx.new_id(),
        company_id: cx.company.id,
        url_key: String::new(),
        config,
        adapter_revision: 1,
        permissions: hirer.map(|hirer| hirer.permissions).unwrap_or_default(),
        standing: Standing::Active,
        paused_at: None,
        next_timer_at: None,
        created_at: cx.now,
        updated_at: cx.now,
    };
    agent.permissions = permitted(cx, agent.permissions, change.permissions)?;
    let (config, ignored_settings) = changed(cx, &agent.config, change)?;
    let asks_for_more =
        !cx.is_trusted()? && config.adapter.board_only_change(&agent.config.adapter).is_some();
    if proposed && (needs_approval || asks_for_more) {
        // The person who approves is shown no variable's value, so none can be proposed.
        if !config.adapter.bindings().is_empty() {
            cx.require_owner("give an agent variables or credentials")?;
        }
        (agent.standing, agent.config.adapter) =
            (Standing::PendingApproval, config.adapter.clone());
    }
    adopt(cx, &mut agent, config)?;
    cx.tx.insert(&agent)?;
    cx.record(
        Action::AgentCreated,
        agent.id.0,
        json!({"name": agent.name(), "role": agent.config.role}),
    )?;
    budget::endow(cx, agent.id, caps)?;
    instructions.map(|new| equipment::set_instructions(cx, agent.id, new)).transpose()?;
    Ok(Configured { agent: get(cx, agent.id)?, ignored_settings })
}

pub fn update(cx: &mut Command<'_>, id: AgentId, mut change: AgentChange) -> Result<Configured> {
    cx.require_person_or_ceo("change an agent")?;
    if change.permissions != PermissionsChange::default() {
        set_permissions(cx, id, change.permissions)?;
    }
    let agent = employed(cx, id)?;
    budget::set_caps(cx, BudgetScope::Agent, id.0, change.caps())?;
    change.instructions.take().map(|new| equipment::set_instructions(cx, id, new)).transpose()?;
    let (config, ignored_settings) = changed(cx, &agent.config, change)?;
    revise(cx, agent, config, None)?;
    Ok(Configured { agent: get(cx, id)?, ignored_settings })
}

pub fn set_permissions(
    cx: &mut Command<'_>,
    id: AgentId,
    change: PermissionsChange,
) -> Result<AgentView> {
    cx.require_person_or_ceo("change an agent's permissions")?;
    let agent = employed(cx, id)?;
    if agent.standing == Standing::PendingApproval && cx.actor.is_agent() {
        return Err(Refusal::AgentAwaitsApproval(agent.config.name).into());
    }
    let permissions = permitted(cx, agent.permissions, change)?;
    if permissions != agent.permissions {
        cx.tx.update(&Agent { permissions, updated_at: cx.now, ..agent })?;
        cx.record(Action::PermissionsUpdated, id.0, json!(permissions))?;
    }
    get(cx, id)
}

/// An agent cannot grant what it does not have.
fn permitted(
    q: &Query<'_>,
    mut permissions: Permissions,
    change: PermissionsChange,
) -> Result<Permissions> {
    let own = q.acting_agent()?.map(|granter| granter.permissions).unwrap_or_default();
    for (permission, wanted, has) in [
        (&mut permissions.can_create_agents, change.can_create_agents, own.can_create_agents),
        (&mut permissions.can_create_skills, change.can_create_skills, own.can_create_skills),
        (&mut permissions.can_assign_tasks, change.can_assign_tasks, own.can_assign_tasks),
    ] {
        if wanted == Some(true) && !*permission && !has {
            return Err(Refusal::NotPermitted("grant a permission that it lacks").into());
        }
        set(permission, wanted);
    }
    Ok(permissions)
}

/// Newest first, with `env` masked.
pub fn revisions(q: &Query<'_>, id: AgentId, page: Page) -> Result<Paged<ConfigRevision>> {
    if !super::may_see_settings(q, id)? {
        q.require_person("read another agent's settings")?;
    }
    q.tx.config_revisions(id, page)?.try_map(|mut revision| {
        revision.config_before = revision.config_before.masked();
        revision.config_after = revision.config_after.masked();
        Ok(revision)
    })
}

/// Applies the settings that a revision led to, as a new revision.
pub fn roll_back(cx: &mut Command<'_>, id: AgentId, revision: RevisionId) -> Result<AgentView> {
    cx.require_person_or_ceo("change an agent")?;
    let old = cx.get_part(revision, |it: &ConfigRevision| it.agent_id == id)?;
    revise(cx, employed(cx, id)?, old.config_after, Some(revision))?;
    get(cx, id)
}

pub(super) fn revise(
    cx: &mut Command<'_>,
    before: Agent,
    config: AgentConfig,
    restored_from: Option<RevisionId>,
) -> Result<()> {
    if before.standing == Standing::PendingApproval && cx.actor.is_agent() {
        // What a person approves is what was proposed.
        return Err(Refusal::AgentAwaitsApproval(before.config.name).into());
    }
    let mut agent = Agent { updated_at: cx.now, ..before.clone() };
    adopt(cx, &mut agent, config)?;
    if agent.config == before.config {
        return Ok(());
    }
    if agent.config.runtimes().ne(before.config.runtimes()) {
        agent.adapter_revision += 1;
        // The change may be the mend, so what the old settings held gets another try.
        let changed =
            before.config.runtimes().filter(|old| agent.config.runtimes().all(|new| new != *old));
        let scopes =
            changed.map(|old| before.account_of(old)).chain([OutageScope::Agent(agent.id)]);
        outage::lift_scopes(cx, &scopes.collect::<Vec<_>>())?;
    }
    cx.tx.update(&agent)?;
    let seq = cx.record(Action::AgentUpdated, agent.id.0, json!({"name": agent.name()}))?;
    cx.touch_work_of(agent.id)?;
    Ok(cx.tx.insert(&ConfigRevision {
        id: cx.new_id(),
        company_id: agent.company_id,
        agent_id: agent.id,
        seq,
        config_before: before.config,
        config_after: agent.config,
        restored_from,
        author: cx.actor.clone(),
        created_at: cx.now,
    })?)
}

/// Gives the agent these settings, if they fit its company and the caller may set them.
fn adopt(q: &Query<'_>, agent: &mut Agent, mut config: AgentConfig) -> Result<()> {
    let old = &agent.config;
    if !q.is_trusted()? {
        if let Some(setting) = config.adapter.board_only_change(&old.adapter) {
            q.require_owner(format!("set an adapter's `{setting}`"))?;
        }
        if config.node_labels != old.node_labels {
            q.require_owner("choose the nodes on which an agent runs")?;
        }
        if config.fallbacks != old.fallbacks {
            q.require_owner("set an agent's fallback runtimes")?;
        }

        let ticks = |it: &AgentConfig| {
            (
                it.heartbeat.timer().map(|every| (every, it.heartbeat.skip_idle_timer)),
                it.adapter.kind(),
            )
        };
        if config.heartbeat.timer().is_some() && ticks(&config) != ticks(old) {
            // Runs with no issue count against no limit.
            q.require_owner("set an agent's timer")?;
        }
        if config.role == Role::Ceo && old.role != Role::Ceo {
            q.require_owner("make an agent a CEO")?;
        }
    }
    if let Some(manager) = config.reports_to.filter(|_| config.reports_to != old.reports_to) {
        employed(q, q.reference::<Agent>("reports_to", manager)?)?;
        let above: Vec<_> =
            lineage(q, Some(manager))?.into_iter().map(|it| (it.id, it.config.name)).collect();
        let below = |most| q.tx.levels_below_agent(agent.id, most);
        relation::check_ancestry("reports_to", (agent.id, &config.name), &above, below)?;
    }
    if config.name != old.name || agent.url_key.is_empty() {
        let taken = |key: &str| {
            Ok(q.tx.agent_named(q.company.id, key)?.is_some_and(|it| it.id != agent.id))
        };
        (config.name, agent.url_key) = relation::free_name(config.name, taken)?;
    }
    let retimed = config.heartbeat.timer() != old.heartbeat.timer();
    agent.config = config;
    if retimed {
        timer::restart(agent, q.now);
    }
    Ok(())
}

fn changed(
    q: &Query<'_>,
    old: &AgentConfig,
    change: AgentChange,
) -> Result<(AgentConfig, Vec<String>)> {
    let (adapter, ignored) = changed_adapter(q, &old.adapter, &change)?;
    let mut config = AgentConfig { adapter, ..old.clone() };
    set_checked(&mut config.fallbacks, change.fallbacks, |list| {
        runtime::read_fallbacks(q, &list, &old.fallbacks)
    })?;
    set_checked(&mut config.skills, change.desired_skills, |names| {
        equipment::synced(q, Vec::new(), SyncMode::Replace, &names)
    })?;
    set(&mut config.name, change.name);
    set(&mut config.role, change.role);
    set_checked(&mut config.title, change.title, |it| text::optional_line("title", it))?;
    set_checked(&mut config.icon, change.icon, |it| text::optional_line("icon", it))?;
    set(&mut config.reports_to, change.reports_to);
    set_checked(&mut config.capabilities, change.capabilities, |it| {
        text::optional_prose("capabilities", it)
    })?;
    set(&mut config.on_success, change.on_success);
    set_checked(&mut config.node_labels, change.node_labels, |typed| {
        bulldog_model::node::labels("runtime_config.node_labels", &typed)
    })?;

    set(&mut config.metadata, change.metadata);
    let heartbeat = &mut config.heartbeat;
    set(&mut heartbeat.timer_enabled, change.timer_enabled);
    set(&mut heartbeat.interval_sec, change.interval_sec);
    set(&mut heartbeat.wake_on_demand, change.wake_on_demand);
    set(&mut heartbeat.skip_idle_timer, change.skip_idle_timer);
    set(&mut heartbeat.max_concurrent_runs, change.max_concurrent_runs);
    if !(1..=agent::CONCURRENT_RUNS_MAX).contains(&heartbeat.max_concurrent_runs) {
        let problem = format!("must be from 1 to {}", agent::CONCURRENT_RUNS_MAX);
        return Err(
            Refusal::invalid("runtime_config.heartbeat.max_concurrent_runs", problem).into()
        );
    }
    Ok((config, ignored))
}

fn changed_adapter(
    q: &Query<'_>,
    old: &AdapterConfig,
    change: &AgentChange,
) -> Result<(AdapterConfig, Vec<String>)> {
    let kind = change.adapter_kind.unwrap_or(old.kind());
    let mut settings =
        if change.replace_adapter_settings { Settings::new() } else { old.settings() };
    if kind != old.kind() {
        settings.retain(|key, _| bulldog_model::adapter::is_portable(key));
    }
    settings.extend(change.adapter_settings.clone());
    let (adapter, mut ignored) = runtime::read(q, &Written { kind, settings }, old)?;
    ignored.retain(|key| change.adapter_settings.contains_key(key));
    Ok((adapter, ignored))
}
