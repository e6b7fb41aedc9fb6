//! Outages. One is raised for a cause, however many runs meet it, and lifting it restarts them all.

use bulldog_model::agent::Agent;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::outage::{Outage, OutageCause, OutageScope};
use bulldog_model::{environment::Environment, worktree::WorktreeState};
use bulldog_model::{event::Action, id::OutageId, issue::Issue, run::Run, time::Timestamp};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result, agent::runtime, gate, place, run, worktree};

/// How far back a run of quota failures is counted. The back-off is at its cap well before.
const STRIKES_MAX: u32 = 16;
/// A longer queue than this starts several runs at a time.
const STAGGER_GAPS_MAX: u32 = 60;

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<Outage>> {
    Ok(Paged::slice(q.tx.outages(q.company.id)?, page))
}

pub fn lift(cx: &mut Command<'_>, id: OutageId) -> Result<Outage> {
    cx.require_person("lift an outage")?;
    let outage: Outage = cx.get(id)?;
    end(cx, outage.clone()).map(|()| outage)
}

pub(crate) fn lift_scopes(cx: &mut Command<'_>, scopes: &[OutageScope]) -> Result<()> {
    let outages = cx.tx.outages(cx.company.id)?;
    let is_meant = |outage: &Outage| scopes.iter().any(|scope| scope.includes(&outage.scope));
    outages.into_iter().filter(is_meant).try_for_each(|it| end(cx, it))
}

/// A changed variable may be the mend for a failed start or sign-in, in the agents that it `reaches`.
pub(crate) fn lift_mendable(
    cx: &mut Command<'_>,
    reaches: impl Fn(&Environment) -> bool,
) -> Result<()> {
    for outage in cx.tx.outages(cx.company.id)? {
        let reached = cx
            .find::<Agent>(outage.agent_id)?
            .is_some_and(|it| it.config.runtimes().any(|runtime| reaches(&runtime.bindings())));
        if reached && matches!(outage.cause, OutageCause::Configuration | OutageCause::Login) {
            end(cx, outage)?;
        }
    }
    Ok(())
}

pub(crate) fn end(cx: &mut Command<'_>, outage: Outage) -> Result<()> {
    let held = if outage.cause == OutageCause::Quota { held_runs(cx)? } else { Vec::new() };
    cx.tx.delete::<Outage>(outage.id)?;
    stagger(cx, held)?;
    announce(cx, Action::OutageLifted, &outage)
}

fn held_runs(q: &Query<'_>) -> Result<Vec<Run>> {
    with_hold(q, q.tx.queued_runs(q.company.id)?, true)
}

fn with_hold(q: &Query<'_>, runs: Vec<Run>, held: bool) -> Result<Vec<Run>> {
    let mut found = Vec::new();
    for run in runs {
        let (agent, issue) = (q.get(run.agent_id)?, q.get_some::<Issue>(run.issue_id)?);
        let hold = gate::lasting_for(q, &run, &agent, issue.as_ref())?.hold;
        found.extend((hold.is_some() == held).then_some(run));
    }
    Ok(found)
}

/// Spaces the freed runs out, so that the first can find out whether the quota is really back.
fn stagger(cx: &Command<'_>, were_held: Vec<Run>) -> Result<()> {
    let freed = with_hold(cx, were_held, false)?;
    let count = freed.len() as u32;
    for (place, mut run) in (0..).zip(freed).skip(1) {
        let gaps = place * count.min(STAGGER_GAPS_MAX) / count;
        run.not_before = Some(cx.now + cx.config().limits.resume_gap.saturating_mul(gaps));
        run::save(cx, &mut run)?;
    }
    Ok(())
}

pub(crate) fn raise(
    cx: &mut Command<'_>,
    run: &Run,
    cause: OutageCause,
    failure: &Failure,
) -> Result<()> {
    let agent = runtime::agent_of(cx, run)?;
    let issue = cx.get_some::<Issue>(run.issue_id)?;
    let same_settings =
        run.adapter.is_some_and(|claimed| claimed.revision == agent.adapter_revision);
    if !same_settings || run.place != Some(place::berth(cx, &agent, issue.as_ref(), run.job)?.place)
    {
        // Somebody has changed what the run failed on, so the next run may do better.
        return Ok(());
    }
    let scope = match (cause, &issue) {
        (OutageCause::Quota | OutageCause::Login, _) => agent.account(),
        (OutageCause::Worktree, Some(issue)) => {
            // The next run comes only after a person has lifted this.
            worktree::change(cx, issue.id, |tree| tree.state = WorktreeState::Mending)?;
            OutageScope::Issue(issue.id)
        }
        (OutageCause::Workspace, Some(issue @ Issue { project_id: Some(project), .. }))
            if place::needs_project(cx, &agent, issue)? =>
        {
            OutageScope::Project(*project)
        }
        _ => match run.adapter.and_then(|claimed| claimed.fallback) {
            Some(index) => OutageScope::Fallback(agent.id, index),
            None => OutageScope::Agent(agent.id),
        },
    };
    if cx.tx.outages(cx.company.id)?.iter().any(|known| known.scope == scope) {
        return Ok(());
    }
    let in_cluster = cx.tx.nodes()?.iter().filter(|node| !node.gone).count() > 1;
    let outage = Outage {
        id: cx.new_id(),
        company_id: cx.company.id,
        scope,
        cause,
        message: match run.node.as_ref().filter(|_| in_cluster) {
            Some(node) => format!("{} (on the node {node})", failure.message),
            None => failure.message.clone(),
        },
        run_id: run.id,
        agent_id: agent.id,
        since: cx.now,
        until: (cause == OutageCause::Quota)
            .then(|| quota_reset(cx, &agent, failure))
            .transpose()?,
    };
    cx.tx.insert(&outage)?;
    announce(cx, Action::OutageRaised, &outage)
}

fn quota_reset(q: &Query<'_>, agent: &Agent, failure: &Failure) -> Result<Timestamp> {
    if let Some(reset) = failure.retry_at.filter(|reset| *reset > q.now) {
        return Ok(reset);
    }
    let met_quota =
        |run: &&Run| run.failure().is_some_and(|failure| failure.kind == FailureKind::Quota);
    let strikes =
        q.tx.finished_runs_of(agent.id, STRIKES_MAX)?.iter().take_while(met_quota).count();
    Ok(q.after_back_off(strikes as u32))
}

fn announce(cx: &mut Command<'_>, action: Action, outage: &Outage) -> Result<()> {
    let details = json!({"outageId": outage.id, "cause": outage.cause, "message": outage.message, "until": outage.until});
    cx.record(action, outage.company_id.0, details)?;
    cx.touch_queued_issues()
}
