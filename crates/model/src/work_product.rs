//! Results of an issue that live somewhere else: a branch, a pull request, a preview.

use crate::id::{CompanyId, IssueId, WorkProductId};
use crate::{actor::Actor, time::Timestamp, words};

words! {
    pub enum WorkProductKind {
        PullRequest, Branch, Commit, PreviewUrl, RuntimeService, Artifact, Document,
    }
}

words! {
    #[derive(Default)]
    pub enum WorkProductStatus {
        #[default] Active,
        Draft, ReadyForReview, Approved, ChangesRequested, Merged, Closed, Failed, Archived,
    }
}

words! {
    #[derive(Default)]
    pub enum ReviewState { #[default] None, NeedsBoardReview, Approved, ChangesRequested }
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorkProduct {
    pub id: WorkProductId,
    pub company_id: CompanyId,
    pub issue_id: IssueId,
    pub kind: WorkProductKind,
    pub provider: String,
    pub title: String,
    pub url: Option<String>,
    pub status: WorkProductStatus,
    pub review_state: ReviewState,
    pub is_primary: bool,
    pub summary: Option<String>,
    /// The caller's own data, which Bulldog never reads.
    pub metadata: Option<serde_json::Value>,
    pub created_by: Actor,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}
