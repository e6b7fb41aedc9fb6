//! The one module that writes what a budget has used, and what runs have reserved of it.

use bulldog_model::budget::{Budget, BudgetScope, Reservation, Unit};
use bulldog_model::id::{AgentId, BudgetId, IssueId, ProjectId, RunId};
use bulldog_model::issue::{Issue, NESTING_MAX};
use bulldog_model::refusal::Refusal;
use bulldog_model::run::{Run, RunStatus, StopCause};
use bulldog_model::usage::{Micros, Spend};
use serde_json::json;

use crate::{Command, Page, Query, Result, RunFilter, run};

/// Whose budgets a run or a booking counts against, besides the company's.
#[derive(Clone, Copy)]
pub struct Payers {
    pub agent: AgentId,
    pub project: Option<ProjectId>,
    pub issue: Option<IssueId>,
}

impl Payers {
    pub fn of(agent: AgentId, issue: Option<&Issue>) -> Self {
        Self { agent, project: issue.and_then(|it| it.project_id), issue: issue.map(|it| it.id) }
    }

    /// Those of the work that the calling agent is at.
    pub fn of_caller(q: &Query<'_>, me: AgentId) -> Result<Self> {
        Ok(Self::of(me, run::issue_of_caller(q)?.as_ref()))
    }

    /// Refuses if a budget that covers these would not cover the `next`.
    pub fn require_cover(self, q: &Query<'_>, next: Self) -> Result<()> {
        let covering = next.budgets(q)?;
        match self.budgets(q)?.into_iter().find(|budget| !covering.contains(budget)) {
            Some(left) => {
                let name = super::scope_name(q, left.scope, left.scope_id)?;
                Err(Refusal::LeavesBudget(name).into())
            }
            None => Ok(()),
        }
    }

    pub fn budgets(self, q: &Query<'_>) -> Result<Vec<Budget>> {
        let mut scopes = q.tx.budgeted_scopes(q.company.id)?;
        scopes.sort();
        let mut ids = Vec::new();
        for scope in scopes {
            match scope {
                BudgetScope::Company => ids.push(q.company.id.0),
                BudgetScope::Project => ids.extend(self.project.map(|it| it.0)),
                BudgetScope::Agent => ids.push(self.agent.0),
                BudgetScope::Issue => {
                    let (mut next, most) = (self.issue, ids.len() + NESTING_MAX);
                    while let Some(issue) = next.filter(|_| ids.len() < most) {
                        ids.push(issue.0);
                        next = q.tx.parent_of(issue)?;
                    }
                }
            }
        }
        Ok(ids.into_iter().map(|id| q.tx.budgets_of(id)).collect::<Result<Vec<_>, _>>()?.concat())
    }
}

/// What the budget's scope has consumed since its period began, from the records.
pub fn sum(q: &Query<'_>, budget: &Budget) -> Result<u64> {
    let (scope, id, since) = (budget.scope, budget.scope_id, budget.period_start);
    Ok(match budget.unit {
        Unit::Money => q.tx.spend_in(scope, id, since)?.cost.0.unsigned_abs(),
        Unit::Tokens => q.tx.spend_in(scope, id, since)?.tokens(),
        Unit::Runs => q.tx.runs_in(scope, id, since)?.into(),
    })
}

/// The budget in the present period, added up afresh.
pub fn counted(q: &Query<'_>, budget: Budget) -> Result<Budget> {
    let budget = Budget { period_start: budget.period.start(q.now), ..budget };
    Ok(Budget { used: sum(q, &budget)?, ..budget })
}

/// A budget that holds nothing is moved to a new period only when it is next used.
pub fn current(q: &Query<'_>, budget: Budget) -> Result<Budget> {
    if budget.period_end().is_some_and(|end| end <= q.now) {
        counted(q, budget)
    } else {
        Ok(budget)
    }
}

/// Stores a budget, with all that follows from a change of its state.
pub fn save(cx: &mut Command<'_>, before: &Budget, mut budget: Budget) -> Result<()> {
    if let Some(action) = budget.follow(before, cx.now) {
        let name = super::scope_name(cx, budget.scope, budget.scope_id)?;
        let summary = format!("{name} has used {}.", budget.use_in_words());
        let details = json!({"scopeType": budget.scope, "scopeId": budget.scope_id, "summary": summary, "holds": budget.holds()});
        cx.record(action, budget.id.0, details)?;
    }
    cx.tx.update(&budget)?;
    if budget.holds() != before.holds() {
        cx.touch_queued_issues()?;
        // The run that takes the last place has been counted, and may finish.
        if budget.holds() && budget.unit != Unit::Runs {
            stop_runs(cx, budget.id)?;
        }
    }
    Ok(())
}

