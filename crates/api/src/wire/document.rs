//! Documents on an issue, and their revisions.

use bulldog_control::document::{DocumentEdit, DocumentView};
use bulldog_model::id::{AgentId, CompanyId, DocumentId, IssueId, RevisionId, UserId};
use bulldog_model::{document, time::Timestamp};

/// The document that is shown inside its issue.
pub(crate) const PLAN_KEY: &str = "plan";

objects! {
    pub struct Document {
        #[serde(flatten)]
        pub summary: DocumentSummary,
        pub body: String,
    }

    pub struct DocumentSummary {
        pub id: DocumentId,
        pub company_id: CompanyId,
        pub issue_id: IssueId,
        pub key: String,
        pub title: Option<String>,
        pub format: DocumentFormat,
        pub latest_revision_id: RevisionId,
        pub latest_revision_number: u32,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct DocumentRevision {
        pub id: RevisionId,
        pub company_id: CompanyId,
        pub document_id: DocumentId,
        pub revision_number: u32,
        pub title: Option<String>,
        pub body: String,
        pub change_summary: Option<String>,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub created_at: Timestamp,
    }

    #[derive(Default)]
    pub struct PutDocument {
        #[serde(default)]
        pub format: DocumentFormat,
        pub body: String,
        /// Left out, the last title stays.
        pub title: Option<String>,
        pub change_summary: Option<String>,
        /// Must be the latest revision, and null for a new document.
        pub base_revision_id: Option<RevisionId>,
    }
}

words! {
    #[derive(Default)]
    pub enum DocumentFormat { #[default] Markdown }
}

impl From<&DocumentView> for DocumentSummary {
    fn from(DocumentView { document, latest }: &DocumentView) -> Self {
        Self {
            id: document.id,
            company_id: document.company_id,
            issue_id: document.issue_id,
            key: document.key.clone(),
            title: latest.title.clone(),
            format: DocumentFormat::Markdown,
            latest_revision_id: latest.id,
            latest_revision_number: latest.number,
            created_by_agent_id: document.created_by.agent(),
            created_by_user_id: document.created_by.person().cloned(),
            created_at: document.created_at,
            updated_at: latest.created_at,
        }
    }
}

impl From<DocumentView> for Document {
    fn from(view: DocumentView) -> Self {
        Self { summary: (&view).into(), body: view.latest.body }
    }
}

impl From<document::Revision> for DocumentRevision {
    fn from(revision: document::Revision) -> Self {
        Self {
            id: revision.id,
            company_id: revision.company_id,
            document_id: revision.document_id,
            revision_number: revision.number,
            title: revision.title,
            body: revision.body,
            change_summary: revision.change_summary,
            created_by_agent_id: revision.author.agent(),
            created_by_user_id: revision.author.person().cloned(),
            created_at: revision.created_at,
        }
    }
}

impl From<PutDocument> for DocumentEdit {
    fn from(
        PutDocument { body, title, change_summary, base_revision_id, .. }: PutDocument,
    ) -> Self {
        Self { body, title, change_summary, base_revision_id }
    }
}
