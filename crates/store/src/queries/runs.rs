//! Runs and their locks.

use std::{collections::HashMap, time::Duration};

use bulldog_model::id::{AgentId, CompanyId, GoalId, IssueId, ProjectId, RunId};
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::time::Timestamp;
use bulldog_model::{brief::Brief, checkout::Holder, checkout::Lock, issue::Priority};
use bulldog_model::{callback::Callback, delivery::Job, worktree::Repository};

use crate::tx::{Conditions, Row};
use crate::{Page, Paged, Result, Tx};

/// The cross join makes SQLite start from the locks, and not from all live runs.
const HOLDERS: &str =
    "SELECT l.issue_id, r.id, r.agent_id, l.grip FROM issue_locks l CROSS JOIN runs r
                       WHERE r.id = l.run_id AND r.status IN ('queued', 'running') AND l.issue_id";

#[derive(Clone, Debug, Default)]
pub struct RunFilter {
    pub agent: Option<AgentId>,
    /// Runs that were started for the issue, or that checked it out.
    pub issue: Option<IssueId>,
    /// Only queued and running ones.
    pub live: bool,
    /// Also the runs with no agent in them, which verify, merge and clean up.
    pub jobs: bool,
    /// Only those that failed or made no progress.
    pub fruitless: bool,
    pub ended_since: Option<Timestamp>,
    /// These three go by what the run's usage was booked to.
    pub project: Option<ProjectId>,
    pub goal: Option<GoalId>,
    pub model: Option<String>,
}

/// A queued run that no lasting cause is known to hold back.
#[derive(Clone, Copy, Debug)]
pub struct Startable {
    pub run: RunId,
    pub company: CompanyId,
    pub agent: AgentId,
    pub job: Job,
    /// Its issue stays on another node, which takes runs.
    pub elsewhere: bool,
}

