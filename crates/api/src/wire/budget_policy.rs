//! Budgets in Paperclip's terms: each is a policy, and also an incident while it is nearly or wholly spent.

use bulldog_control::budget::{BudgetChange, BudgetView};
use bulldog_model::budget::{Budget, BudgetScope, BudgetState, Quantity, Unit, Window};
use bulldog_model::id::{ApprovalId, BudgetId};
use bulldog_model::{time::Timestamp, usage::Micros};
use uuid::Uuid;

objects! {
    pub struct MonthlyBudget {
        /// Zero is no limit.
        pub budget_monthly_cents: u32,
    }

    pub struct BudgetPolicyFields {
        pub scope_type: BudgetScope,
        pub scope_id: Uuid,
        /// In the `metric`. Zero removes the budget.
        pub amount: u32,
        pub metric: Option<BudgetMetric>,
        pub window_kind: Option<WindowKind>,
        pub warn_percent: Option<u32>,
        pub hard_stop_enabled: Option<bool>,
        /// `false` removes the budget.
        pub is_active: Option<bool>,
    }

    pub struct BudgetPolicy {
        /// Null once it is removed.
        pub policy_id: Option<BudgetId>,
        pub scope_type: BudgetScope,
        pub scope_id: Uuid,
        pub scope_name: Option<String>,
        pub metric: BudgetMetric,
        pub window_kind: WindowKind,
        pub amount: u64,
        pub observed_amount: u64,
        pub remaining_amount: u64,
        pub utilization_percent: f64,
        pub warn_percent: Option<u32>,
        pub hard_stop_enabled: bool,
        pub is_active: bool,
        pub status: PolicyStatus,
        pub paused: bool,
    }

    pub struct BudgetIncident {
        /// That of the budget.
        pub id: BudgetId,
        pub policy_id: BudgetId,
        pub scope_type: BudgetScope,
        pub scope_id: Uuid,
        pub scope_name: String,
        pub metric: BudgetMetric,
        pub window_kind: WindowKind,
        pub threshold_type: ThresholdType,
        pub amount_limit: u64,
        pub amount_observed: u64,
        pub status: IncidentStatus,
        /// Always null: a budget is raised directly.
        pub approval_id: Option<ApprovalId>,
        pub created_at: Timestamp,
    }

    pub struct BudgetOverview {
        pub policies: Vec<BudgetPolicy>,
        pub active_incidents: Vec<BudgetIncident>,
    }

    pub struct IncidentResolution {
        pub action: IncidentAction,
        /// The new amount, in the budget's `metric`.
        pub amount: Option<u32>,
    }
}

words! {
    pub enum BudgetMetric { BilledCents, Tokens, Runs }

    pub enum WindowKind { CalendarDayUtc, CalendarMonthUtc, Lifetime }

    pub enum PolicyStatus { Ok, Warning, HardStop }

    pub enum ThresholdType { Soft, Hard }

    pub enum IncidentStatus { Open, Resolved, Dismissed }

    pub enum IncidentAction { KeepPaused, RaiseBudgetAndResume }
}

/// An amount as Paperclip writes it, with money in cents.
pub(crate) fn from_metric(amount: u32, unit: Unit) -> Quantity {
    if unit == Unit::Money {
        Micros::from_cents(amount).into()
    } else {
        Quantity(amount.into(), unit)
    }
}

fn in_metric(budget: &Budget, amount: u64) -> u64 {
    if budget.unit == Unit::Money {
        Micros(amount.cast_signed()).cents().unsigned_abs()
    } else {
        amount
    }
}

impl From<Unit> for BudgetMetric {
    fn from(unit: Unit) -> Self {
        match unit {
            Unit::Money => Self::BilledCents,
            Unit::Tokens => Self::Tokens,
            Unit::Runs => Self::Runs,
        }
    }
}

