//! Wakeups. Each commits with its cause, and stays open until it is delivered or closed for a reason.

mod admit;
mod request;

use bulldog_model::id::{AgentId, CommentId, IssueId, WakeupId};
use bulldog_model::wakeup::{Cause, WakeOutcome, WakeReason, Wakeup};
use bulldog_model::{actor::Actor, checkout::Holder, event::Action, issue::Issue, time::Timestamp};
use serde_json::json;

pub(crate) use self::admit::{Line, admit, admit_without_issue};
pub use self::request::{Requested, WakeRequest, request};
use crate::{Command, Query, Result};

/// A wakeup that is not stored yet.
pub(crate) struct Wake {
    pub agent: AgentId,
    pub issue: Option<IssueId>,
    pub reason: WakeReason,
    pub cause: Cause,
    pub for_owner: bool,
    pub due_at: Option<Timestamp>,
}

impl Wake {
    pub fn of(agent: AgentId, reason: WakeReason, by: Actor) -> Self {
        Self { agent, issue: None, reason, cause: Cause::by(by), for_owner: false, due_at: None }
    }

    pub fn on(issue: &Issue, agent: AgentId, reason: WakeReason, by: Actor) -> Self {
        let for_owner = issue.assignee_agent_id == Some(agent);
        Self { issue: Some(issue.id), for_owner, ..Self::of(agent, reason, by) }
    }
}

impl Command<'_> {
    /// The wakeup is stored when the command settles.
    pub(crate) fn wake(&mut self, wake: Wake) {
        self.wakes.push(wake);
    }

    /// The most specific reason goes last, so that it is the newest and names the run.
    pub(crate) fn store_wakes(&mut self) -> Result<()> {
        let mut wakes = std::mem::take(&mut self.wakes);
        wakes.sort_by_key(|wake| wake.reason);
        wakes.into_iter().try_for_each(|wake| store(self, wake).map(drop))
    }
}

pub(crate) fn store(cx: &mut Command<'_>, wake: Wake) -> Result<WakeupId> {
    let id: WakeupId = cx.new_id();
    let details = json!({"agentId": wake.agent, "issueId": wake.issue, "reason": wake.reason, "dueAt": wake.due_at});
    let seq = cx.record(Action::WakeupRequested, id.0, details)?;
    cx.tx.insert(&Wakeup {
        id,
        company_id: cx.company.id,
        agent_id: wake.agent,
        issue_id: wake.issue,
        seq,
        reason: wake.reason,
        cause: wake.cause,
        for_owner: wake.for_owner,
        due_at: wake.due_at,
        hops: 0,
        run_id: None,
        outcome: None,
        created_at: cx.now,
    })?;
    match wake.issue {
        Some(issue) => cx.touch([issue]),
        None => admit_without_issue(cx, wake.agent)?,
    }
    Ok(id)
}

pub(crate) fn close(cx: &Command<'_>, wakeup: Wakeup, outcome: WakeOutcome) -> Result<()> {
    Ok(cx.tx.update(&Wakeup { outcome: Some(outcome), due_at: None, ..wakeup })?)
}

/// The issue's open wakeups, apart from those that its holder has been given.
pub(crate) fn waiting_on(
    q: &Query<'_>,
    issue: IssueId,
    holder: Option<Holder>,
) -> Result<Vec<Wakeup>> {
    let mut open = q.tx.open_wakeups_on(issue)?;
    open.retain(|wakeup| holder.is_none_or(|holder| wakeup.run_id != Some(holder.run)));
    Ok(open)
}

/// Gives the calling run the comments that people have made since it started.
pub(crate) fn hand_over_persons_comments(
    cx: &mut Command<'_>,
    issue: IssueId,
) -> Result<Vec<CommentId>> {
    let Some(holder) = cx.tx.holder(issue)?.filter(|holder| Some(holder.run) == cx.actor.run())
    else {
        return Ok(Vec::new());
    };
    let mut comments = Vec::new();
    for wakeup in waiting_on(cx, issue, Some(holder))? {
        if wakeup.agent_id == holder.agent && wakeup.is_persons_comment() {
            comments.extend(wakeup.cause.comment);
            cx.tx.update(&Wakeup { run_id: Some(holder.run), due_at: None, ..wakeup })?;
        }
    }
    cx.touch([issue]);
    Ok(comments)
}

/// Whether a person has said something to the issue's owner that no run has been given yet.
pub(crate) fn has_unread_comment(q: &Query<'_>, issue: &Issue) -> Result<bool> {
    for run in q.tx.queued_runs_on(issue.id)? {
        if q.tx.open_wakeups_for(run.id)?.iter().any(|it| it.for_owner && it.is_persons_comment()) {
            return Ok(true);
        }
    }
    Ok(false)
}
