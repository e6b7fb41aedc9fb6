//! Setting and reading budgets. What runs do to them is in [`ledger`].

mod caps;
pub(crate) mod ledger;

use bulldog_model::budget::{
    self, AMOUNT_MAX, Budget, BudgetScope, BudgetState, Quantity, Unit, Window,
};
use bulldog_model::id::{BudgetId, IssueId};
use bulldog_model::{agent::Agent, issue::Issue, project::Project};
use bulldog_model::{event::Action, refusal::Refusal, usage::Micros};
use serde_json::json;
use uuid::Uuid;

pub use self::caps::{Caps, Funds};
pub(crate) use self::caps::{endow, funds, set_caps};
use crate::{Clearable, Command, Page, Paged, Query, Result, set};

const DEED: &str = "change a budget";

/// A scope has one budget for each unit and period.
#[derive(Clone, Copy, Debug)]
pub struct BudgetChange {
    pub scope: BudgetScope,
    pub scope_id: Uuid,
    pub unit: Unit,
    pub period: Window,
    /// Zero removes the budget.
    pub amount: u64,
    pub warn_percent: Option<u32>,
    pub hard_stop: Option<bool>,
    pub allowance: Clearable<u64>,
}

impl BudgetChange {
    pub fn monthly(scope: BudgetScope, scope_id: Uuid, amount: Micros) -> Self {
        Self::new(scope, scope_id, amount.into(), Window::Month)
    }

    pub fn new(scope: BudgetScope, scope_id: Uuid, amount: Quantity, period: Window) -> Self {
        Self {
            scope,
            scope_id,
            unit: amount.1,
            period,
            amount: amount.0,
            warn_percent: None,
            hard_stop: None,
            allowance: None,
        }
    }
}

impl From<&Budget> for BudgetChange {
    fn from(it: &Budget) -> Self {
        Self {
            scope: it.scope,
            scope_id: it.scope_id,
            unit: it.unit,
            period: it.period,
            amount: it.amount,
            warn_percent: Some(it.warn_percent),
            hard_stop: Some(it.hard_stop),
            allowance: Some(it.allowance),
        }
    }
}

