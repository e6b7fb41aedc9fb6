//! Spend, added up for reports.

use bulldog_model::{costs::CostSum, id::CompanyId, time::Timestamp, usage::CostGroup};

use super::spend::{TOTALS, read_totals};
use crate::{Result, Tx, tx::Conditions};

#[derive(Clone, Copy, Debug, Default)]
pub struct CostFilter {
    pub by: CostGroup,
    pub from: Option<Timestamp>,
    /// Not included.
    pub to: Option<Timestamp>,
    /// Gives each group a row for each UTC day.
    pub daily: bool,
}

impl Tx {
    /// [`CostGroup::Issue`] gives each issue its own row, and no ancestor's.
    pub fn cost_sums(&self, company: CompanyId, filter: &CostFilter) -> Result<Vec<CostSum>> {
        let (id, provider, model) = match filter.by {
            CostGroup::Company => ("s.company_id", "NULL", "NULL"),
            CostGroup::Agent => ("s.agent_id", "NULL", "NULL"),
            CostGroup::Project => ("s.project_id", "NULL", "NULL"),
            CostGroup::Goal => ("s.goal_id", "NULL", "NULL"),
            CostGroup::Issue => ("s.issue_id", "NULL", "NULL"),
            CostGroup::Model => ("NULL", "s.provider", "s.model"),
        };
        let day = if filter.daily { "s.occurred_at / 86400000 * 86400000" } else { "NULL" };
        let keys = [id, provider, model, day];
        let grouped: Vec<_> = keys.into_iter().filter(|key| *key != "NULL").collect();
        let mut only = Conditions::default();
        only.with("s.company_id = ?", &company);
        only.with_some("s.occurred_at >= ?", &filter.from);
        only.with_some("s.occurred_at < ?", &filter.to);
        let sql = format!(
            "SELECT {}, {TOTALS}, COUNT(DISTINCT s.run_id),
                    CAST(COALESCE(SUM(s.cost * r.fruitless), 0) AS BIGINT)
             FROM spend s LEFT JOIN runs r ON r.id = s.run_id {} GROUP BY {}",
            keys.join(", "),
            only.filter(),
            grouped.join(", "),
        );
        self.rows(&sql, &only.params, |row| {
            Ok(CostSum {
                id: row.take()?,
                provider: row.take()?,
                model: row.take()?,
                day: row.take()?,
                totals: read_totals(row)?,
                runs: row.take()?,
                fruitless: row.take()?,
            })
        })
    }
}
