//! The running totals that triggers keep.

use bulldog_model::id::{AgentId, CompanyId};
use bulldog_model::{issue::IssueStatus, path::PathKind, time::Timestamp, usage::Totals};

use super::spend::read_totals;
use crate::{Result, Tx, tx::Params};

impl Tx {
    pub fn issue_counts(&self, company: CompanyId) -> Result<Vec<(IssueStatus, u32)>> {
        let sql = "SELECT status, total FROM sum_statuses WHERE company_id = ?1 AND total > 0";
        self.rows(sql, &[&company], |row| Ok((row.take()?, row.take()?)))
    }

    pub fn path_counts(&self, company: CompanyId) -> Result<Vec<(PathKind, u32)>> {
        let sql = "SELECT kind, total FROM sum_paths WHERE company_id = ?1 AND total > 0";
        self.rows(sql, &[&company], |row| Ok((row.take()?, row.take()?)))
    }

    /// From the start of the UTC day of `since`.
    pub fn company_spend(&self, company: CompanyId, since: Timestamp) -> Result<Totals> {
        self.summed("company_id = ?1 AND day >= ?2", &[&company, &day(since)])
    }

    /// From the start of the UTC day of `since`.
    pub fn agent_spend(&self, agent: AgentId, since: Timestamp) -> Result<Totals> {
        self.summed("agent_id = ?1 AND day >= ?2", &[&agent, &day(since)])
    }

    fn summed(&self, condition: &str, params: Params<'_>) -> Result<Totals> {
        let sums = [
            "input_tokens",
            "cached_input_tokens",
            "output_tokens",
            "cost",
            "estimated",
            "unpriced",
        ]
        .map(|column| format!("CAST(COALESCE(SUM({column}), 0) AS BIGINT)"));
        let sql = format!("SELECT {} FROM sum_spend WHERE {condition}", sums.join(", "));
        Ok(self.rows(&sql, params, read_totals)?.pop().unwrap_or_default())
    }

    /// It reads all of the company's history.
    pub fn sums_are_right(&self, company: CompanyId) -> Result<bool> {
        let differ = |sums: &str, rows: &str, by: &str| {
            let from = format!(
                "(SELECT {by}, total FROM {sums} WHERE company_id = ?1
                  UNION ALL SELECT {by}, -1 FROM {rows} WHERE company_id = ?1) t
                 GROUP BY {by} HAVING SUM(total) <> 0"
            );
            self.exists(&from, &[&company])
        };
        let own = "company_id = ?1";
        Ok(!differ("sum_statuses", "issues", "status")?
            && !differ("sum_paths", "issue_paths", "kind")?
            && self.summed(own, &[&company])? == self.totals(own, &[&company])?)
    }
}

fn day(moment: Timestamp) -> u64 {
    moment.millis().max(0).cast_unsigned() / 86_400_000
}
