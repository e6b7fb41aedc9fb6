//! What a run consumed.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, CompanyId, GoalId, IssueId, ProjectId, RunId, SpendId};
use crate::{time::Timestamp, words};

/// Money, in millionths of a US dollar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Micros(pub i64);

impl Micros {
    pub(crate) const PER_CENT: i64 = 10_000;

    pub fn from_cents(cents: u32) -> Self {
        Self(i64::from(cents) * Self::PER_CENT)
    }

    pub fn from_dollars(dollars: f64) -> Self {
        Self((dollars * 1e6).round() as i64)
    }

    /// Rounded to the nearest cent.
    pub fn cents(self) -> i64 {
        self.0.saturating_add(Self::PER_CENT / 2) / Self::PER_CENT
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / 1e6
    }
}

/// One run's totals so far. A later report replaces an earlier one, so a replay books nothing twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub provider: Option<String>,
    pub model: Option<String>,
    /// Input that was not read from the provider's cache.
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    /// `None` is unknown, which is not the same as free.
    pub cost: Option<Micros>,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens
            .saturating_add(self.cached_input_tokens)
            .saturating_add(self.output_tokens)
    }
}

/// What a tool says that it has consumed so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    pub usage: Usage,
    pub tokens_cover: Cover,
    pub cost_covers: Cover,
    /// The tool's own figures, kept as evidence.
    pub raw: Option<serde_json::Value>,
}

words! {
    #[derive(Default)]
    pub enum Cover {
        #[default] Run,
        /// The provider session, with all of its earlier runs.
        Session,
    }
}

impl From<Usage> for Reading {
    fn from(usage: Usage) -> Self {
        Self { usage, ..Self::default() }
    }
}

impl Reading {
    /// The run's own part, given the session's last reading before the run. A total that has
    /// fallen was started again, so all of it is the run's.
    pub fn of_run(&self, before: &Usage) -> Usage {
        let mut own = self.usage.clone();
        if self.tokens_cover == Cover::Session && own.tokens() >= before.tokens() {
            own.input_tokens = own.input_tokens.saturating_sub(before.input_tokens);
            own.cached_input_tokens =
                own.cached_input_tokens.saturating_sub(before.cached_input_tokens);
            own.output_tokens = own.output_tokens.saturating_sub(before.output_tokens);
        }
        if self.cost_covers == Cover::Session
            && let Some((now, then)) = own.cost.zip(before.cost).filter(|(now, then)| now >= then)
        {
            own.cost = Some(Micros(now.0.saturating_sub(then.0)));
        }
        own
    }

    /// The session's totals after this reading. What it does not cover stays as it was.
    pub fn of_session(&self, before: &Usage) -> Usage {
        let tokens = if self.tokens_cover == Cover::Session { &self.usage } else { before };
        let cost = self.usage.cost.filter(|_| self.cost_covers == Cover::Session);
        Usage { cost: cost.or(before.cost), ..tokens.clone() }
    }
}

words! {
    /// Where a cost comes from.
    pub enum CostBasis { Reported, Estimated, Unknown }
}

/// Booked usage.
#[derive(Clone, Debug, PartialEq)]
pub struct Spend {
    pub id: SpendId,
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    pub issue_id: Option<IssueId>,
    pub project_id: Option<ProjectId>,
    pub run_id: Option<RunId>,
    pub goal_id: Option<GoalId>,
    pub billing_code: Option<String>,
    /// It is the run's one booking by its adapter, and not a cost that somebody sent in.
    pub metered: bool,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Option<Micros>,
    /// The cost is from the price table.
    pub estimated: bool,
    pub occurred_at: Timestamp,
}

impl Spend {
    /// Two bookings of one run, as one.
    pub fn plus(self, more: Self) -> Self {
        Self {
            input_tokens: self.input_tokens + more.input_tokens,
            cached_input_tokens: self.cached_input_tokens + more.cached_input_tokens,
            output_tokens: self.output_tokens + more.output_tokens,
            cost: self.cost.zip(more.cost).map(|(one, other)| Micros(one.0 + other.0)),
            estimated: self.estimated || more.estimated,
            ..self
        }
    }

    pub fn basis(&self) -> CostBasis {
        match self.cost {
            None => CostBasis::Unknown,
            Some(_) if self.estimated => CostBasis::Estimated,
            Some(_) => CostBasis::Reported,
        }
    }
}

/// A sum of [`Spend`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Micros,
    /// How many of the bookings had no price, and so add nothing to `cost`.
    pub unpriced: u64,
    /// The part of `cost` that is from the price table.
    pub estimated: Micros,
}

impl Totals {
    /// `None` if all that it sums up is of unknown cost.
    pub fn known_cost(&self) -> Option<Micros> {
        Some(self.cost).filter(|cost| cost.0 > 0 || self.unpriced == 0)
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.cached_input_tokens + self.output_tokens
    }
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens += more.input_tokens;
        self.cached_input_tokens += more.cached_input_tokens;
        self.output_tokens += more.output_tokens;
        self.cost.0 += more.cost.0;
        self.unpriced += more.unpriced;
        self.estimated.0 += more.estimated.0;
    }
}

words! {
    /// What a cost report has a row for.
    #[derive(Default)]
    pub enum CostGroup { Company, #[default] Agent, Project, Goal, Model, Issue }
}

impl CostGroup {
    /// The name of the row for spend that has no project, goal, issue or model.
    pub fn absent(self) -> String {
        format!("No {self}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_totals_become_each_runs_own() {
        let usage = |n| Usage { input_tokens: n, cost: Some(Micros(n as i64)), ..Usage::default() };
        let (tokens_cover, cost_covers) = (Cover::Session, Cover::Session);
        let mut session = Usage::default();
        // The last total has fallen: the tool has started to count again.
        for (total, own) in [(100, 100), (250, 150), (250, 0), (400, 150), (30, 30)] {
            let reading = Reading { usage: usage(total), tokens_cover, cost_covers, raw: None };
            assert_eq!(reading.of_run(&session), usage(own));
            session = reading.of_session(&session);
        }
        let per_run = Reading::from(usage(70));
        assert_eq!((per_run.of_run(&session), per_run.of_session(&session)), (usage(70), session));
    }
}
