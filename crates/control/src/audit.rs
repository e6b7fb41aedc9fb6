//! The audit: the seven invariants, checked against the database.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::checkout::{Grip, Lock};
use bulldog_model::delivery::Job;
use bulldog_model::id::{CompanyId, RunId};
use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::path::{PathKind, StoredPath};
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::{routine::RoutineStatus, wakeup::Wakeup};

use crate::{Command, Control, Credential, Instance, Page, Query, Result, RunFilter};
use crate::{budget::ledger, lock, settle, wakeup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    OneOwner = 1,
    OnlyLiveRunsHaveAuthority,
    NoWakeupIsLost,
    EveryIssueHasAPath,
    AutomationConverges,
    RecordsTellTheTruth,
    WritesAreDurable,
}

impl Invariant {
    pub fn number(self) -> u8 {
        self as u8
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::OneOwner => "one owner",
            Self::OnlyLiveRunsHaveAuthority => "only live runs have authority",
            Self::NoWakeupIsLost => "no wakeup is lost",
            Self::EveryIssueHasAPath => "every open issue has a next path",
            Self::AutomationConverges => "automation converges",
            Self::RecordsTellTheTruth => "records tell the truth",
            Self::WritesAreDurable => "an acknowledged write is durable",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub invariant: Invariant,
    pub company: CompanyId,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Audit {
    /// Empty when all is well.
    pub findings: Vec<Finding>,
    /// How many findings the backstop has met since the server started. It should be none.
    pub repaired: u64,
}

pub fn run(instance: &Instance<'_>) -> Result<Audit> {
    if *instance.actor() != bulldog_model::actor::Actor::System {
        instance.require_operator("audit the server")?;
    }
    let mut findings = Vec::new();
    for company in instance.tx.companies(Page::ALL)?.items {
        findings.extend(Auditor::examine(&instance.query(company))?);
    }
    Ok(Audit { findings, repaired: instance.shared.repaired.load(Ordering::Relaxed) })
}

/// The slow backstop, for the runner to call now and then. It repairs and counts what the audit
/// finds.
pub async fn backstop(control: &Control) -> Result<()> {
    let mut findings = control.instance_query(Credential::System, run).await?.findings;
    for finding in &findings {
        tracing::error!(invariant = finding.invariant.name(), "audit: {}", finding.detail);
    }
    control.shared().repaired.fetch_add(findings.len() as u64, Ordering::Relaxed);
    findings.dedup_by_key(|finding| finding.company);
    for finding in findings {
        control.command(Credential::System, finding.company, repair).await?;
    }
    Ok(())
}

/// Frees what ended runs left behind, and settles every issue afresh.
pub fn repair(cx: &mut Command<'_>, company: CompanyId) -> Result<()> {
    let is_live = |cx: &Command<'_>, run| {
        Ok::<_, crate::Error>(cx.tx.run_status(run)?.is_some_and(|it| !it.is_terminal()))
    };
    for Lock { run_id, .. } in cx.tx.locks_in(company)? {
        if !is_live(cx, run_id)? {
            lock::free_all(cx, run_id)?;
        }
    }
    for open in cx.tx.open_wakeups_in(company)? {
        let (agent, issue) = (open.agent_id, open.issue_id);
        if open.run_id.map(|run| is_live(cx, run)).transpose()? == Some(false) {
            cx.tx.update(&Wakeup { run_id: None, ..open })?;
        }
        match issue {
            Some(issue) => cx.touch([issue]),
            None => wakeup::admit_without_issue(cx, agent)?,
        }
    }
    ledger::recount_all(cx, |_| true)?;
    for routine in cx.tx.routines(company, Page::ALL)?.items {
        crate::routine::trigger::wind_all(cx, &routine)?;
        cx.stir();
    }
    cx.touch([cx.tx.open_issues(company)?, cx.tx.closed_issues_with_paths(company)?].concat());
    cx.touch_queued_issues()
}

struct Auditor<'a> {
    q: &'a Query<'a>,
    live: BTreeMap<RunId, Run>,
    findings: Vec<Finding>,
}

