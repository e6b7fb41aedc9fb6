//! Holds: the ways in which work is kept from starting until somebody lifts them.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, ApprovalId, BudgetId, CompanyId, HoldId, IssueId, OutageId, UserId};
use crate::issue::{Halt, IssueStatus, Unblock};
use crate::{time::Timestamp, words};

/// Why work may not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    /// An operator stopped this issue.
    Stopped,
    /// A pause hold on the issue or on an ancestor.
    Tree {
        hold: HoldId,
        root: IssueId,
    },
    AgentPaused(AgentId),
    /// The company is paused or archived.
    CompanyPaused,
    Outage(OutageId),
    Budget(BudgetId),
    /// The agent is not hired until this is approved.
    Hire(ApprovalId),
    /// The issue has work on a node that takes no runs.
    Stranded,
}

words! {
    pub enum TreeHoldMode { Pause, Cancel }
}

/// A pause or a cancellation of an issue and of everything below it.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeHold {
    pub id: HoldId,
    pub company_id: CompanyId,
    pub root_issue_id: IssueId,
    pub mode: TreeHoldMode,
    pub reason: Option<String>,
    pub cancelled: Vec<Cancelled>,
    pub created_by: UserId,
    pub created_at: Timestamp,
    pub released_at: Option<Timestamp>,
}

/// An issue that a cancellation closed, with all that restoring it must give back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cancelled {
    pub issue: IssueId,
    pub status: IssueStatus,
    pub halt: Option<Halt>,
    pub unblock: Option<Unblock>,
    pub monitor_at: Option<Timestamp>,
}
