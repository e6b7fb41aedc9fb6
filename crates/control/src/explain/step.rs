//! The sentence, the responsible party and the remedies for each kind of path.

use bulldog_model::decision::Pending;
use bulldog_model::delivery::{Impediment, Job};
use bulldog_model::id::{AgentId, RunId, UserId};
use bulldog_model::issue::Party;
use bulldog_model::issue::{Halt, Issue, Priority};
use bulldog_model::node::{Node, NodeRole};
use bulldog_model::outage::{Outage, OutageCause, OutageScope};
use bulldog_model::path::{Ask, Path, Rest, Schedule};
use bulldog_model::placement::{Stay, Unplaced};
use bulldog_model::progress::{Escalation, EscalationCause};
use bulldog_model::remedy::Remedy::{self, *};
use bulldog_model::text::{count, gist};
use bulldog_model::{
    gate::Closed, hold::Hold, hold::TreeHold, refusal::Refusal, run::Run, time::Timestamp,
};

use super::{Explainer, Step, target};
use crate::{Page, Result, RunFilter, agent, company, gate};

/// The most characters of someone's own words inside a sentence.
const QUOTE_MAX: usize = 200;

pub(super) fn for_person(user: UserId, clause: String, remedies: Vec<Remedy>) -> Step {
    Step { clause, responsible: Some(Party::Person(user)), due_at: None, remedies }
}

