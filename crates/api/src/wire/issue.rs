//! Issues, in each of the forms in which they are shown.

use bulldog_control::issue::{self as control, IssueView};
use bulldog_control::{Once, Query};
use bulldog_model::id::{AgentId, CommentId, CompanyId, GoalId, IssueId, IssueKey};
use bulldog_model::id::{LabelId, ProjectId, RoutineId, RunId, UserId};
use bulldog_model::issue::{self, IssueStatus, Priority};
use bulldog_model::{checkout::Holder, time::Timestamp};

use super::{Attachment, Comment, Document, DocumentSummary, ExecutionPolicy, Goal, Label};
use super::{Delivery, ExecutionState, ExecutionWorkspace, ExecutionWorkspaceSettings};
use super::{
    NextPath, PLAN_KEY, Project, RecoveryAction, Run, UnblockDescriptor, WorkProduct, all,
};

objects! {
    pub struct Issue {
        pub id: IssueId,
        pub company_id: CompanyId,
        pub identifier: IssueKey,
        pub issue_number: Option<u64>,
        pub title: String,
        pub description: Option<String>,
        pub status: IssueStatus,
        pub priority: Priority,
        pub assignee_agent_id: Option<AgentId>,
        pub assignee_user_id: Option<UserId>,
        pub assignee_user_name: Option<String>,
        pub project_id: Option<ProjectId>,
        pub goal_id: Option<GoalId>,
        pub parent_id: Option<IssueId>,
        pub label_ids: Vec<LabelId>,
        pub labels: Vec<Label>,
        pub billing_code: Option<String>,
        /// The run that has checked the issue out and may change it.
        pub checkout_run_id: Option<RunId>,
        /// The run that keeps other runs out, which may only be visiting or stopping.
        pub execution_run_id: Option<RunId>,
        /// Null once the issue is closed.
        pub next_path: Option<NextPath>,
        pub active_recovery_action: Option<RecoveryAction>,
        pub unblock_descriptor: Option<UnblockDescriptor>,
        pub execution_policy: Option<ExecutionPolicy>,
        /// Present if it has review stages.
        pub execution_state: Option<ExecutionState>,
        /// It is a person's talk with its agent, and rests between messages.
        pub conversation: bool,
        pub execution_workspace_settings: Option<ExecutionWorkspaceSettings>,
        /// The issue's own id, once it has a worktree.
        pub execution_workspace_id: Option<IssueId>,
        /// It is still here, `archived`, after the worktree has been removed.
        pub current_execution_workspace: Option<ExecutionWorkspace>,
        /// Set from an agent's "done" until the work is verified and merged.
        pub delivery: Option<Delivery>,
        pub monitor_next_check_at: Option<Timestamp>,
        pub monitor_attempt_count: u32,
        pub origin_kind: Origin,
        /// The routine that filed it.
        pub origin_id: Option<RoutineId>,
        /// How many times agents delegated on the way from a person to this issue.
        pub request_depth: u32,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub started_at: Option<Timestamp>,
        pub completed_at: Option<Timestamp>,
        pub cancelled_at: Option<Timestamp>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct IssueSummary {
        pub id: IssueId,
        pub identifier: IssueKey,
        pub title: String,
        pub status: IssueStatus,
        pub priority: Priority,
        pub assignee_agent_id: Option<AgentId>,
    }

    pub struct IssueDetail {
        #[serde(flatten)]
        pub issue: Issue,
        pub blocked_by: Vec<IssueSummary>,
        pub blocks: Vec<IssueSummary>,
        /// Nearest first.
        pub ancestors: Vec<IssueSummary>,
        pub project: Option<Project>,
        pub goal: Option<Goal>,
        pub plan_document: Option<Document>,
        pub document_summaries: Vec<DocumentSummary>,
        pub work_products: Vec<WorkProduct>,
    }

    pub struct FiledIssue {
        #[serde(flatten)]
        pub issue: Issue,
        /// The `idempotencyKey` was used before, and this is the issue that it made.
        pub deduplicated: bool,
        pub deduplication_reason: Option<Deduplication>,
    }

    pub struct HeartbeatContext {
        pub issue: IssueDetail,
        pub ancestors: Vec<IssueSummary>,
        pub project: Option<Project>,
        pub goal: Option<Goal>,
        pub comment_cursor: CommentCursor,
        pub wake_comment: Option<Comment>,
        pub attachments: Vec<Attachment>,
        pub current_execution_workspace: Option<ExecutionWorkspace>,
        pub delivery: Option<Delivery>,
    }

    pub struct CommentCursor {
        pub total_comments: u32,
        pub latest_comment_id: Option<CommentId>,
        pub latest_comment_at: Option<Timestamp>,
    }

    pub struct InboxEntry {
        #[serde(flatten)]
        pub issue: IssueSummary,
        pub project_id: Option<ProjectId>,
        pub goal_id: Option<GoalId>,
        pub parent_id: Option<IssueId>,
        pub updated_at: Timestamp,
        pub next_path: Option<NextPath>,
        pub active_run: Option<Run>,
        pub dependency_ready: bool,
        pub unresolved_blocker_count: usize,
        pub unresolved_blocker_issue_ids: Vec<IssueId>,
    }
}

words! {
    pub enum Origin { Manual, RoutineExecution }

    pub enum Deduplication { IdempotencyKey }
}

impl Issue {
    /// One sentence on where it stands.
    pub fn standing(&self) -> String {
        match &self.next_path {
            Some(path) => path.summary.clone(),
            None => format!("{} is {}.", self.identifier, self.status),
        }
    }
}

impl From<IssueView> for Issue {
    fn from(
        IssueView { issue, assignee_user_name, labels, holder, worktree, next_path }: IssueView,
    ) -> Self {
        let closed_as = |status| issue.closed_at.filter(|_| issue.status == status);
        Self {
            id: issue.id,
            company_id: issue.company_id,
            active_recovery_action: issue.escalation().map(Into::into),
            execution_policy: ExecutionPolicy::of(&issue),
            execution_state: ExecutionState::of(&issue),
            conversation: issue.conversation,
            execution_workspace_settings: issue.workspace_mode.map(Into::into),
            execution_workspace_id: worktree.as_ref().map(|tree| tree.issue_id),
            current_execution_workspace: worktree.map(Into::into),
            delivery: issue.active_delivery().map(Into::into),
            completed_at: closed_as(IssueStatus::Done),
            cancelled_at: closed_as(IssueStatus::Cancelled),
            issue_number: issue.key.number(),
            identifier: issue.key,
            title: issue.title,
            description: issue.description,
            status: issue.status,
            priority: issue.priority,
            assignee_agent_id: issue.assignee_agent_id,
            assignee_user_id: issue.assignee_user_id,
            assignee_user_name,
            project_id: issue.project_id,
            goal_id: issue.goal_id,
            parent_id: issue.parent_id,
            label_ids: labels.iter().map(|label| label.id).collect(),
            labels: all(labels),
            billing_code: issue.billing_code,
            checkout_run_id: holder.and_then(Holder::checkout_run),
            execution_run_id: holder.map(|holder| holder.run),
            next_path: next_path.map(|path| NextPath::new(issue.company_id, path)),
            unblock_descriptor: issue.unblock.map(Into::into),
            monitor_next_check_at: issue.monitor_at,
            monitor_attempt_count: issue.monitor_attempts,
            origin_kind: issue.routine_id.map_or(Origin::Manual, |_| Origin::RoutineExecution),
            origin_id: issue.routine_id,
            request_depth: issue.tally.delegation_depth,
            created_by_agent_id: issue.created_by.agent(),
            created_by_user_id: issue.created_by.person().cloned(),
            started_at: issue.started_at,
            created_at: issue.created_at,
            updated_at: issue.updated_at,
        }
    }
}

impl From<issue::IssueSummary> for IssueSummary {
    fn from(summary: issue::IssueSummary) -> Self {
        let issue::IssueSummary { id, key, title, status, priority, assignee_agent_id } = summary;
        Self { id, identifier: key, title, status, priority, assignee_agent_id }
    }
}

impl From<control::IssueDetail> for IssueDetail {
    fn from(detail: control::IssueDetail) -> Self {
        Self {
            issue: detail.view.into(),
            blocked_by: all(detail.blocked_by),
            blocks: all(detail.blocks),
            ancestors: all(detail.ancestors),
            project: detail.project.map(Into::into),
            goal: detail.goal.map(Into::into),
            document_summaries: detail.documents.iter().map(Into::into).collect(),
            plan_document: detail
                .documents
                .into_iter()
                .find(|it| it.document.key == PLAN_KEY)
                .map(Into::into),
            work_products: all(detail.work_products),
        }
    }
}

impl From<Once<IssueView>> for FiledIssue {
    fn from(Once { value, repeated }: Once<IssueView>) -> Self {
        let deduplication_reason = repeated.then_some(Deduplication::IdempotencyKey);
        Self { issue: value.into(), deduplicated: repeated, deduplication_reason }
    }
}

impl HeartbeatContext {
    pub(crate) fn new(
        q: &Query<'_>,
        context: control::HeartbeatContext,
    ) -> bulldog_control::Result<Self> {
        let issue = IssueDetail::from(context.detail);
        Ok(Self {
            ancestors: issue.ancestors.clone(),
            project: issue.project.clone(),
            goal: issue.goal.clone(),
            current_execution_workspace: issue.issue.current_execution_workspace.clone(),
            delivery: issue.issue.delivery.clone(),
            issue,
            comment_cursor: CommentCursor {
                total_comments: context.comment_count,
                latest_comment_id: context.latest_comment.as_ref().map(|it| it.id),
                latest_comment_at: context.latest_comment.map(|it| it.created_at),
            },
            wake_comment: context.wake_comment.map(|it| Comment::new(q, it)).transpose()?,
            attachments: all(context.attachments),
        })
    }
}

impl InboxEntry {
    pub(crate) fn new(q: &Query<'_>, entry: control::InboxEntry) -> Self {
        let IssueView { issue, next_path, .. } = entry.view;
        Self {
            issue: issue.summary().into(),
            project_id: issue.project_id,
            goal_id: issue.goal_id,
            parent_id: issue.parent_id,
            updated_at: issue.updated_at,
            next_path: next_path.map(|path| NextPath::new(issue.company_id, path)),
            active_run: entry.active_run.map(|run| Run::new(q, run)),
            dependency_ready: entry.unresolved_blockers.is_empty(),
            unresolved_blocker_count: entry.unresolved_blockers.len(),
            unresolved_blocker_issue_ids: entry.unresolved_blockers,
        }
    }
}
