//! Budgets, what live runs have reserved of them, and what their scopes have consumed.

use bulldog_model::budget::{Budget, BudgetScope, Reservation};
use bulldog_model::id::{BudgetId, CompanyId, RunId};
use bulldog_model::{time::Timestamp, usage::Totals};
use uuid::Uuid;

use super::issues::SUBTREE;
use crate::{Page, Paged, Result, Tx};

impl Tx {
    pub fn budgets(&self, company: CompanyId, page: Page) -> Result<Paged<Budget>> {
        self.page("WHERE company_id = ?1 ORDER BY created_at, id", &[&company], page)
    }

    /// Leaves out those of closed issues, which pile up.
    pub fn budgets_in_force(&self, company: CompanyId, page: Page) -> Result<Paged<Budget>> {
        let sql = "WHERE company_id = ?1 AND NOT EXISTS (
                       SELECT 1 FROM issues i WHERE i.id = scope_id AND i.closed_at IS NOT NULL
                   ) ORDER BY created_at, id";
        self.page(sql, &[&company], page)
    }

    pub fn budgets_of(&self, scope: Uuid) -> Result<Vec<Budget>> {
        self.select("WHERE scope_id = ?1 ORDER BY id", &[&scope])
    }

    /// The kinds of scope that have a budget in the company.
    pub fn budgeted_scopes(&self, company: CompanyId) -> Result<Vec<BudgetScope>> {
        self.column("SELECT DISTINCT scope FROM budgets WHERE company_id = ?1", &[&company])
    }

    pub fn reserved(&self, budget: BudgetId) -> Result<u64> {
        let sql = "SELECT CAST(SUM(remaining) AS BIGINT) FROM reservations WHERE budget_id = ?1";
        Ok(self.value(sql, &[&budget])?.unwrap_or(0))
    }

    pub fn reservations_of(&self, run: RunId) -> Result<Vec<Reservation>> {
        self.select("WHERE run_id = ?1", &[&run])
    }

    pub fn set_reservation(&self, it: Reservation) -> Result<()> {
        self.execute(
            "INSERT INTO reservations (run_id, budget_id, remaining) VALUES (?1, ?2, ?3)
             ON CONFLICT (run_id, budget_id) DO UPDATE SET remaining = ?3",
            &[&it.run_id, &it.budget_id, &it.remaining],
        )
    }

    pub fn spend_in(&self, scope: BudgetScope, id: Uuid, since: Timestamp) -> Result<Totals> {
        let within = within(scope, "project_id = ?1");
        self.totals(&format!("{within} AND occurred_at >= ?2"), &[&id, &since])
    }

    /// The agents' runs that have been claimed.
    pub fn runs_in(&self, scope: BudgetScope, id: Uuid, since: Timestamp) -> Result<u32> {
        let within = within(scope, "issue_id IN (SELECT id FROM issues WHERE project_id = ?1)");
        let from = format!("runs WHERE {within} AND claimed_at >= ?2 AND job = 'agent'");
        self.count(&from, &[&id, &since])
    }
}

fn within(scope: BudgetScope, in_project: &str) -> String {
    match scope {
        BudgetScope::Company => "company_id = ?1".to_owned(),
        BudgetScope::Agent => "agent_id = ?1".to_owned(),
        BudgetScope::Project => in_project.to_owned(),
        BudgetScope::Issue => {
            format!("(issue_id = ?1 OR issue_id IN ({}))", SUBTREE.replace('?', "?1"))
        }
    }
}
