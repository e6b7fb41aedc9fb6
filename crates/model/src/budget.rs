//! Budgets: caps on what a company, a project, an agent or a tree of issues may consume.

use uuid::Uuid;

use crate::id::{BudgetId, CompanyId, RunId};
pub use crate::quantity::{AMOUNT_MAX, Quantity, Unit};
use crate::{event::Action, time::Timestamp, usage::Spend, words};

words! {
    /// `Issue` is the issue and all below it.
    pub enum BudgetScope { Company, Project, Agent, Issue }
}

words! {
    /// Days and months are those of UTC.
    #[derive(Default)]
    pub enum Window { Day, #[default] Month, Lifetime }
}

words! {
    pub enum BudgetState { Ok, Warning, Spent }
}

pub const WARN_PERCENT: u32 = 80;

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    pub id: BudgetId,
    pub company_id: CompanyId,
    pub scope: BudgetScope,
    pub scope_id: Uuid,
    pub unit: Unit,
    pub period: Window,
    pub amount: u64,
    pub warn_percent: u32,
    /// Without it the budget only warns.
    pub hard_stop: bool,
    /// What each run reserves, if not the default.
    pub allowance: Option<u64>,
    /// What has been consumed since `period_start`. The audit adds it up again.
    pub used: u64,
    pub period_start: Timestamp,
    /// When it last changed its state.
    pub since: Timestamp,
    /// It has passed its threshold in this period, and has not been raised clear of it since.
    pub warned: bool,
    /// A person has seen that it is spent, and leaves it so.
    pub accepted: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// The part of a budget that a live run may still spend, and others may not count on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reservation {
    pub run_id: RunId,
    pub budget_id: BudgetId,
    pub remaining: u64,
}

impl Budget {
    pub fn state(&self) -> BudgetState {
        if self.used >= self.amount {
            BudgetState::Spent
        } else if u128::from(self.used) * 100
            >= u128::from(self.amount) * u128::from(self.warn_percent)
        {
            BudgetState::Warning
        } else {
            BudgetState::Ok
        }
    }

    /// Whether it keeps runs from starting.
    pub fn holds(&self) -> bool {
        self.hard_stop && self.state() == BudgetState::Spent
    }

    /// Whether a person has yet to see that it is nearly or wholly spent.
    pub fn is_incident(&self) -> bool {
        self.state() != BudgetState::Ok && !self.accepted
    }

    /// Notes what has changed since `before`, and gives the event for it, if any.
    pub fn follow(&mut self, before: &Self, now: Timestamp) -> Option<Action> {
        let (state, renewed) = (self.state(), self.period_start != before.period_start);
        // An estimate that is corrected downwards must not earn a second warning.
        let cleared = self.amount != before.amount && state == BudgetState::Ok;
        let warned = before.warned && !renewed && !cleared;
        let changed = state != before.state() || renewed;
        self.warned = warned || state != BudgetState::Ok;
        if changed {
            (self.since, self.accepted) = (now, false);
        }
        match state {
            BudgetState::Spent => changed.then_some(Action::BudgetSpent),
            BudgetState::Warning if !warned => Some(Action::BudgetWarning),
            BudgetState::Warning | BudgetState::Ok => {
                (before.state() == BudgetState::Spent).then_some(Action::BudgetFreed)
            }
        }
    }

    pub fn period_end(&self) -> Option<Timestamp> {
        self.period.end(self.period_start)
    }

    /// A quarter of a small budget, so that a few runs share it; a long run's worth of a large one.
    pub fn allowance(&self) -> u64 {
        let long_run = match self.unit {
            Unit::Money | Unit::Tokens => 5_000_000,
            Unit::Runs => return 1,
        };
        self.allowance.unwrap_or((self.amount / 4).min(long_run)).max(1)
    }

    /// What one more run would get, while live runs have `reserved`. Zero means that it must wait.
    pub fn grant(&self, reserved: u64) -> u64 {
        self.amount.saturating_sub(self.used).saturating_sub(reserved).min(self.allowance())
    }

    /// What a booking adds to `used`. An unknown cost adds no money.
    pub fn share_of(&self, spend: &Spend) -> u64 {
        match self.unit {
            _ if spend.occurred_at < self.period_start => 0,
            Unit::Money => spend.cost.map_or(0, |cost| cost.0.unsigned_abs()),
            Unit::Tokens => spend.input_tokens + spend.cached_input_tokens + spend.output_tokens,
            Unit::Runs => 0,
        }
    }

    /// An amount that would let work go on: twice as much, and more than is used.
    pub fn raised(&self) -> Quantity {
        Quantity(
            self.amount.saturating_mul(self.used / self.amount.max(1) + 1).min(AMOUNT_MAX),
            self.unit,
        )
        .rounded_up()
    }

    /// `$4.20 of $20.00 a month`, or `3 of 10 runs`.
    pub fn use_in_words(&self) -> String {
        let used = Quantity(self.used, self.unit);
        let used = if self.unit == Unit::Money { used.in_words() } else { used.figure() };
        format!("{used} of {}", self.in_words())
    }

    /// `$20.00 a month`.
    pub fn in_words(&self) -> String {
        let period = match self.period {
            Window::Day => " a day",
            Window::Month => " a month",
            Window::Lifetime => "",
        };
        format!("{}{period}", Quantity(self.amount, self.unit).in_words())
    }
}

impl BudgetScope {
    pub fn usual_period(self) -> Window {
        if self == Self::Issue { Window::Lifetime } else { Window::Month }
    }
}

impl BudgetState {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "nearly spent",
            Self::Spent => "spent",
        }
    }
}

impl Window {
    pub fn start(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Day => now.start_of_day(),
            Self::Month => now.start_of_month(),
            Self::Lifetime => Timestamp::from_millis(0),
        }
    }

    fn end(self, start: Timestamp) -> Option<Timestamp> {
        let days = match self {
            Self::Day => 1,
            Self::Month => 31,
            Self::Lifetime => return None,
        };
        Some(self.start(start + crate::time::DAY * days))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_ends_where_the_next_begins() {
        for (window, now, end) in [
            (Window::Day, "2026-02-28T23:59:59Z", "2026-03-01T00:00:00.000Z"),
            (Window::Month, "2026-01-31T12:00:00Z", "2026-02-01T00:00:00.000Z"),
            (Window::Month, "2028-02-01T00:00:00Z", "2028-03-01T00:00:00.000Z"),
        ] {
            assert_eq!(window.end(window.start(now.parse().unwrap())).unwrap().to_string(), end);
        }
    }
}
