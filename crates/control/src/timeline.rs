//! What happened lately: runs, and the waits between them.

use std::collections::{BTreeMap, btree_map::Entry};

use bulldog_model::{id::IssueId, issue::IssueSummary, run::Run, time::Timestamp, wait::Wait};

use crate::{Page, Query, Result, RunFilter};

/// The most runs that have ended, and the most waits, in one timeline.
pub const RUNS_MAX: u32 = 500;
const WAITS_MAX: u32 = 200;

#[derive(Clone, Debug)]
pub struct Timeline {
    /// Those that have started, in the order in which they did.
    pub runs: Vec<Run>,
    /// The longest first.
    pub waits: Vec<Wait>,
    pub issues: BTreeMap<IssueId, IssueSummary>,
    /// Older runs are left out.
    pub is_cut: bool,
}

pub fn since(q: &Query<'_>, from: Timestamp) -> Result<Timeline> {
    let runs = |filter| q.tx.runs(q.company.id, &filter, Page::first(RUNS_MAX));
    let ended = runs(RunFilter { ended_since: Some(from), ..RunFilter::default() })?;
    let live = runs(RunFilter { live: true, ..RunFilter::default() })?;
    let (is_cut, mut runs) = (ended.next_offset.is_some(), ended.items);
    runs.extend(live.items.into_iter().filter(|run| run.claimed_at.is_some()));
    runs.sort_by_key(|run| run.claimed_at);

    let mut waits = q.tx.waits(q.company.id, (from, q.now), WAITS_MAX)?;
    waits.retain(Wait::is_notable);
    waits.sort_by_key(|it| std::cmp::Reverse(it.until.since(it.since.max(from))));

    let mut issues = BTreeMap::new();
    for id in runs.iter().filter_map(|it| it.issue_id).chain(waits.iter().map(|it| it.issue_id)) {
        if let Entry::Vacant(place) = issues.entry(id)
            && let Some(issue) = q.tx.summary(id)?
        {
            place.insert(issue);
        }
    }
    Ok(Timeline { runs, waits, issues, is_cut })
}
