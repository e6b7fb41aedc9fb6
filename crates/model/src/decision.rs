//! Decisions: what an issue may wait for, and what its requester is then told.

use serde::{Deserialize, Serialize};

use crate::approval::ApprovalStatus;
use crate::id::{ApprovalId, InteractionId, IssueId};
use crate::interaction::{InteractionKind, InteractionStatus};

/// Something that is to be decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pending {
    Approval(ApprovalId),
    Interaction(InteractionId),
}

/// It travels with the wakeup that delivers it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub on: Decided,
    /// Who decided what.
    pub headline: String,
    /// The decider's own words, and the parts of an answer.
    pub details: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decided {
    Approval { id: ApprovalId, status: ApprovalStatus, issues: Vec<IssueId> },
    Interaction { id: InteractionId, kind: InteractionKind, status: InteractionStatus },
}
