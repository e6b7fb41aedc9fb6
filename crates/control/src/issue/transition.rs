//! All that follows when an issue's status, assignee or place is changed.
//!
//! Checkout, a claim and an escalation only take up or set down open work, and need none of it.

use bulldog_model::issue::{Issue, IssueStatus, Party};
use bulldog_model::progress::{EffectKind, Tally};
use bulldog_model::wakeup::{WakeOutcome, WakeReason};
use bulldog_model::{
    budget::BudgetScope, event::Action, id::IssueId, refusal::Refusal, run::StopCause,
};
use serde_json::{Map, Value, json};

use crate::wakeup::{self, Wake};
use crate::{
    Command, Result, approval, budget::ledger, delivery, halt, interaction, lock, review, worktree,
};

/// Stores `issue`, which is `before` with changes.
pub fn commit(cx: &mut Command<'_>, before: &Issue, issue: &mut Issue) -> Result<()> {
    let reviewed = review::intercept(cx, before, issue)?;
    delivery::intercept(cx, before, issue, reviewed)?;
    let reassigned = issue.assignee() != before.assignee();
    let moved = issue.status != before.status;
    if cx.actor.is_person() && (reassigned || moved) {
        halt::lift(cx, issue)?;
    }
    if reassigned {
        hand_over(cx, before, issue)?;
    }
    if moved {
        change_status(cx, before, issue)?;
    }
    if issue.parent_id != before.parent_id {
        cx.touch(before.parent_id.into_iter().chain(issue.parent_id));
        // The move may take the whole subtree into a pause hold, or out of one.
        cx.touch(cx.tx.descendants(issue.id)?);
    }
    let new_unblock = issue.unblock.is_some() && issue.unblock != before.unblock;
    if new_unblock {
        ask_to_unblock(cx, issue);
    }
    if new_unblock || (issue.monitor_at.is_some() && issue.monitor_at != before.monitor_at) {
        cx.note_effect(issue.id, EffectKind::WaitRecorded)?;
    }
    if (&issue.title, &issue.description) != (&before.title, &before.description) {
        cx.tx.unindex_issue(issue.id)?;
        index(cx, issue)?;
    }
    save(cx, issue)?;
    cx.record(Action::IssueUpdated, issue.id.0, changes(before, issue))?;
    if (issue.parent_id, issue.project_id) != (before.parent_id, before.project_id) {
        ledger::recount_all(cx, |scope| {
            matches!(scope, BudgetScope::Project | BudgetScope::Issue)
        })?;
    }
    if issue.closed_at != before.closed_at || (moved && issue.status.is_closed()) {
        tell_relatives(cx, issue)?;
    }
    Ok(())
}

pub fn save(cx: &mut Command<'_>, issue: &mut Issue) -> Result<()> {
    if issue.unconfirmed_stop().is_some() && issue.status != IssueStatus::Blocked {
        return Err(Refusal::StopUnconfirmed(issue.key.clone()).into());
    }
    issue.updated_at = cx.now;
    cx.touch([issue.id]);
    Ok(cx.tx.update(issue)?)
}

pub fn index(cx: &Command<'_>, issue: &Issue) -> Result<()> {
    Ok(cx.tx.index_issue(issue.id, &issue.title, issue.description.as_deref())?)
}

fn hand_over(cx: &mut Command<'_>, before: &Issue, issue: &mut Issue) -> Result<()> {
    if issue.monitor_at == before.monitor_at {
        issue.monitor_at = None;
    }

    let handoffs =
        issue.tally.handoffs + u32::from(cx.actor.is_agent() && before.assignee_agent_id.is_some());
    issue.tally = Tally { idle_runs: 0, told_of: None, last: None, handoffs, ..issue.tally };
    cx.note_effect(issue.id, EffectKind::HandedOn)?;
    if let Some(holder) =
        cx.tx.holder(issue.id)?.filter(|it| Some(it.agent) == before.assignee_agent_id)
    {
        lock::take_from(cx, issue.id, holder, StopCause::Reassigned)?;
    }
    wake_assignee(cx, issue, WakeReason::IssueAssigned);
    Ok(())
}

fn change_status(cx: &mut Command<'_>, before: &Issue, issue: &mut Issue) -> Result<()> {
    let reopened = before.status.is_closed() && !issue.status.is_closed();
    if reopened && cx.actor.is_agent() {
        // Closing and reopening is a whole round of review.
        issue.tally.handoffs += 2;
    }
    if (reopened || issue.status.is_active()) && cx.actor.agent() != issue.assignee_agent_id {
        wake_assignee(cx, issue, WakeReason::IssueStatusChanged);
    }
    match issue.status {
        IssueStatus::Done | IssueStatus::Cancelled => {
            cx.note_effect(issue.id, EffectKind::Closed)?;
            close(cx, issue)
        }
        IssueStatus::InReview if issue.delivery.is_some() => Ok(()),
        IssueStatus::Backlog | IssueStatus::InReview => {
            cx.note_effect(issue.id, EffectKind::StatusDecided)
        }
        // A block counts through the wait that it names, if that is new.
        IssueStatus::Blocked | IssueStatus::Todo | IssueStatus::InProgress => Ok(()),
    }
}

