//! Attachments.

use bulldog_model::id::{AgentId, AttachmentId, CompanyId, IssueId, UserId};
use bulldog_model::{attachment, time::Timestamp};

objects! {
    pub struct Attachment {
        pub id: AttachmentId,
        pub company_id: CompanyId,
        pub issue_id: IssueId,
        pub original_filename: String,
        pub content_type: String,
        pub byte_size: u64,
        /// In hex.
        pub sha256: String,
        pub content_path: String,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }
}

impl From<attachment::Attachment> for Attachment {
    fn from(file: attachment::Attachment) -> Self {
        Self {
            id: file.id,
            company_id: file.company_id,
            issue_id: file.issue_id,
            original_filename: file.filename,
            content_type: file.content_type,
            byte_size: file.byte_size,
            sha256: file.sha256,
            content_path: format!("/api/attachments/{}/content", file.id),
            created_by_agent_id: file.created_by.agent(),
            created_by_user_id: file.created_by.person().cloned(),
            created_at: file.created_at,
            updated_at: file.created_at,
        }
    }
}
