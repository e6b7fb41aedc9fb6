//! Stored next paths.

use bulldog_model::id::{CompanyId, IssueId};
use bulldog_model::path::{PathKind, StoredPath};

use crate::{Result, Tx};

impl Tx {
    pub fn paths_of_kind(&self, company: CompanyId, kind: PathKind) -> Result<Vec<StoredPath>> {
        self.select("WHERE company_id = ?1 AND kind = ?2 ORDER BY issue_id", &[&company, &kind])
    }

    pub fn path_counts(&self, company: CompanyId) -> Result<Vec<(PathKind, u32)>> {
        let sql = "SELECT kind, COUNT(*) FROM issue_paths WHERE company_id = ?1 GROUP BY kind";
        self.rows(sql, &[&company], |row| Ok((row.take()?, row.take()?)))
    }

    pub fn is_waited_on(&self, issue: IssueId) -> Result<bool> {
        self.exists("issue_paths WHERE waits_on = ?1", &[&issue])
    }

    /// The issues along an issue's chain of waits, itself first and the root last. A chain that
    /// loops ends before it repeats.
    pub fn wait_chain(&self, issue: IssueId) -> Result<Vec<IssueId>> {
        let sql = "WITH RECURSIVE chain (issue_id, waits_on) AS (
            SELECT issue_id, waits_on FROM issue_paths WHERE issue_id = ?1
            UNION SELECT p.issue_id, p.waits_on FROM issue_paths p JOIN chain ON p.issue_id = chain.waits_on
        ) SELECT issue_id, waits_on FROM chain";
        let links = self.rows(sql, &[&issue], |row| Ok((row.take()?, row.take()?)))?;
        let mut links: std::collections::HashMap<IssueId, Option<IssueId>> =
            links.into_iter().collect();
        let mut next = Some(issue);
        let follow = || {
            next.and_then(|id| links.remove(&id).map(|on| (id, on))).map(|(id, on)| {
                next = on;
                id
            })
        };
        Ok(std::iter::from_fn(follow).collect())
    }

    pub fn closed_issues_with_paths(&self, company: CompanyId) -> Result<Vec<IssueId>> {
        self.column(
            "SELECT i.id FROM issue_paths p JOIN issues i ON i.id = p.issue_id
             WHERE p.company_id = ?1 AND i.closed_at IS NOT NULL",
            &[&company],
        )
    }
}
