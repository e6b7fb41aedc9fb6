//! Companies.

use bulldog_control::company::{CompanyChange, CompanyView};
use bulldog_model::hours::WorkingHours;
use bulldog_model::{company::CompanyStatus, id::CompanyId, time::Timestamp, usage::Micros};

objects! {
    pub struct Company {
        pub id: CompanyId,
        pub name: String,
        pub description: Option<String>,
        pub status: CompanyStatus,
        pub issue_prefix: String,
        /// Zero is no limit.
        pub budget_monthly_cents: i64,
        #[serde(flatten)]
        pub month: super::MonthlySpend,
        pub require_board_approval_for_new_agents: bool,
        pub max_concurrent_runs: u32,
        /// When runs may start. Null is always.
        pub working_hours: Option<WorkingHours>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }
}

requests! {
    pub struct CompanyFields {
        /// Required on creation.
        pub name: Option<String>,
        pub description: Option<Option<String>>,
        pub status: Option<CompanyStatus>,
        pub budget_monthly_cents: Option<u32>,
        pub require_board_approval_for_new_agents: Option<bool>,
        pub max_concurrent_runs: Option<u32>,
        /// When runs may start. Null is always.
        pub working_hours: Option<Option<WorkingHours>>,
    }
}

impl From<CompanyView> for Company {
    fn from(CompanyView { company, month, funds }: CompanyView) -> Self {
        Self {
            id: company.id,
            name: company.name,
            description: company.description,
            status: company.status,
            issue_prefix: company.issue_prefix,
            budget_monthly_cents: funds.monthly.cents(),
            month: month.into(),
            require_board_approval_for_new_agents: company.hires_need_approval,
            max_concurrent_runs: company.max_concurrent_runs,
            working_hours: company.working_hours,
            created_at: company.created_at,
            updated_at: company.updated_at,
        }
    }
}

impl From<CompanyFields> for CompanyChange {
    fn from(fields: CompanyFields) -> Self {
        Self {
            name: fields.name,
            description: fields.description,
            status: fields.status,
            monthly_budget: fields.budget_monthly_cents.map(Micros::from_cents),
            hires_need_approval: fields.require_board_approval_for_new_agents,
            max_concurrent_runs: fields.max_concurrent_runs,
            working_hours: fields.working_hours,
        }
    }
}
