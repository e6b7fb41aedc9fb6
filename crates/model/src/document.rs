//! Named Markdown documents on an issue. Every edit is kept as a revision.

use crate::id::{CompanyId, DocumentId, IssueId, RevisionId};
use crate::{actor::Actor, time::Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub id: DocumentId,
    pub company_id: CompanyId,
    pub issue_id: IssueId,
    pub key: String,
    pub created_by: Actor,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub id: RevisionId,
    pub company_id: CompanyId,
    pub document_id: DocumentId,
    /// Counted from 1.
    pub number: u32,
    pub title: Option<String>,
    pub body: String,
    pub change_summary: Option<String>,
    pub author: Actor,
    pub created_at: Timestamp,
}

pub const KEY_MAX: usize = 64;

/// Whether the text matches `[a-z0-9][a-z0-9_-]*` and is short enough.
pub fn is_key(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= KEY_MAX
        && text.starts_with(plain)
        && text.chars().all(|c| plain(c) || c == '_' || c == '-')
}
