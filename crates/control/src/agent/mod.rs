//! Agents, as callers see them.

pub mod config;
pub mod equipment;
pub mod hire;
pub mod key;
pub mod runtime;
pub mod session;
pub mod standing;
pub mod workload;

use bulldog_model::agent::{Agent, AgentStatus, Standing};
use bulldog_model::id::AgentId;
use bulldog_model::{issue::NESTING_MAX, refusal::Refusal, time::Timestamp, usage::Totals};

use crate::budget::{self, Funds};
use crate::{Page, Paged, Query, Result};

#[derive(Clone, Debug)]
pub struct AgentView {
    /// Its adapter's `env` is masked.
    pub agent: Agent,
    /// False for a peer, who must not be shown the adapter's or the heartbeat's settings.
    pub settings_visible: bool,
    pub status: AgentStatus,
    pub month: Totals,
    pub funds: Funds,
    pub last_heartbeat_at: Option<Timestamp>,
}

pub fn get(q: &Query<'_>, id: AgentId) -> Result<AgentView> {
    view(q, q.get(id)?)
}

/// Leaves out the terminated.
pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<AgentView>> {
    q.tx.agents(q.company.id, page)?.try_map(|agent| view(q, agent))
}

fn view(q: &Query<'_>, mut agent: Agent) -> Result<AgentView> {
    let last = q.tx.finished_runs_of(agent.id, 1)?.pop();
    let running = q.tx.running_count_of(q.company.id, agent.id)? > 0;
    let failed = last.as_ref().is_some_and(|run| run.has_failed());
    agent.config = agent.config.masked();
    let funds = budget::funds(q, agent.id.0)?;
    Ok(AgentView {
        settings_visible: may_see_settings(q, agent.id)?,
        status: AgentStatus::of(agent.standing, funds.spent.is_some(), running, failed),
        funds,
        month: q.tx.agent_spend(agent.id, q.now.start_of_month())?,
        last_heartbeat_at: last.and_then(|run| run.finished_at),
        agent,
    })
}

fn may_see_settings(q: &Query<'_>, agent: AgentId) -> Result<bool> {
    Ok(q.actor.agent() == Some(agent) || q.is_person_or_ceo()?)
}

/// Enough of an agent to choose it from a list.
#[derive(Clone, Debug)]
pub struct Listed {
    pub id: AgentId,
    pub url_key: String,
    pub name: String,
}

/// As [`list`], at a fraction of the cost.
pub fn roster(q: &Query<'_>) -> Result<Vec<Listed>> {
    let listed = |it: Agent| Listed { id: it.id, url_key: it.url_key, name: it.config.name };
    Ok(q.tx.agents(q.company.id, Page::ALL)?.items.into_iter().map(listed).collect())
}

/// The agent's managers, nearest first.
pub fn chain_of_command(q: &Query<'_>, id: AgentId) -> Result<Vec<AgentView>> {
    let above = lineage(q, q.get::<Agent>(id)?.config.reports_to)?;
    above.into_iter().map(|manager| view(q, manager)).collect()
}

/// The agent, then its managers.
pub(crate) fn lineage(q: &Query<'_>, mut next: Option<AgentId>) -> Result<Vec<Agent>> {
    let mut line = Vec::new();
    while let Some(agent) = q.get_some::<Agent>(next.filter(|_| line.len() < NESTING_MAX))? {
        next = agent.config.reports_to;
        line.push(agent);
    }
    Ok(line)
}

#[derive(Clone, Debug)]
pub struct OrgNode {
    pub agent: AgentView,
    pub reports: Vec<OrgNode>,
}

/// The agents who report to nobody, each with everyone below it.
pub fn org_chart(q: &Query<'_>, page: Page) -> Result<Paged<OrgNode>> {
    let agents = q.tx.agents(q.company.id, Page::ALL)?.items;
    let roots = agents.into_iter().filter(|agent| agent.config.reports_to.is_none());
    Paged::slice(roots, page).try_map(|root| org_node(q, root, NESTING_MAX))
}

fn org_node(q: &Query<'_>, agent: Agent, levels: usize) -> Result<OrgNode> {
    let reports = if levels > 1 { q.tx.reports_of(agent.id)? } else { Vec::new() };
    let reports = reports.into_iter().map(|report| org_node(q, report, levels - 1));
    Ok(OrgNode { reports: reports.collect::<Result<_>>()?, agent: view(q, agent)? })
}

/// An agent that has not been terminated.
pub(crate) fn employed(q: &Query<'_>, id: AgentId) -> Result<Agent> {
    match q.get::<Agent>(id)? {
        agent if agent.standing == Standing::Terminated => {
            Err(Refusal::AgentTerminated(agent.config.name).into())
        }
        agent => Ok(agent),
    }
}

/// Authors of comments and events may since have been deleted.
pub fn name(q: &Query<'_>, id: AgentId) -> Result<String> {
    Ok(q.find::<Agent>(id)?.map_or_else(|| "a deleted agent".to_owned(), |agent| agent.config.name))
}
