//! Files attached to an issue. The bytes are kept outside the database.

use crate::id::{AttachmentId, CompanyId, IssueId};
use crate::{actor::Actor, time::Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub id: AttachmentId,
    pub company_id: CompanyId,
    pub issue_id: IssueId,
    pub filename: String,
    pub content_type: String,
    pub byte_size: u64,
    pub sha256: String,
    pub created_by: Actor,
    pub created_at: Timestamp,
}
