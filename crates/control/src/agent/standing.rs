//! Pausing, resuming, terminating and deleting an agent.

use bulldog_model::agent::{Agent, AgentConfig, Standing};
use bulldog_model::{
    event::Action, id::AgentId, outage::OutageScope, refusal::Refusal, run::StopCause,
};
use serde_json::json;

use super::{AgentView, config, employed, get, key};
use crate::{
    Command, Page, Query, Result, RunFilter, approval, budget, outage, run, timer, wakeup,
};

/// Stops its runs. Its work is held, with every wakeup kept.
pub fn pause(cx: &mut Command<'_>, id: AgentId) -> Result<AgentView> {
    cx.require_person("pause an agent")?;
    change(cx, hired(cx, id)?, Standing::Paused, Action::AgentPaused)?;
    run::stop_all(cx, Some(id), StopCause::AgentPaused)?;
    get(cx, id)
}

/// Also lifts the outages that hold the agent, so it is the way to say "I have mended it".
pub fn resume(cx: &mut Command<'_>, id: AgentId) -> Result<AgentView> {
    cx.require_person_or_ceo("resume an agent")?;
    if cx.actor.agent() == Some(id) {
        return Err(Refusal::NotPermitted("resume itself").into());
    }
    let agent = hired(cx, id)?;
    if cx.actor.is_person() {
        outage::lift_scopes(cx, &[OutageScope::Agent(id), agent.account()])?;
    }
    change(cx, agent, Standing::Active, Action::AgentResumed)?;
    get(cx, id)
}

/// An agent that is neither terminated nor waiting to be approved.
pub(crate) fn hired(q: &Query<'_>, id: AgentId) -> Result<Agent> {
    match employed(q, id)? {
        agent if agent.standing == Standing::PendingApproval => {
            Err(Refusal::AgentAwaitsApproval(agent.config.name).into())
        }
        agent => Ok(agent),
    }
}

/// Carries out the decision on a hire.
pub(crate) fn conclude_hire(cx: &mut Command<'_>, id: AgentId, approved: bool) -> Result<()> {
    if approved {
        change(cx, cx.get(id)?, Standing::Active, Action::AgentResumed)
    } else {
        dismiss(cx, id)
    }
}

/// Ends its runs and keys. Its reports pass to its manager, and so, when they settle, do its issues.
pub fn terminate(cx: &mut Command<'_>, id: AgentId) -> Result<AgentView> {
    cx.require_owner("terminate an agent")?;
    dismiss(cx, id)?;
    get(cx, id)
}

fn dismiss(cx: &mut Command<'_>, id: AgentId) -> Result<()> {
    let agent: Agent = cx.get(id)?;
    for report in cx.tx.reports_of(id)? {
        let config = AgentConfig { reports_to: agent.config.reports_to, ..report.config.clone() };
        config::revise(cx, report, config, None)?;
    }
    for live in cx.tx.keys_of(id, Page::ALL)?.items {
        key::revoke(cx, id, live.id)?;
    }
    change(cx, agent, Standing::Terminated, Action::AgentTerminated)?;
    run::stop_all(cx, Some(id), StopCause::AgentTerminated)?;
    outage::lift_scopes(cx, &[OutageScope::Agent(id)])?;
    budget::forget(cx, id.0)?;
    crate::routine::pass_on(cx, id)?;
    approval::cancel_hire(cx, id)?;
    wakeup::admit_without_issue(cx, id)
}

fn change(cx: &mut Command<'_>, agent: Agent, standing: Standing, action: Action) -> Result<()> {
    if agent.standing == standing {
        return Ok(());
    }
    let paused_at = (standing == Standing::Paused).then_some(cx.now);
    let mut agent = Agent { standing, paused_at, updated_at: cx.now, ..agent };
    timer::restart(&mut agent, cx.now);
    cx.tx.update(&agent)?;
    cx.record(action, agent.id.0, json!({"name": agent.name()}))?;
    cx.touch_work_of(agent.id)
}

/// Only for an agent with no history. Any other is terminated instead.
pub fn delete(cx: &mut Command<'_>, id: AgentId) -> Result<()> {
    cx.require_owner("delete an agent")?;
    let agent: Agent = cx.get(id)?;
    let its_runs = RunFilter { agent: Some(id), jobs: true, ..RunFilter::default() };
    for (holder, present) in [
        ("runs", !cx.tx.runs(cx.company.id, &its_runs, Page::first(1))?.items.is_empty()),
        ("issues", cx.tx.agent_has_issues(id)?),
        ("routines", !cx.tx.routines_of(id)?.is_empty()),
        ("reports", cx.tx.has_reports(id)?),
    ] {
        if present {
            return Err(Refusal::InUse { what: "agent", holder }.into());
        }
    }
    approval::cancel_hire(cx, id)?;
    budget::forget(cx, id.0)?;
    cx.tx.delete_bundles(id.0)?;
    cx.tx.delete::<Agent>(id)?;
    cx.record(Action::AgentDeleted, id.0, json!({"name": agent.name()})).map(drop)
}
