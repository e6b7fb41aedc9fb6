//! Booked usage.

use bulldog_model::id::{AgentId, CompanyId, RunId};
use bulldog_model::time::Timestamp;
use bulldog_model::usage::{Spend, Totals};

use crate::{Result, Tx, tx::Params};

impl Tx {
    pub fn spend_of(&self, run: RunId) -> Result<Option<Spend>> {
        self.first("WHERE run_id = ?1", &[&run])
    }

    pub fn company_spend(&self, company: CompanyId, since: Timestamp) -> Result<Totals> {
        self.totals("company_id = ?1 AND occurred_at >= ?2", &[&company, &since])
    }

    pub fn agent_spend(&self, agent: AgentId, since: Timestamp) -> Result<Totals> {
        self.totals("agent_id = ?1 AND occurred_at >= ?2", &[&agent, &since])
    }

    fn totals(&self, condition: &str, params: Params<'_>) -> Result<Totals> {
        let sums = ["input_tokens", "cached_input_tokens", "output_tokens", "cost"]
            .map(|column| format!("CAST(COALESCE(SUM({column}), 0) AS BIGINT)"))
            .join(", ");
        let sql = format!("SELECT {sums}, COUNT(*) - COUNT(cost) FROM spend WHERE {condition}");
        let totals = self.rows(&sql, params, |row| {
            Ok(Totals {
                input_tokens: row.take()?,
                cached_input_tokens: row.take()?,
                output_tokens: row.take()?,
                cost: row.take()?,
                unpriced: row.take()?,
            })
        })?;
        Ok(totals.into_iter().next().unwrap_or_default())
    }
}
