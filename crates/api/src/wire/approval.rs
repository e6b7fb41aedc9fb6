//! Approvals and hires.

use bulldog_control::{self as control, Query};
use bulldog_model::approval::{self, ApprovalKind, ApprovalStatus};
use bulldog_model::id::{AgentId, ApprovalId, CommentId, CompanyId, IssueId, UserId};
use bulldog_model::time::Timestamp;
use serde_json::{Map, Value, json};

use super::Agent;

objects! {
    pub struct Approval {
        pub id: ApprovalId,
        pub company_id: CompanyId,
        #[serde(rename = "type")]
        pub kind: ApprovalKind,
        pub status: ApprovalStatus,
        pub payload: Value,
        pub requested_by_agent_id: Option<AgentId>,
        pub requested_by_user_id: Option<UserId>,
        pub decision_note: Option<String>,
        pub decided_by_user_id: Option<UserId>,
        pub decided_at: Option<Timestamp>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct NewApproval {
        /// `hire_agent` is refused: a hire is proposed at `agent-hires`.
        #[serde(rename = "type")]
        pub kind: ApprovalKind,
        /// Any object. Lists show its `title` or `summary`.
        pub payload: Map<String, Value>,
        /// These wait for the decision.
        #[serde(default)]
        pub issue_ids: Vec<IssueId>,
    }

    pub struct ApprovalNote {
        pub decision_note: Option<String>,
    }

    pub struct Resubmission {
        /// Without it, the request is made again as it was.
        pub payload: Option<Map<String, Value>>,
    }

    pub struct ApprovalLink {
        pub approval_id: ApprovalId,
    }

    pub struct ApprovalComment {
        pub id: CommentId,
        pub company_id: CompanyId,
        pub approval_id: ApprovalId,
        pub body: String,
        pub author_name: String,
        pub author_agent_id: Option<AgentId>,
        pub author_user_id: Option<UserId>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct Hired {
        pub agent: Agent,
        /// Present if the agent waits for it.
        pub approval: Option<Approval>,
    }
}

impl NewApproval {
    /// A request in words, whose first line is its title.
    pub fn in_words(request: &str, issue: Option<IssueId>) -> Self {
        let (kind, issue_ids) = (ApprovalKind::RequestBoardApproval, Vec::from_iter(issue));
        Self { kind, payload: payload(request), issue_ids }
    }
}

impl Resubmission {
    pub fn in_words(request: Option<&str>) -> Self {
        Self { payload: request.map(payload) }
    }
}

fn payload(request: &str) -> Map<String, Value> {
    let request = request.trim();
    let (title, rest) = request.split_once('\n').unwrap_or((request, ""));
    let parts = [("title", title.trim()), ("summary", rest.trim())].into_iter();
    parts.filter(|(_, it)| !it.is_empty()).map(|(key, it)| (key.to_owned(), json!(it))).collect()
}

impl From<approval::Approval> for Approval {
    fn from(approval: approval::Approval) -> Self {
        Self {
            id: approval.id,
            company_id: approval.company_id,
            kind: approval.kind,
            status: approval.status,
            payload: approval.payload,
            requested_by_agent_id: approval.requested_by.agent(),
            requested_by_user_id: approval.requested_by.person().cloned(),
            decision_note: approval.decision_note,
            decided_by_user_id: approval.decided_by,
            decided_at: approval.decided_at,
            created_at: approval.created_at,
            updated_at: approval.updated_at,
        }
    }
}

impl ApprovalComment {
    pub(crate) fn new(q: &Query<'_>, comment: approval::ApprovalComment) -> control::Result<Self> {
        Ok(Self {
            id: comment.id,
            company_id: comment.company_id,
            approval_id: comment.approval_id,
            body: comment.body,
            author_name: control::comment::author_name(q, &comment.author)?,
            author_agent_id: comment.author.agent(),
            author_user_id: comment.author.person().cloned(),
            created_at: comment.created_at,
            updated_at: comment.created_at,
        })
    }
}

#[derive(serde::Serialize, utoipa::ToSchema)]
pub struct LinkedApprovals(pub Vec<Approval>);
