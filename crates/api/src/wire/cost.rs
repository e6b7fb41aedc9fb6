//! Costs that are sent in, and reports of all spend.

use bulldog_control::spend;
use bulldog_model::costs::{CostRow, CostSum};
use bulldog_model::id::{AgentId, CompanyId, GoalId, IssueId, ProjectId, RunId, SpendId};
use bulldog_model::time::Timestamp;
use bulldog_model::usage::{Micros, Spend, Totals, Usage};
use uuid::Uuid;

objects! {
    pub struct NewCostEvent {
        pub agent_id: AgentId,
        pub provider: String,
        pub model: String,
        pub cost_cents: u32,
        /// A time in the future counts as now.
        pub occurred_at: Timestamp,
        #[serde(default)]
        pub input_tokens: u64,
        #[serde(default)]
        pub cached_input_tokens: u64,
        #[serde(default)]
        pub output_tokens: u64,
        /// The default is the calling run.
        pub heartbeat_run_id: Option<RunId>,
        /// The default is the run's. It gives the project, goal and billing code their defaults.
        pub issue_id: Option<IssueId>,
        pub project_id: Option<ProjectId>,
        pub goal_id: Option<GoalId>,
        pub billing_code: Option<String>,
    }

    pub struct CostEvent {
        pub id: SpendId,
        pub company_id: CompanyId,
        pub agent_id: AgentId,
        pub provider: Option<String>,
        pub model: Option<String>,
        pub cost_cents: Option<i64>,
        pub occurred_at: Timestamp,
        pub input_tokens: u64,
        pub cached_input_tokens: u64,
        pub output_tokens: u64,
        pub heartbeat_run_id: Option<RunId>,
        pub issue_id: Option<IssueId>,
        pub project_id: Option<ProjectId>,
        pub goal_id: Option<GoalId>,
        pub billing_code: Option<String>,
    }

    pub struct Consumed {
        pub cost_cents: i64,
        pub cost_usd: f64,
        /// The part of the cost that is from the price table. The rest was reported.
        pub estimated_usd: f64,
        /// Runs whose cost is unknown, and so is missing from it.
        pub unpriced_runs: u64,
        pub input_tokens: u64,
        pub cached_input_tokens: u64,
        pub output_tokens: u64,
        pub run_count: u64,
    }

    pub struct MonthlySpend {
        pub spent_monthly_cents: i64,
        /// The part of it that is from the price table. The rest was reported.
        pub estimated_monthly_cents: i64,
        /// Runs whose cost is unknown, and so is missing from it.
        pub unpriced_monthly_runs: u64,
    }

    pub struct CostLine {
        /// Of the agent, project, goal, or root issue. Null for spend that has none, and for a model.
        pub id: Option<Uuid>,
        pub name: Option<String>,
        /// Only for a model.
        pub provider: Option<String>,
        /// Only in a daily report.
        pub day: Option<String>,
        #[serde(flatten)]
        pub consumed: Consumed,
        /// The part of the cost that went on runs which failed or made no progress.
        pub no_progress_usd: f64,
    }

    pub struct CostSummary {
        pub spend_cents: i64,
        /// The company's monthly budget. Zero is no limit.
        pub budget_cents: i64,
        pub utilization_percent: f64,
        #[serde(flatten)]
        pub consumed: Consumed,
    }

    pub struct AgentCost {
        pub agent_id: Option<Uuid>,
        pub agent_name: Option<String>,
        #[serde(flatten)]
        pub consumed: Consumed,
    }

    pub struct ProjectCost {
        pub project_id: Option<Uuid>,
        pub project_name: Option<String>,
        #[serde(flatten)]
        pub consumed: Consumed,
    }

    pub struct ProviderCost {
        pub provider: Option<String>,
        pub model: Option<String>,
        #[serde(flatten)]
        pub consumed: Consumed,
    }
}