impl<'a> Auditor<'a> {
    fn examine(q: &'a Query<'a>) -> Result<Vec<Finding>> {
        let live = q.tx.runs(
            q.company.id,
            &RunFilter { live: true, jobs: true, ..RunFilter::default() },
            Page::ALL,
        )?;
        let live = live.items.into_iter().map(|run| (run.id, run)).collect();
        let mut auditor = Self { q, live, findings: Vec::new() };
        auditor.locks()?;
        auditor.runs()?;
        auditor.wakeups()?;
        auditor.paths()?;
        auditor.budgets()?;
        auditor.routines()?;
        auditor.require(q.tx.sums_are_right(q.company.id)?, Invariant::RecordsTellTheTruth, || {
            "the running totals of issues or of spend differ from their records".to_owned()
        });
        let (count, last) = (q.tx.event_count(q.company.id)?, q.tx.last_event_seq(q.company.id)?);
        let count = u64::from(count) + q.tx.horizon(q.company.id)?.removed;
        auditor.require(count == last, Invariant::WritesAreDurable, || {
            format!("the event log has had {count} events but its last is number {last}")
        });
        Ok(auditor.findings)
    }

    fn require(&mut self, holds: bool, invariant: Invariant, detail: impl FnOnce() -> String) {
        if !holds {
            self.findings.push(Finding { invariant, company: self.q.company.id, detail: detail() });
        }
    }

    fn locks(&mut self) -> Result<()> {
        for Lock { issue_id, run_id, grip, .. } in self.q.tx.locks_in(self.q.company.id)? {
            let issue: Issue = self.q.get(issue_id)?;
            let agent = self
                .live
                .get(&run_id)
                .filter(|run| run.status == RunStatus::Running)
                .map(|run| run.agent_id);
            self.require(agent.is_some(), Invariant::OneOwner, || {
                format!("{} is locked by run {run_id}, which is not running", issue.key)
            });
            let by_stranger =
                grip == Grip::CheckedOut && agent.is_some() && agent != issue.assignee_agent_id;
            self.require(!by_stranger, Invariant::OnlyLiveRunsHaveAuthority, || {
                format!(
                    "{} is checked out by run {run_id}, whose agent is not its assignee",
                    issue.key
                )
            });
        }
        Ok(())
    }

    fn runs(&mut self) -> Result<()> {
        let tx = self.q.tx;
        for run in self.live.clone().into_values() {
            let (id, running) = (run.id, run.status == RunStatus::Running);
            for issue in run.issue_id.into_iter().chain(tx.checkouts_of(id)?).filter(|_| running) {
                let holds = tx.holder(issue)?.is_some_and(|holder| holder.run == id);
                self.require(holds, Invariant::OneOwner, || {
                    format!("run {id} works on issue {issue} without its lock")
                });
            }
            let consistent =
                run.outcome.is_none() && run.finished_at.is_none() && run.node.is_some() == running;
            self.require(consistent, Invariant::RecordsTellTheTruth, || {
                format!("run {id} is {} but its record says otherwise", run.status)
            });
            let wanted = run.job != Job::Agent || !tx.open_wakeups_for(id)?.is_empty();
            self.require(wanted, Invariant::RecordsTellTheTruth, || {
                format!("run {id} has no reason to run")
            });
        }
        for id in tx.ended_runs_with_tokens(self.q.company.id)? {
            self.require(false, Invariant::OnlyLiveRunsHaveAuthority, || {
                format!("run {id} is not running but has a token")
            });
        }
        Ok(())
    }

    fn budgets(&mut self) -> Result<()> {
        for budget in self.q.tx.budgets(self.q.company.id, Page::ALL)?.items {
            let sum = ledger::sum(self.q, &budget)?;
            self.require(sum == budget.used, Invariant::RecordsTellTheTruth, || {
                format!(
                    "budget {} has used {}, but its records add up to {sum}",
                    budget.id, budget.used
                )
            });
        }
        Ok(())
    }

