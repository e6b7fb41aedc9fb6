//! Issues, as callers see them.

use bulldog_model::id::{AgentId, CommentId, IssueId};
use bulldog_model::issue::{Issue, IssueSummary, NESTING_MAX};
use bulldog_model::worktree::Worktree;
use bulldog_model::{attachment::Attachment, checkout::Holder, comment::Comment, goal::Goal};
use bulldog_model::{label::Label, work_product::WorkProduct};

use crate::document::{self, DocumentView};
use crate::explain::{Explainer, NextPath};
use crate::project::{self, ProjectView};
use crate::run::{self, RunView};
use crate::{IssueFilter, Page, Paged, Query, Result};

/// The most documents, work products or attachments shown inside an issue. Their own lists go on.
const INLINE: Page = Page::first(100);

#[derive(Clone, Debug)]
pub struct IssueView {
    pub issue: Issue,
    /// The name of the person to whom it is assigned.
    pub assignee_user_name: Option<String>,
    pub labels: Vec<Label>,
    pub holder: Option<Holder>,
    pub worktree: Option<Worktree>,
    /// Absent once the issue is closed.
    pub next_path: Option<NextPath>,
}

pub fn get(q: &Query<'_>, id: IssueId) -> Result<IssueView> {
    view(&mut Explainer::new(q), q.get(id)?)
}

pub fn list(q: &Query<'_>, filter: &IssueFilter, page: Page) -> Result<Paged<IssueView>> {
    let mut explainer = Explainer::new(q);
    q.tx.issues(q.company.id, filter, page)?.try_map(|issue| view(&mut explainer, issue))
}

pub fn count(q: &Query<'_>, filter: &IssueFilter) -> Result<u32> {
    Ok(q.tx.issue_count(q.company.id, filter)?)
}

/// How many of its children are done, and how many it has. The cancelled do not count.
pub fn child_progress(q: &Query<'_>, id: IssueId) -> Result<(u32, u32)> {
    Ok(q.tx.child_progress(id)?)
}

fn view(explainer: &mut Explainer<'_>, issue: Issue) -> Result<IssueView> {
    let tx = explainer.q.tx;
    let person = issue.assignee_user_id.as_ref();
    Ok(IssueView {
        assignee_user_name: person.map(|id| explainer.q.person_name(id)).transpose()?,
        labels: tx.labels_of(issue.id)?,
        holder: tx.holder(issue.id)?,
        worktree: issue.project_id.map(|_| tx.find(issue.id)).transpose()?.flatten(),
        next_path: explainer.next_path(&issue)?,
        issue,
    })
}

#[derive(Clone, Debug)]
pub struct IssueDetail {
    pub view: IssueView,
    pub blocked_by: Vec<IssueSummary>,
    pub blocks: Vec<IssueSummary>,
    /// Nearest first.
    pub ancestors: Vec<IssueSummary>,
    pub project: Option<ProjectView>,
    pub goal: Option<Goal>,
    pub documents: Vec<DocumentView>,
    pub work_products: Vec<WorkProduct>,
}

pub fn detail(q: &Query<'_>, id: IssueId) -> Result<IssueDetail> {
    let view = get(q, id)?;
    Ok(IssueDetail {
        blocked_by: q.tx.blockers_of(id)?,
        blocks: q.tx.blocked_by(id)?,
        ancestors: ancestors(q, &view.issue)?,
        project: view.issue.project_id.map(|id| project::get(q, id)).transpose()?,
        goal: q.get_some(view.issue.goal_id)?,
        documents: document::list(q, id, INLINE)?.items,
        work_products: q.tx.work_products(id, INLINE)?.items,
        view,
    })
}

/// Nearest first.
pub(crate) fn ancestors(q: &Query<'_>, issue: &Issue) -> Result<Vec<IssueSummary>> {
    let (mut above, mut next) = (Vec::new(), issue.parent_id);
    while let Some(parent) = next.filter(|_| above.len() < NESTING_MAX) {
        above.extend(q.tx.summary(parent)?);
        next = q.tx.parent_of(parent)?;
    }
    Ok(above)
}

#[derive(Clone, Debug)]
pub struct HeartbeatContext {
    pub detail: IssueDetail,
    pub comment_count: u32,
    pub latest_comment: Option<Comment>,
    pub wake_comment: Option<Comment>,
    pub attachments: Vec<Attachment>,
}

pub fn heartbeat_context(
    q: &Query<'_>,
    id: IssueId,
    wake_comment: Option<CommentId>,
) -> Result<HeartbeatContext> {
    let wake_comment = wake_comment.map(|comment| q.find::<Comment>(comment)).transpose()?;
    Ok(HeartbeatContext {
        detail: detail(q, id)?,
        comment_count: q.tx.comment_count(id)?,
        latest_comment: q.tx.last_comment(id)?,
        wake_comment: wake_comment.flatten().filter(|comment| comment.issue_id == id),
        attachments: q.tx.attachments(id, INLINE)?.items,
    })
}

#[derive(Clone, Debug)]
pub struct InboxEntry {
    pub view: IssueView,
    pub active_run: Option<RunView>,
    pub unresolved_blockers: Vec<IssueId>,
}

/// The agent's issues that are to do, in progress or blocked.
pub fn inbox(q: &Query<'_>, agent: AgentId, page: Page) -> Result<Paged<InboxEntry>> {
    let mut explainer = Explainer::new(q);
    q.tx.inbox(agent, page)?.try_map(|issue| {
        let blockers = super::blocker::unresolved(q, issue.id)?;
        Ok(InboxEntry {
            active_run: run::active_on(q, issue.id)?,
            unresolved_blockers: blockers.into_iter().map(|blocker| blocker.id).collect(),
            view: view(&mut explainer, issue)?,
        })
    })
}
