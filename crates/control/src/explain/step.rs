//! The sentence, the responsible party and the remedies for each kind of path.

use bulldog_model::decision::Pending;
use bulldog_model::delivery::{Impediment, Job};
use bulldog_model::id::{AgentId, RunId, UserId};
use bulldog_model::issue::{Halt, Issue, Party};
use bulldog_model::path::{Ask, Path, Rest, Schedule};
use bulldog_model::remedy::Remedy::{self, *};
use bulldog_model::{hold::Hold, placement::Stay, refusal::Refusal};
use bulldog_model::{text::gist, time::Timestamp};

use super::{Explainer, Step, target};
use crate::Result;

/// The most characters of someone's own words inside a sentence.
pub(super) const QUOTE_MAX: usize = 200;

pub(super) fn for_person(user: UserId, clause: String, remedies: Vec<Remedy>) -> Step {
    Step { clause, responsible: Some(Party::Person(user)), due_at: None, remedies }
}

impl Explainer<'_> {
    pub(super) fn step(&mut self, issue: &Issue, path: &Path) -> Result<Step> {
        match path {
            Path::Running { run, .. } => self.running(issue, *run),
            Path::Queued { run, .. } => self.run(*run).and_then(|run| self.queued_run(&run)),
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

    pub(super) fn for_agent(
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
        let (run, key) = (self.run(run)?, &issue.key);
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
