//! Stopping, escalating and resuming an issue.

use bulldog_model::delivery::Job;
use bulldog_model::id::{IssueId, UserId};
use bulldog_model::issue::{Halt, Issue, IssueStatus};
use bulldog_model::progress::{Escalation, EscalationCause, Tally};
use bulldog_model::run::{Run, StopCause};
use bulldog_model::{agent::Agent, event::Action, refusal::Refusal};
use bulldog_model::{session::Session, wakeup::WakeReason};
use serde_json::json;

use crate::issue::{self, IssueView, transition};
use crate::{Command, Query, Result, gate, lock, monitor, outage, place, run, why};

/// How many runs an escalation shows as its evidence.
const EVIDENCE_RUNS: u32 = 3;

/// Stops the live run, and keeps any other from starting until a person resumes the issue.
pub fn stop(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    stop_for(cx, id, false)
}

/// Stops the issue so that the person can work on it. [`seat`] says where, once its run has ended.
pub fn take_over(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    let issue: Issue = cx.get(id)?;
    if let Some(owner) = cx.get_some::<Agent>(issue.assignee_agent_id)? {
        let user = place::berth(cx, &owner, Some(&issue), Job::Agent)?.occupant;
        if user.is_some() && user != cx.tx.holder(id)?.map(|holder| holder.run) {
            return Err(Refusal::FolderBusy(issue.key).into());
        }
    }
    stop_for(cx, id, true)
}

fn stop_for(cx: &mut Command<'_>, id: IssueId, taken_over: bool) -> Result<IssueView> {
    let by = cx.require_person("stop an issue")?;
    let holder = cx.tx.holder(id)?;
    let issue = if holder.is_some() { cx.get(id)? } else { open(cx, id)? };
    hold(cx, issue, by, taken_over)?;
    holder.map(|holder| run::stop(cx, holder.run, StopCause::Operator)).transpose()?;
    settled(cx, id)
}

/// An escalation stays, since it holds the issue just as well and says more.
pub(crate) fn hold(
    cx: &mut Command<'_>,
    mut issue: Issue,
    by: UserId,
    taken_over: bool,
) -> Result<()> {
    let halt = Some(Halt::Stopped { by, taken_over });
    if issue.status.is_closed() || issue.escalation().is_some() || issue.halt == halt {
        return Ok(());
    }
    issue.halt = halt;
    cx.record(
        Action::IssueStopped,
        issue.id.0,
        json!({"identifier": issue.key, "takenOver": taken_over}),
    )?;
    transition::save(cx, &mut issue)
}

/// What a person needs in order to go on with an agent's work by hand.
#[derive(Clone, Debug)]
pub struct Seat {
    pub issue: IssueView,
    /// On the runtime that the session belongs to. Its adapter's `env` is not masked.
    pub agent: Agent,
    pub session: Option<Session>,
    /// A remote agent has none here, so it is then that of the issue's project, if any.
    pub cwd: Option<String>,
}

pub fn seat(q: &Query<'_>, id: IssueId) -> Result<Seat> {
    q.require_person("take an issue over")?;
    let view = issue::get(q, id)?;
    let agent = owner(q, &view.issue)?;
    let session = q.tx.session(agent.id, id)?;
    let last_run = session.as_ref().map(|it| q.find::<Run>(it.last_run_id)).transpose()?.flatten();
    let agent = agent.on_fallback(last_run.and_then(|run| run.adapter?.fallback));
    let place = place::berth(q, &agent, Some(&view.issue), Job::Agent)?.place;
    let adapter = &agent.config.adapter;
    let session = session.filter(|it| it.mismatch(adapter, &place.cwd).is_none());
    let cwd = if adapter.kind().is_remote() { place.project_folder } else { Some(place.cwd) };
    Ok(Seat { session, issue: view, agent, cwd })
}

