//! The next path: for every open issue, who acts next and why.

use serde::{Deserialize, Serialize};

use crate::decision::Pending;
use crate::delivery::{Job, Stage};
use crate::id::{AgentId, CompanyId, IssueId, RunId, UserId};
use crate::issue::{Halt, Issue, IssueStatus};
use crate::progress::{EscalationCause, LastRun, Sequel};
use crate::{checkout::Holder, gate::Closed, hold::Hold, limits::Limits, time::Timestamp, words};

words! {
    pub enum PathKind { Running, Queued, Scheduled, Waiting, Held, WithPerson, Resting, Escalated }
}

/// An issue's own next step. A wait names only the next link, so that a change far down a chain
/// rewrites nothing above it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Path {
    Running {
        run: RunId,
        agent: AgentId,
    },
    Queued {
        run: RunId,
        agent: AgentId,
    },
    Scheduled {
        agent: AgentId,
        at: Timestamp,
        what: Schedule,
    },
    Waiting {
        on: IssueId,
        link: Link,
    },
    /// The agent has the task, and works on it out of sight.
    Awaiting {
        agent: AgentId,
        until: Timestamp,
    },
    /// For an approval or an answer.
    Deciding(Pending),
    Held(Hold),
    WithPerson {
        user: UserId,
        ask: Ask,
    },
    Resting(Rest),
    /// The issue's own record has the cause.
    Escalated,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    Retry,
    Monitor,
    Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Blocker,
    Child,
}

/// What a person is to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    Work,
    Unblock,
    Review,
    Reply,
    /// Merge the work, or clear the way for that. The issue's delivery says which.
    Merge,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rest {
    Backlog,
    Unassigned,
    TakesNoWakeups(AgentId),
    /// Until the person's next message.
    Conversation,
}

impl Path {
    pub fn kind(&self) -> PathKind {
        match self {
            Self::Running { .. } => PathKind::Running,
            Self::Queued { .. } => PathKind::Queued,
            Self::Scheduled { .. } => PathKind::Scheduled,
            Self::Waiting { .. } | Self::Awaiting { .. } | Self::Deciding(_) => PathKind::Waiting,
            Self::Held(_) => PathKind::Held,
            Self::WithPerson { .. } => PathKind::WithPerson,
            Self::Resting(_) => PathKind::Resting,
            Self::Escalated => PathKind::Escalated,
        }
    }

    pub fn waits_on(&self) -> Option<IssueId> {
        match self {
            Self::Waiting { on, .. } => Some(*on),
            _ => None,
        }
    }
}

/// The answer of [`next_path`], kept for lists and counts. The audit recomputes it.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredPath {
    pub issue_id: IssueId,
    pub company_id: CompanyId,
    pub path: Path,
    pub since: Timestamp,
}

#[derive(Clone, Debug)]
pub struct PathFacts<'a> {
    pub issue: &'a Issue,
    pub holder: Option<Holder>,
    /// The issue's queued runs, oldest first.
    pub queued: Vec<QueuedRun>,
    /// When the owner's next future wakeup is due.
    pub retry_at: Option<Timestamp>,
    pub tree_hold: Option<Hold>,
    /// The oldest approval or interaction that it waits for.
    pub pending: Option<Pending>,
    pub open_blocker: Option<IssueId>,
    pub cancelled_blocker: Option<IssueId>,
    pub open_child: Option<IssueId>,
    pub owner_takes_wakeups: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct QueuedRun {
    pub run: RunId,
    pub agent: AgentId,
    pub job: Job,
    /// The gate's answer, leaving concurrency aside.
    pub gate: Option<Closed>,
}

/// An issue has no path. This is how to give it one.
#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    /// Wake the owner, as the sequel to its last run if there was one.
    Wake {
        owner: AgentId,
        last: Option<LastRun>,
    },
    /// Wake the owner to drop or replace a blocker that will never be done.
    BlockerCancelled {
        owner: AgentId,
        blocker: IssueId,
    },
    Escalate(EscalationCause),
}

/// The path of an open issue.
pub fn next_path(facts: &PathFacts<'_>, limits: &Limits) -> Result<Path, Gap> {
    let answer = unlimited(facts);
    let spends = match answer {
        Ok(Path::Queued { run, .. }) => {
            facts.queued.iter().any(|q| q.run == run && q.job == Job::Agent)
        }
        Ok(Path::Scheduled { what, .. }) => what == Schedule::Retry,
        // The last task that was handed over gets its whole time too.
        Err(Gap::Wake { last: Some(LastRun { sequel: Sequel::Await { .. }, .. }), .. }) => false,
        Ok(Path::Resting(Rest::TakesNoWakeups(_)))
        | Err(Gap::Wake { .. } | Gap::BlockerCancelled { .. }) => true,
        Ok(_) | Err(Gap::Escalate(_)) => false,
    };
    match facts.issue.tally.exhausted(limits) {
        Some(cause) if spends => Err(Gap::Escalate(cause)),
        _ => answer,
    }
}

