//! The one module that writes issue locks.

use bulldog_model::checkout::{Grip, Holder, Lock};
use bulldog_model::id::{IssueId, RunId};
use bulldog_model::refusal::{Ownership, Refusal};
use bulldog_model::run::{Run, StopCause};
use bulldog_model::{event::Action, issue::Issue};
use serde_json::json;

use crate::{Command, Query, Result, agent, run};

/// Gives the issue to the run. The caller has made sure that no other live run holds it.
pub fn take(cx: &mut Command<'_>, issue: IssueId, run: RunId, grip: Grip) -> Result<()> {
    let lock =
        Lock { issue_id: issue, company_id: cx.company.id, run_id: run, grip, taken_at: cx.now };
    cx.touch([issue]);
    let Some(old) = cx.tx.find::<Lock>(issue)? else { return Ok(cx.tx.insert(&lock)?) };
    if old.run_id != run {
        cx.record(Action::LockAdopted, issue.0, json!({"fromRunId": old.run_id, "runId": run}))?;
    }
    Ok(cx.tx.update(&lock)?)
}

/// Ends the holder's right to change the issue. It still keeps the next run out until it is gone.
pub fn let_go(cx: &mut Command<'_>, issue: IssueId) -> Result<()> {
    if let Some(lock) = cx.tx.find::<Lock>(issue)? {
        cx.tx.update(&Lock { grip: Grip::Released, ..lock })?;
    }
    Ok(())
}

/// A run that gives its own issue up may finish. Any other is fenced and stopped.
pub fn take_from(
    cx: &mut Command<'_>,
    issue: IssueId,
    holder: Holder,
    cause: StopCause,
) -> Result<()> {
    let_go(cx, issue)?;
    if cx.actor.run() == Some(holder.run) { Ok(()) } else { run::stop(cx, holder.run, cause) }
}

/// Frees the locks of a run that has ended, and returns them.
pub fn free_all(cx: &mut Command<'_>, run: RunId) -> Result<Vec<Lock>> {
    let locks = cx.tx.locks_of(run)?;
    for lock in &locks {
        cx.tx.delete::<Lock>(lock.issue_id)?;
        cx.touch([lock.issue_id]);
    }
    Ok(locks)
}

/// The issue, if the caller may change it. An agent may not while another run holds it.
pub fn writable(q: &Query<'_>, id: IssueId) -> Result<Issue> {
    let issue: Issue = q.get(id)?;
    match q.tx.holder(id)?.filter(|_| q.actor.is_agent()) {
        Some(holder) if Some(holder.run) != q.actor.run() => {
            Err(held_by(q, &issue, holder)?.into())
        }
        Some(holder) if holder.grip == Grip::Released => {
            Err(Refusal::LockReleased(issue.key).into())
        }
        _ => Ok(issue),
    }
}

pub fn held_by(q: &Query<'_>, issue: &Issue, holder: Holder) -> Result<Refusal> {
    let stopping = holder.grip == Grip::Released || q.get::<Run>(holder.run)?.stop.is_some();
    let state = ownership(q, issue)?;
    Ok(if stopping { Refusal::OwnerStillStopping(state) } else { Refusal::OwnedByLiveRun(state) })
}

pub fn ownership(q: &Query<'_>, issue: &Issue) -> Result<Box<Ownership>> {
    let holder = q.tx.holder(issue.id)?;
    let holder_name =
        match (holder.map(|it| it.agent).or(issue.assignee_agent_id), &issue.assignee_user_id) {
            (Some(agent), _) => agent::name(q, agent)?,
            (None, Some(user)) => q.name_or_you(user)?,
            (None, None) => "nobody".to_owned(),
        };
    Ok(Box::new(Ownership {
        issue_id: issue.id,
        issue: issue.key.clone(),
        status: issue.status,
        assignee_agent_id: issue.assignee_agent_id,
        checkout_run_id: holder.and_then(Holder::checkout_run),
        execution_run_id: holder.map(|it| it.run),
        holder_name,
    }))
}
