//! Agents, their revisions and their provider sessions.

use bulldog_model::agent::{Agent, ConfigRevision};
use bulldog_model::id::{AgentId, CompanyId, IssueId};
use bulldog_model::session::Session;

use crate::{Page, Paged, Result, Tx};

impl Tx {
    /// Leaves out the terminated, as do the two below.
    pub fn agents(&self, company: CompanyId, page: Page) -> Result<Paged<Agent>> {
        let rest = "WHERE company_id = ?1 AND standing <> 'terminated' ORDER BY created_at, id";
        self.page(rest, &[&company], page)
    }

    pub fn agent_named(&self, company: CompanyId, url_key: &str) -> Result<Option<Agent>> {
        let rest = "WHERE company_id = ?1 AND url_key = ?2 AND standing <> 'terminated'";
        self.first(rest, &[&company, &url_key])
    }

    pub fn reports_of(&self, manager: AgentId) -> Result<Vec<Agent>> {
        self.select("WHERE reports_to = ?1 AND standing <> 'terminated' ORDER BY id", &[&manager])
    }

    /// Counts the terminated too.
    pub fn has_reports(&self, manager: AgentId) -> Result<bool> {
        self.exists("agents WHERE reports_to = ?1", &[&manager])
    }

    pub fn config_revisions(&self, agent: AgentId, page: Page) -> Result<Paged<ConfigRevision>> {
        self.page("WHERE agent_id = ?1 ORDER BY seq DESC", &[&agent], page)
    }

    pub fn session(&self, agent: AgentId, issue: IssueId) -> Result<Option<Session>> {
        self.first("WHERE agent_id = ?1 AND issue_id = ?2", &[&agent, &issue])
    }

    /// Newest first.
    pub fn sessions(&self, agent: AgentId, page: Page) -> Result<Paged<Session>> {
        self.page("WHERE agent_id = ?1 ORDER BY updated_at DESC, issue_id", &[&agent], page)
    }

    /// Says whether there were any.
    pub fn delete_sessions_on(&self, issue: IssueId) -> Result<bool> {
        let sql = "DELETE FROM sessions WHERE issue_id = ?1 RETURNING agent_id";
        Ok(!self.column::<AgentId>(sql, &[&issue])?.is_empty())
    }

    pub fn delete_session(&self, agent: AgentId, issue: IssueId) -> Result<()> {
        self.execute(
            "DELETE FROM sessions WHERE agent_id = ?1 AND issue_id = ?2",
            &[&agent, &issue],
        )
    }
}
