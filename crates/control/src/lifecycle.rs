//! A claimed run's life, as the runner reports it. Every step is safe to repeat after a crash.
//!
//! The runner calls these with `Credential::System` and the run's id as the target.

use bulldog_model::run::{Run, RunStatus, Survival};
use bulldog_model::usage::{Micros, Spend, Usage};
use bulldog_model::{event::Action, id::RunId, issue::Issue, spool::Report, text};

pub use crate::finalize::finalize;
pub use crate::prepare::{Prepared, Turn, prepare};
use crate::{Command, Query, Result, run, worktree};

/// The most of anything that one run can book, which keeps sums far from overflow.
const USAGE_MAX: u64 = 1 << 40;

/// Applies the reports that end at byte `offset` of the reports file, unless they have been already.
pub fn report(cx: &mut Command<'_>, id: RunId, reports: Vec<Report>, offset: u64) -> Result<()> {
    let Some(mut run) = running(cx, id)?.filter(|run| run.reports_offset < offset) else {
        return Ok(());
    };
    for report in reports {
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
            Report::Session { id } => run.session_after = Some(id),
            Report::Usage(usage) => book(cx, &run, usage)?,
        }
    }
    run.reports_offset = offset;
    run::save(cx, &mut run)
}

fn book(cx: &Command<'_>, run: &Run, usage: Usage) -> Result<()> {
    let booked = cx.tx.spend_of(run.id)?;
    let spend = Spend {
        id: booked.as_ref().map_or_else(|| cx.new_id(), |booked| booked.id),
        company_id: run.company_id,
        agent_id: run.agent_id,
        issue_id: run.issue_id,
        project_id: cx.get_some::<Issue>(run.issue_id)?.and_then(|issue| issue.project_id),
        run_id: Some(run.id),
        provider: usage.provider,
        model: usage.model,
        input_tokens: usage.input_tokens.min(USAGE_MAX),
        cached_input_tokens: usage.cached_input_tokens.min(USAGE_MAX),
        output_tokens: usage.output_tokens.min(USAGE_MAX),
        cost: usage.cost.map(|cost| cost.clamp(Micros(0), Micros(USAGE_MAX as i64))),
        occurred_at: cx.now,
    };
    Ok(if booked.is_some() { cx.tx.update(&spend) } else { cx.tx.insert(&spend) }?)
}

/// Records that a restarted server found the run's supervisor alive.
pub fn adopt(cx: &mut Command<'_>, id: RunId, survival: Survival) -> Result<()> {
    let Some(mut run) = running(cx, id)? else { return Ok(()) };
    run.survival = Some(survival);
    run::save(cx, &mut run)?;
    run::announce(cx, &run, Action::RunAdopted, "The server restarted and found the run alive")
        .map(drop)
}

pub(crate) fn running(q: &Query<'_>, id: RunId) -> Result<Option<Run>> {
    Ok(q.find::<Run>(id)?.filter(|run| run.status == RunStatus::Running))
}
