//! Cost reports.

use std::{cmp::Reverse, collections::BTreeMap};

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
    let mut sums = q.tx.cost_sums(q.company.id, filter)?;
    if filter.by == CostGroup::Issue {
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
    Paged::slice(sums, page).try_map(|sum| Ok(CostRow { name: name(q, filter.by, &sum)?, sum }))
}

/// The company's one row.
pub fn summary(q: &Query<'_>, from: Option<Timestamp>, to: Option<Timestamp>) -> Result<CostSum> {
    let filter = CostFilter { by: CostGroup::Company, from, to, daily: false };
    Ok(q.tx.cost_sums(q.company.id, &filter)?.pop().unwrap_or_default())
}

/// All that the issue and those below it have consumed, and in how many runs.
pub fn of_tree(q: &Query<'_>, root: IssueId) -> Result<(Totals, u32)> {
    let (scope, ever) = (BudgetScope::Issue, Timestamp::from_millis(0));
    Ok((q.tx.spend_in(scope, root.0, ever)?, q.tx.runs_in(scope, root.0, ever)?))
}

fn by_root(q: &Query<'_>, sums: Vec<CostSum>) -> Result<Vec<CostSum>> {
    let mut trees = BTreeMap::<_, CostSum>::new();
    let mut roots = BTreeMap::new();
    for own in sums {
        let root = own.id.map(|id| root_of(q, id.into(), &mut roots)).transpose()?;
        let (id, day) = (root.map(|it| it.0), own.day);
        let tree = trees.entry((id, day)).or_insert(CostSum { id, day, ..CostSum::default() });
        tree.totals += own.totals;
        tree.runs += own.runs;
        tree.fruitless.0 += own.fruitless.0;
    }
    Ok(trees.into_values().collect())
}

/// `known` remembers the root of each issue on the way, so that none is looked up twice.
fn root_of(
    q: &Query<'_>,
    issue: IssueId,
    known: &mut BTreeMap<IssueId, IssueId>,
) -> Result<IssueId> {
    let (mut top, mut line) = (issue, vec![issue]);
    while !known.contains_key(&top)
        && line.len() <= NESTING_MAX
        && let Some(parent) = q.tx.parent_of(top)?
    {
        top = parent;
        line.push(parent);
    }
    let root = known.get(&top).copied().unwrap_or(top);
    known.extend(line.into_iter().map(|below| (below, root)));
    Ok(root)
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
