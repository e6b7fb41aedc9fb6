//! Admission: due wakeups join the one queued run for their agent and issue.

use std::collections::BTreeMap;

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::issue::{Halt, Issue};
use bulldog_model::run::{Run, StopCause};
use bulldog_model::wakeup::{WakeOutcome, WakeReason, Wakeup};
use bulldog_model::{checkout::Holder, delivery::Job};

use super::{close, waiting_on};
use crate::{Command, Query, Result, run};

/// The run that has an issue, and what waits behind it.
pub(crate) struct Line {
    pub holder: Option<Holder>,
    pub waiting: Vec<Wakeup>,
    pub queued: Vec<Run>,
}

impl Line {
    pub fn at(q: &Query<'_>, issue: IssueId) -> Result<Self> {
        let (holder, queued) = (q.tx.holder(issue)?, q.tx.queued_runs_on(issue)?);
        Ok(Self { holder, waiting: waiting_on(q, issue, holder)?, queued })
    }

    pub fn nothing_waits(&self) -> bool {
        self.waiting.is_empty() && self.queued.is_empty()
    }
}

/// Brings the issue's wakeups and queued runs into line with the issue as it now is.
pub(crate) fn admit(cx: &mut Command<'_>, issue: &Issue, line: Line) -> Result<()> {
    let mut by_agent = BTreeMap::<AgentId, Vec<Wakeup>>::new();
    for wakeup in line.waiting {
        if let Some(wakeup) = still_addressed(cx, issue, wakeup)? {
            by_agent.entry(wakeup.agent_id).or_default().push(wakeup);
        }
    }
    let turns = line.queued.into_iter().filter(|run| run.job == Job::Agent);
    let mut queued: BTreeMap<_, _> = turns.map(|run| (run.agent_id, run)).collect();
    for (agent, wakeups) in by_agent {
        let wakeups = deliverable(cx, agent, wakeups)?;
        if issue.halt.is_none() && wakeups.iter().any(|wakeup| wakeup.starts_run(issue.status)) {
            join(cx, queued.remove(&agent), Some(issue), wakeups)?;
        } else {
            for kept in wakeups.into_iter().filter(|wakeup| wakeup.run_id.is_some()) {
                cx.tx.update(&Wakeup { run_id: None, ..kept })?;
            }
        }
    }
    let cause = match issue.halt {
        Some(Halt::Stopped { .. }) => StopCause::Operator,
        Some(Halt::Escalated(_)) => StopCause::Escalated,
        None => StopCause::Withdrawn,
    };
    queued.into_values().try_for_each(|needless| run::withdraw(cx, needless, cause))
}

pub(crate) fn admit_without_issue(cx: &mut Command<'_>, agent: AgentId) -> Result<()> {
    let queued = cx.tx.queued_run_without_issue(agent)?;
    let mut wakeups = cx.tx.open_wakeups_of(agent)?;
    wakeups.retain(|it| {
        it.issue_id.is_none()
            && (it.run_id.is_none() || it.run_id == queued.as_ref().map(|run| run.id))
    });
    let mut wakeups = deliverable(cx, agent, wakeups)?;
    wakeups.retain(|wakeup| wakeup.due_at.is_none());
    match queued {
        Some(needless) if wakeups.is_empty() => run::withdraw(cx, needless, StopCause::Withdrawn),
        queued => join(cx, queued, None, wakeups),
    }
}

/// Closes a wakeup that the issue has left behind, or passes an unread comment to the new owner.
fn still_addressed(cx: &Command<'_>, issue: &Issue, mut wakeup: Wakeup) -> Result<Option<Wakeup>> {
    let heir = issue.assignee_agent_id.filter(|heir| wakeup.cause.by.agent() != Some(*heir));
    let owner_changed = wakeup.for_owner && issue.assignee_agent_id != Some(wakeup.agent_id);
    if owner_changed && wakeup.cause.decision.is_some() {
        // It is the requester's, whoever has the issue now.
        wakeup.for_owner = false;
        cx.tx.update(&wakeup)?;
    } else if owner_changed {
        let Some(heir) = heir.filter(|_| wakeup.cause.comment.is_some()) else {
            return close(cx, wakeup, WakeOutcome::Reassigned).map(|()| None);
        };
        wakeup = Wakeup {
            agent_id: heir,
            reason: WakeReason::IssueCommented,
            run_id: None,
            due_at: None,
            ..wakeup
        };
        cx.tx.update(&wakeup)?;
    }
    let runaway =
        || wakeup.cause.by.is_agent() && issue.tally.exhausted(&cx.config().limits).is_some();
    let outcome = match issue.status.is_closed() {
        true if !wakeup.is_personal() => WakeOutcome::IssueClosed,
        true if runaway() => WakeOutcome::LimitReached,
        false if wakeup.reason == WakeReason::AgentDeadlinePassed && issue.names_a_wait() => {
            WakeOutcome::Answered
        }
        _ => return Ok(Some(wakeup)),
    };
    close(cx, wakeup, outcome).map(|()| None)
}

/// Closes the wakeups that the agent will never take, and marks those whose time has come.
fn deliverable(cx: &Command<'_>, agent: AgentId, wakeups: Vec<Wakeup>) -> Result<Vec<Wakeup>> {
    let agent: Agent = cx.get(agent)?;
    // A person is never kept waiting for a back-off.
    let hurried =
        wakeups.iter().any(|wakeup| wakeup.due_at.is_none() && wakeup.cause.by.is_person());
    let mut kept = Vec::new();
    for mut wakeup in wakeups {
        if agent.standing == Standing::Terminated {
            close(cx, wakeup, WakeOutcome::AgentTerminated)?;
        } else if !agent.config.heartbeat.wake_on_demand
            && wakeup.reason != WakeReason::HeartbeatTimer
        {
            close(cx, wakeup, WakeOutcome::Skipped)?;
        } else {
            if wakeup.due_at.take_if(|due| hurried || *due <= cx.now).is_some() {
                cx.tx.update(&wakeup)?;
            }
            kept.push(wakeup);
        }
    }
    Ok(kept)
}

/// `wakeups` are all of the run's wakeups, oldest first.
fn join(
    cx: &mut Command<'_>,
    queued: Option<Run>,
    issue: Option<&Issue>,
    wakeups: Vec<Wakeup>,
) -> Result<()> {
    let Some(run) = run::enqueue(cx, queued, issue, &wakeups)? else { return Ok(()) };
    for joining in wakeups.into_iter().filter(|wakeup| wakeup.run_id != Some(run)) {
        cx.tx.update(&Wakeup { run_id: Some(run), ..joining })?;
    }
    // Whatever brought the issue here may have opened this run's gate.
    cx.offer_run();
    Ok(())
}
