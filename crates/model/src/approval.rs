//! Approvals: requests that only a person can grant.

use serde_json::Value;

use crate::id::{AgentId, ApprovalId, CommentId, CompanyId, UserId};
use crate::{actor::Actor, text, time::Timestamp, words};

words! {
    pub enum ApprovalKind { HireAgent, ApproveCeoStrategy, BudgetOverrideRequired, RequestBoardApproval }
}

words! {
    pub enum ApprovalStatus { Pending, RevisionRequested, Approved, Rejected, Cancelled }
}

impl ApprovalStatus {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::RevisionRequested)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Approval {
    pub id: ApprovalId,
    pub company_id: CompanyId,
    pub kind: ApprovalKind,
    pub status: ApprovalStatus,
    /// The requester's own words. For a hire, Bulldog's account of the agent.
    pub payload: Value,
    pub requested_by: Actor,
    /// The person who is asked. Any other who may decide can.
    pub asked: UserId,
    /// The agent that a yes employs, and a no terminates.
    pub hire: Option<AgentId>,
    pub decision_note: Option<String>,
    pub decided_by: Option<UserId>,
    pub decided_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Approval {
    /// A hire may come with a command that the server is to run.
    pub fn needs_an_owner(&self) -> bool {
        self.hire.is_some()
    }

    /// What is asked, on one line.
    pub fn title(&self) -> String {
        let said = ["title", "summary", "name", "plan", "reason"]
            .into_iter()
            .find_map(|key| self.payload[key].as_str());
        let what = text::gist(&said.map_or_else(|| self.payload.to_string(), str::to_owned), 200);
        if self.kind == ApprovalKind::HireAgent { format!("hire {what}") } else { what }
    }

    /// Every field of the payload that has a value.
    pub fn details(&self) -> Vec<String> {
        let line = |(name, value): (&String, &Value)| match value {
            Value::Null => None,
            value => Some(format!("{name}: {}", text::of_json(value))),
        };
        self.payload.as_object().into_iter().flatten().filter_map(line).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ApprovalComment {
    pub id: CommentId,
    pub company_id: CompanyId,
    pub approval_id: ApprovalId,
    pub seq: u64,
    pub author: Actor,
    pub body: String,
    pub created_at: Timestamp,
}
