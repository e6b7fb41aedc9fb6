//! Decisions: what an issue may wait for, and what its requester is then told.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::approval::ApprovalStatus;
use crate::id::{ApprovalId, InteractionId, IssueId};
use crate::interaction::{InteractionKind, InteractionStatus};
use crate::words;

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

/// What a decision can be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Approval(ApprovalId),
    Interaction(InteractionId),
    /// The issue's pending review stage.
    Review(IssueId),
}

impl Pending {
    pub fn subject(self) -> Subject {
        match self {
            Self::Approval(id) => Subject::Approval(id),
            Self::Interaction(id) => Subject::Interaction(id),
        }
    }
}

impl Subject {
    pub fn id(self) -> Uuid {
        match self {
            Self::Approval(ApprovalId(id))
            | Self::Interaction(InteractionId(id))
            | Self::Review(IssueId(id)) => id,
        }
    }

    pub fn short(self) -> String {
        ApprovalId(self.id()).short()
    }
}

words! {
    /// What a decider says. To anything but an approval, `revise` is the same as `reject`.
    pub enum Stance { Approve, Reject, Revise, Answer }
}

words! {
    /// A question takes an answer, and every other kind a yes or a no.
    pub enum RequestKind { Approval, Hire, Question, Confirmation, Review }
}

impl RequestKind {
    pub fn is_approval(self) -> bool {
        matches!(self, Self::Approval | Self::Hire)
    }
}

words! {
    pub enum RequestStatus { Pending, RevisionRequested, Approved, Rejected, Answered, Withdrawn }
}

impl From<ApprovalStatus> for RequestStatus {
    fn from(status: ApprovalStatus) -> Self {
        match status {
            ApprovalStatus::Pending => Self::Pending,
            ApprovalStatus::RevisionRequested => Self::RevisionRequested,
            ApprovalStatus::Approved => Self::Approved,
            ApprovalStatus::Rejected => Self::Rejected,
            ApprovalStatus::Cancelled => Self::Withdrawn,
        }
    }
}

impl From<InteractionStatus> for RequestStatus {
    fn from(status: InteractionStatus) -> Self {
        match status {
            InteractionStatus::Pending => Self::Pending,
            InteractionStatus::Answered => Self::Answered,
            InteractionStatus::Accepted => Self::Approved,
            InteractionStatus::Rejected => Self::Rejected,
            InteractionStatus::Cancelled | InteractionStatus::Expired => Self::Withdrawn,
        }
    }
}