fn close(cx: &mut Command<'_>, issue: &Issue) -> Result<()> {
    worktree::change(cx, issue.id, |tree| tree.clean_up_due = true)?;
    interaction::expire(cx, issue)?;
    if issue.status == IssueStatus::Cancelled {
        approval::withdraw(cx, issue.id)?;
    }
    let holder = cx.tx.holder(issue.id)?;
    for waiting in wakeup::waiting_on(cx, issue.id, holder)? {
        // A run may call on a colleague and then close the issue, in either order.
        let parting =
            waiting.is_mention() && cx.actor.run().is_some() && waiting.cause.by == cx.actor;
        if !parting && waiting.cause.decision.is_none() {
            wakeup::close(cx, waiting, WakeOutcome::IssueClosed)?;
        }
    }
    match holder.filter(|holder| Some(holder.run) != cx.actor.run()) {
        Some(holder) if issue.status == IssueStatus::Cancelled => {
            lock::take_from(cx, issue.id, holder, StopCause::IssueCancelled)
        }
        // It may be writing up the very work that was just accepted, so it is left to end.
        Some(_) => lock::let_go(cx, issue.id),
        None => Ok(()),
    }
}

/// Wakes those whose wait has ended, and has everyone who may be waiting look again.
fn tell_relatives(cx: &mut Command<'_>, issue: &Issue) -> Result<()> {
    for waiter in cx.tx.blocked_by(issue.id)? {
        cx.touch([waiter.id]);
        if issue.status == IssueStatus::Done
            && super::blocker::unresolved(cx, waiter.id)?.is_empty()
        {
            end_wait(cx, waiter.id, WakeReason::IssueBlockersResolved)?;
        }
    }
    if let Some(parent) = issue.parent_id {
        cx.touch([parent]);
        if issue.status.is_closed() && cx.tx.first_open_child(parent)?.is_none() {
            end_wait(cx, parent, WakeReason::IssueChildrenCompleted)?;
        }
    }
    Ok(())
}

pub fn end_wait(cx: &mut Command<'_>, id: IssueId, reason: WakeReason) -> Result<()> {
    let mut issue: Issue = cx.get(id)?;
    // Runs that could do nothing during the wait are not held against what comes after it.
    if std::mem::take(&mut issue.tally.idle_runs) > 0 {
        cx.tx.update(&issue)?;
    }
    wake_assignee(cx, &issue, reason);
    Ok(())
}

/// Wakes the issue's agent, if it has one and the issue is not closed, parked or being delivered.
pub fn wake_assignee(cx: &mut Command<'_>, issue: &Issue, reason: WakeReason) {
    if let Some(agent) = issue.assignee_agent_id.filter(|_| issue.is_at_work()) {
        cx.wake(Wake::on(issue, agent, reason, cx.actor.clone()));
    }
}

pub fn ask_to_unblock(cx: &mut Command<'_>, issue: &Issue) {
    if let Some(Party::Agent(named)) = issue.unblock.as_ref().and_then(|it| it.owner.clone())
        && cx.actor.agent() != Some(named)
    {
        cx.wake(Wake::on(issue, named, WakeReason::IssueUnblockRequested, cx.actor.clone()));
    }
}

/// For the audit log. A description can be long, so the log says only that it changed.
fn changes(before: &Issue, after: &Issue) -> Value {
    let fields = |it: &Issue| {
        [
            ("title", json!(it.title)),
            ("status", json!(it.status)),
            ("priority", json!(it.priority)),
            ("assigneeAgentId", json!(it.assignee_agent_id)),
            ("assigneeUserId", json!(it.assignee_user_id)),
            ("projectId", json!(it.project_id)),
            ("goalId", json!(it.goal_id)),
            ("parentId", json!(it.parent_id)),
            ("monitorNextCheckAt", json!(it.monitor_at)),
        ]
    };
    let pairs = fields(before).into_iter().zip(fields(after)).filter(|(old, new)| old != new);
    let changed: Map<_, _> = pairs
        .map(|((name, from), (_, to))| (name.to_owned(), json!({"from": from, "to": to})))
        .collect();
    let edited = before.description != after.description;
    json!({"identifier": after.key, "changes": changed, "descriptionEdited": edited})
}
