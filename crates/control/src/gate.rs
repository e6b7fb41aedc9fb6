//! The facts that the gate is asked about. Dispatch, checkout, settle and `why` all load them here.

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::gate::{self, Closed, GateFacts, Load, Slots};
use bulldog_model::hold::{Hold, TreeHold};
use bulldog_model::outage::{Outage, OutageScope};
use bulldog_model::{company::CompanyStatus, issue::Issue, wakeup::Wakeup};
use bulldog_model::{delivery::Job, id::BudgetId, refusal::Refusal, run::Run};

use crate::budget::ledger::{self, Payers};
use crate::node::stay::{self, Placement};
use crate::place::{self, Berth};
use crate::{Query, Result, agent::runtime, issue};

/// The causes that stay until something changes them: everything but concurrency.
pub fn lasting(
    q: &Query<'_>,
    agent: &Agent,
    issue: Option<&Issue>,
    wakeups: &[Wakeup],
) -> Result<GateFacts> {
    let mut facts = GateFacts {
        passes_blockers: wakeups.iter().any(Wakeup::passes_blockers),
        hold: hold(q, Some(agent), issue)?,
        not_before: wakeups.iter().filter_map(|wakeup| wakeup.due_at).max(),
        ..GateFacts::default()
    };
    if let Some(issue) = issue {
        facts.holder = q.tx.holder(issue.id)?.map(|holder| holder.run);
        facts.blocker = issue::blocker::unresolved(q, issue.id)?.first().map(|blocker| blocker.id);
    }
    Ok(facts)
}

/// As [`lasting`], for a queued run. A job calls no model and waits for no blocker, so only a hold
/// on its issue or its company keeps it back.
pub fn lasting_for(
    q: &Query<'_>,
    run: &Run,
    agent: &Agent,
    issue: Option<&Issue>,
) -> Result<GateFacts> {
    if run.job == Job::Agent {
        let facts = lasting(q, agent, issue, &q.tx.open_wakeups_for(run.id)?)?;
        return Ok(GateFacts { not_before: facts.not_before.max(run.not_before), ..facts });
    }
    let holder = issue.map(|issue| q.tx.holder(issue.id)).transpose()?.flatten();
    Ok(GateFacts {
        holder: holder.map(|it| it.run),
        hold: hold(q, None, issue)?,
        ..GateFacts::default()
    })
}

/// The gate's whole answer about a queued run, with what was loaded to reach it.
pub struct Verdict {
    pub closed: Option<Closed>,
    /// On the runtime that the run would use.
    pub agent: Agent,
    pub fallback: Option<usize>,
    pub issue: Option<Issue>,
    pub blocked: bool,
    pub berth: Berth,
    pub placement: Placement,
}

pub fn ask(q: &Query<'_>, run: &Run) -> Result<Verdict> {
    let (agent, issue): (Agent, Option<Issue>) = (q.get(run.agent_id)?, q.get_some(run.issue_id)?);
    let has_choice = run.job == Job::Agent && !agent.config.fallbacks.is_empty();
    let outages = if has_choice { q.tx.outages(q.company.id)? } else { Vec::new() };
    let fallback = runtime::first_free(&agent, &outages).flatten();
    let agent = agent.on_fallback(fallback);
    let berth = place::berth(q, &agent, issue.as_ref(), run.job)?;
    let slots = |used, limit| Some(Slots { used, limit });
    let of_agent = slots(
        q.tx.running_count_of(q.company.id, agent.id)?,
        agent.config.heartbeat.max_concurrent_runs,
    );
    let spends = run.job == Job::Agent;
    let hours = q.company.working_hours.as_ref().filter(|_| spends);
    let payers = spends.then(|| Payers::of(agent.id, issue.as_ref()));
    let placement = stay::placement(q, run, &agent, issue.as_ref())?;
    let load = Load {
        closed_until: hours.and_then(|hours| hours.closed_until(q.now)),
        promised_away: payers.map(|payers| ledger::promised_away(q, payers)).transpose()?.flatten(),
        agent: of_agent.filter(|_| run.job == Job::Agent),
        company: slots(q.tx.running_count(q.company.id)?, q.company.max_concurrent_runs),
        unplaced: placement.unplaced,
        node: placement.slots,
        folder_user: berth.occupant,
    };
    let facts = GateFacts { load, ..lasting_for(q, run, &agent, issue.as_ref())? };
    Ok(Verdict {
        closed: gate::gate(&facts),
        blocked: facts.blocker.is_some(),
        agent,
        fallback,
        issue,
        berth,
        placement,
    })
}

