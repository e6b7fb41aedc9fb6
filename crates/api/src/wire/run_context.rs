//! Why a run was woken, and where it works.

use bulldog_control::run::{RunDetail, RunView};
use bulldog_model::id::{CommentId, IssueId};
use bulldog_model::run::{PlaceSource, Run};
use bulldog_model::wakeup::{WakeReason, WakeSource};
use bulldog_model::{home::Home, wake_payload::WakePayload};
use serde_json::{Value, json};

use super::{ExecutionMode, StrategyType, work_policy::spelled};

objects! {
    /// In lists, only the fields up to `wakeSource` are present.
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
        /// Present from the claim on.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub paperclip_workspace: Option<RunWorkspace>,
        /// Present from preparation on, for a run with an issue.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schema(value_type = Option<WakePayload>)]
        pub paperclip_wake: Option<Value>,
    }

    pub struct WakeupNote {
        pub reason: Option<String>,
        /// The payload as text, so that its keys are never taken for the run's own.
        pub payload_json: Option<String>,
    }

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
}

impl ContextSnapshot {
    pub(super) fn trimmed(run: &Run) -> Self {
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
            paperclip_workspace: None,
            paperclip_wake: None,
        }
    }

    pub(super) fn in_full(home: &Home, RunDetail { view, wakes, brief }: &RunDetail) -> Self {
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
            paperclip_workspace: RunWorkspace::of(home, view),
            paperclip_wake: brief.as_ref().and_then(WakePayload::of).map(|wake| json!(wake)),
            ..Self::trimmed(&view.run)
        }
    }
}

impl RunWorkspace {
    fn of(home: &Home, RunView { run, worktree, .. }: &RunView) -> Option<Self> {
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
            branch_name: worktree.as_ref().map(|tree| tree.branch.clone()),
            worktree_path: place.project_folder.clone().filter(|_| place.isolated),
            cwd: place.project_folder.unwrap_or(place.cwd),
            agent_home: home.agent_home(run.agent_id).display().to_string(),
        })
    }
}
