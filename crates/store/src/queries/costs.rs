//! Spend, added up for reports.

use std::collections::{HashMap, HashSet};

use bulldog_model::usage::{CostGroup, Micros, Totals};
use bulldog_model::{costs::CostSum, id::CompanyId, time::Timestamp};
use uuid::Uuid;

use super::spend::read_totals;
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

/// One row of spend.
struct Booking {
    agent: Uuid,
    project: Option<Uuid>,
    goal: Option<Uuid>,
    issue: Option<Uuid>,
    run: Option<Uuid>,
    model: (Option<String>, Option<String>),
    at: Timestamp,
    totals: Totals,
    fruitless: Micros,
}

/// What tells one row of a report from another: its record, its provider and model, and its day.
type Key = (Option<Uuid>, (Option<String>, Option<String>), Option<Timestamp>);

#[derive(Default)]
struct Report {
    places: HashMap<Key, usize>,
    sums: Vec<CostSum>,
    counted: HashSet<(usize, Uuid)>,
}

impl Report {
    fn add(&mut self, company: CompanyId, filter: &CostFilter, it: &Booking) {
        if filter.from.is_some_and(|from| it.at < from) || filter.to.is_some_and(|to| it.at >= to) {
            return;
        }
        let id = match filter.by {
            CostGroup::Company => Some(company.0),
            CostGroup::Agent => Some(it.agent),
            CostGroup::Project => it.project,
            CostGroup::Goal => it.goal,
            CostGroup::Issue => it.issue,
            CostGroup::Model => None,
        };
        let model = if filter.by == CostGroup::Model { it.model.clone() } else { (None, None) };
        let day = filter.daily.then(|| it.at.start_of_day());
        let place = *self.places.entry((id, model, day)).or_insert_with_key(|key| {
            let (provider, model) = key.1.clone();
            self.sums.push(CostSum { id, provider, model, day, ..CostSum::default() });
            self.sums.len() - 1
        });
        let sum = &mut self.sums[place];
        sum.totals += it.totals;
        sum.fruitless.0 += it.fruitless.0;
        sum.runs += u64::from(it.run.is_some_and(|run| self.counted.insert((place, run))));
    }
}

impl Tx {
    /// The rows of each report, from one pass: `GROUP BY` would sort all spend once for each.
    /// [`CostGroup::Issue`] gives each issue its own row, and no ancestor's.
    pub fn cost_sums<const N: usize>(
        &self,
        company: CompanyId,
        filters: &[CostFilter; N],
    ) -> Result<[Vec<CostSum>; N]> {
        let from = filters.iter().map(|it| it.from).min().flatten();
        let to = filters.iter().map(|it| it.to).reduce(|a, b| Some(a?.max(b?))).flatten();
        let mut only = Conditions::default();
        only.with("s.company_id = ?", &company);
        only.with_some("s.occurred_at >= ?", &from);
        only.with_some("s.occurred_at < ?", &to);
        let sql = format!(
            "SELECT s.agent_id, s.project_id, s.goal_id, s.issue_id, s.run_id, s.provider, s.model,
                    s.occurred_at, s.input_tokens, s.cached_input_tokens, s.output_tokens,
                    COALESCE(s.cost, 0), COALESCE(s.cost * s.estimated, 0),
                    CAST(CASE WHEN s.cost IS NULL THEN 1 ELSE 0 END AS BIGINT),
                    COALESCE(s.cost * r.fruitless, 0)
             FROM spend s LEFT JOIN runs r ON r.id = s.run_id {}",
            only.filter(),
        );
        let mut reports = filters.map(|_| Report::default());
        self.rows(&sql, &only.params, |row| {
            let booking = Booking {
                agent: row.take()?,
                project: row.take()?,
                goal: row.take()?,
                issue: row.take()?,
                run: row.take()?,
                model: (row.take()?, row.take()?),
                at: row.take()?,
                totals: read_totals(row)?,
                fruitless: row.take()?,
            };
            for (report, filter) in reports.iter_mut().zip(filters) {
                report.add(company, filter, &booking);
            }
            Ok(())
        })?;
        Ok(reports.map(|it| it.sums))
    }
}
