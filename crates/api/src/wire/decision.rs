//! Whatever waits for a decision, in one form, and conversations.

use bulldog_control::decision::{RequestView, Verdict};
use bulldog_model::decision::{RequestKind, RequestStatus, Stance};
use bulldog_model::{id::IssueKey, time::Timestamp};
use uuid::Uuid;

use super::{Comment, Issue};

objects! {
    pub struct DecisionRequest {
        /// That of the approval, of the interaction or, for a review, of the issue.
        pub id: Uuid,
        /// The end of its id or, for a review, the issue's key.
        pub name: String,
        pub kind: RequestKind,
        pub status: RequestStatus,
        pub title: String,
        pub details: Vec<String>,
        pub asked_by: String,
        pub asked_of: String,
        pub issues: Vec<IssueKey>,
        pub since: Timestamp,
        pub decided_by: Option<String>,
        /// The decider's note, or the answer.
        pub outcome: Vec<String>,
    }

    pub struct NewDecision {
        pub verdict: Stance,
        /// A note or, for `answer`, one text for each question. An option's label picks it.
        #[serde(default)]
        pub words: Vec<String>,
        /// The ids of the options or suggested tasks to approve. By default, all.
        pub only: Option<Vec<String>>,
    }

    pub struct Said {
        /// The conversation. The reply comes as a comment on it.
        pub issue: Issue,
        pub comment: Comment,
    }
}

impl DecisionRequest {
    /// One sentence on how it has just been decided.
    pub fn in_words(&self) -> String {
        let said = self.outcome.join("; ");
        match self.status {
            RequestStatus::Answered => format!("Answered: {said}"),
            RequestStatus::RevisionRequested => {
                format!("Sent back to {}: {}", self.asked_by, self.title)
            }
            RequestStatus::Approved => format!("Approved: {}", self.title),
            RequestStatus::Rejected => format!("Rejected: {}", self.title),
            RequestStatus::Pending | RequestStatus::Withdrawn => {
                format!("It is {}: {}", self.status, self.title)
            }
        }
    }
}

impl From<RequestView> for DecisionRequest {
    fn from(view: RequestView) -> Self {
        Self {
            id: view.subject.id(),
            name: view.name,
            kind: view.kind,
            status: view.status,
            title: view.title,
            details: view.details,
            asked_by: view.asked_by,
            asked_of: view.asked_of,
            issues: view.issues,
            since: view.since,
            decided_by: view.decided_by,
            outcome: view.outcome,
        }
    }
}

impl From<NewDecision> for Verdict {
    fn from(NewDecision { verdict, words, only }: NewDecision) -> Self {
        Self { stance: verdict, words, only }
    }
}