    fn routines(&mut self) -> Result<()> {
        let q = self.q;
        for routine in q.tx.routines(q.company.id, Page::ALL)?.items {
            let (id, agent) = (routine.id, q.get_some::<Agent>(routine.assignee_agent_id)?);
            let staffed = agent.map_or(routine.status != RoutineStatus::Active, |agent| {
                agent.standing != Standing::Terminated
            });
            self.require(staffed, Invariant::EveryIssueHasAPath, || {
                format!("routine {id} has no agent to give its issues to")
            });
            for trigger in q.tx.triggers_of(id)? {
                let wound =
                    trigger.running_schedule(&routine).is_some() == trigger.next_at.is_some();
                self.require(wound, Invariant::NoWakeupIsLost, || {
                    format!("trigger {} is on with no next slot, or off with one", trigger.id)
                });
            }
            for issue in q.tx.issues_without_firing(id)? {
                self.require(false, Invariant::RecordsTellTheTruth, || {
                    format!("routine {id} has no record of filing issue {issue}")
                });
            }
        }
        Ok(())
    }

    fn wakeups(&mut self) -> Result<()> {
        for wakeup in self.q.tx.open_wakeups_in(self.q.company.id)? {
            let kept = |issue: Issue| issue.halt.is_some() || issue.status == IssueStatus::Backlog;
            let on_its_way = match wakeup.run_id {
                Some(run) => self.live.get(&run).is_some_and(|run| run.agent_id == wakeup.agent_id),
                None => {
                    wakeup.due_at.is_some() || self.q.get_some(wakeup.issue_id)?.is_some_and(kept)
                }
            };
            self.require(on_its_way, Invariant::NoWakeupIsLost, || {
                format!(
                    "wakeup {} ({}) has no live run, no due time and no hold",
                    wakeup.id, wakeup.reason
                )
            });
        }
        Ok(())
    }

    fn paths(&mut self) -> Result<()> {
        let q = self.q;
        for id in q.tx.open_issues(q.company.id)? {
            let issue: Issue = q.get(id)?;
            let stored = q.tx.find::<StoredPath>(id)?.map(|stored| stored.path);
            let line = wakeup::Line::at(q, id)?;
            let actual =
                settle::next_path(q, &issue, q.get_some(issue.assignee_agent_id)?.as_ref(), &line)?;
            self.require(
                stored.is_some() && actual.as_ref().ok() == stored.as_ref(),
                Invariant::EveryIssueHasAPath,
                || {
                    format!(
                        "{} has the stored path {stored:?}, but the facts give {actual:?}",
                        issue.key
                    )
                },
            );
            let at_rest = issue.halt.is_none() || q.tx.queued_runs_on(id)?.is_empty();
            let shown = issue.escalation().is_none() || issue.status == IssueStatus::Blocked;
            self.require(at_rest && shown, Invariant::AutomationConverges, || {
                format!(
                    "{} is stopped or escalated, but has a queued run or is not blocked",
                    issue.key
                )
            });
        }
        for id in q.tx.closed_issues_with_paths(q.company.id)? {
            self.require(false, Invariant::EveryIssueHasAPath, || {
                format!("issue {id} is closed but has a next path")
            });
        }
        self.waits()
    }

    /// Every chain of waits must end at an issue that is not waiting.
    fn waits(&mut self) -> Result<()> {
        let waiting = self.q.tx.paths_of_kind(self.q.company.id, PathKind::Waiting)?;
        let mut links: BTreeMap<_, _> =
            waiting.into_iter().map(|it| (it.issue_id, it.path.waits_on())).collect();
        while let Some((first, mut next)) = links.pop_first() {
            let mut chain = vec![first];
            while let Some((link, on)) = next.and_then(|link| links.remove_entry(&link)) {
                chain.push(link);
                next = on;
            }
            self.require(
                next.is_none_or(|end| !chain.contains(&end)),
                Invariant::EveryIssueHasAPath,
                || format!("the waits that start at issue {first} go round in a loop"),
            );
        }
        Ok(())
    }
}
