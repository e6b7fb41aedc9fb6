//! Wakeups, outages, and everything else that falls due.

use bulldog_model::id::{AgentId, BudgetId, CompanyId, IssueId, OutageId, RunId, TriggerId};
use bulldog_model::{outage::Outage, time::Timestamp, wakeup::Wakeup};

use crate::{Result, Tx};

/// Something whose time has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    Outage(OutageId),
    /// The period of a budget that holds work.
    Budget(BudgetId),
    Monitor(IssueId),
    /// A wakeup on the issue, or the next step of its delivery.
    Issue(IssueId),
    /// A wakeup of the agent that is for no issue.
    AgentWakeup(AgentId),
    Timer(AgentId),
    /// A routine's schedule.
    Trigger(TriggerId),
    /// A queued run that was kept back for a while.
    Run(RunId),
}

impl Tx {
    /// Oldest first, as are the three below.
    pub fn open_wakeups_on(&self, issue: IssueId) -> Result<Vec<Wakeup>> {
        self.select("WHERE issue_id = ?1 AND outcome IS NULL ORDER BY seq", &[&issue])
    }

    pub fn open_wakeups_of(&self, agent: AgentId) -> Result<Vec<Wakeup>> {
        self.select("WHERE agent_id = ?1 AND outcome IS NULL ORDER BY seq", &[&agent])
    }

    pub fn open_wakeups_for(&self, run: RunId) -> Result<Vec<Wakeup>> {
        self.select("WHERE run_id = ?1 AND outcome IS NULL ORDER BY seq", &[&run])
    }

    pub fn open_wakeups_in(&self, company: CompanyId) -> Result<Vec<Wakeup>> {
        self.select("WHERE company_id = ?1 AND outcome IS NULL ORDER BY seq", &[&company])
    }

    pub fn outages(&self, company: CompanyId) -> Result<Vec<Outage>> {
        self.select("WHERE company_id = ?1 ORDER BY since, id", &[&company])
    }

    pub fn next_due_time(&self) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT MIN(at) FROM (
                SELECT MIN(until) AS at FROM outages
                UNION ALL SELECT MIN(frees_at) FROM budgets WHERE frees_at IS NOT NULL
                UNION ALL SELECT MIN(monitor_at) FROM issues WHERE monitor_at IS NOT NULL
                UNION ALL SELECT MIN(delivery_at) FROM issues WHERE delivery_at IS NOT NULL
                UNION ALL SELECT MIN(due_at) FROM wakeups WHERE due_at IS NOT NULL AND outcome IS NULL
                UNION ALL SELECT MIN(not_before) FROM runs WHERE status = 'queued' AND not_before IS NOT NULL
                UNION ALL SELECT MIN(next_timer_at) FROM agents WHERE next_timer_at IS NOT NULL
                UNION ALL SELECT MIN(next_at) FROM routine_triggers WHERE next_at IS NOT NULL
            ) soonest",
            &[],
        )
    }

    pub fn due(&self, now: Timestamp) -> Result<Vec<(CompanyId, Due)>> {
        let mut due = Vec::new();
        let sql = "SELECT company_id, id FROM outages WHERE until <= ?1";
        due.extend(self.rows(sql, &[&now], |row| Ok((row.take()?, Due::Outage(row.take()?))))?);
        let sql = "SELECT company_id, id FROM budgets WHERE frees_at <= ?1";
        due.extend(self.rows(sql, &[&now], |row| Ok((row.take()?, Due::Budget(row.take()?))))?);
        let sql = "SELECT company_id, id FROM issues WHERE monitor_at <= ?1";
        due.extend(self.rows(sql, &[&now], |row| Ok((row.take()?, Due::Monitor(row.take()?))))?);
        let sql = "SELECT company_id, id FROM issues WHERE delivery_at <= ?1";
        due.extend(self.rows(sql, &[&now], |row| Ok((row.take()?, Due::Issue(row.take()?))))?);
        let sql = "SELECT company_id, id FROM agents WHERE next_timer_at <= ?1";
        due.extend(self.rows(sql, &[&now], |row| Ok((row.take()?, Due::Timer(row.take()?))))?);
        let sql = "SELECT company_id, id FROM routine_triggers WHERE next_at <= ?1";
        due.extend(self.rows(sql, &[&now], |row| Ok((row.take()?, Due::Trigger(row.take()?))))?);
        let sql = "SELECT company_id, id FROM runs WHERE status = 'queued' AND not_before <= ?1";
        due.extend(self.rows(sql, &[&now], |row| Ok((row.take()?, Due::Run(row.take()?))))?);
        let sql = "SELECT company_id, agent_id, issue_id FROM wakeups
                   WHERE due_at <= ?1 AND outcome IS NULL";
        due.extend(self.rows(sql, &[&now], |row| {
            let (company, agent, issue) = (row.take()?, row.take()?, row.take::<Option<_>>()?);
            Ok((company, issue.map_or(Due::AgentWakeup(agent), Due::Issue)))
        })?);
        due.sort();
        due.dedup();
        Ok(due)
    }
}
