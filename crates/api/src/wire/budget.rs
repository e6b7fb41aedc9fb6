//! Budgets in Bulldog's own terms. Paperclip's are in [`super::budget_policy`].

use bulldog_control::budget::{BudgetChange, BudgetView};
use bulldog_model::budget::{BudgetScope, BudgetState, Quantity, Unit, Window};
use bulldog_model::id::{BudgetId, CompanyId};
use bulldog_model::{refusal::Refusal, time::Timestamp};
use uuid::Uuid;

objects! {
    /// Its amounts are in its `unit`, with money in US dollars.
    pub struct Budget {
        pub id: BudgetId,
        pub company_id: CompanyId,
        pub scope_type: BudgetScope,
        pub scope_id: Uuid,
        pub scope_name: String,
        pub unit: Unit,
        pub period: Window,
        pub amount: f64,
        pub used: f64,
        /// What live runs have been promised and have not spent.
        pub reserved: f64,
        /// What each run reserves.
        pub allowance: f64,
        pub warn_percent: u32,
        /// Without it the budget only warns.
        pub hard_stop: bool,
        pub state: BudgetState,
        /// Such as `$4.20 of $20.00 a month`.
        pub summary: String,
        pub period_ends_at: Option<Timestamp>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    /// A scope has one budget for each unit and period. Setting it again changes it.
    pub struct BudgetFields {
        pub scope_type: BudgetScope,
        pub scope_id: Uuid,
        /// In the `unit`, with money in US dollars.
        pub amount: f64,
        #[serde(default)]
        pub unit: Unit,
        /// The default is `lifetime` for an issue, and otherwise `month`.
        pub period: Option<Window>,
        pub warn_percent: Option<u32>,
        pub hard_stop: Option<bool>,
        /// What each run reserves. Zero brings back the default.
        pub allowance: Option<f64>,
    }

    pub struct BudgetRaise {
        /// In the budget's unit, with money in US dollars.
        pub amount: f64,
    }

    /// A cap on all that a new issue, and those below it, will ever consume.
    pub struct IssueBudget {
        /// In the `unit`, with money in US dollars.
        pub amount: f64,
        #[serde(default)]
        pub unit: Unit,
    }
}

impl From<BudgetView> for Budget {
    fn from(BudgetView { budget, scope_name, reserved }: BudgetView) -> Self {
        let number = |amount| Quantity(amount, budget.unit).number();
        Self {
            id: budget.id,
            company_id: budget.company_id,
            scope_type: budget.scope,
            scope_id: budget.scope_id,
            scope_name,
            unit: budget.unit,
            period: budget.period,
            amount: number(budget.amount),
            used: number(budget.used),
            reserved: number(reserved),
            allowance: number(budget.allowance()),
            warn_percent: budget.warn_percent,
            hard_stop: budget.hard_stop,
            state: budget.state(),
            summary: budget.use_in_words(),
            period_ends_at: budget.period_end(),
            created_at: budget.created_at,
            updated_at: budget.updated_at,
        }
    }
}

impl BudgetFields {
    pub fn new(scope_type: BudgetScope, scope_id: Uuid, amount: Quantity) -> Self {
        Self {
            scope_type,
            scope_id,
            amount: amount.number(),
            unit: amount.1,
            period: None,
            warn_percent: None,
            hard_stop: None,
            allowance: None,
        }
    }

    pub(crate) fn into_change(self) -> Result<BudgetChange, Refusal> {
        let allowance = |number: f64| {
            let own = (number != 0.0).then(|| Quantity::of("allowance", number, self.unit));
            own.transpose().map(|it| it.map(|it| it.0))
        };
        let amount = Quantity::of("amount", self.amount, self.unit)?;
        let period = self.period.unwrap_or(self.scope_type.usual_period());
        Ok(BudgetChange {
            warn_percent: self.warn_percent,
            hard_stop: self.hard_stop,
            allowance: self.allowance.map(allowance).transpose()?,
            ..BudgetChange::new(self.scope_type, self.scope_id, amount, period)
        })
    }
}

impl From<Quantity> for IssueBudget {
    fn from(amount: Quantity) -> Self {
        Self { amount: amount.number(), unit: amount.1 }
    }
}

impl IssueBudget {
    pub(crate) fn into_quantity(self) -> Result<Quantity, Refusal> {
        Quantity::of("budget.amount", self.amount, self.unit)
    }
}