fn unlimited(facts: &PathFacts<'_>) -> Result<Path, Gap> {
    let issue = facts.issue;
    if let Some(Holder { run, agent, .. }) = facts.holder {
        return Ok(Path::Running { run, agent });
    }
    match issue.halt {
        Some(Halt::Escalated(_)) => return Ok(Path::Escalated),
        Some(Halt::Stopped { .. }) => return Ok(Path::Held(Hold::Stopped)),
        None => {}
    }
    let passing = |q: &&QueuedRun| !matches!(q.gate, Some(Closed::Blocker(_) | Closed::Held(_)));
    if let Some(&QueuedRun { run, agent, .. }) = facts.queued.iter().find(passing) {
        return Ok(Path::Queued { run, agent });
    }
    // A visitor's held run is no path: the issue's owner need not wait for it.
    let owners_run = facts
        .queued
        .iter()
        .find(|q| Some(q.agent) == issue.assignee_agent_id || q.job != Job::Agent);
    if let Some(QueuedRun { gate: Some(Closed::Held(hold)), .. }) = owners_run {
        return Ok(Path::Held(*hold));
    }
    if issue.status == IssueStatus::Backlog {
        Ok(Path::Resting(Rest::Backlog))
    } else if let Some(hold) = facts.tree_hold {
        Ok(Path::Held(hold))
    } else if let Some(pending) = facts.pending {
        Ok(Path::Deciding(pending))
    } else if let Some(path) = delivering(issue) {
        Ok(path)
    } else if let Some(user) = issue.awaited_person() {
        Ok(Path::WithPerson {
            user,
            ask: if has_answered(issue) { Ask::Reply } else { Ask::Unblock },
        })
    } else if let Some(on) = facts.open_blocker {
        Ok(Path::Waiting { on, link: Link::Blocker })
    } else if let Some(owner) = issue.assignee_agent_id {
        with_agent(facts, owner)
    } else if issue.status == IssueStatus::InReview {
        Ok(Path::WithPerson { user: issue.responsible(), ask: Ask::Review })
    } else if let Some(user) = issue.assignee_user_id.clone() {
        Ok(Path::WithPerson { user, ask: Ask::Work })
    } else {
        Ok(Path::Resting(Rest::Unassigned))
    }
}

/// The path of a delivery that has no step to run at the moment.
fn delivering(issue: &Issue) -> Option<Path> {
    let delivery = issue.active_delivery()?;
    if delivery.stage == Stage::AwaitReview || delivery.impediment.is_some() {
        return Some(Path::WithPerson { user: issue.responsible(), ask: Ask::Merge });
    }
    issue.delivery_at.map(|at| Path::Scheduled {
        agent: delivery.agent,
        at,
        what: Schedule::Delivery,
    })
}

/// The path of an agent's issue that has nothing running, startable, held or blocking.
fn with_agent(facts: &PathFacts<'_>, owner: AgentId) -> Result<Path, Gap> {
    let issue = facts.issue;
    let last = issue.tally.last;
    let with_person = |ask| Ok(Path::WithPerson { user: issue.responsible(), ask });
    if let Some(at) = facts.retry_at {
        Ok(match last.map(|last| last.sequel) {
            Some(Sequel::Await { .. }) => Path::Awaiting { agent: owner, until: at },
            _ => Path::Scheduled { agent: owner, at, what: Schedule::Retry },
        })
    } else if let Some(blocker) = facts.cancelled_blocker.filter(|_| facts.owner_takes_wakeups) {
        Err(if issue.tally.told_of == Some(blocker) {
            Gap::Escalate(EscalationCause::CancelledBlocker(blocker))
        } else {
            Gap::BlockerCancelled { owner, blocker }
        })
    } else if let Some(at) = issue.monitor_at.filter(|_| facts.owner_takes_wakeups) {
        Ok(Path::Scheduled { agent: owner, at, what: Schedule::Monitor })
    } else if issue.status == IssueStatus::InReview && !issue.is_under_review() {
        with_person(Ask::Review)
    } else if let Some(on) = facts.open_child {
        Ok(Path::Waiting { on, link: Link::Child })
    } else if issue.conversation && !was_cut_short(issue) {
        Ok(Path::Resting(Rest::Conversation))
    } else if has_answered(issue) {
        with_person(Ask::Reply)
    } else if !facts.owner_takes_wakeups {
        Ok(Path::Resting(Rest::TakesNoWakeups(owner)))
    } else {
        Err(Gap::Wake { owner, last })
    }
}

fn was_cut_short(issue: &Issue) -> bool {
    let sequel = issue.tally.last.map(|last| last.sequel);
    matches!(sequel, Some(Sequel::Retry { .. } | Sequel::Continue))
}

fn has_answered(issue: &Issue) -> bool {
    issue.tally.last.is_some_and(|last| last.sequel == Sequel::Rest)
}
