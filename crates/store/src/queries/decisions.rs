//! Approvals, interactions and conversations.

use bulldog_model::approval::{Approval, ApprovalComment, ApprovalStatus};
use bulldog_model::id::{AgentId, ApprovalId, CompanyId, IssueId};
use bulldog_model::{actor::Actor, decision::Pending, interaction::Interaction, issue::Issue};

use crate::{Page, Paged, Result, Tx, tx::Conditions};

impl Tx {
    /// Newest first.
    pub fn approvals(
        &self,
        company: CompanyId,
        status: Option<ApprovalStatus>,
        page: Page,
    ) -> Result<Paged<Approval>> {
        let mut only = Conditions::default();
        only.with("company_id = ?", &company);
        only.with_some("status = ?", &status);
        self.page(&only.sql("id DESC"), &only.params, page)
    }

    pub fn approvals_on(&self, issue: IssueId, page: Page) -> Result<Paged<Approval>> {
        let rest =
            "JOIN approval_issues l ON l.approval_id = t.id WHERE l.issue_id = ?1 ORDER BY l.seq";
        self.page(rest, &[&issue], page)
    }

    pub fn hire_approval(&self, agent: AgentId) -> Result<Option<Approval>> {
        self.first("WHERE hire = ?1", &[&agent])
    }

    /// In the order in which they were linked.
    pub fn issues_of_approval(&self, approval: ApprovalId) -> Result<Vec<IssueId>> {
        let sql = "SELECT issue_id FROM approval_issues WHERE approval_id = ?1 ORDER BY seq";
        self.column(sql, &[&approval])
    }

    pub fn link_approval(&self, approval: ApprovalId, issue: IssueId, seq: u64) -> Result<()> {
        let sql = "INSERT INTO approval_issues (approval_id, issue_id, seq) VALUES (?1, ?2, ?3)";
        self.execute(sql, &[&approval, &issue, &seq])
    }

    pub fn unlink_approval(&self, approval: ApprovalId, issue: IssueId) -> Result<()> {
        let sql = "DELETE FROM approval_issues WHERE approval_id = ?1 AND issue_id = ?2";
        self.execute(sql, &[&approval, &issue])
    }

    pub fn approval_comments(&self, id: ApprovalId, page: Page) -> Result<Paged<ApprovalComment>> {
        self.page("WHERE approval_id = ?1 ORDER BY seq", &[&id], page)
    }

    /// Oldest first, as is the next.
    pub fn interactions(&self, issue: IssueId, page: Page) -> Result<Paged<Interaction>> {
        self.page("WHERE issue_id = ?1 ORDER BY id", &[&issue], page)
    }

    pub fn pending_interactions(&self, company: CompanyId) -> Result<Vec<Interaction>> {
        self.select("WHERE company_id = ?1 AND status = 'pending' ORDER BY id", &[&company])
    }

    /// Newest first.
    pub fn interactions_of(&self, company: CompanyId, page: Page) -> Result<Paged<Interaction>> {
        self.page("WHERE company_id = ?1 ORDER BY id DESC", &[&company], page)
    }

    /// The newest that this person began with the agent, an open one first.
    pub fn conversation(&self, agent: AgentId, person: &Actor) -> Result<Option<Issue>> {
        let rest = "WHERE assignee_agent_id = ?1 AND conversation = 1 AND created_by = ?2
                    ORDER BY closed_at IS NULL DESC, id DESC";
        self.first(rest, &[&agent, person])
    }

    /// All that the issue waits to have decided, oldest first.
    pub fn pending_on(&self, issue: IssueId) -> Result<Vec<Pending>> {
        let sql = "SELECT id, CAST(0 AS BIGINT) FROM interactions WHERE issue_id = ?1 AND status = 'pending'
                   UNION ALL SELECT a.id, 1 FROM approval_issues l JOIN approvals a ON a.id = l.approval_id
                   WHERE l.issue_id = ?1 AND a.status = 'pending' ORDER BY 1";
        self.rows(sql, &[&issue], |row| {
            Ok(match (row.take::<uuid::Uuid>()?, row.take()?) {
                (id, true) => Pending::Approval(id.into()),
                (id, false) => Pending::Interaction(id.into()),
            })
        })
    }
}
