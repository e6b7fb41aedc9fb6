//! Editing, finishing and deleting an issue.

use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::retention::FileKind;
use bulldog_model::{
    budget::BudgetScope, comment::Comment, event::Action, id::IssueId, refusal::Refusal,
};
use serde_json::json;

use super::{IssueChange, IssueView, change, create, transition};
use crate::budget::ledger::Payers;
use crate::comment::{self, NewComment};
use crate::{
    Command, Page, Query, Result, RunFilter, budget, gate, lock, review, wakeup, worktree,
};

#[derive(Clone, Debug, Default)]
pub struct IssueUpdate {
    pub change: IssueChange,
    pub comment: Option<String>,
    /// Moves a closed issue to `todo`, unless the change names a status.
    pub reopen: bool,
    /// Stops the live run, so that the next one reads the comment at once.
    pub interrupt: bool,
}

#[derive(Clone, Debug)]
pub struct Updated {
    pub before: IssueView,
    pub issue: IssueView,
    pub comment: Option<Comment>,
}

pub fn update(cx: &mut Command<'_>, id: IssueId, update: IssueUpdate) -> Result<Updated> {
    let IssueUpdate { mut change, comment, reopen, interrupt } = update;
    let before = super::get(cx, id)?;
    if reopen && comment.is_none() && before.issue.status.is_closed() {
        change.status.get_or_insert(IssueStatus::Todo);
    }
    if interrupt && comment.is_none() {
        return Err(
            Refusal::invalid("interrupt", "needs a comment for the next run to read").into()
        );
    }
    let reopen = reopen && change.status.is_none();
    let decides = review::is_decision(&before.issue, change.status);
    if decides && cx.actor.is_agent() && comment.is_none() {
        return Err(Refusal::broken("comment", "a reviewer must say why").into());
    }
    let mut said =
        comment.map(|body| NewComment { body, reopen, interrupt, client_request_id: None });
    // An approval is written while the issue is still the reviewer's, so that it wakes no author.
    let approves = decides && change.status == Some(IssueStatus::Done);
    let early = say(cx, id, said.take_if(|_| approves))?;
    if change != IssueChange::default() {
        edit(cx, id, change)?;
    }
    let comment = early.or(say(cx, id, said)?);
    cx.settle()?;
    Ok(Updated { before, issue: super::get(cx, id)?, comment })
}

fn say(cx: &mut Command<'_>, id: IssueId, comment: Option<NewComment>) -> Result<Option<Comment>> {
    match comment.map(|new| comment::add(cx, id, new)).transpose() {
        Err(crate::Error::Refused(Refusal::InvalidField { problem, .. })) => {
            Err(Refusal::invalid("comment", problem).into())
        }
        added => Ok(added?.map(|once| once.value)),
    }
}

pub(crate) fn edit(cx: &mut Command<'_>, id: IssueId, change: IssueChange) -> Result<()> {
    let before = lock::writable(cx, id)?;
    let mut issue = before.clone();
    let links = change::apply(cx, &mut issue, change)?;
    let relabelled = links.would_relabel(cx, id)?;
    refuse_escape(cx, &before, &issue)?;
    worktree::check_move(cx, &before, &issue)?;
    let blockers = links.store(cx, &issue)?;
    change::check_wait(cx, Some(before.status), &issue)?;
    if issue != before || relabelled || blockers.changed() {
        transition::commit(cx, &before, &mut issue)?;
        blockers.follow_up(cx, &issue)?;
    }
    Ok(())
}

/// An agent cannot undo a person's hold or budget by closing and reopening an issue, or by moving it.
fn refuse_escape(q: &Query<'_>, before: &Issue, after: &Issue) -> Result<()> {
    let Some(agent) = q.actor.agent() else { return Ok(()) };
    // A run that is being stopped may still record how far it got.
    if before.halt.is_some() && after.status != before.status && q.tx.holder(before.id)?.is_none() {
        return Err(Refusal::IssueHalted(before.key.clone()).into());
    }
    if after.parent_id != before.parent_id && gate::tree_hold(q, before)?.is_some() {
        return Err(Refusal::PauseHold(lock::ownership(q, before)?).into());
    }

    if (after.parent_id, after.project_id) != (before.parent_id, before.project_id) {
        let above = |it: &Issue| Payers { agent, project: it.project_id, issue: it.parent_id };
        above(before).require_cover(q, above(after))?;
    }
    // Filing it unassigned and then starting it is the same as filing it assigned.
    if before.created_by.agent() == Some(agent) && before.assignee_agent_id.is_none() {
        create::stay_under_budgets(q, after)?;
    }
    Ok(())
}

#[derive(Clone, Debug)]
pub enum Finished {
    Done(Box<Updated>),
    /// Nothing was closed. These comments now count as read, so the command must still commit.
    Unread(Vec<Comment>),
}

/// Closes the issue as done, unless an agent would leave a child open or a person unheard.
pub fn finish(cx: &mut Command<'_>, id: IssueId, comment: Option<String>) -> Result<Finished> {
    let issue = lock::writable(cx, id)?;
    let child = cx.tx.first_open_child(id)?.filter(|_| cx.actor.is_agent());
    if let Some(child) = cx.get_some::<Issue>(child)? {
        return Err(Refusal::OpenChildren { issue: issue.key, child: child.key }.into());
    }
    let unread = wakeup::hand_over_persons_comments(cx, id)?;
    if !unread.is_empty() {
        return Ok(Finished::Unread(
            unread.into_iter().map(|it| cx.get(it)).collect::<Result<_>>()?,
        ));
    }
    let change = IssueChange { status: Some(IssueStatus::Done), ..IssueChange::default() };
    let done = update(cx, id, IssueUpdate { change, comment, ..IssueUpdate::default() })?;
    Ok(Finished::Done(Box::new(done)))
}

/// Only for an issue that nothing refers to. Any other is cancelled instead.
pub fn delete(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    let (issue, view) = (lock::writable(cx, id)?, super::get(cx, id)?);
    let its_runs = RunFilter { issue: Some(id), ..RunFilter::default() };
    for (holder, present) in [
        ("children", !cx.tx.children(id, 1)?.is_empty()),
        ("routines", cx.tx.issue_has_routines(id)?),
        ("issues that it blocks", !cx.tx.blocked_by(id)?.is_empty()),
        ("runs", !cx.tx.runs(cx.company.id, &its_runs, Page::first(1))?.items.is_empty()),
    ] {
        if present {
            return Err(Refusal::InUse { what: "issue", holder }.into());
        }
    }
    let files = cx.tx.attachments(id, Page::ALL)?.items;
    cx.discard(FileKind::Attachment, files.iter().map(|file| file.id.0))?;
    budget::forget(cx, id.0)?;
    cx.tx.delete::<Issue>(id)?;
    cx.record(Action::IssueDeleted, id.0, json!({"identifier": issue.key, "title": issue.title}))?;
    cx.touch(issue.parent_id);
    budget::ledger::recount_all(cx, |scope| scope == BudgetScope::Issue)?;
    Ok(view)
}