/// Lifts a stop, an escalation or a wait for a person, resets the counts and wakes the owner.
pub fn resume(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    cx.require_person("resume an issue")?;
    let mut issue = open(cx, id)?;
    let halted = issue.halt.is_some();
    let at_work = !halted && cx.tx.holder(id)?.is_some();
    end(cx, &mut issue)?;
    lift(cx, &mut issue)?;
    issue.delivery_at = None;
    if !halted && (issue.unblock.is_some() || issue.status == IssueStatus::Backlog) {
        let before = issue.clone();
        issue.move_to(IssueStatus::Todo, cx.now);
        transition::commit(cx, &before, &mut issue)?;
    } else {
        transition::save(cx, &mut issue)?;
        if !at_work {
            transition::wake_assignee(cx, &issue, WakeReason::IssueResumed);
        }
    }
    settled(cx, id)
}

/// Resumes the issue, and also waits no longer for a monitor or for an outage to pass.
pub fn retry(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    cx.require_person("retry an issue")?;
    let issue = open(cx, id)?;
    let owner = match issue.active_delivery() {
        Some(delivery) => cx.get(delivery.agent)?,
        None => owner(cx, &issue)?,
    };
    if let Some(holder) = cx.tx.holder(id)?.filter(|_| issue.halt.is_none()) {
        return Err(lock::held_by(cx, &issue, holder)?.into());
    }
    for met in gate::outages(cx, &owner, Some(&issue))? {
        outage::end(cx, met)?;
    }
    for queued in cx.tx.queued_runs_on(id)? {
        run::let_start(cx, queued)?;
    }
    monitor::fire(cx, issue)?;
    resume(cx, id)
}

/// A person has acted on the issue: any halt ends and the counts start again. The caller saves
/// the issue, which has changed if this returns true.
pub(crate) fn lift(cx: &mut Command<'_>, issue: &mut Issue) -> Result<bool> {
    if issue.unconfirmed_stop().is_some() {
        // Only Resume says that the remote agent has stopped.
        return Ok(false);
    }
    let counted = std::mem::take(&mut issue.tally) != Tally::default();
    Ok(end(cx, issue)? || counted)
}

/// Ends the halt, if there is one, and leaves the counts alone. The caller saves the issue.
pub(crate) fn end(cx: &mut Command<'_>, issue: &mut Issue) -> Result<bool> {
    let Some(halt) = issue.halt.take() else { return Ok(false) };
    if let Halt::Escalated(Escalation { was, .. }) = halt
        && issue.status == IssueStatus::Blocked
    {
        issue.move_to(was, cx.now);
    }
    cx.record(Action::IssueResumed, issue.id.0, json!({"identifier": issue.key}))?;
    Ok(true)
}

/// Gives the issue up to a person. No model is called and no issue is made.
pub(crate) fn escalate(
    cx: &mut Command<'_>,
    mut issue: Issue,
    cause: EscalationCause,
) -> Result<()> {
    let recent = cx.tx.finished_runs_on(issue.id, EVIDENCE_RUNS)?;
    let evidence =
        recent.iter().map(|run| why::run_evidence(cx, run)).collect::<Result<Vec<_>>>()?;
    let (to, name) = (issue.responsible(), <&str>::from(&cause));
    let details = json!({"identifier": issue.key, "cause": name, "to": to, "evidence": evidence});
    cx.record(Action::Escalated, issue.id.0, details)?;
    issue.halt =
        Some(Halt::Escalated(Escalation { cause, to, evidence, was: issue.status, at: cx.now }));
    issue.move_to(IssueStatus::Blocked, cx.now);
    transition::save(cx, &mut issue)
}

fn open(q: &Query<'_>, id: IssueId) -> Result<Issue> {
    match q.get::<Issue>(id)? {
        issue if issue.status.is_closed() => {
            Err(Refusal::IssueClosed(lock::ownership(q, &issue)?).into())
        }
        issue => Ok(issue),
    }
}

fn owner(q: &Query<'_>, issue: &Issue) -> Result<Agent> {
    Ok(q.get_some(issue.assignee_agent_id)?
        .ok_or(Refusal::NothingToDo("no agent is assigned to this issue"))?)
}

fn settled(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    cx.settle()?;
    issue::get(cx, id)
}