impl From<NewCostEvent> for spend::CostEvent {
    fn from(new: NewCostEvent) -> Self {
        Self {
            agent: new.agent_id,
            usage: Usage {
                provider: Some(new.provider),
                model: Some(new.model),
                input_tokens: new.input_tokens,
                cached_input_tokens: new.cached_input_tokens,
                output_tokens: new.output_tokens,
                cost: Some(Micros::from_cents(new.cost_cents)),
            },
            occurred_at: new.occurred_at,
            run: new.heartbeat_run_id,
            issue: new.issue_id,
            project: new.project_id,
            goal: new.goal_id,
            billing_code: new.billing_code,
        }
    }
}

impl From<Spend> for CostEvent {
    fn from(spend: Spend) -> Self {
        Self {
            id: spend.id,
            company_id: spend.company_id,
            agent_id: spend.agent_id,
            provider: spend.provider,
            model: spend.model,
            cost_cents: spend.cost.map(Micros::cents),
            occurred_at: spend.occurred_at,
            input_tokens: spend.input_tokens,
            cached_input_tokens: spend.cached_input_tokens,
            output_tokens: spend.output_tokens,
            heartbeat_run_id: spend.run_id,
            issue_id: spend.issue_id,
            project_id: spend.project_id,
            goal_id: spend.goal_id,
            billing_code: spend.billing_code,
        }
    }
}

impl From<Totals> for MonthlySpend {
    fn from(month: Totals) -> Self {
        Self {
            spent_monthly_cents: month.cost.cents(),
            estimated_monthly_cents: month.estimated.cents(),
            unpriced_monthly_runs: month.unpriced,
        }
    }
}

impl From<(Totals, u32)> for Consumed {
    fn from((totals, runs): (Totals, u32)) -> Self {
        Self::new(totals, runs.into())
    }
}

impl Consumed {
    fn new(totals: Totals, run_count: u64) -> Self {
        Self {
            cost_cents: totals.cost.cents(),
            cost_usd: totals.cost.dollars(),
            estimated_usd: totals.estimated.dollars(),
            unpriced_runs: totals.unpriced,
            input_tokens: totals.input_tokens,
            cached_input_tokens: totals.cached_input_tokens,
            output_tokens: totals.output_tokens,
            run_count,
        }
    }

    fn of(sum: &CostSum) -> Self {
        Self::new(sum.totals, sum.runs)
    }
}

impl From<CostRow> for CostLine {
    fn from(CostRow { name, sum }: CostRow) -> Self {
        Self {
            consumed: Consumed::of(&sum),
            id: sum.id,
            name,
            provider: sum.provider,
            day: sum.day.map(Timestamp::date),
            no_progress_usd: sum.fruitless.dollars(),
        }
    }
}

impl From<(CostSum, Micros)> for CostSummary {
    fn from((sum, budget): (CostSum, Micros)) -> Self {
        Self {
            spend_cents: sum.totals.cost.cents(),
            budget_cents: budget.cents(),
            utilization_percent: percent(sum.totals.cost.dollars(), budget.dollars()),
            consumed: Consumed::of(&sum),
        }
    }
}

impl From<CostRow> for AgentCost {
    fn from(CostRow { name, sum }: CostRow) -> Self {
        Self { agent_id: sum.id, agent_name: name, consumed: Consumed::of(&sum) }
    }
}

impl From<CostRow> for ProjectCost {
    fn from(CostRow { name, sum }: CostRow) -> Self {
        Self { project_id: sum.id, project_name: name, consumed: Consumed::of(&sum) }
    }
}

impl From<CostRow> for ProviderCost {
    fn from(CostRow { sum, .. }: CostRow) -> Self {
        Self { consumed: Consumed::of(&sum), provider: sum.provider, model: sum.model }
    }
}

/// To two places. It is zero if there is no whole.
pub(super) fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 10_000.0).round() / 100.0 } else { 0.0 }
}
