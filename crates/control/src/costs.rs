//! Cost reports.

use std::collections::{HashMap, hash_map::Entry};
use std::{cmp::Reverse, iter};

use bulldog_model::budget::BudgetScope;
pub use bulldog_model::costs::{CostRow, CostSum, Period};
use bulldog_model::issue::{Issue, NESTING_MAX};
use bulldog_model::usage::{CostGroup, Totals};
use bulldog_model::{goal::Goal, id::IssueId, project::Project, time::Timestamp};
pub use bulldog_store::CostFilter;

use crate::{Page, Paged, Query, Result, agent};

pub fn filter(q: &Query<'_>, by: CostGroup, period: Period, daily: bool) -> CostFilter {
    let (from, to) = period.bounds(q.now);
    CostFilter { by, from, to, daily }
}

/// By day, then the dearest first. An issue's row is that of a whole tree, under its root.
pub fn report(q: &Query<'_>, filter: &CostFilter, page: Page) -> Result<Paged<CostRow>> {
    let [sums] = q.tx.cost_sums(q.company.id, &[*filter])?;
    rows(q, filter.by, sums, page)
}

/// The first rows of several reports, for the price of one.
pub fn reports<const N: usize>(
    q: &Query<'_>,
    wanted: [(CostFilter, Page); N],
) -> Result<[Vec<CostRow>; N]> {
    let all = q.tx.cost_sums(q.company.id, &wanted.map(|it| it.0))?;
    let mut reports = wanted.map(|_| Vec::new());
    for ((report, sums), (filter, page)) in reports.iter_mut().zip(all).zip(wanted) {
        *report = rows(q, filter.by, sums, page)?.items;
    }
    Ok(reports)
}

fn rows(
    q: &Query<'_>,
    by: CostGroup,
    mut sums: Vec<CostSum>,
    page: Page,
) -> Result<Paged<CostRow>> {
    if by == CostGroup::Issue {
        sums = by_root(q, sums)?;
    }
    sums.sort_by_key(|it| {
        (
            it.day,
            Reverse((it.totals.cost, it.totals.tokens())),
            it.id,
            it.model.clone(),
            it.provider.clone(),
        )
    });
    // A daily report has the same record in many rows.
    let mut names = HashMap::new();
    Paged::slice(sums, page).try_map(|sum| {
        let name = match names.entry((sum.id, sum.model.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(name(q, by, &sum)?),
        };
        Ok(CostRow { name: name.clone(), sum })
    })
}

/// The company's one row.
pub fn summary(q: &Query<'_>, from: Option<Timestamp>, to: Option<Timestamp>) -> Result<CostSum> {
    let filter = CostFilter { by: CostGroup::Company, from, to, daily: false };
    let [mut sums] = q.tx.cost_sums(q.company.id, &[filter])?;
    Ok(sums.pop().unwrap_or_default())
}

/// All that the issue and those below it have consumed, and in how many runs.
pub fn of_tree(q: &Query<'_>, root: IssueId) -> Result<(Totals, u32)> {
    let (scope, ever) = (BudgetScope::Issue, Timestamp::from_millis(0));
    Ok((q.tx.spend_in(scope, root.0, ever)?, q.tx.runs_in(scope, root.0, ever)?))
}

fn by_root(q: &Query<'_>, sums: Vec<CostSum>) -> Result<Vec<CostSum>> {
    let mut trees = HashMap::<_, CostSum>::new();
    let parents: HashMap<_, _> = q.tx.parents(q.company.id)?.into_iter().collect();
    let line = |id| iter::successors(Some(id), |it| parents.get(it).copied()).take(NESTING_MAX + 1);
    for own in sums {
        let root = own.id.and_then(|id| line(IssueId::from(id)).last());
        let (id, day) = (root.map(|it| it.0), own.day);
        let tree = trees.entry((id, day)).or_insert(CostSum { id, day, ..CostSum::default() });
        tree.totals += own.totals;
        tree.runs += own.runs;
        tree.fruitless.0 += own.fruitless.0;
    }
    Ok(trees.into_values().collect())
}

fn name(q: &Query<'_>, by: CostGroup, sum: &CostSum) -> Result<Option<String>> {
    let Some(id) = sum.id else { return Ok(sum.model.clone()) };
    let name = match by {
        CostGroup::Company | CostGroup::Model => Some(q.company.name.clone()),
        CostGroup::Agent => Some(agent::name(q, id.into())?),
        CostGroup::Project => q.find::<Project>(id.into())?.map(|it| it.name),
        CostGroup::Goal => q.find::<Goal>(id.into())?.map(|it| it.title),
        CostGroup::Issue => {
            q.find::<Issue>(id.into())?.map(|it| format!("{} {}", it.key, it.title))
        }
    };
    Ok(name.or(Some("(deleted)".to_owned())))
}
