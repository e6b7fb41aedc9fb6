//! Issues: the unit of work and of ownership.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, CompanyId, GoalId, IssueId, IssueKey, ProjectId, RunId, UserId};
use crate::progress::{Escalation, EscalationCause, Tally};
use crate::{actor::Actor, text, time::Timestamp, words};
use crate::{delivery::Delivery, id::RoutineId, review::Review, worktree::WorkspaceMode};

words! {
    pub enum IssueStatus { Backlog, Todo, InProgress, InReview, Blocked, Done, Cancelled }
}

impl IssueStatus {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }

    /// Whether the status asks the assignee to work.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Todo | Self::InProgress)
    }
}

words! {
    /// Most urgent first.
    #[derive(Default)]
    pub enum Priority { Critical, High, #[default] Medium, Low }
}

/// The most levels in a tree of issues or goals, or in a reporting line.
pub const NESTING_MAX: usize = 100;
/// The most blockers, and the most labels, on one issue.
pub const LINKS_MAX: usize = 1_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Issue {
    pub id: IssueId,
    pub company_id: CompanyId,
    pub key: IssueKey,
    pub title: String,
    pub description: Option<String>,
    pub status: IssueStatus,
    pub priority: Priority,
    /// At most one of the two assignees is set: see [`Issue::assign`].
    pub assignee_agent_id: Option<AgentId>,
    pub assignee_user_id: Option<UserId>,
    pub project_id: Option<ProjectId>,
    pub goal_id: Option<GoalId>,
    pub parent_id: Option<IssueId>,
    /// The routine that filed it, which may have been removed since.
    pub routine_id: Option<RoutineId>,
    pub billing_code: Option<String>,
    pub unblock: Option<Unblock>,
    /// When the assignee is to look again, if that is set and has not fired.
    pub monitor_at: Option<Timestamp>,
    pub monitor: Option<Monitor>,
    pub monitor_attempts: u32,
    pub tally: Tally,
    pub halt: Option<Halt>,
    pub review: Option<Review>,
    /// It is a person's talk with its agent, and needs no finishing.
    pub conversation: bool,
    pub workspace_mode: Option<WorkspaceMode>,
    pub delivery: Option<Delivery>,
    /// When the delivery's next step is due, if that is not at once.
    pub delivery_at: Option<Timestamp>,
    pub created_by: Actor,
    /// The person who filed it or for whom an agent did, or the owner who took their place.
    pub requester: UserId,
    pub started_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Issue {
    pub fn assignee(&self) -> Option<Party> {
        let person = || self.assignee_user_id.clone().map(Party::Person);
        self.assignee_agent_id.map(Party::Agent).or_else(person)
    }

    pub fn assign(&mut self, assignee: Option<Party>) {
        (self.assignee_agent_id, self.assignee_user_id) = match assignee {
            Some(Party::Agent(agent)) => (Some(agent), None),
            Some(Party::Person(user)) => (None, Some(user)),
            None => (None, None),
        };
        if self.status == IssueStatus::InProgress && self.assignee().is_none() {
            self.status = IssueStatus::Todo;
        }
    }

    /// Sets the status, along with everything that depends on it. Nobody's work is never in progress.
    pub fn move_to(&mut self, status: IssueStatus, now: Timestamp) {
        let ownerless = status == IssueStatus::InProgress && self.assignee().is_none();
        let status = if ownerless { IssueStatus::Todo } else { status };
        if status == self.status {
            return;
        }
        self.status = status;
        self.closed_at = status.is_closed().then_some(now);
        if status == IssueStatus::InProgress {
            self.started_at.get_or_insert(now);
        }
        if status != IssueStatus::Blocked {
            self.unblock = None;
        }
        if status.is_closed() {
            self.halt = None;
        }
        if status.is_closed() || status == IssueStatus::Backlog {
            self.monitor_at = None;
        }
    }

    /// The person who is to unblock the issue. An agent that is named gets one run to do it.
    pub fn awaited_person(&self) -> Option<UserId> {
        match &self.unblock.as_ref()?.owner {
            Some(Party::Person(user)) => Some(user.clone()),
            Some(Party::Agent(_)) | None => Some(self.responsible()),
        }
    }

    /// Whether it is not closed, parked or being delivered.
    pub fn is_at_work(&self) -> bool {
        !self.status.is_closed()
            && self.status != IssueStatus::Backlog
            && self.active_delivery().is_none()
    }

    /// Whether its assignee has it in order to review it.
    pub fn is_under_review(&self) -> bool {
        self.review.as_ref().is_some_and(Review::is_pending)
    }

    /// Moves it to the status in which its assignee works on it.
    pub fn take_up(&mut self, now: Timestamp) {
        let status =
            if self.is_under_review() { IssueStatus::InReview } else { IssueStatus::InProgress };
        self.move_to(status, now);
    }

    /// Whether its own record says what it waits for.
    pub fn names_a_wait(&self) -> bool {
        let shown = self.status == IssueStatus::InReview && !self.is_under_review();
        shown || self.unblock.is_some() || self.monitor_at.is_some()
    }

    /// The person to whom the issue goes when automation cannot move it.
    pub fn responsible(&self) -> UserId {
        self.assignee_user_id.as_ref().unwrap_or(&self.requester).clone()
    }

    /// The delivery, unless the issue has been moved on and that is about to be dropped.
    pub fn active_delivery(&self) -> Option<&Delivery> {
        self.delivery
            .as_ref()
            .filter(|_| self.status == IssueStatus::InReview || self.escalation().is_some())
    }

    pub fn escalation(&self) -> Option<&Escalation> {
        match &self.halt {
            Some(Halt::Escalated(escalation)) => Some(escalation),
            Some(Halt::Stopped { .. }) | None => None,
        }
    }

    /// The run whose remote agent may still be working on it.
    pub fn unconfirmed_stop(&self) -> Option<RunId> {
        match self.escalation()?.cause {
            EscalationCause::StopUnconfirmed(run) => Some(run),
            _ => None,
        }
    }

    /// Changes whenever the title or the description does.
    pub fn task_digest(&self) -> String {
        text::digest(format!("{}\0{}", self.title, self.description.as_deref().unwrap_or("")))
    }

    pub fn summary(&self) -> IssueSummary {
        IssueSummary {
            id: self.id,
            key: self.key.clone(),
            title: self.title.clone(),
            status: self.status,
            priority: self.priority,
            assignee_agent_id: self.assignee_agent_id,
        }
    }
}

/// Enough of an issue to name it in another's record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IssueSummary {
    pub id: IssueId,
    pub key: IssueKey,
    pub title: String,
    pub status: IssueStatus,
    pub priority: Priority,
    pub assignee_agent_id: Option<AgentId>,
}

/// Someone who can be given work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Party {
    Agent(AgentId),
    Person(UserId),
}

/// Who must do what before a blocked issue can go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unblock {
    /// `None` is the board as a whole.
    pub owner: Option<Party>,
    pub action: String,
}

/// What the assignee is keeping an eye on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Monitor {
    pub notes: Option<String>,
    pub service_name: Option<String>,
    pub external_ref: Option<String>,
    pub timeout_at: Option<Timestamp>,
    pub max_attempts: Option<u32>,
}

/// While an issue is halted, its wakeups are kept and no run is queued.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    /// `taken_over` means that the person is working on it themselves.
    Stopped {
        by: UserId,
        taken_over: bool,
    },
    Escalated(Escalation),
}
