//! Stored next paths.

use bulldog_model::id::{CompanyId, IssueId};
use bulldog_model::path::{PathKind, StoredPath};
use bulldog_model::{time::Timestamp, wait::Wait};

use crate::{Result, Tx, tx::Row};

impl Tx {
    pub fn paths_of_kind(&self, company: CompanyId, kind: PathKind) -> Result<Vec<StoredPath>> {
        self.select("WHERE company_id = ?1 AND kind = ?2 ORDER BY issue_id", &[&company, &kind])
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

    pub fn remember_wait(&self, company: CompanyId, wait: &Wait) -> Result<()> {
        self.execute(
            "INSERT INTO past_waits (company_id, issue_id, agent_id, path, since, until)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            &[&company, &wait.issue_id, &wait.agent_id, &wait.path, &wait.since, &wait.until],
        )
    }

    /// Those that still go on, as if they ended `now`, and those that have ended since `from`.
    /// At most `limit` of each.
    pub fn waits(
        &self,
        company: CompanyId,
        (from, now): (Timestamp, Timestamp),
        limit: u32,
    ) -> Result<Vec<Wait>> {
        let read = |row: &mut Row<'_>| {
            Ok(Wait {
                issue_id: row.take()?,
                agent_id: row.take()?,
                path: row.take()?,
                since: row.take()?,
                until: row.take()?,
            })
        };
        let present = "SELECT p.issue_id, i.assignee_agent_id, p.path, p.since, CAST(?2 AS BIGINT)
             FROM issue_paths p JOIN issues i ON i.id = p.issue_id
             WHERE p.company_id = ?1 AND i.assignee_agent_id IS NOT NULL
               AND p.kind IN ('escalated', 'held', 'queued', 'scheduled', 'waiting', 'with_person')
             LIMIT ?3";
        let past = "SELECT issue_id, agent_id, path, since, until FROM past_waits
                    WHERE company_id = ?1 AND until >= ?2 ORDER BY until DESC LIMIT ?3";
        let mut waits = self.rows(present, &[&company, &now, &limit], read)?;
        waits.extend(self.rows(past, &[&company, &from, &limit], read)?);
        Ok(waits)
    }

    pub fn closed_issues_with_paths(&self, company: CompanyId) -> Result<Vec<IssueId>> {
        self.column(
            "SELECT i.id FROM issue_paths p JOIN issues i ON i.id = p.issue_id
             WHERE p.company_id = ?1 AND i.closed_at IS NOT NULL",
            &[&company],
        )
    }
}
