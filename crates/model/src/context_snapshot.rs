//! Why a run was woken and where it works, in the form that agents written for Paperclip read.
//!
//! It is here because both the API and the call of an HTTP agent carry it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::brief::{Brief, Wake};
use crate::id::{CommentId, IssueId};
use crate::run::{PlaceSource, Run};
use crate::wake_payload::{WakeDecisions, WakePayload};
use crate::wakeup::{WakeReason, WakeSource};
use crate::worktree::WorkspaceMode;
use crate::{home::Home, words, worktree::Worktree};

/// In lists, only the fields up to `wakeSource` are present.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextSnapshot {
    pub issue_id: Option<IssueId>,
    pub task_id: Option<IssueId>,
    pub task_key: Option<IssueId>,
    /// The newest of `wakeReasons`.
    pub wake_reason: WakeReason,
    pub wake_source: WakeSource,
    /// Oldest first, as is `wakeCommentIds`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_reasons: Option<Vec<WakeReason>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_comment_id: Option<CommentId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_comment_ids: Option<Vec<CommentId>>,
    /// What was said by those who asked for the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wake_requests: Option<Vec<WakeupNote>>,
    #[serde(flatten)]
    pub decisions: WakeDecisions,
    /// Present from the claim on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paperclip_workspace: Option<RunWorkspace>,
    /// Present from preparation on, for a run with an issue.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<WakePayload>)]
    pub paperclip_wake: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WakeupNote {
    pub reason: Option<String>,
    /// The payload as text, so that its keys are never taken for the run's own.
    pub payload_json: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunWorkspace {
    /// The worktree or the project's folder, even for a `process` agent that starts elsewhere.
    pub cwd: String,
    pub source: PlaceSource,
    pub mode: ExecutionMode,
    pub strategy: StrategyType,
    pub branch_name: Option<String>,
    pub worktree_path: Option<String>,
    pub agent_home: String,
}

words! {
    /// `operator_branch` is refused, and `adapter_default` makes no choice.
    pub enum ExecutionMode {
        SharedWorkspace, IsolatedWorkspace, OperatorBranch,
        #[serde(alias = "inherit", alias = "agent_default")] AdapterDefault,
    }
}

words! {
    /// The last two are refused.
    pub enum StrategyType { ProjectPrimary, GitWorktree, AdapterManaged, CloudSandbox }
}

/// Paperclip's two names for whether an issue has a worktree of its own.
pub fn spelled(isolated: bool) -> (ExecutionMode, StrategyType) {
    if isolated {
        (ExecutionMode::IsolatedWorkspace, StrategyType::GitWorktree)
    } else {
        (ExecutionMode::SharedWorkspace, StrategyType::ProjectPrimary)
    }
}

/// The mode decides, and where it does not, the strategy's type.
pub fn chosen(mode: Option<ExecutionMode>, kind: Option<StrategyType>) -> Option<WorkspaceMode> {
    match (mode, kind) {
        (Some(ExecutionMode::SharedWorkspace), _) => Some(WorkspaceMode::SharedWorkspace),
        (Some(ExecutionMode::IsolatedWorkspace), _) | (_, Some(StrategyType::GitWorktree)) => {
            Some(WorkspaceMode::IsolatedWorkspace)
        }
        (_, Some(StrategyType::ProjectPrimary)) => Some(WorkspaceMode::SharedWorkspace),
        _ => None,
    }
}

impl ContextSnapshot {
    pub fn trimmed(run: &Run) -> Self {
        Self {
            issue_id: run.issue_id,
            task_id: run.issue_id,
            task_key: run.issue_id,
            wake_reason: run.reason,
            wake_source: run.source,
            wake_reasons: None,
            wake_comment_id: None,
            wake_comment_ids: None,
            wake_requests: None,
            decisions: WakeDecisions::default(),
            paperclip_workspace: None,
            paperclip_wake: None,
        }
    }

    pub fn in_full(
        home: &Home,
        run: &Run,
        worktree: Option<&Worktree>,
        wakes: &[Wake],
        brief: Option<&Brief>,
    ) -> Self {
        let comments: Vec<_> = wakes.iter().filter_map(|wake| wake.comment).collect();
        let requests =
            wakes.iter().filter_map(|wake| wake.request.as_ref()).map(|request| WakeupNote {
                reason: request.note.clone(),
                payload_json: request.payload.as_ref().map(Value::to_string),
            });
        Self {
            wake_reasons: Some(wakes.iter().map(|wake| wake.reason).collect()),
            wake_comment_id: comments.last().copied(),
            wake_comment_ids: Some(comments),
            wake_requests: Some(requests.collect()),
            decisions: WakeDecisions::of(wakes),
            paperclip_workspace: RunWorkspace::of(home, run, worktree),
            paperclip_wake: brief.and_then(WakePayload::of).map(|wake| json!(wake)),
            ..Self::trimmed(run)
        }
    }
}

impl RunWorkspace {
    fn of(home: &Home, run: &Run, worktree: Option<&Worktree>) -> Option<Self> {
        let place = run.place.clone()?;
        let (mode, strategy) = spelled(place.isolated);
        Some(Self {
            source: match &place.project_folder {
                Some(_) if place.isolated => PlaceSource::Worktree,
                Some(_) => PlaceSource::ProjectPrimary,
                None => place.source,
            },
            mode,
            strategy,
            branch_name: worktree.map(|tree| tree.branch.clone()),
            worktree_path: place.project_folder.clone().filter(|_| place.isolated),
            cwd: place.project_folder.unwrap_or(place.cwd),
            agent_home: home.agent_home(run.agent_id).display().to_string(),
        })
    }
}
