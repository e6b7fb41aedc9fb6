//! An issue's worktree, and its work on the way to the base branch.

use bulldog_control::delivery as control;
use bulldog_model::delivery::{self, Impediment, Landing, Stage};
use bulldog_model::id::{CompanyId, IssueId, ProjectId};
use bulldog_model::time::Timestamp;
use bulldog_model::worktree::{Worktree, WorktreeState};
use serde_json::Value;

pub use bulldog_git::{Diff, FileChange, FileStatus};

use super::{ExecutionMode, StrategyType};

objects! {
    /// An issue's git worktree.
    pub struct ExecutionWorkspace {
        /// The same as `sourceIssueId`.
        pub id: IssueId,
        pub company_id: CompanyId,
        pub project_id: ProjectId,
        pub source_issue_id: IssueId,
        pub mode: ExecutionMode,
        pub strategy_type: StrategyType,
        pub status: ExecutionWorkspaceStatus,
        /// It has been made and provisioned, and not found broken or removed since.
        pub ready: bool,
        pub cwd: String,
        pub branch_name: String,
        /// Null until the first run has looked it up.
        pub base_ref: Option<String>,
        /// Where the branch was at the end of the last run.
        pub head_commit: Option<String>,
        pub verified_commit: Option<String>,
        pub merged_commit: Option<String>,
        pub pull_request_url: Option<String>,
        /// It is to be removed once the issue is idle, if it is clean and merged.
        pub clean_up_due: bool,
        /// Why the last clean-up left it alone.
        pub kept_because: Option<String>,
        /// Always empty.
        pub runtime_services: Vec<Value>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    /// What remains between an agent's "done" and the issue being done.
    pub struct Delivery {
        pub stage: DeliveryStage,
        /// One sentence on what only a person can clear away.
        pub impediment: Option<String>,
    }

    pub struct LineComment {
        pub path: String,
        /// In the file as the issue has it, counted from 1. Null for the whole file.
        pub line: Option<u32>,
        pub body: String,
    }
}

words! {
    pub enum ExecutionWorkspaceStatus { Active, Archived }

    pub enum DeliveryStage { Verify, AwaitReview, Merge, Publish }
}

requests! {
    pub struct ExecutionWorkspacePatch {
        /// Only `archived` is taken. It asks for a clean-up.
        pub status: Option<ExecutionWorkspaceStatus>,
    }

    /// It needs a `body`, `comments` or both.
    pub struct Review {
        pub body: Option<Option<String>>,
        pub comments: Option<Vec<LineComment>>,
    }
}

impl From<Worktree> for ExecutionWorkspace {
    fn from(tree: Worktree) -> Self {
        Self {
            id: tree.issue_id,
            company_id: tree.company_id,
            project_id: tree.project_id,
            source_issue_id: tree.issue_id,
            mode: ExecutionMode::IsolatedWorkspace,
            strategy_type: StrategyType::GitWorktree,
            status: match tree.state {
                WorktreeState::Removed => ExecutionWorkspaceStatus::Archived,
                WorktreeState::Planned | WorktreeState::Ready | WorktreeState::Mending => {
                    ExecutionWorkspaceStatus::Active
                }
            },
            ready: tree.state == WorktreeState::Ready,
            cwd: tree.path,
            branch_name: tree.branch,
            base_ref: tree.base,
            head_commit: tree.head_commit,
            verified_commit: tree.verified_commit,
            merged_commit: tree.merged_commit,
            pull_request_url: tree.pull_request_url,
            clean_up_due: tree.clean_up_due,
            kept_because: tree.kept_because,
            runtime_services: Vec::new(),
            created_at: tree.created_at,
            updated_at: tree.updated_at,
        }
    }
}

impl From<&delivery::Delivery> for Delivery {
    fn from(delivery: &delivery::Delivery) -> Self {
        Self {
            stage: match delivery.stage {
                Stage::Verify => DeliveryStage::Verify,
                Stage::AwaitReview => DeliveryStage::AwaitReview,
                Stage::Merge | Stage::MergeIntoParent => DeliveryStage::Merge,
                Stage::Publish { .. } => DeliveryStage::Publish,
            },
            impediment: delivery.impediment.clone().map(|impediment| match impediment {
                Impediment::Obstruction(obstruction) => obstruction.in_words(),
                Impediment::OpenPullRequest { url } => Landing::Published { url }.in_words(),
            }),
        }
    }
}

impl From<LineComment> for control::LineComment {
    fn from(LineComment { path, line, body }: LineComment) -> Self {
        Self { path, line, body }
    }
}
