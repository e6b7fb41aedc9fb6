//! Putting a run in the queue, and taking it out unstarted.

use bulldog_model::id::{AgentId, IssueId, RunId, UserId};
use bulldog_model::run::{LogState, Run, RunStatus, Runtime, StopCause};
use bulldog_model::wakeup::{Trigger, WakeReason, Wakeup};
use bulldog_model::{delivery::Job, event::Action, issue::Issue};

use super::{announce, save};
use crate::{Command, Result};

/// Makes the queued run for these wakeups, oldest first, or updates the one that there is.
pub(crate) fn enqueue(
    cx: &mut Command<'_>,
    queued: Option<Run>,
    issue: Option<&Issue>,
    wakeups: &[Wakeup],
) -> Result<Option<RunId>> {
    let Some(newest) = wakeups.last() else { return Ok(None) };
    let person = wakeups.iter().rev().find_map(|wakeup| wakeup.cause.by.person().cloned());
    let mut run = Run {
        reason: newest.reason,
        source: newest.source(),
        trigger_detail: newest.trigger(),
        responsible: cx.person_or_owner(person.or(issue.map(Issue::responsible)).as_ref())?,
        retry_of: wakeups.iter().rev().find_map(|wakeup| wakeup.cause.after),
        ..queued
            .clone()
            .unwrap_or_else(|| blank(cx, newest.agent_id, newest.issue_id, newest.reason))
    };
    match queued {
        Some(unchanged) if unchanged == run => {}
        Some(_) => save(cx, &mut run)?,
        None => {
            let holder = issue.map(|issue| cx.tx.holder(issue.id)).transpose()?.flatten();
            let interrupted = cx
                .get_some::<Run>(holder.map(|it| it.run))?
                .filter(|it| it.stop == Some(StopCause::Interrupted));
            run.waiting_since = interrupted.map_or(cx.now, |it| it.waiting_since);
            run.seq = announce(
                cx,
                &run,
                Action::RunQueued,
                &format!("Queued because {}", run.reason.in_words()),
            )?;
            cx.tx.insert(&run)?;
        }
    }
    Ok(Some(run.id))
}

pub(crate) fn enqueue_job(
    cx: &mut Command<'_>,
    issue: &Issue,
    agent: AgentId,
    job: Job,
) -> Result<()> {
    let mut run = Run {
        job,
        responsible: issue.responsible(),
        ..blank(cx, agent, Some(issue.id), WakeReason::Delivery)
    };
    run.seq = announce(
        cx,
        &run,
        Action::RunQueued,
        &format!("Queued for {} {}", job.in_words(), issue.key),
    )?;
    Ok(cx.tx.insert(&run)?)
}

fn blank(
    cx: &Command<'_>,
    agent_id: AgentId,
    issue_id: Option<IssueId>,
    reason: WakeReason,
) -> Run {
    Run {
        id: cx.new_id(),
        company_id: cx.company.id,
        agent_id,
        issue_id,
        seq: 0,
        status: RunStatus::Queued,
        job: Job::Agent,
        reason,
        source: reason.source(),
        trigger_detail: Trigger::System,
        responsible: UserId::operator(),
        retry_of: None,
        node: None,
        adapter: None,
        place: None,
        locked_folder: None,
        token_hash: None,
        runtime: Runtime::default(),
        kit: None,
        session_before: None,
        session_after: None,
        reports_offset: 0,
        log_state: LogState::Open,
        stop: None,
        callback: None,
        effects: Vec::new(),
        survival: None,
        outcome: None,
        created_at: cx.now,
        waiting_since: cx.now,
        not_before: None,
        claimed_at: None,
        prepared_at: None,
        invoked_at: None,
        exited_at: None,
        finished_at: None,
        updated_at: cx.now,
    }
}

/// Ends the time for which a queued run was kept back.
pub(crate) fn let_start(cx: &mut Command<'_>, mut run: Run) -> Result<()> {
    if run.not_before.take().is_some() {
        save(cx, &mut run)?;
        cx.stir();
    }
    Ok(())
}

/// The caller has closed the run's wakeups, or taken them off it.
pub(crate) fn withdraw(cx: &mut Command<'_>, run: Run, cause: StopCause) -> Result<()> {
    let mut run =
        Run { status: RunStatus::Cancelled, stop: Some(cause), finished_at: Some(cx.now), ..run };
    save(cx, &mut run)?;
    announce(cx, &run, Action::RunFinished, cause.in_words()).map(drop)
}
