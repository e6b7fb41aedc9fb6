//! What a run consumed.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, CompanyId, IssueId, ProjectId, RunId, SpendId};
use crate::time::Timestamp;

/// Money, in millionths of a US dollar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Micros(pub i64);

impl Micros {
    const PER_CENT: i64 = 10_000;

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

/// Booked usage.
#[derive(Clone, Debug, PartialEq)]
pub struct Spend {
    pub id: SpendId,
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    pub issue_id: Option<IssueId>,
    pub project_id: Option<ProjectId>,
    pub run_id: Option<RunId>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Option<Micros>,
    pub occurred_at: Timestamp,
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
}
