//! Holds on an issue and everything below it.

use bulldog_model::hold::{self, TreeHoldMode};
use bulldog_model::id::{CompanyId, HoldId, IssueId, UserId};
use bulldog_model::{issue, time::Timestamp};

use super::IssueSummary;

/// The most issues that a preview names.
const NAMED_MAX: usize = 1_000;

objects! {
    pub struct NewTreeHold {
        pub mode: TreeControl,
        pub reason: Option<String>,
    }

    pub struct TreeHold {
        pub id: HoldId,
        pub company_id: CompanyId,
        pub root_issue_id: IssueId,
        pub mode: TreeHoldMode,
        pub status: TreeHoldStatus,
        pub reason: Option<String>,
        pub created_by_user_id: UserId,
        pub created_at: Timestamp,
        pub released_at: Option<Timestamp>,
    }

    pub struct TreeHeld {
        pub hold: TreeHold,
        pub preview: TreePreview,
    }

    /// The open issues in a tree, before a hold is applied or released.
    pub struct TreePreview {
        pub mode: TreeControl,
        pub issue_count: usize,
        /// The root first, and at most 1000.
        pub issues: Vec<IssueSummary>,
    }

    pub struct TreeState {
        pub active_pause_hold: Option<ActivePause>,
    }

    pub struct ActivePause {
        pub hold_id: HoldId,
        pub root_issue_id: IssueId,
        /// The hold is on this issue, and not on an ancestor.
        pub is_root: bool,
    }
}

words! {
    /// `resume` releases a tree's pauses, and `restore` undoes its cancellations.
    pub enum TreeControl { Pause, Resume, Cancel, Restore }

    pub enum TreeHoldStatus { Active, Released }
}

impl From<hold::TreeHold> for TreeHold {
    fn from(hold: hold::TreeHold) -> Self {
        Self {
            id: hold.id,
            company_id: hold.company_id,
            root_issue_id: hold.root_issue_id,
            mode: hold.mode,
            status: hold.released_at.map_or(TreeHoldStatus::Active, |_| TreeHoldStatus::Released),
            reason: hold.reason,
            created_by_user_id: hold.created_by,
            created_at: hold.created_at,
            released_at: hold.released_at,
        }
    }
}

impl TreePreview {
    pub(crate) fn new(mode: TreeControl, open: Vec<issue::IssueSummary>) -> Self {
        let issue_count = open.len();
        Self {
            mode,
            issue_count,
            issues: open.into_iter().take(NAMED_MAX).map(Into::into).collect(),
        }
    }
}

impl TreeState {
    pub(crate) fn new(issue: IssueId, pause: Option<hold::TreeHold>) -> Self {
        let active = |hold::TreeHold { id, root_issue_id, .. }| ActivePause {
            hold_id: id,
            root_issue_id,
            is_root: root_issue_id == issue,
        };
        Self { active_pause_hold: pause.map(active) }
    }
}