impl From<Window> for WindowKind {
    fn from(period: Window) -> Self {
        match period {
            Window::Day => Self::CalendarDayUtc,
            Window::Month => Self::CalendarMonthUtc,
            Window::Lifetime => Self::Lifetime,
        }
    }
}

impl From<BudgetPolicyFields> for BudgetChange {
    fn from(fields: BudgetPolicyFields) -> Self {
        let unit = match fields.metric {
            None | Some(BudgetMetric::BilledCents) => Unit::Money,
            Some(BudgetMetric::Tokens) => Unit::Tokens,
            Some(BudgetMetric::Runs) => Unit::Runs,
        };
        let period = match fields.window_kind {
            Some(WindowKind::CalendarDayUtc) => Window::Day,
            None | Some(WindowKind::CalendarMonthUtc) => Window::Month,
            Some(WindowKind::Lifetime) => Window::Lifetime,
        };
        let amount = if fields.is_active == Some(false) { 0 } else { fields.amount };
        Self {
            warn_percent: fields.warn_percent,
            hard_stop: fields.hard_stop_enabled,
            ..Self::new(fields.scope_type, fields.scope_id, from_metric(amount, unit), period)
        }
    }
}

impl From<BudgetView> for BudgetPolicy {
    fn from(BudgetView { budget, scope_name, .. }: BudgetView) -> Self {
        Self {
            policy_id: Some(budget.id),
            scope_name: Some(scope_name),
            amount: in_metric(&budget, budget.amount),
            observed_amount: in_metric(&budget, budget.used),
            remaining_amount: in_metric(&budget, budget.amount.saturating_sub(budget.used)),
            utilization_percent: super::percent(budget.used as f64, budget.amount as f64),
            warn_percent: Some(budget.warn_percent),
            hard_stop_enabled: budget.hard_stop,
            is_active: true,
            status: match budget.state() {
                _ if budget.holds() => PolicyStatus::HardStop,
                BudgetState::Warning | BudgetState::Spent => PolicyStatus::Warning,
                BudgetState::Ok => PolicyStatus::Ok,
            },
            paused: budget.holds(),
            ..Self::removed(&BudgetChange::from(&budget))
        }
    }
}

impl BudgetPolicy {
    pub(crate) fn removed(change: &BudgetChange) -> Self {
        Self {
            policy_id: None,
            scope_type: change.scope,
            scope_id: change.scope_id,
            scope_name: None,
            metric: change.unit.into(),
            window_kind: change.period.into(),
            amount: 0,
            observed_amount: 0,
            remaining_amount: 0,
            utilization_percent: 0.0,
            warn_percent: None,
            hard_stop_enabled: false,
            is_active: false,
            status: PolicyStatus::Ok,
            paused: false,
        }
    }
}

impl From<BudgetView> for BudgetIncident {
    fn from(BudgetView { budget, scope_name, .. }: BudgetView) -> Self {
        Self {
            id: budget.id,
            policy_id: budget.id,
            scope_type: budget.scope,
            scope_id: budget.scope_id,
            scope_name,
            metric: budget.unit.into(),
            window_kind: budget.period.into(),
            threshold_type: if budget.holds() { ThresholdType::Hard } else { ThresholdType::Soft },
            amount_limit: in_metric(&budget, budget.amount),
            amount_observed: in_metric(&budget, budget.used),
            status: match budget.state() {
                BudgetState::Ok => IncidentStatus::Resolved,
                _ if budget.accepted => IncidentStatus::Dismissed,
                BudgetState::Warning | BudgetState::Spent => IncidentStatus::Open,
            },
            approval_id: None,
            created_at: budget.since,
        }
    }
}

impl From<Vec<BudgetView>> for BudgetOverview {
    fn from(budgets: Vec<BudgetView>) -> Self {
        let open = budgets.iter().filter(|it| it.budget.is_incident()).cloned();
        Self { active_incidents: open.map(Into::into).collect(), policies: super::all(budgets) }
    }
}
