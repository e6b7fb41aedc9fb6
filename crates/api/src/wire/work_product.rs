//! Work products.

use bulldog_control::work_product::WorkProductChange;
use bulldog_model::id::{CompanyId, IssueId, RunId, WorkProductId};
use bulldog_model::time::Timestamp;
use bulldog_model::work_product::{self, ReviewState, WorkProductKind, WorkProductStatus};
use serde_json::Value;

objects! {
    pub struct WorkProduct {
        pub id: WorkProductId,
        pub company_id: CompanyId,
        pub issue_id: IssueId,
        #[serde(rename = "type")]
        pub kind: WorkProductKind,
        pub provider: String,
        pub title: String,
        pub url: Option<String>,
        pub status: WorkProductStatus,
        pub review_state: ReviewState,
        pub is_primary: bool,
        pub summary: Option<String>,
        pub metadata: Option<Value>,
        pub created_by_run_id: Option<RunId>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }
}

requests! {
    /// `type`, `provider` and `title` are required on creation.
    pub struct WorkProductFields {
        #[serde(rename = "type")]
        pub kind: Option<WorkProductKind>,
        pub provider: Option<String>,
        pub title: Option<String>,
        pub url: Option<Option<String>>,
        pub status: Option<WorkProductStatus>,
        pub review_state: Option<ReviewState>,
        /// An issue has at most one primary product of each type.
        pub is_primary: Option<bool>,
        pub summary: Option<Option<String>>,
        pub metadata: Option<Option<Value>>,
    }
}

impl From<work_product::WorkProduct> for WorkProduct {
    fn from(product: work_product::WorkProduct) -> Self {
        Self {
            id: product.id,
            company_id: product.company_id,
            issue_id: product.issue_id,
            kind: product.kind,
            provider: product.provider,
            title: product.title,
            url: product.url,
            status: product.status,
            review_state: product.review_state,
            is_primary: product.is_primary,
            summary: product.summary,
            metadata: product.metadata,
            created_by_run_id: product.created_by.run(),
            created_at: product.created_at,
            updated_at: product.updated_at,
        }
    }
}

impl From<WorkProductFields> for WorkProductChange {
    fn from(fields: WorkProductFields) -> Self {
        Self {
            kind: fields.kind,
            provider: fields.provider,
            title: fields.title,
            url: fields.url,
            status: fields.status,
            review_state: fields.review_state,
            is_primary: fields.is_primary,
            summary: fields.summary,
            metadata: fields.metadata,
        }
    }
}
