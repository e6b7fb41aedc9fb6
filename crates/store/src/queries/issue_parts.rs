//! What hangs on an issue: comments, documents, attachments, work products and holds.

use bulldog_model::document::{Document, Revision};
use bulldog_model::id::{AttachmentId, CompanyId, DocumentId, IssueId};
use bulldog_model::{
    attachment::Attachment, comment::Comment, hold::TreeHold, work_product::WorkProduct,
};

use crate::{Page, Paged, Result, Tx, tx::Conditions};

impl Tx {
    /// `after` is a comment's `seq`. The page goes on from there, in the order asked for.
    pub fn comments(
        &self,
        issue: IssueId,
        newest_first: bool,
        after: Option<u64>,
        page: Page,
    ) -> Result<Paged<Comment>> {
        let (beyond, order) =
            if newest_first { ("seq < ?", "seq DESC") } else { ("seq > ?", "seq") };
        let mut only = Conditions::default();
        only.with("issue_id = ?", &issue);
        only.with_some(beyond, &after);
        self.page(&only.sql(order), &only.params, page)
    }

    pub fn last_comment(&self, issue: IssueId) -> Result<Option<Comment>> {
        self.first("WHERE issue_id = ?1 ORDER BY seq DESC", &[&issue])
    }

    pub fn comment_count(&self, issue: IssueId) -> Result<u32> {
        self.count("comments WHERE issue_id = ?1", &[&issue])
    }

    pub fn documents(&self, issue: IssueId, page: Page) -> Result<Paged<Document>> {
        self.page("WHERE issue_id = ?1 ORDER BY created_at, id", &[&issue], page)
    }

    pub fn document(&self, issue: IssueId, key: &str) -> Result<Option<Document>> {
        self.first("WHERE issue_id = ?1 AND key = ?2", &[&issue, &key])
    }

    pub fn latest_revision(&self, document: DocumentId) -> Result<Option<Revision>> {
        self.first("WHERE document_id = ?1 ORDER BY number DESC", &[&document])
    }

    pub fn revisions(&self, document: DocumentId, page: Page) -> Result<Paged<Revision>> {
        self.page("WHERE document_id = ?1 ORDER BY number DESC", &[&document], page)
    }

    pub fn attachments(&self, issue: IssueId, page: Page) -> Result<Paged<Attachment>> {
        self.page("WHERE issue_id = ?1 ORDER BY created_at, id", &[&issue], page)
    }

    pub fn attachment_ids(&self, company: CompanyId) -> Result<Vec<AttachmentId>> {
        self.column("SELECT id FROM attachments WHERE company_id = ?1", &[&company])
    }

    pub fn work_products(&self, issue: IssueId, page: Page) -> Result<Paged<WorkProduct>> {
        self.page("WHERE issue_id = ?1 ORDER BY created_at, id", &[&issue], page)
    }

    /// Newest first.
    pub fn tree_holds(&self, root: IssueId, page: Page) -> Result<Paged<TreeHold>> {
        self.page("WHERE root_issue_id = ?1 ORDER BY created_at DESC, id DESC", &[&root], page)
    }

    pub fn pause_holds(&self, company: CompanyId) -> Result<Vec<TreeHold>> {
        let rest = "WHERE company_id = ?1 AND mode = 'pause' AND released_at IS NULL ORDER BY id";
        self.select(rest, &[&company])
    }
}