impl Tx {
    /// Newest first.
    pub fn runs(&self, company: CompanyId, filter: &RunFilter, page: Page) -> Result<Paged<Run>> {
        let mut only = Conditions::default();
        only.with("company_id = ?", &company);
        only.with_some("agent_id = ?", &filter.agent);
        only.with_some(
            "id IN (SELECT id FROM runs WHERE issue_id = ?
                    UNION ALL SELECT run_id FROM run_checkouts WHERE issue_id = ?)",
            &filter.issue,
        );
        only.with_some("id IN (SELECT run_id FROM spend WHERE project_id = ?)", &filter.project);
        only.with_some("id IN (SELECT run_id FROM spend WHERE goal_id = ?)", &filter.goal);
        only.with_some("id IN (SELECT run_id FROM spend WHERE model = ?)", &filter.model);
        only.with_some(
            "id IN (SELECT id FROM runs WHERE outcome IS NOT NULL AND finished_at >= ?
                    AND agent_id IN (SELECT id FROM agents))",
            &filter.ended_since,
        );
        if filter.fruitless {
            only.plain("fruitless = 1");
        }
        if !filter.jobs {
            only.plain("job = 'agent'");
        }
        if filter.live {
            only.with(
                "id IN (SELECT id FROM runs WHERE company_id = ? AND status = 'queued'
                        UNION ALL SELECT id FROM runs WHERE company_id = ? AND status = 'running')",
                &company,
            );
        }
        // For a short set of ids, sorting beats walking the company's history in order.
        let few = filter.live || filter.issue.is_some() || filter.ended_since.is_some();
        let order = if few { "seq + 0 DESC" } else { "seq DESC" };
        self.page(&only.sql(order), &only.params, page)
    }

    /// The agents' runs on the issue that have ended after a claim, newest first.
    pub fn finished_runs_on(&self, issue: IssueId, limit: u32) -> Result<Vec<Run>> {
        let rest = "WHERE issue_id = ?1 AND outcome IS NOT NULL AND job = 'agent' ORDER BY seq DESC LIMIT ?2";
        self.select(rest, &[&issue, &limit])
    }

    /// The agent's runs that have ended after a claim, the last to end first.
    pub fn finished_runs_of(&self, agent: AgentId, limit: u32) -> Result<Vec<Run>> {
        let rest = "WHERE agent_id = ?1 AND outcome IS NOT NULL AND job = 'agent'
                    ORDER BY finished_at DESC, seq DESC LIMIT ?2";
        self.select(rest, &[&agent, &limit])
    }

    /// Oldest first.
    pub fn queued_runs_on(&self, issue: IssueId) -> Result<Vec<Run>> {
        self.select("WHERE issue_id = ?1 AND status = 'queued' ORDER BY seq + 0", &[&issue])
    }

    pub fn queued_run_without_issue(&self, agent: AgentId) -> Result<Option<Run>> {
        self.first("WHERE agent_id = ?1 AND status = 'queued' AND issue_id IS NULL", &[&agent])
    }

    /// The longest in the queue first.
    pub fn queued_runs(&self, company: CompanyId) -> Result<Vec<Run>> {
        self.select(
            "WHERE company_id = ?1 AND status = 'queued' ORDER BY waiting_since, seq",
            &[&company],
        )
    }

    pub fn issues_with_queued_runs(&self, company: CompanyId) -> Result<Vec<IssueId>> {
        let sql = "SELECT issue_id FROM runs
                   WHERE company_id = ?1 AND status = 'queued' AND issue_id IS NOT NULL";
        self.column(sql, &[&company])
    }

    /// A parked run stays queued, and is not among the startable ones.
    pub fn park_runs_on(&self, issue: IssueId, parked: bool) -> Result<()> {
        let sql = "UPDATE runs SET parked = ?2 WHERE issue_id = ?1 AND status = 'queued' AND parked <> ?2";
        self.execute(sql, &[&issue, &parked])
    }

    /// In the order of dispatch: by age, with each lower priority counted as `aging` younger.
    pub fn startable_runs(&self, node: &str, aging: Duration) -> Result<Vec<Startable>> {
        let aging = u32::try_from(aging.as_millis()).unwrap_or(u32::MAX);
        self.rows(
            "SELECT r.id, r.company_id, r.agent_id, r.job, s.node FROM runs r
             LEFT JOIN stays s ON s.issue_id = r.issue_id AND s.away = 0
             LEFT JOIN issues i ON i.id = r.issue_id
             WHERE r.status = 'queued' AND r.not_before IS NULL AND r.parked = 0
             ORDER BY r.waiting_since + COALESCE(i.priority, ?2) * ?1, r.seq, r.id",
            &[&aging, &Priority::default()],
            |row| {
                Ok(Startable {
                    run: row.take()?,
                    company: row.take()?,
                    agent: row.take()?,
                    job: row.take()?,
                    elsewhere: row.take::<Option<String>>()?.is_some_and(|own| own != node),
                })
            },
        )
    }

    pub fn running_count(&self, company: CompanyId) -> Result<u32> {
        self.count("runs WHERE company_id = ?1 AND status = 'running'", &[&company])
    }

    pub fn running_count_of(&self, company: CompanyId, agent: AgentId) -> Result<u32> {
        let from =
            "runs WHERE company_id = ?1 AND agent_id = ?2 AND status = 'running' AND job = 'agent'";
        self.count(from, &[&company, &agent])
    }

    pub fn queued_count(&self, company: CompanyId) -> Result<u32> {
        self.count("runs WHERE company_id = ?1 AND status = 'queued'", &[&company])
    }

    /// The running before the queued, and of each the oldest first.
    pub fn first_live_runs(&self, company: CompanyId, limit: u32) -> Result<Vec<Run>> {
        let of = |status, limit: u32| {
            let rest =
                format!("WHERE company_id = ?1 AND status = '{status}' ORDER BY seq + 0 LIMIT ?2");
            self.select(&rest, &[&company, &limit])
        };
        let mut runs = of(RunStatus::Running, limit)?;
        runs.extend(of(RunStatus::Queued, limit - runs.len() as u32)?);
        Ok(runs)
    }

    pub fn queued_count_of(&self, company: CompanyId, agent: AgentId) -> Result<u32> {
        let from =
            "runs WHERE company_id = ?1 AND agent_id = ?2 AND status = 'queued' AND job = 'agent'";
        self.count(from, &[&company, &agent])
    }

    pub fn latest_running_of(&self, company: CompanyId, agent: AgentId) -> Result<Option<Run>> {
        let rest =
            "WHERE company_id = ?1 AND agent_id = ?2 AND status = 'running' AND job = 'agent'
                    ORDER BY seq + 0 DESC LIMIT 1";
        Ok(self.select(rest, &[&company, &agent])?.pop())
    }

    pub fn running_count_on(&self, node: &str) -> Result<u32> {
        self.count("runs WHERE node = ?1 AND status = 'running'", &[&node])
    }

    pub fn running_on(&self, node: &str) -> Result<Vec<Run>> {
        self.select("WHERE node = ?1 AND status = 'running' ORDER BY id", &[&node])
    }

    pub fn stopping_on(&self, node: &str) -> Result<Vec<RunId>> {
        let sql = "SELECT id FROM runs WHERE node = ?1 AND status = 'running' AND stop IS NOT NULL";
        self.column(sql, &[&node])
    }

    pub fn callbacks_on(&self, node: &str) -> Result<Vec<(RunId, Callback)>> {
        let sql = "SELECT id, callback FROM runs WHERE node = ?1 AND callback IS NOT NULL";
        self.rows(sql, &[&node], |row| Ok((row.take()?, row.take()?)))
    }

    /// On any node, since nodes may share a disk.
    pub fn folder_user(&self, folder: &str) -> Result<Option<RunId>> {
        self.value(
            "SELECT id FROM runs WHERE locked_folder = ?1 AND status = 'running'",
            &[&folder],
        )
    }

    /// The running jobs that advance a branch, each with its repository.
    pub fn merges(&self) -> Result<Vec<(RunId, Repository)>> {
        let sql =
            "SELECT r.id, w.repository FROM runs r JOIN worktrees w ON w.issue_id = r.issue_id
                   WHERE r.status = 'running' AND r.job IN ('merge', 'publish')";
        self.rows(sql, &[], |row| Ok((row.take()?, row.take()?)))
    }

    /// When the run that has waited longest for nothing but a slot began to.
    pub fn queue_start(&self, company: CompanyId) -> Result<Option<Timestamp>> {
        let sql = "SELECT MIN(since) FROM issue_paths WHERE company_id = ?1 AND kind = 'queued'";
        self.value(sql, &[&company])
    }

    pub fn run_status(&self, run: RunId) -> Result<Option<RunStatus>> {
        self.value("SELECT status FROM runs WHERE id = ?1", &[&run])
    }

    pub fn run_ids(&self, company: CompanyId) -> Result<Vec<RunId>> {
        self.column("SELECT id FROM runs WHERE company_id = ?1", &[&company])
    }

    pub fn ended_runs_with_tokens(&self, company: CompanyId) -> Result<Vec<RunId>> {
        let sql = "SELECT id FROM runs
                   WHERE token_hash IS NOT NULL AND status <> 'running' AND company_id = ?1";
        self.column(sql, &[&company])
    }

    pub fn brief(&self, run: RunId) -> Result<Option<Brief>> {
        self.value("SELECT brief FROM run_briefs WHERE run_id = ?1", &[&run])
    }

    pub fn set_brief(&self, run: RunId, brief: &Brief) -> Result<()> {
        self.execute(
            "INSERT INTO run_briefs (run_id, brief) VALUES (?1, ?2)
             ON CONFLICT (run_id) DO UPDATE SET brief = ?2",
            &[&run, brief],
        )
    }

    /// The issue's lock, unless its run is terminal or missing.
    pub fn holder(&self, issue: IssueId) -> Result<Option<Holder>> {
        Ok(self
            .rows(&[HOLDERS, " = ?1"].concat(), &[&issue], held)?
            .pop()
            .map(|(_, holder)| holder))
    }

    pub fn holders(&self, issues: &[IssueId]) -> Result<HashMap<IssueId, Holder>> {
        Ok(self.rows_among(HOLDERS, issues, held)?.into_iter().collect())
    }

    pub fn locks_of(&self, run: RunId) -> Result<Vec<Lock>> {
        self.select("WHERE run_id = ?1 ORDER BY issue_id", &[&run])
    }

    pub fn locks_in(&self, company: CompanyId) -> Result<Vec<Lock>> {
        self.select("WHERE company_id = ?1 ORDER BY issue_id", &[&company])
    }

    pub fn note_checkout(&self, run: RunId, issue: IssueId) -> Result<()> {
        let sql =
            "INSERT INTO run_checkouts (run_id, issue_id) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        self.execute(sql, &[&run, &issue])
    }

    pub fn checkouts_of(&self, run: RunId) -> Result<Vec<IssueId>> {
        self.column(
            "SELECT issue_id FROM run_checkouts WHERE run_id = ?1 ORDER BY issue_id",
            &[&run],
        )
    }
}

fn held(row: &mut Row<'_>) -> Result<(IssueId, Holder)> {
    Ok((row.take()?, Holder { run: row.take()?, agent: row.take()?, grip: row.take()? }))
}
