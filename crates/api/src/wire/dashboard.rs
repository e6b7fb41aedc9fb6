//! The company in numbers.

use std::collections::{BTreeMap, BTreeSet};

use bulldog_control::{budget::BudgetView, dashboard as control};
use bulldog_model::budget::BudgetScope;
use bulldog_model::{agent::AgentStatus, issue::IssueStatus, path::PathKind};
use strum::VariantArray;

objects! {
    pub struct Dashboard {
        pub agents: AgentCounts,
        pub tasks: TaskCounts,
        /// Open issues, by the kind of their next path. Every kind is present.
        pub paths: BTreeMap<PathKind, u32>,
        /// How many rows need a person.
        pub attention: usize,
        pub costs: Costs,
        pub pending_approvals: usize,
        pub budgets: BudgetCounts,
    }

    pub struct AgentCounts {
        /// The idle ones.
        pub active: u32,
        pub running: u32,
        pub paused: u32,
        pub error: u32,
    }

    pub struct TaskCounts {
        /// All that are neither done nor cancelled.
        pub open: u32,
        pub in_progress: u32,
        pub blocked: u32,
        pub done: u32,
    }

    pub struct Costs {
        pub month_spend_cents: i64,
        pub month_spend_usd: f64,
        /// The part of the spend that is from the price table. The rest was reported.
        pub month_estimated_usd: f64,
        /// Runs whose price is unknown, and so is missing from the spend.
        pub unpriced_runs: u64,
        pub month_budget_cents: i64,
        pub month_utilization_percent: f64,
    }

    pub struct BudgetCounts {
        /// Budgets that are nearly or wholly spent.
        pub active_incidents: usize,
        pub paused_agents: usize,
        pub paused_projects: usize,
    }
}

impl From<control::Dashboard> for Dashboard {
    fn from(numbers: control::Dashboard) -> Self {
        let budgets = BudgetCounts::of(&numbers.budgets);
        let control::Dashboard { agents, issues, paths, attention, month, monthly_budget, .. } =
            numbers;
        let (spend, budget) = (month.cost.dollars(), monthly_budget.dollars());
        Self {
            agents: AgentCounts {
                active: count(&agents, AgentStatus::Idle),
                running: count(&agents, AgentStatus::Running),
                paused: count(&agents, AgentStatus::Paused),
                error: count(&agents, AgentStatus::Error),
            },
            tasks: TaskCounts {
                open: issues.iter().filter(|(status, _)| !status.is_closed()).map(|(_, n)| n).sum(),
                in_progress: count(&issues, IssueStatus::InProgress),
                blocked: count(&issues, IssueStatus::Blocked),
                done: count(&issues, IssueStatus::Done),
            },
            paths: PathKind::VARIANTS.iter().map(|&kind| (kind, count(&paths, kind))).collect(),
            attention,
            costs: Costs {
                month_spend_cents: month.cost.cents(),
                month_spend_usd: spend,
                month_estimated_usd: month.estimated.dollars(),
                unpriced_runs: month.unpriced,
                month_budget_cents: monthly_budget.cents(),
                month_utilization_percent: super::percent(spend, budget),
            },
            pending_approvals: numbers.pending_approvals,
            budgets,
        }
    }
}

impl BudgetCounts {
    fn of(views: &[BudgetView]) -> Self {
        let budgets = || views.iter().map(|view| &view.budget);
        let held = |scope| {
            let spent = budgets().filter(|it| it.scope == scope && it.holds());
            spent.map(|it| it.scope_id).collect::<BTreeSet<_>>().len()
        };
        Self {
            active_incidents: budgets().filter(|it| it.is_incident()).count(),
            paused_agents: held(BudgetScope::Agent),
            paused_projects: held(BudgetScope::Project),
        }
    }
}

fn count<K: Ord>(counts: &BTreeMap<K, u32>, key: K) -> u32 {
    counts.get(&key).copied().unwrap_or(0)
}