fn hold(q: &Query<'_>, agent: Option<&Agent>, issue: Option<&Issue>) -> Result<Option<Hold>> {
    let tree = issue.map(|issue| tree_hold(q, issue)).transpose()?.flatten();
    let outages = agent.map(|agent| outages(q, agent, issue)).transpose()?.unwrap_or_default();
    let waiting = agent.filter(|it| it.standing == Standing::PendingApproval);
    let hire = waiting.map(|agent| q.tx.hire_approval(agent.id)).transpose()?;
    let budgets = agent.map(|agent| Payers::of(agent.id, issue).budgets(q)).transpose()?;
    let stranded = issue.map(|issue| stay::is_stranded(q, issue.id)).transpose()?;
    Ok(tree
        .map(|it| Hold::Tree { hold: it.id, root: it.root_issue_id })
        .or(agent.filter(|it| it.standing == Standing::Paused).map(|it| Hold::AgentPaused(it.id)))
        .or((q.company.status != CompanyStatus::Active).then_some(Hold::CompanyPaused))
        .or(hire.flatten().map(|approval| Hold::Hire(approval.id)))
        .or(budgets.iter().flatten().find(|it| it.holds()).map(|it| Hold::Budget(it.id)))
        .or(outages.first().map(|outage| Hold::Outage(outage.id)))
        .or((stranded == Some(true)).then_some(Hold::Stranded)))
}

/// The pause hold on the issue or on an ancestor.
pub fn tree_hold(q: &Query<'_>, issue: &Issue) -> Result<Option<TreeHold>> {
    let holds = q.tx.pause_holds(q.company.id)?;
    if holds.is_empty() {
        return Ok(None);
    }
    let above = issue::ancestors(q, issue)?;
    let covers = |hold: &TreeHold| {
        hold.root_issue_id == issue.id || above.iter().any(|it| it.id == hold.root_issue_id)
    };
    Ok(holds.into_iter().find(covers))
}

/// The outages that this agent would meet on this issue.
pub fn outages(q: &Query<'_>, agent: &Agent, issue: Option<&Issue>) -> Result<Vec<Outage>> {
    let (mut met, all) = (Vec::new(), q.tx.outages(q.company.id)?);
    for outage in all.iter().cloned() {
        let meets = match (&outage.scope, issue) {
            (OutageScope::Agent(id), _) => *id == agent.id,
            // With no runtime left, it is the agent's own account that it waits for.
            (OutageScope::Fallback(..), _) => false,
            (OutageScope::Account(_), _) => {
                outage.scope == agent.account() && runtime::first_free(agent, &all).is_none()
            }
            (OutageScope::Project(id), Some(issue)) => {
                issue.project_id == Some(*id) && place::needs_project(q, agent, issue)?
            }
            (OutageScope::Issue(id), Some(issue)) => *id == issue.id,
            (OutageScope::Project(_) | OutageScope::Issue(_), None) => false,
        };
        met.extend(meets.then_some(outage));
    }
    Ok(met)
}

/// Why a direct request for a run, or a checkout, is refused while this budget holds.
pub fn over_budget(q: &Query<'_>, id: BudgetId) -> Result<Refusal> {
    Ok(Refusal::OverBudget(crate::budget::get(q, id)?.scope_name))
}
