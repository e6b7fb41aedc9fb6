//! A claimed run's life, as the runner reports it. Every step is safe to repeat after a crash.
//!
//! The runner calls these with `Credential::System` and the run's id as the target.

use bulldog_model::run::{LogState, Run, RunStatus, Survival};

use bulldog_model::{adapter::Level, event::Action, id::RunId, spool::Report, text};

pub use crate::finalize::finalize;
pub use crate::prepare::{Prepared, Turn, prepare};
use crate::{Command, Query, Result, run, spend, worktree};

/// Applies the reports that end at byte `offset` of the reports file, unless they have been already.
pub fn report(cx: &mut Command<'_>, id: RunId, reports: Vec<Report>, offset: u64) -> Result<()> {
    let is_open = |run: &Run| run.status == RunStatus::Running || run.log_state == LogState::Due;
    let Some(mut run) = cx.find(id)?.filter(|run| is_open(run) && run.reports_offset < offset)
    else {
        return Ok(());
    };
    let ended = run.status.is_terminal();
    // Of a run that another node has ended, only the money still counts.
    for report in reports.into_iter().filter(|it| !ended || matches!(it, Report::Usage(_))) {
        worktree::note(cx, &run, &report)?;
        match report {
            Report::StartCommit { commit } => run.runtime.start_commit = Some(commit),
            Report::Provisioned | Report::Forked { .. } | Report::Verified { .. } => {}
            Report::Invoked { at, pid, command } => {
                (run.invoked_at, run.runtime.pid) = (Some(at), pid);
                run::announce(
                    cx,
                    &run,
                    Action::RunInvoked,
                    &format!("Started {}", text::gist(&command, 500)),
                )?;
            }
            Report::Tool { version } => run.runtime.tool_version = Some(version),
            Report::Session { id } => {
                if run
                    .session_after
                    .as_ref()
                    .or(run.session_before.as_ref())
                    .is_some_and(|it| *it != id)
                {
                    // The tool has started another session, whose totals start from nothing.
                    (run.runtime.meter_before, run.runtime.meter) = Default::default();
                }
                run.session_after = Some(id);
            }
            Report::Usage(reading) => spend::book(cx, &mut run, reading)?,
            Report::Context { tokens } => run.runtime.meter.context_tokens = tokens,
            Report::Instrumented => {
                run.adapter.iter_mut().for_each(|it| it.level = Level::Instrumented)
            }
            Report::Remote { live } => run.runtime.remote_live = live,
        }
    }
    run.reports_offset = offset;
    run::save(cx, &mut run)
}

/// Records that a restarted server found the run's supervisor alive.
pub fn adopt(cx: &mut Command<'_>, id: RunId, survival: Survival) -> Result<()> {
    let Some(mut run) = running(cx, id)? else { return Ok(()) };
    run.survival = Some(survival);
    run::save(cx, &mut run)?;
    run::announce(cx, &run, Action::RunAdopted, "The server restarted and found the run alive")
        .map(drop)
}

pub fn ending(q: &Query<'_>, id: RunId) -> Result<(RunStatus, LogState)> {
    q.get(id).map(|run: Run| (run.status, run.log_state))
}

/// Records that the node has nothing more to do for an ended run.
pub fn keep_log(cx: &mut Command<'_>, id: RunId) -> Result<()> {
    let due = cx.find::<Run>(id)?.filter(|run| run.log_state == LogState::Due);
    Ok(due.map_or(Ok(()), |run| cx.tx.update(&Run { log_state: LogState::Kept, ..run }))?)
}

pub(crate) fn running(q: &Query<'_>, id: RunId) -> Result<Option<Run>> {
    Ok(q.find::<Run>(id)?.filter(|run| run.status == RunStatus::Running))
}