impl Explainer<'_> {
    pub(super) fn step(&mut self, issue: &Issue, path: &Path) -> Result<Step> {
        match path {
            Path::Running { run, .. } => self.running(issue, *run),
            Path::Queued { run, .. } => self.queued_run(&self.q.get(*run)?),
            Path::Scheduled { agent, at, what } => self.scheduled(issue, *agent, *at, *what),
            Path::Waiting { on, link } => self.waiting(issue, *on, *link),
            Path::Awaiting { agent, until } => {
                let (key, when) = (&issue.key, until.in_words());
                let clause = |name: &str| {
                    format!("{name} has been handed {key}, and has until {when} to move it")
                };
                let step = self.for_agent(
                    *agent,
                    clause,
                    vec![Retry(target(issue)), Assign(target(issue))],
                )?;
                Ok(Step { due_at: Some(*until), ..step })
            }
            Path::Deciding(pending @ Pending::Approval(_)) => {
                let step = self.pending(*pending)?;
                Ok(Step { clause: format!("{} waits because {}", issue.key, step.clause), ..step })
            }
            Path::Deciding(pending) => self.pending(*pending),
            Path::Held(Hold::Stopped) => stopped(self.q, issue),
            Path::Held(Hold::Stranded) => {
                let stay = self.q.tx.find::<Stay>(issue.id)?.ok_or(Refusal::NotFound("node"))?;
                let node = self.absent_node(&stay.node)?;
                let what = if stay.unsaved { "unpushed work" } else { "its project's folder" };
                let clause = format!("{} is held because it has {what} on {node}", issue.key);
                Ok(for_person(issue.responsible(), clause, vec![Move(target(issue))]))
            }
            Path::Held(hold) => {
                let mut step = self.hold(*hold)?;
                step.clause = format!("{} is held because {}", issue.key, step.clause);
                step.remedies
                    .extend(matches!(hold, Hold::AgentPaused(_)).then(|| Assign(target(issue))));
                Ok(step)
            }
            Path::WithPerson { user, ask } => self.with_person(issue, user.clone(), *ask),
            Path::Resting(rest) => self.resting(issue, *rest),
            Path::Escalated => {
                self.escalated(issue, issue.escalation().ok_or(Refusal::NotFound("escalation"))?)
            }
        }
    }

    fn for_agent(
        &mut self,
        id: AgentId,
        clause: impl FnOnce(&str) -> String,
        remedies: Vec<Remedy>,
    ) -> Result<Step> {
        Ok(Step {
            clause: clause(self.agent(id)?.name()),
            responsible: Some(Party::Agent(id)),
            due_at: None,
            remedies,
        })
    }

    fn running(&mut self, issue: &Issue, run: RunId) -> Result<Step> {
        let (run, key) = (self.q.get::<Run>(run)?, &issue.key);
        let remedy = if issue.halt.is_some() { Resume(target(issue)) } else { Stop(target(issue)) };
        let clause = |name: &str| match run.stop {
            Some(_) => format!("{name}'s run on {key} is stopping"),
            None if run.job != Job::Agent => format!("Bulldog is {} {key}", run.job.in_words()),
            None if issue.is_under_review() && issue.assignee_agent_id == Some(run.agent_id) => {
                format!("{name} is reviewing {key}")
            }
            None => format!("{name} is working on {key}"),
        };
        self.for_agent(run.agent_id, clause, vec![remedy])
    }

    /// Why a queued run has not started, in the words of the gate that will start it.
    pub fn queued_run(&mut self, run: &Run) -> Result<Step> {
        let gate::Verdict { closed, issue, agent, placement, .. } = gate::ask(self.q, run)?;
        let for_issue = |remedy: fn(_) -> Remedy| issue.as_ref().map(|issue| remedy(target(issue)));
        let urgent = issue.as_ref().is_some_and(|issue| issue.priority == Priority::Critical);
        let in_line: Vec<_> = for_issue(Prioritize).filter(|_| !urgent).into_iter().collect();
        let limit = |whose: &str, limit| {
            format!("when a slot is free: {whose} limit is {} at once", count(limit, "run"))
        };
        let (when, mut remedies) = match closed {
            None => ("in a moment".to_owned(), Vec::new()),
            Some(Closed::IssueOwned(other)) => {
                (format!("when {} has ended", self.other_run(other)?), Vec::new())
            }
            Some(Closed::Blocker(blocker)) => {
                (format!("when {} is done", self.target(blocker)?.key), Vec::new())
            }
            Some(Closed::Held(Hold::Stranded) | Closed::Unplaced(Unplaced::Tied))
                if let Some(tie) = &placement.tie =>
            {
                let node = self.absent_node(&tie.node)?;
                let remedy = for_issue(Move).filter(|_| run.job != Job::CleanUp);
                (
                    format!("later, because its work or its folder is on {node}"),
                    Vec::from_iter(remedy),
                )
            }
            Some(Closed::Unplaced(_)) => match &agent.config.node_labels[..] {
                [] => ("when a node takes runs".to_owned(), Vec::new()),
                labels => {
                    (format!("when a node with {} takes runs", labels.join(" and ")), Vec::new())
                }
            },
            Some(Closed::Held(hold)) => {
                self.hold(hold).map(|it| (format!("later, because {}", it.clause), it.remedies))?
            }
            Some(Closed::BackOff(at)) => (
                format!("at {}, after a back-off", at.in_words()),
                Vec::from_iter(for_issue(Retry)),
            ),
            Some(Closed::OffHours(at)) => {
                (format!("at {}, when working hours begin", at.in_words()), Vec::new())
            }
            Some(Closed::BudgetReserved(id)) => {
                let budget = self.budget_in_words(&self.q.get(id)?)?;
                (
                    format!("when a live run ends: the rest of {budget} is set aside for them"),
                    in_line,
                )
            }
            Some(Closed::AgentFull { limit: most }) => (limit("its", most), in_line),
            Some(Closed::CompanyFull { limit: most }) => (limit("the company's", most), in_line),
            Some(Closed::NodeFull { limit: most }) => (limit("the node's", most), in_line),
            Some(Closed::FolderBusy(other)) => {
                (format!("when {} has left the folder", self.other_run(other)?), in_line)
            }
        };
        remedies.extend(for_issue(Stop));
        let what = issue.as_ref().map(|issue| format!(" {}", issue.key)).unwrap_or_default();
        let clause = |name: &str| match run.job {
            Job::Agent => format!("{name} starts{what} {when}"),
            job => format!("Bulldog starts {}{what} {when}", job.in_words()),
        };
        let step = self.for_agent(run.agent_id, clause, remedies)?;
        Ok(Step {
            due_at: if let Some(Closed::BackOff(at) | Closed::OffHours(at)) = closed {
                Some(at)
            } else {
                None
            },
            ..step
        })
    }

    fn absent_node(&self, name: &str) -> Result<String> {
        let why = match self.q.tx.find::<Node>(name.to_owned())? {
            None | Some(Node { gone: true, .. }) => "is gone",
            Some(Node { draining: true, .. }) => {
                &format!("is drained until `bulldog node resume {name}`")
            }
            Some(Node { role: NodeRole::Api, .. }) => "runs no agents",
            Some(_) => "lacks a label that the agent needs",
        };
        Ok(format!("the node {name}, which {why}"))
    }

    /// A folder can be shared with another company, of which nothing is told.
    fn other_run(&mut self, id: RunId) -> Result<String> {
        let Some(run) = self.q.find::<Run>(id)? else { return Ok("another run".to_owned()) };
        let on = run
            .issue_id
            .map(|issue| self.target(issue))
            .transpose()?
            .map(|it| format!(" on {}", it.key));
        let whose =
            if run.job == Job::Agent { self.agent(run.agent_id)?.name() } else { "Bulldog" };
        Ok(format!("{whose}'s run{}", on.unwrap_or_default()))
    }

    fn scheduled(
        &mut self,
        issue: &Issue,
        agent: AgentId,
        at: Timestamp,
        what: Schedule,
    ) -> Result<Step> {
        let (key, when, tries) = (&issue.key, at.in_words(), self.q.config().limits.idle_runs);
        let notes = issue
            .monitor
            .as_ref()
            .and_then(|it| it.notes.as_ref())
            .map(|it| format!(": {}", gist(it, QUOTE_MAX)));
        let clause = |name: &str| match what {
            Schedule::Retry => format!(
                "{name} retries {key} at {when}, try {} of {tries}",
                issue.tally.idle_runs + 1
            ),
            Schedule::Delivery => format!("Bulldog tries again to deliver {key} at {when}"),
            Schedule::Monitor => {
                format!("{name} checks {key} again at {when}{}", notes.unwrap_or_default())
            }
        };
        let step =
            self.for_agent(agent, clause, vec![Retry(target(issue)), Stop(target(issue))])?;
        Ok(Step { due_at: Some(at), ..step })
    }

    /// The hold itself, apart from any one issue.
    pub fn hold(&mut self, hold: Hold) -> Result<Step> {
        let owner = company::owner(self.q)?;
        let operator = |clause, remedy| for_person(owner.clone(), clause, vec![remedy]);
        Ok(match hold {
            Hold::Stopped => for_person(owner, "the issue is stopped".to_owned(), Vec::new()),
            Hold::Stranded => for_person(owner, "its node takes no runs".to_owned(), Vec::new()),
            Hold::Budget(id) => self.spent_budget(id)?,
            Hold::Hire(id) => self.pending(Pending::Approval(id))?,
            Hold::CompanyPaused => {
                operator(format!("the company is {}", self.q.company.status), ResumeCompany)
            }
            Hold::AgentPaused(id) => {
                let agent = self.agent(id)?;
                operator(
                    format!("{} is paused", agent.name()),
                    ResumeAgent { agent: id, url_key: agent.url_key.clone() },
                )
            }
            Hold::Tree { hold, root } => {
                let (TreeHold { created_by, reason, .. }, root) =
                    (self.q.get(hold)?, self.target(root)?);
                let reason =
                    reason.map(|it| format!(": {}", gist(&it, QUOTE_MAX))).unwrap_or_default();
                let clause = format!(
                    "{} put {} and all below it on hold{reason}",
                    self.q.name_or_you(&created_by)?,
                    root.key
                );
                for_person(created_by, clause, vec![ReleaseHold { root, hold }])
            }
            Hold::Outage(id) => {
                let outage: Outage = self.q.get(id)?;
                let mut name = agent::name(self.q, outage.agent_id)?;
                if let OutageScope::Fallback(_, index) = outage.scope {
                    name = format!("fallback {} of {name}", index + 1);
                }
                let until =
                    outage.until.map(|at| format!(" until {}", at.in_words())).unwrap_or_default();
                let said = gist(outage.message.trim_end_matches('.'), 2 * QUOTE_MAX);
                let clause = match outage.cause {
                    OutageCause::Quota => {
                        format!("the quota of {name}'s account is spent{until} ({said})")
                    }
                    OutageCause::Login => format!(
                        "the account that {name} uses is not signed in ({said}); sign the tool in, or \
         restart the server if its key has changed"
                    ),
                    OutageCause::Configuration => format!(
                        "{name} cannot start ({said}); `bulldog agent edit` changes its settings"
                    ),
                    OutageCause::Worktree => format!(
                        "a worktree is broken ({said}); a missing folder is made again from its branch on the next try"
                    ),
                    OutageCause::Workspace => format!("{name} has nowhere to work ({said})"),
                };
                Step { due_at: outage.until, ..operator(clause, LiftOutage(id)) }
            }
        })
    }

    fn with_person(&self, issue: &Issue, user: UserId, ask: Ask) -> Result<Step> {
        let (key, name, it) = (&issue.key, &self.q.name_or_you(&user)?, || target(issue));
        let reply = issue.assignee_agent_id.map(|_| Reply(it()));
        let (clause, remedies) = match ask {
            Ask::Work => (
                format!("{key} is assigned to {name}"),
                vec![Some(Finish(it())), Some(Assign(it()))],
            ),
            Ask::Unblock => {
                let action = issue.unblock.as_ref().map(|unblock| gist(&unblock.action, QUOTE_MAX));
                (
                    format!("{key} waits for {name}: {}", action.unwrap_or_default()),
                    vec![reply, Some(Resume(it()))],
                )
            }
            Ask::Review if issue.is_under_review() => (
                format!("{key} waits for {name} to review it"),
                vec![Some(ApproveWork(it())), Some(SendBack(it()))],
            ),
            Ask::Review => {
                (format!("{key} waits for {name} to review it"), vec![Some(Finish(it())), reply])
            }
            Ask::Merge => (awaited_merge(issue, name), vec![Some(Merge(it())), reply]),
            Ask::Reply => {
                let answer =
                    self.q.tx.last_comment(issue.id)?.map(|last| gist(&last.body, QUOTE_MAX));
                let clause =
                    format!("{key} has an answer for {name}: {}", answer.unwrap_or_default());
                (clause, vec![reply, Some(Resume(it())), Some(Finish(it()))])
            }
        };
        Ok(for_person(user, clause, remedies.into_iter().flatten().collect()))
    }

    fn resting(&mut self, issue: &Issue, rest: Rest) -> Result<Step> {
        let (key, it) = (&issue.key, target(issue));
        let (clause, remedies) = match rest {
            Rest::Backlog if issue.assignee().is_some() => {
                (format!("{key} is in the backlog"), vec![Start(it)])
            }
            Rest::Backlog => {
                (format!("{key} is in the backlog, with no assignee"), vec![Assign(it)])
            }
            Rest::Unassigned => (format!("{key} has no assignee"), vec![Assign(it)]),
            Rest::Conversation => (
                format!("{key} is a conversation, and rests until the next message"),
                vec![Reply(it.clone()), Finish(it)],
            ),
            Rest::TakesNoWakeups(id) => {
                let agent = self.agent(id)?;
                let how = if agent.next_timer_at.is_some() {
                    "runs only on its timer"
                } else {
                    "takes no wakeups"
                };
                let allow = AllowWakeups { agent: id, url_key: agent.url_key.clone() };
                (format!("{key} rests with {}, who {how}", agent.name()), vec![allow, Assign(it)])
            }
        };
        Ok(Step { clause, responsible: None, due_at: None, remedies })
    }

    fn fruitless(&self, issue: &Issue, runs: u32) -> Result<String> {
        let owner = issue.assignee_agent_id.map(|id| agent::name(self.q, id)).transpose()?;
        let owner = owner.unwrap_or_else(|| "its agent".to_owned());
        let recent = self.q.tx.finished_runs_on(issue.id, runs)?;
        let error = recent.first().and_then(Run::error).map(|it| gist(it, QUOTE_MAX));
        Ok(match error {
            Some(error) if recent.iter().all(|run| run.error().is_some()) => {
                let how_often = if runs > 1 { format!(" {runs} times") } else { String::new() };
                format!("{owner} failed{how_often}: {error}")
            }
            _ => {
                let error = error.map(|it| format!(" (last error: {it})")).unwrap_or_default();
                format!("{owner} made no progress in {}{error}", count(runs, "run"))
            }
        })
    }

    fn escalated(&mut self, issue: &Issue, escalation: &Escalation) -> Result<Step> {
        let it = target(issue);
        let usual = vec![Resume(it.clone()), Reply(it.clone()), Assign(it.clone())];
        let (why, remedies) = match &escalation.cause {
            EscalationCause::NoProgress { runs } => (self.fruitless(issue, *runs)?, usual),
            EscalationCause::AgentsAnswering { runs } => (
                format!(
                    "agents answered each other for {} and changed nothing",
                    count(*runs, "run")
                ),
                usual,
            ),
            EscalationCause::Unattended { runs } => {
                (format!("it has had {} with no person involved", count(*runs, "run")), usual)
            }
            EscalationCause::ReviewRounds { rounds } => {
                (format!("agents sent it back and forth for {}", count(*rounds, "round")), usual)
            }
            EscalationCause::DelegationDepth { depth } => {
                (format!("agents have delegated {} deep", count(*depth, "level")), usual)
            }
            EscalationCause::WorkRejected { times } => {
                let jobs = RunFilter { issue: Some(issue.id), jobs: true, ..RunFilter::default() };
                let recent = self.q.tx.runs(issue.company_id, &jobs, Page::first(5))?.items;
                let last = recent.iter().find_map(|run| {
                    Some((run.id.short(), run.outcome.as_ref()?.landing.as_ref()?.in_words()))
                });
                let last = last
                    .map(|(run, found)| format!(" (run {run}: {})", gist(&found, QUOTE_MAX)))
                    .unwrap_or_default();
                (format!("its work was sent back {} in a row{last}", count(*times, "time")), usual)
            }
            EscalationCause::HoldsUpRoutine { firings } => (
                format!("it stands still, and has held up {firings} firings of its routine"),
                vec![Finish(it.clone()), Resume(it.clone()), Assign(it)],
            ),
            EscalationCause::DeliveryFailed { error } => (
                format!("it could not be delivered ({error})"),
                vec![Resume(it.clone()), Finish(it)],
            ),
            EscalationCause::StopUnconfirmed(run) => {
                let name = agent::name(self.q, self.q.get::<Run>(*run)?.agent_id)?;
                (
                    format!("{name} did not confirm that it has stopped, and may still be working"),
                    vec![ConfirmStop(it)],
                )
            }
            EscalationCause::CancelledBlocker(blocker) => {
                let blocker = self.target(*blocker)?;
                (
                    format!("its blocker {} was cancelled", blocker.key),
                    vec![DropBlocker { issue: it, blocker }],
                )
            }
            EscalationCause::Deadlock { through } => {
                let keys = through
                    .iter()
                    .take(5)
                    .map(|id| Ok(self.target(*id)?.key.0))
                    .collect::<Result<Vec<_>>>()?;
                (
                    format!("it waits for itself, through {}", keys.join(", ")),
                    Vec::from_iter(self.blocker_among(through)?),
                )
            }
        };
        Ok(for_person(
            escalation.to.clone(),
            format!("{} needs {} because {why}", issue.key, self.q.name_or_you(&escalation.to)?),
            remedies,
        ))
    }
}

fn stopped(q: &crate::Query<'_>, issue: &Issue) -> Result<Step> {
    let (by, did) = match &issue.halt {
        Some(Halt::Stopped { by, taken_over: true }) => (by.clone(), "took over"),
        Some(Halt::Stopped { by, taken_over: false }) => (by.clone(), "stopped"),
        Some(Halt::Escalated(_)) | None => (issue.responsible(), "stopped"),
    };
    let clause = format!("{} {did} {}", q.name_or_you(&by)?, issue.key);
    Ok(for_person(by, clause, vec![Resume(target(issue))]))
}

fn awaited_merge(issue: &Issue, person: &str) -> String {
    let key = &issue.key;
    match issue.delivery.as_ref().and_then(|delivery| delivery.impediment.as_ref()) {
        None => format!("{key} is ready for {person} to read its diff and merge it"),
        Some(Impediment::OpenPullRequest { url }) => {
            format!("{key} waits for {person} to merge {url}")
        }
        Some(Impediment::Obstruction(why)) => {
            format!("{key} will be merged once this is cleared: {}", why.in_words())
        }
    }
}
