//! The body of every reply whose status is 400 or more.

use std::fmt;

use bulldog_model::id::{AgentId, IssueId, RevisionId, RunId};
use bulldog_model::{issue::IssueStatus, refusal};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Comment;

objects! {
    pub struct Error {
        /// The cause, in words.
        pub error: String,
        /// Stable, for programs to match on.
        pub code: String,
        /// What the caller can do about it.
        pub hint: String,
        pub details: Option<ErrorDetails>,
    }

    pub struct FieldProblem {
        /// Leads to a field of the body, a parameter or a header. Empty is the whole body.
        pub path: Vec<PathStep>,
        pub code: String,
        pub message: String,
    }

    /// The state of an issue that the caller could not take or change.
    pub struct Ownership {
        pub issue_id: IssueId,
        pub status: IssueStatus,
        pub assignee_agent_id: Option<AgentId>,
        pub checkout_run_id: Option<RunId>,
        pub execution_run_id: Option<RunId>,
        /// The name of the agent whose run has the issue, or else of its assignee.
        pub holder: String,
    }

    #[serde(untagged)]
    pub enum PathStep {
        Key(String),
        Index(usize),
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum ErrorDetails {
    Fields(Vec<FieldProblem>),
    Ownership(Ownership),
    #[serde(rename_all = "camelCase")]
    Blockers {
        unresolved_blocker_issue_ids: Vec<IssueId>,
    },
    Unread {
        comments: Vec<Comment>,
    },
    #[serde(rename_all = "camelCase")]
    Revision {
        #[schema(required)]
        current_revision_id: Option<RevisionId>,
    },
}

impl Error {
    pub(crate) fn new(code: &str, error: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { error: error.into(), code: code.to_owned(), hint: hint.into(), details: None }
    }

    pub(crate) fn about(problem: FieldProblem, code: &str, hint: impl Into<String>) -> Self {
        let error = Self::new(code, problem.to_string(), hint);
        Self { details: Some(ErrorDetails::Fields(vec![problem])), ..error }
    }

    /// The comments in an `unread_comments` refusal.
    pub fn unread_comments(&self) -> &[Comment] {
        match &self.details {
            Some(ErrorDetails::Unread { comments }) => comments,
            _ => &[],
        }
    }
}

impl fmt::Display for FieldProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            f.write_str("body")?;
        }
        for (position, step) in self.path.iter().enumerate() {
            match step {
                PathStep::Key(key) if position == 0 => f.write_str(key)?,
                PathStep::Key(key) => write!(f, ".{key}")?,
                PathStep::Index(index) => write!(f, "[{index}]")?,
            }
        }
        write!(f, ": {}", self.message)
    }
}

impl From<&refusal::Ownership> for Ownership {
    fn from(state: &refusal::Ownership) -> Self {
        Self {
            issue_id: state.issue_id,
            status: state.status,
            assignee_agent_id: state.assignee_agent_id,
            checkout_run_id: state.checkout_run_id,
            execution_run_id: state.execution_run_id,
            holder: state.holder_name.clone(),
        }
    }
}
