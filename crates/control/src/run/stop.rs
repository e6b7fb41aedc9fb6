//! Stopping runs. A stop is stored first; the run ends only once its processes are gone.

use bulldog_model::delivery::Job;
use bulldog_model::id::{AgentId, RunId};
use bulldog_model::run::{Run, RunStatus, StopCause};
use bulldog_model::{event::Action, issue::Issue, wakeup::WakeOutcome};

use super::{RunDetail, announce, detail, save, withdraw};
use crate::{Command, Page, Result, RunFilter, halt, wakeup, worktree};

/// An operator's stop: the issues that the run's agent owns are held until a person resumes them.
pub fn cancel(cx: &mut Command<'_>, id: RunId) -> Result<RunDetail> {
    let by = cx.require_person("cancel a run")?;
    let run: Run = cx.get(id)?;
    if run.status.is_terminal() {
        return detail(cx, id);
    }
    let held = cx.tx.locks_of(id)?.into_iter().map(|lock| lock.issue_id);
    let issues: Vec<_> = if run.status == RunStatus::Queued {
        run.issue_id.into_iter().collect()
    } else {
        held.collect()
    };
    let mut halted = false;
    for issue in issues {
        let issue: Issue = cx.get(issue)?;
        let its_own = issue.assignee_agent_id == Some(run.agent_id) || run.job != Job::Agent;
        if run.job == Job::CleanUp && run.status == RunStatus::Queued {
            worktree::change(cx, issue.id, |tree| tree.clean_up_due = false)?;
        } else if its_own && run.job != Job::CleanUp && !issue.status.is_closed() {
            halt::hold(cx, issue, by.clone(), false)?;
            halted = true;
        }
    }
    // A halted issue withdraws its own queued runs when it settles, and keeps their wakeups.
    if run.status == RunStatus::Queued && !halted {
        for unwanted in cx.tx.open_wakeups_for(id)? {
            wakeup::close(cx, unwanted, WakeOutcome::Cancelled)?;
        }
        cx.touch(run.issue_id);
        withdraw(cx, run, StopCause::Operator)?;
    }
    stop(cx, id, StopCause::Operator)?;
    cx.settle()?;
    detail(cx, id)
}

/// Tells a running run to stop. The first cause stands, unless a later one fences the run.
pub(crate) fn stop(cx: &mut Command<'_>, id: RunId, cause: StopCause) -> Result<()> {
    let mut run: Run = cx.get(id)?;
    if run.status != RunStatus::Running
        || run.stop.is_some_and(|first| first.fences() || !cause.fences())
    {
        return Ok(());
    }
    run.stop = Some(cause);
    save(cx, &mut run)?;
    announce(cx, &run, Action::RunStopping, cause.in_words()).map(drop)
}

/// Stops the agent's running runs, or all of the company's, jobs included.
pub(crate) fn stop_all(
    cx: &mut Command<'_>,
    agent: Option<AgentId>,
    cause: StopCause,
) -> Result<()> {
    let live = cx.tx.runs(
        cx.company.id,
        &RunFilter { agent, live: true, jobs: agent.is_none(), ..RunFilter::default() },
        Page::ALL,
    )?;
    live.items.into_iter().try_for_each(|run| stop(cx, run.id, cause))
}