#[derive(Clone, Debug)]
pub struct BudgetView {
    pub budget: Budget,
    /// What a sentence calls its scope.
    pub scope_name: String,
    /// What live runs have been promised and have not spent.
    pub reserved: u64,
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<BudgetView>> {
    q.tx.budgets(q.company.id, page)?.try_map(|budget| view(q, budget))
}

/// As [`list`], without the budgets of closed issues.
pub fn in_force(q: &Query<'_>, page: Page) -> Result<Paged<BudgetView>> {
    q.tx.budgets_in_force(q.company.id, page)?.try_map(|budget| view(q, budget))
}

/// Those of one company, project, agent or issue.
pub fn of_scope(q: &Query<'_>, scope: Uuid) -> Result<Vec<BudgetView>> {
    let own = q.tx.budgets_of(scope)?.into_iter().filter(|it| it.company_id == q.company.id);
    own.map(|budget| view(q, budget)).collect()
}

pub fn get(q: &Query<'_>, id: BudgetId) -> Result<BudgetView> {
    view(q, q.get(id)?)
}

fn view(q: &Query<'_>, budget: Budget) -> Result<BudgetView> {
    Ok(BudgetView {
        scope_name: scope_name(q, budget.scope, budget.scope_id)?,
        reserved: q.tx.reserved(budget.id)?,
        budget: ledger::current(q, budget)?,
    })
}

pub(crate) fn scope_name(q: &Query<'_>, scope: BudgetScope, id: Uuid) -> Result<String> {
    let name = match scope {
        BudgetScope::Company => (id == q.company.id.0).then(|| q.company.name.clone()),
        BudgetScope::Project => q.find::<Project>(id.into())?.map(|it| it.name),
        BudgetScope::Agent => q.find::<Agent>(id.into())?.map(|it| it.config.name),
        BudgetScope::Issue => q.find::<Issue>(id.into())?.map(|it| it.key.0),
    };
    Ok(name.ok_or(Refusal::UnknownReference { field: "scope_id" })?)
}

/// Creates, changes or removes a budget. Work that it no longer holds goes on.
pub fn put(cx: &mut Command<'_>, change: BudgetChange) -> Result<Option<BudgetView>> {
    cx.require_owner(DEED)?;
    apply(cx, change)?.map(|id| get(cx, id)).transpose()
}

/// Caps an issue's tree for life. Any person may, since that only tightens.
pub fn cap_issue(cx: &mut Command<'_>, issue: IssueId, amount: Quantity) -> Result<()> {
    cx.require_person("give an issue a budget")?;
    if !cx.tx.budgets_of(issue.0)?.is_empty() {
        cx.require_owner(DEED)?;
    }
    apply(cx, BudgetChange::new(BudgetScope::Issue, issue.0, amount, Window::Lifetime)).map(drop)
}

/// Sets a new amount, which must be above what is used.
pub fn raise(cx: &mut Command<'_>, id: BudgetId, amount: u64) -> Result<BudgetView> {
    cx.require_owner(DEED)?;
    let old = get(cx, id)?.budget;
    if amount <= old.used {
        let used = Quantity(old.used, old.unit).in_words();
        return Err(
            Refusal::broken("amount", format!("must be above the {used} that is used")).into()
        );
    }
    apply(cx, BudgetChange { amount, ..BudgetChange::from(&old) })?;
    get(cx, id)
}

/// Leaves a budget as it is, and takes it off the list of incidents until its state changes.
pub fn accept(cx: &mut Command<'_>, id: BudgetId) -> Result<BudgetView> {
    cx.require_owner(DEED)?;
    let budget = get(cx, id)?.budget;
    if budget.state() == BudgetState::Ok {
        return Err(Refusal::NothingToDo("this budget is neither spent nor nearly so").into());
    }
    cx.tx.update(&Budget { accepted: true, ..cx.get(id)? })?;
    cx.record(Action::BudgetAccepted, id.0, json!({}))?;
    get(cx, id)
}

pub fn remove(cx: &mut Command<'_>, id: BudgetId) -> Result<BudgetView> {
    let view = get(cx, id)?;
    put(cx, BudgetChange { amount: 0, ..BudgetChange::from(&view.budget) }).map(|_| view)
}

/// For a record that is being deleted.
pub(crate) fn forget(cx: &Command<'_>, scope: Uuid) -> Result<()> {
    Ok(cx.tx.budgets_of(scope)?.into_iter().try_for_each(|it| cx.tx.delete::<Budget>(it.id))?)
}

fn apply(cx: &mut Command<'_>, change: BudgetChange) -> Result<Option<BudgetId>> {
    let BudgetChange { scope, scope_id, unit, period, amount, .. } = change;
    let name = scope_name(cx, scope, scope_id)?;
    check(&change)?;
    // A run may be waiting for a share of it.
    cx.stir();
    let old =
        cx.tx.budgets_of(scope_id)?.into_iter().find(|it| (it.unit, it.period) == (unit, period));
    let details = json!({"scopeType": scope, "scopeId": scope_id, "name": name, "unit": unit, "period": period, "amount": amount});
    if amount == 0 {
        let Some(old) = old else { return Ok(None) };
        cx.tx.delete::<Budget>(old.id)?;
        cx.record(Action::BudgetRemoved, old.id.0, details)?;
        return cx.touch_queued_issues().map(|()| None);
    }
    let before = old.map_or_else(|| open(cx, &change), Ok)?;
    let mut budget = Budget { amount, updated_at: cx.now, ..before.clone() };
    set(&mut budget.warn_percent, change.warn_percent);
    set(&mut budget.hard_stop, change.hard_stop);
    set(&mut budget.allowance, change.allowance);
    cx.record(Action::BudgetSet, budget.id.0, details)?;
    let counted = ledger::counted(cx, budget)?;
    ledger::save(cx, &before, counted).map(|()| Some(before.id))
}

fn check(change: &BudgetChange) -> Result<(), Refusal> {
    if change.amount > AMOUNT_MAX {
        Err(Refusal::invalid("amount", "is too large"))
    } else if change.warn_percent.is_some_and(|percent| !(1..=100).contains(&percent)) {
        Err(Refusal::invalid("warn_percent", "must be from 1 to 100"))
    } else if change.allowance.flatten().is_some_and(|it| !(1..=AMOUNT_MAX).contains(&it)) {
        Err(Refusal::invalid("allowance", "must be above zero, and not too large"))
    } else {
        Ok(())
    }
}

fn open(cx: &Command<'_>, change: &BudgetChange) -> Result<Budget> {
    let budget = Budget {
        id: cx.new_id(),
        company_id: cx.company.id,
        scope: change.scope,
        scope_id: change.scope_id,
        unit: change.unit,
        period: change.period,
        amount: change.amount,
        warn_percent: budget::WARN_PERCENT,
        hard_stop: true,
        allowance: None,
        used: 0,
        period_start: change.period.start(cx.now),
        since: cx.now,
        warned: false,
        accepted: false,
        created_at: cx.now,
        updated_at: cx.now,
    };
    cx.tx.insert(&budget)?;
    Ok(budget)
}
