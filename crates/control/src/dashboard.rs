//! The company in numbers.

use std::collections::BTreeMap;

use bulldog_model::usage::{Micros, Totals};
use bulldog_model::{
    agent::AgentStatus, approval::ApprovalStatus, issue::IssueStatus, path::PathKind,
};

use crate::{Page, Query, Result, agent, attention, budget};

/// A key that is missing from a map has a count of zero.
#[derive(Clone, Debug)]
pub struct Dashboard {
    pub agents: BTreeMap<AgentStatus, u32>,
    pub issues: BTreeMap<IssueStatus, u32>,
    pub paths: BTreeMap<PathKind, u32>,
    /// How many rows need a person.
    pub attention: usize,
    pub month: Totals,
    pub monthly_budget: Micros,
    pub pending_approvals: usize,
    pub budgets: Vec<budget::BudgetView>,
}

pub fn get(q: &Query<'_>) -> Result<Dashboard> {
    let mut agents = BTreeMap::new();
    for view in agent::list(q, Page::ALL)?.items {
        *agents.entry(view.status).or_default() += 1;
    }
    Ok(Dashboard {
        agents,
        issues: q.tx.issue_counts(q.company.id)?.into_iter().collect(),
        paths: q.tx.path_counts(q.company.id)?.into_iter().collect(),
        attention: attention::count(q)?,
        month: q.tx.company_spend(q.company.id, q.now.start_of_month())?,
        monthly_budget: budget::funds(q, q.company.id.0)?.monthly,
        pending_approvals: q
            .tx
            .approvals(q.company.id, Some(ApprovalStatus::Pending), Page::ALL)?
            .items
            .len(),
        budgets: budget::in_force(q, Page::ALL)?.items,
    })
}
