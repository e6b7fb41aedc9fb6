//! Issues, as callers see them.

use std::{collections::HashMap, slice};

use bulldog_model::id::{AgentId, CommentId, IssueId};
use bulldog_model::issue::{Issue, IssueSummary, NESTING_MAX};
use bulldog_model::worktree::Worktree;
use bulldog_model::{attachment::Attachment, checkout::Holder, comment::Comment, goal::Goal};
use bulldog_model::{label::Label, path::StoredPath, work_product::WorkProduct};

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
    let issue = q.get(id)?;
    Viewer::of(q, slice::from_ref(&issue))?.view(issue)
}

pub fn list(q: &Query<'_>, filter: &IssueFilter, page: Page) -> Result<Paged<IssueView>> {
    let issues = q.tx.issues(q.company.id, filter, page)?;
    let mut viewer = Viewer::of(q, &issues.items)?;
    issues.try_map(|issue| viewer.view(issue))
}

pub fn count(q: &Query<'_>, filter: &IssueFilter) -> Result<u32> {
    Ok(q.tx.issue_count(q.company.id, filter)?)
}

/// How many of its children are done, and how many it has. The cancelled do not count.
pub fn child_progress(q: &Query<'_>, id: IssueId) -> Result<(u32, u32)> {
    Ok(q.tx.child_progress(id)?)
}

/// Reads what goes with a page of issues at once, since each query is a round trip to PostgreSQL.
struct Viewer<'a> {
    explainer: Explainer<'a>,
    labels: HashMap<IssueId, Vec<Label>>,
    holders: HashMap<IssueId, Holder>,
    paths: HashMap<IssueId, StoredPath>,
    worktrees: HashMap<IssueId, Worktree>,
}

impl<'a> Viewer<'a> {
    fn of(q: &'a Query<'a>, issues: &[Issue]) -> Result<Self> {
        let those = |wanted: fn(&Issue) -> bool| {
            let mut ids: Vec<_> = issues.iter().filter(|it| wanted(it)).map(|it| it.id).collect();
            // SQLite makes an index of them, which is fastest in order.
            ids.sort_unstable();
            ids
        };
        let ids = those(|_| true);
        let paths = q.tx.find_all::<StoredPath>(&those(|it| !it.status.is_closed()))?;
        let worktrees = q.tx.find_all::<Worktree>(&those(|it| it.project_id.is_some()))?;
        let mut explainer = Explainer::new(q);
        explainer.read_ahead(&paths)?;
        Ok(Self {
            explainer,
            labels: q.tx.labels_of(&ids)?,
            holders: q.tx.holders(&ids)?,
            paths: paths.into_iter().map(|path| (path.issue_id, path)).collect(),
            worktrees: worktrees.into_iter().map(|tree| (tree.issue_id, tree)).collect(),
        })
    }

    fn view(&mut self, issue: Issue) -> Result<IssueView> {
        let (q, person) = (self.explainer.q, issue.assignee_user_id.as_ref());
        Ok(IssueView {
            assignee_user_name: person.map(|id| q.person_name(id)).transpose()?,
            labels: self.labels.remove(&issue.id).unwrap_or_default(),
            holder: self.holders.remove(&issue.id),
            worktree: self.worktrees.remove(&issue.id),
            next_path: self.explainer.in_words(&issue, self.paths.remove(&issue.id))?,
            issue,
        })
    }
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
    let issues = q.tx.inbox(agent, page)?;
    let mut viewer = Viewer::of(q, &issues.items)?;
    issues.try_map(|issue| {
        let blockers = super::blocker::unresolved(q, issue.id)?;
        Ok(InboxEntry {
            active_run: run::active_on(q, issue.id)?,
            unresolved_blockers: blockers.into_iter().map(|blocker| blocker.id).collect(),
            view: viewer.view(issue)?,
        })
    })
}
