//! Nodes, and the issues that stay on them.

use bulldog_model::id::{CompanyId, IssueId};
use bulldog_model::{node::Node, placement::Stay, run::Run, time::Timestamp};

use crate::{Result, Tx, tx::Dialect, tx::Params};

impl Tx {
    /// The time on the database's own machine, if it has one.
    pub fn clock(&self) -> Result<Option<Timestamp>> {
        let sql = "SELECT CAST(FLOOR(EXTRACT(EPOCH FROM clock_timestamp()) * 1000) AS BIGINT)";
        match self.dialect() {
            Dialect::Sqlite => Ok(None),
            Dialect::Postgres => self.value(sql, &[]),
        }
    }

    pub fn nodes(&self) -> Result<Vec<Node>> {
        self.select("ORDER BY name", &[])
    }

    pub fn lock_node(&self, name: &str) -> Result<Option<Node>> {
        Ok(self.select(&self.locking("WHERE name = ?1", "FOR UPDATE"), &[&name])?.pop())
    }

    /// Keeps the name for this connection, unless another has it.
    pub fn hold_node_name(&self, name: &str) -> Result<bool> {
        let held = "pg_try_advisory_lock(hashtext('bulldog node'), hashtext(?1)) t WHERE t";
        Ok(self.dialect() == Dialect::Sqlite || self.exists(held, &[&name])?)
    }

    /// Those whose agents must be dead by now, or that have none. It leaves out any that is renewing
    /// its lease at this moment, or that another node has found.
    pub fn lock_expired_nodes(&self, now: Timestamp) -> Result<Vec<Node>> {
        let expired = "WHERE gone = 0 AND expires_at < ?1 AND (bound = 1 OR NOT EXISTS
                       (SELECT 1 FROM runs WHERE node = t.name AND status = 'running'))";
        self.select(&self.locking(expired, "FOR UPDATE SKIP LOCKED"), &[&now])
    }

    pub fn delete_node(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM board_tokens WHERE node = ?1", &[&name])?;
        self.execute("DELETE FROM discards WHERE node = ?1", &[&name])?;
        self.delete::<Node>(name.to_owned())
    }

    /// Makes a copy of the records those of the node `new`, which takes the place of `old`.
    /// The other nodes have never heard of the copy, so they are gone from it.
    pub(crate) fn hand_over(&self, old: &str, new: &str) -> Result<()> {
        if old != new {
            self.delete_node(new)?;
        }
        self.execute("UPDATE nodes SET gone = 1, expires_at = 0 WHERE name <> ?1", &[&old])?;
        let own =
            "UPDATE nodes SET name = ?2, bound = 0, draining = 0, expires_at = 0 WHERE name = ?1";
        self.execute(own, &[&old, &new])?;
        for table in ["runs", "stays", "discards", "board_tokens"] {
            self.execute(&format!("UPDATE {table} SET node = ?2 WHERE node = ?1"), &[&old, &new])?;
        }
        Ok(())
    }

    /// For a copy in another home. The workspaces on record are still the old home's, so they are
    /// left with a node that is gone, and issues leave them as they would any such node.
    pub(crate) fn leave_workspaces(&self, node: &str) -> Result<()> {
        const FORMER: &str = "former-home";
        let Some(own) = self.find::<Node>(node.to_owned())? else { return Ok(()) };
        if self.exists("stays WHERE node = ?1", &[&node])? {
            self.delete_node(FORMER)?;
            self.insert(&Node {
                name: FORMER.to_owned(),
                key_hash: String::new(),
                gone: true,
                ..own
            })?;
            let names: Params<'_> = &[&node, &FORMER];
            self.execute("UPDATE stays SET node = ?2, folder = NULL WHERE node = ?1", names)?;
            let unstarted = "node = ?1 AND status = 'running' AND invoked_at IS NULL";
            self.execute(&format!("UPDATE runs SET node = ?2 WHERE {unstarted}"), names)?;
        }
        Ok(())
    }

    /// The companies whose records do not yet agree with what has become of the node.
    pub fn companies_behind(&self, node: &Node) -> Result<Vec<CompanyId>> {
        let stale = "SELECT DISTINCT company_id FROM stays WHERE node = ?1 AND away = ?2";
        let lost = " UNION SELECT company_id FROM runs WHERE node = ?1 AND status = 'running'";
        let sql = format!("{stale}{} ORDER BY 1", if node.gone { lost } else { "" });
        self.column(&sql, &[&node.name, &node.takes_runs()])
    }

    /// Says whether that is news to any of the company's issues.
    pub fn set_away(&self, company: CompanyId, node: &str, away: bool) -> Result<bool> {
        let stale = "WHERE node = ?2 AND away <> ?3 AND company_id = ?1";
        let is_news = self.exists(&format!("stays {stale}"), &[&company, &node, &away])?;
        self.execute(&format!("UPDATE stays SET away = ?3 {stale}"), &[&company, &node, &away])?;
        Ok(is_news)
    }

    pub fn clean_ups_due_on(&self, company: CompanyId, node: &str) -> Result<Vec<IssueId>> {
        let sql = "SELECT s.issue_id FROM stays s JOIN worktrees w ON w.issue_id = s.issue_id
                   WHERE s.node = ?2 AND s.company_id = ?1 AND w.clean_up_due = 1";
        self.column(sql, &[&company, &node])
    }

    /// The newest stay in a project's folder, on a node that takes runs if there is one.
    pub fn stay_in(&self, company: CompanyId, folder: &str) -> Result<Option<Stay>> {
        let rest = "WHERE company_id = ?1 AND folder = ?2 AND away = ?3 ORDER BY issue_id DESC";
        match self.first(rest, &[&company, &folder, &false])? {
            None => self.first(rest, &[&company, &folder, &true]),
            present => Ok(present),
        }
    }

    /// The open issues that cannot leave the node.
    pub fn tied_count_on(&self, node: &str) -> Result<u32> {
        let from = "issue_paths p JOIN stays s ON s.issue_id = p.issue_id WHERE s.node = ?1 AND (s.unsaved = 1 OR s.folder IS NOT NULL)";
        self.count(from, &[&node])
    }

    pub fn runs_with_due_logs(&self, node: &str) -> Result<Vec<Run>> {
        self.select("WHERE node = ?1 AND log_state = 'due'", &[&node])
    }
}
