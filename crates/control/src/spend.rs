//! Booking what runs consume.

use bulldog_model::id::{AgentId, GoalId, IssueId, ProjectId, RunId};
use bulldog_model::usage::{Micros, Reading, Spend, Usage};
use bulldog_model::{agent::Agent, goal::Goal, issue::Issue, project::Project, run::Run};
use bulldog_model::{event::Action, refusal::Refusal, text, time::Timestamp};
use serde_json::json;

use crate::{Command, Result, agent::runtime, budget::ledger, price};

/// The most of anything that one run can book, which keeps sums far from overflow.
const TOKENS_MAX: u64 = 1_000_000_000_000;
const DOLLARS_MAX: i64 = 1_000_000;
pub(crate) const COST_MAX: Micros = Micros(DOLLARS_MAX * 1_000_000);
/// The most bytes of a tool's own figures that are kept.
const EVIDENCE_MAX: usize = 8 * 1024;

/// Replaces the run's booking, so that a repeated reading counts once. The caller saves the run.
pub(crate) fn book(cx: &mut Command<'_>, run: &mut Run, reading: Reading) -> Result<()> {
    let before = &run.runtime.meter_before.totals;
    let usage = reading.of_run(before);
    run.runtime.meter.totals = reading.of_session(before);
    run.runtime.usage_evidence = reading.raw.filter(|raw| raw.to_string().len() <= EVIDENCE_MAX);

    let booked = cx.tx.spend_of(run.id)?.into_iter().find(|spend| spend.metered);
    let model = match usage.model.clone() {
        Some(named) => Some(named),
        None => runtime::agent_of(cx, run)?.config.adapter.options.model().map(str::to_owned),
    };
    let mut spend = match booked.clone() {
        Some(booked) => Spend { occurred_at: cx.now, ..booked },
        None => {
            Spend { run_id: Some(run.id), metered: true, ..blank(cx, run.agent_id, run.issue_id)? }
        }
    };
    fill(cx, &mut spend, Usage { model, ..usage })?;
    ledger::book(cx, booked.as_ref(), &spend)?;
    // The booking may have stopped this very run, which the caller's copy must not undo.
    run.stop = cx.get::<Run>(run.id)?.stop;
    Ok(())
}

/// A cost that no adapter has seen.
#[derive(Clone, Debug)]
pub struct CostEvent {
    pub agent: AgentId,
    pub usage: Usage,
    /// A time in the future counts as now.
    pub occurred_at: Timestamp,
    /// The calling run, and its issue, stand in for these two. That issue stands in for the rest.
    pub run: Option<RunId>,
    pub issue: Option<IssueId>,
    pub project: Option<ProjectId>,
    pub goal: Option<GoalId>,
    pub billing_code: Option<String>,
}

/// Books it. A budget that it spends holds its work before this returns.
pub fn report(cx: &mut Command<'_>, event: CostEvent) -> Result<Spend> {
    if cx.actor.agent().is_some_and(|me| me != event.agent) {
        return Err(Refusal::NotPermitted("report another agent's cost").into());
    }
    check(&event.usage)?;
    let agent = cx.reference::<Agent>("agent_id", event.agent)?;
    let run = cx.get_some::<Run>(
        cx.optional_reference::<Run>("heartbeat_run_id", event.run)?.or(cx.actor.run()),
    )?;
    if run.as_ref().is_some_and(|run| run.agent_id != agent) {
        return Err(Refusal::broken("heartbeat_run_id", "is another agent's run").into());
    }
    let issue = cx.optional_reference::<Issue>("issue_id", event.issue)?;
    let usual = blank(cx, agent, issue.or(run.as_ref().and_then(|run| run.issue_id)))?;
    let mut spend = Spend {
        run_id: run.map(|run| run.id),
        project_id: cx
            .optional_reference::<Project>("project_id", event.project)?
            .or(usual.project_id),
        goal_id: cx.optional_reference::<Goal>("goal_id", event.goal)?.or(usual.goal_id),
        billing_code: text::optional_line("billing_code", event.billing_code)?
            .or(usual.billing_code.clone()),
        occurred_at: event.occurred_at.clamp(Timestamp::from_millis(0), cx.now),
        ..usual
    };
    fill(cx, &mut spend, event.usage)?;
    let details =
        json!({"agentId": agent, "model": spend.model, "costCents": spend.cost.map(Micros::cents)});
    cx.record(Action::CostReported, cx.company.id.0, details)?;
    ledger::book(cx, None, &spend).map(|()| spend)
}

/// A caller can be refused. What a run reports is booked up to the same limits.
fn check(usage: &Usage) -> Result<(), Refusal> {
    if usage.cost > Some(COST_MAX) {
        return Err(Refusal::invalid("cost_cents", format!("must be at most ${DOLLARS_MAX}")));
    }
    let tokens = [
        ("input_tokens", usage.input_tokens),
        ("cached_input_tokens", usage.cached_input_tokens),
        ("output_tokens", usage.output_tokens),
    ];
    let excess = tokens.into_iter().find(|(_, count)| *count > TOKENS_MAX);
    excess.map_or(Ok(()), |(field, _)| {
        Err(Refusal::invalid(field, format!("must be at most {TOKENS_MAX}")))
    })
}

fn blank(cx: &Command<'_>, agent_id: AgentId, issue_id: Option<IssueId>) -> Result<Spend> {
    let issue = cx.get_some::<Issue>(issue_id)?;
    let (project_id, goal_id, billing_code) =
        issue.map(|it| (it.project_id, it.goal_id, it.billing_code)).unwrap_or_default();
    Ok(Spend {
        id: cx.new_id(),
        company_id: cx.company.id,
        agent_id,
        issue_id,
        project_id,
        goal_id,
        billing_code,
        run_id: None,
        metered: false,
        provider: None,
        model: None,
        input_tokens: 0,
        cached_input_tokens: 0,
        output_tokens: 0,
        cost: None,
        estimated: false,
        occurred_at: cx.now,
    })
}

fn fill(cx: &Command<'_>, spend: &mut Spend, usage: Usage) -> Result<()> {
    let name = |whole: String| text::gist(&whole, text::LINE_MAX);
    (spend.provider, spend.model) = (usage.provider.map(name), usage.model.map(name));
    spend.input_tokens = usage.input_tokens.min(TOKENS_MAX);
    spend.cached_input_tokens = usage.cached_input_tokens.min(TOKENS_MAX);
    spend.output_tokens = usage.output_tokens.min(TOKENS_MAX);
    (spend.cost, spend.estimated) = (usage.cost.map(|cost| cost.clamp(Micros(0), COST_MAX)), false);
    if spend.cost.is_none() {
        price::estimate(&cx.tx.prices(cx.company.id)?, spend);
    }
    Ok(())
}