fn stop_runs(cx: &mut Command<'_>, spent: BudgetId) -> Result<()> {
    let live =
        cx.tx.runs(cx.company.id, &RunFilter { live: true, ..RunFilter::default() }, Page::ALL)?;
    for run in live.items.into_iter().filter(|run| run.status == RunStatus::Running) {
        let payers = Payers::of(run.agent_id, cx.get_some(run.issue_id)?.as_ref());
        if payers.budgets(cx)?.iter().any(|budget| budget.id == spent) {
            run::stop(cx, run.id, StopCause::BudgetSpent)?;
        }
    }
    Ok(())
}

pub fn recount(cx: &mut Command<'_>, budget: Budget) -> Result<()> {
    let counted = counted(cx, budget.clone())?;
    save(cx, &budget, counted)
}

/// For a change that moves spend between scopes, or prices it anew.
pub fn recount_all(cx: &mut Command<'_>, moved: impl Fn(BudgetScope) -> bool) -> Result<()> {
    let budgets = cx.tx.budgets(cx.company.id, Page::ALL)?.items;
    budgets.into_iter().filter(|it| moved(it.scope)).try_for_each(|it| recount(cx, it))
}

/// A budget whose whole remainder is promised to live runs.
pub fn promised_away(q: &Query<'_>, payers: Payers) -> Result<Option<BudgetId>> {
    for budget in payers.budgets(q)?.into_iter().filter(|budget| budget.hard_stop) {
        let budget = current(q, budget)?;
        if budget.grant(q.tx.reserved(budget.id)?) == 0 {
            return Ok(Some(budget.id));
        }
    }
    Ok(None)
}

/// Counts a run that is about to be claimed, and sets its allowances aside.
pub fn admit(cx: &mut Command<'_>, run_id: RunId, payers: Payers) -> Result<()> {
    for before in payers.budgets(cx)? {
        let mut budget = current(cx, before.clone())?;
        if budget.unit == Unit::Runs {
            budget.used += 1;
        } else if budget.hard_stop {
            let remaining = budget.grant(cx.tx.reserved(budget.id)?);
            cx.tx.set_reservation(Reservation { run_id, budget_id: budget.id, remaining })?;
        }
        save(cx, &before, budget)?;
    }
    Ok(())
}

/// The least money that any budget has set aside for the run. Tools refuse a cap of zero.
pub fn money_for(q: &Query<'_>, run: &Run) -> Result<Option<Micros>> {
    let mut allowances = Vec::new();
    for reservation in q.tx.reservations_of(run.id)? {
        let is_money = q.get::<Budget>(reservation.budget_id)?.unit == Unit::Money;
        allowances.extend(is_money.then_some(Micros(reservation.remaining.max(1).cast_signed())));
    }
    Ok(allowances.into_iter().min())
}

/// Stores a booking in place of `old`, which has the same payers.
pub fn book(cx: &mut Command<'_>, old: Option<&Spend>, new: &Spend) -> Result<()> {
    let payers = Payers { agent: new.agent_id, project: new.project_id, issue: new.issue_id };
    let reservations = new.run_id.map(|run| cx.tx.reservations_of(run)).transpose()?;
    for before in payers.budgets(cx)? {
        let mut budget = current(cx, before.clone())?;
        let (was, is) = (old.map_or(0, |old| budget.share_of(old)), budget.share_of(new));
        budget.used = (budget.used + is).saturating_sub(was);
        for own in reservations.iter().flatten().filter(|it| it.budget_id == budget.id) {
            let remaining = own.remaining.saturating_sub(is.saturating_sub(was));
            cx.tx.set_reservation(Reservation { remaining, ..*own })?;
        }
        save(cx, &before, budget)?;
    }
    Ok(if old.is_some() { cx.tx.update(new) } else { cx.tx.insert(new) }?)
}

/// Whether any money has been booked for the run.
pub fn was_paid_for(q: &Query<'_>, run: RunId) -> Result<bool> {
    Ok(q.tx.spend_of(run)?.iter().any(|spend| spend.cost > Some(Micros(0))))
}

/// Gives back what a run that has ended did not spend.
pub fn release(cx: &Command<'_>, run: RunId) -> Result<()> {
    Ok(cx.tx.delete::<Reservation>(run)?)
}
