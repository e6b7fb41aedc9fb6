//! Runs, as callers see them.

use bulldog_model::brief::{Brief, Wake};
use bulldog_model::id::{IssueId, RunId};
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::{issue::IssueSummary, usage::Spend, worktree::Worktree};

use crate::{Page, Paged, Query, Result, RunFilter, agent, explain::Explainer};

#[derive(Clone, Debug)]
pub struct RunView {
    pub run: Run,
    pub agent_name: String,
    pub issue: Option<IssueSummary>,
    pub spend: Option<Spend>,
    /// The issue's worktree as it is now, if the run used it.
    pub worktree: Option<Worktree>,
    /// For a queued run, one sentence on why it has not started.
    pub gate_reason: Option<String>,
}

#[derive(Clone, Debug)]
pub struct RunDetail {
    pub view: RunView,
    /// Why it was woken, oldest first.
    pub wakes: Vec<Wake>,
    /// Present from preparation on.
    pub brief: Option<Brief>,
}

pub fn get(q: &Query<'_>, id: RunId) -> Result<RunView> {
    view(q, q.get(id)?)
}

pub fn detail(q: &Query<'_>, id: RunId) -> Result<RunDetail> {
    let brief = q.tx.brief(id)?;
    let wakes = match &brief {
        Some(brief) => brief.wakes.clone(),
        None => q.tx.open_wakeups_for(id)?.iter().map(Wake::from).collect(),
    };
    Ok(RunDetail { view: get(q, id)?, wakes, brief })
}

/// Newest first.
pub fn list(q: &Query<'_>, filter: &RunFilter, page: Page) -> Result<Paged<RunView>> {
    q.tx.runs(q.company.id, filter, page)?.try_map(|run| view(q, run))
}

/// The first `limit` live runs, the running before the queued, and how many there are of each.
pub fn live(q: &Query<'_>, limit: u32) -> Result<(Vec<RunView>, u32, u32)> {
    let first = q.tx.first_live_runs(q.company.id, limit)?.into_iter().map(|run| view(q, run));
    let (running, queued) = (q.tx.running_count(q.company.id)?, q.tx.queued_count(q.company.id)?);
    Ok((first.collect::<Result<_>>()?, running, queued))
}

/// Among the latest runs that went wrong, those whose error has all of these words.
pub fn with_error(q: &Query<'_>, words: &str, limit: usize) -> Result<Vec<RunView>> {
    const SEARCHED: Page = Page::first(300);
    let words = words.to_lowercase();
    let has_words = |error: String| words.split_whitespace().all(|word| error.contains(word));
    let filter = RunFilter { fruitless: true, jobs: true, ..RunFilter::default() };
    let runs = q.tx.runs(q.company.id, &filter, SEARCHED)?.items.into_iter();
    let found = runs.filter(|run| run.error().map(str::to_lowercase).is_some_and(has_words));
    found.take(limit).map(|run| view(q, run)).collect()
}

/// The run that holds the issue, or else the first that is queued for it.
pub fn active_on(q: &Query<'_>, issue: IssueId) -> Result<Option<RunView>> {
    match q.tx.holder(issue)? {
        Some(holder) => get(q, holder.run).map(Some),
        None => q.tx.queued_runs_on(issue)?.into_iter().next().map(|run| view(q, run)).transpose(),
    }
}

/// The issue that the run was started for, then those that it checked out.
pub fn issues(q: &Query<'_>, id: RunId, page: Page) -> Result<Paged<IssueSummary>> {
    let own = q.get::<Run>(id)?.issue_id;
    let others = q.tx.checkouts_of(id)?.into_iter().filter(|issue| Some(*issue) != own);
    let found = own.into_iter().chain(others).filter_map(|issue| q.tx.summary(issue).transpose());
    Ok(Paged::slice(found.collect::<Result<Vec<_>, _>>()?, page))
}

fn view(q: &Query<'_>, run: Run) -> Result<RunView> {
    let queued = run.status == RunStatus::Queued;
    let isolated = run.issue_id.filter(|_| run.is_isolated());
    Ok(RunView {
        agent_name: agent::name(q, run.agent_id)?,
        issue: run.issue_id.map(|issue| q.tx.summary(issue)).transpose()?.flatten(),
        worktree: isolated.map(|issue| q.find(issue)).transpose()?.flatten(),
        spend: q.tx.spend_of(run.id)?.into_iter().reduce(Spend::plus),
        gate_reason: queued
            .then(|| Explainer::new(q).queued_run(&run))
            .transpose()?
            .map(|it| it.sentence()),
        run,
    })
}
