//! Pausing or cancelling an issue together with everything below it.

use bulldog_model::hold::{Cancelled, TreeHold, TreeHoldMode};
use bulldog_model::id::{HoldId, IssueId};
use bulldog_model::issue::{Issue, IssueStatus, IssueSummary};
use bulldog_model::{event::Action, refusal::Refusal, run::StopCause, text};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result, gate, issue::transition, run};

const DEED: &str = "hold a tree of issues";

/// The open issues that a hold on `root` would affect, the root first.
pub fn preview(q: &Query<'_>, root: IssueId) -> Result<Vec<IssueSummary>> {
    q.require_person(DEED)?;
    let mut open = Vec::new();
    for id in [root].into_iter().chain(q.tx.descendants(root)?) {
        open.extend(q.tx.summary(id)?.filter(|issue| !issue.status.is_closed()));
    }
    Ok(open)
}

/// A pause stops the live runs in the tree and bars new ones. A cancellation closes its open issues.
pub fn create(
    cx: &mut Command<'_>,
    root: IssueId,
    mode: TreeHoldMode,
    reason: Option<String>,
) -> Result<TreeHold> {
    let mut hold = TreeHold {
        id: cx.new_id(),
        company_id: cx.company.id,
        root_issue_id: root,
        mode,
        reason: text::optional_line("reason", reason)?,
        cancelled: Vec::new(),
        created_by: cx.require_person(DEED)?,
        created_at: cx.now,
        released_at: None,
    };
    for issue in preview(cx, root)? {
        if mode == TreeHoldMode::Cancel {
            hold.cancelled.push(cancel(cx, issue.id)?);
        } else if let Some(holder) = cx.tx.holder(issue.id)? {
            run::stop(cx, holder.run, StopCause::TreePaused)?;
        }
    }
    cx.tx.insert(&hold)?;
    announce(cx, Action::HoldCreated, &hold)?;
    cx.get(hold.id)
}

/// Releasing a cancellation gives its issues their earlier statuses and waits back.
pub fn release(cx: &mut Command<'_>, root: IssueId, id: HoldId) -> Result<TreeHold> {
    let mut hold = get(cx, root, id)?;
    if hold.released_at.is_none() {
        hold.released_at = Some(cx.now);
        cx.tx.update(&hold)?;
        hold.cancelled.iter().try_for_each(|was| restore(cx, was.clone()))?;
        announce(cx, Action::HoldReleased, &hold)?;
    }
    Ok(hold)
}

/// Releases every active hold of this mode on `root`, and returns the newest.
pub fn release_all(cx: &mut Command<'_>, root: IssueId, mode: TreeHoldMode) -> Result<TreeHold> {
    let mut holds = list(cx, root, Page::ALL)?.items;
    holds.retain(|hold| hold.mode == mode && hold.released_at.is_none());
    let released =
        holds.into_iter().map(|hold| release(cx, root, hold.id)).collect::<Result<Vec<_>>>()?;
    Ok(released.into_iter().next().ok_or(Refusal::NothingToDo("this issue has no such hold"))?)
}

pub fn get(q: &Query<'_>, root: IssueId, id: HoldId) -> Result<TreeHold> {
    q.require_person(DEED)?;
    q.get_part(id, |hold: &TreeHold| hold.root_issue_id == root)
}

/// Newest first.
pub fn list(q: &Query<'_>, root: IssueId, page: Page) -> Result<Paged<TreeHold>> {
    q.require_person(DEED)?;
    Ok(q.tx.tree_holds(root, page)?)
}

/// The pause hold on the issue or on an ancestor.
pub fn active_pause(q: &Query<'_>, issue: IssueId) -> Result<Option<TreeHold>> {
    q.require_person(DEED)?;
    gate::tree_hold(q, &q.get(issue)?)
}

fn cancel(cx: &mut Command<'_>, id: IssueId) -> Result<Cancelled> {
    let before: Issue = cx.get(id)?;
    let mut issue = before.clone();
    issue.move_to(IssueStatus::Cancelled, cx.now);
    transition::commit(cx, &before, &mut issue)?;
    let Issue { status, halt, unblock, monitor_at, .. } = before;
    Ok(Cancelled { issue: id, status, halt, unblock, monitor_at })
}

fn restore(cx: &mut Command<'_>, was: Cancelled) -> Result<()> {
    let Cancelled { issue, status, halt, unblock, monitor_at } = was;
    let Some(before) = cx.find::<Issue>(issue)?.filter(|it| it.status == IssueStatus::Cancelled)
    else {
        return Ok(());
    };
    let mut issue = before.clone();
    issue.move_to(status, cx.now);
    transition::commit(cx, &before, &mut issue)?;
    let monitor_at = monitor_at.filter(|_| issue.assignee_agent_id.is_some());
    transition::save(cx, &mut Issue { halt, unblock, monitor_at, ..issue })
}

fn announce(cx: &mut Command<'_>, action: Action, hold: &TreeHold) -> Result<()> {
    cx.touch([hold.root_issue_id].into_iter().chain(cx.tx.descendants(hold.root_issue_id)?));
    let details = json!({"holdId": hold.id, "mode": hold.mode, "reason": hold.reason});
    cx.record(action, hold.root_issue_id.0, details).map(drop)
}
