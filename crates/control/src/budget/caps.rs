//! The budgets that are also fields of a company or an agent.

use bulldog_model::budget::{Budget, BudgetScope, Quantity, Unit, Window};
use bulldog_model::{id::AgentId, usage::Micros};
use uuid::Uuid;

use super::{BudgetChange, apply, put};
use crate::{Command, Query, Result};

/// What a record's budgets come to, for its own view. Zero is no limit.
#[derive(Clone, Debug, Default)]
pub struct Funds {
    pub monthly: Micros,
    pub daily: Micros,
    pub daily_runs: u64,
    /// One of its own budgets that holds its work.
    pub spent: Option<Budget>,
}

/// New amounts. Zero is no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Caps {
    pub monthly: Option<Micros>,
    pub daily: Option<Micros>,
    pub daily_runs: Option<u64>,
}

impl Caps {
    /// Each change, with the amount that it would replace.
    fn changes(
        self,
        q: &Query<'_>,
        scope: BudgetScope,
        id: Uuid,
    ) -> Result<Vec<(BudgetChange, u64)>> {
        let own = q.tx.budgets_of(id)?;
        let wanted = [
            (self.monthly.map(Quantity::from), Window::Month),
            (self.daily.map(Quantity::from), Window::Day),
            (self.daily_runs.map(|runs| Quantity(runs, Unit::Runs)), Window::Day),
        ];
        let change = |(new, period): (Option<Quantity>, Window)| {
            Some((BudgetChange::new(scope, id, new?, period), amount(&own, new?.1, period)))
        };
        Ok(wanted.into_iter().filter_map(change).collect())
    }
}

fn amount(among: &[Budget], unit: Unit, period: Window) -> u64 {
    among.iter().find(|it| (it.unit, it.period) == (unit, period)).map_or(0, |it| it.amount)
}

pub(crate) fn funds(q: &Query<'_>, scope: Uuid) -> Result<Funds> {
    let own = q.tx.budgets_of(scope)?;
    let money = |period| Micros(amount(&own, Unit::Money, period).cast_signed());
    Ok(Funds {
        monthly: money(Window::Month),
        daily: money(Window::Day),
        daily_runs: amount(&own, Unit::Runs, Window::Day),
        spent: own.into_iter().find(Budget::holds),
    })
}

/// A field that is sent back as it was is no change, and so needs no right.
pub(crate) fn set_caps(
    cx: &mut Command<'_>,
    scope: BudgetScope,
    id: Uuid,
    caps: Caps,
) -> Result<()> {
    let changes = caps.changes(cx, scope, id)?.into_iter();
    changes.filter(|(new, old)| new.amount != *old).try_for_each(|(new, _)| put(cx, new).map(drop))
}

/// A hire gets a copy of each of its hirer's budgets, which the hirer may lower.
pub(crate) fn endow(cx: &mut Command<'_>, hire: AgentId, caps: Caps) -> Result<()> {
    let inherited = cx.actor.agent().map(|me| cx.tx.budgets_of(me.0)).transpose()?;
    for budget in inherited.iter().flatten() {
        apply(cx, BudgetChange { scope_id: hire.0, ..BudgetChange::from(budget) })?;
    }
    let changes = caps.changes(cx, BudgetScope::Agent, hire.0)?.into_iter();
    let mut tighter =
        changes.filter(|(new, old)| new.amount > 0 && (*old == 0 || new.amount < *old));
    tighter.try_for_each(|(new, _)| apply(cx, new).map(drop))
}
