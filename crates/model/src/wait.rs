//! Waits: the times in which an agent's issue could not be worked on, and why.

use std::time::Duration;

use crate::id::{AgentId, IssueId};
use crate::path::{Link, Path, Schedule};
use crate::{decision::Pending, hold::Hold, time::Timestamp};

/// A shorter one is only the way from one step to the next.
const NOTABLE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    pub issue_id: IssueId,
    pub agent_id: AgentId,
    pub path: Path,
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Wait {
    pub fn is_notable(&self) -> bool {
        self.reason().is_some() && self.until.since(self.since) >= NOTABLE
    }

    /// Completes "It waited …". Absent for a path that is no wait.
    pub fn reason(&self) -> Option<&'static str> {
        Some(match &self.path {
            Path::Running { .. } | Path::Resting(_) => return None,
            Path::Queued { .. } => "in the queue",
            Path::Scheduled { what: Schedule::Retry | Schedule::Delivery, .. } => "for a retry",
            Path::Scheduled { what: Schedule::Monitor, .. } => "for its next check",
            Path::Waiting { link: Link::Blocker, .. } => "for a blocker",
            Path::Waiting { link: Link::Child, .. } => "for its children",
            Path::Awaiting { .. } => "for word from a remote agent",
            Path::Deciding(Pending::Approval(_)) => "for an approval",
            Path::Deciding(Pending::Interaction(_)) => "for an answer",
            Path::Held(Hold::Stopped) => "because a person stopped it",
            Path::Held(Hold::Tree { .. }) => "on hold",
            Path::Held(Hold::AgentPaused(_)) => "because its agent was paused",
            Path::Held(Hold::CompanyPaused) => "because the company was paused",
            Path::Held(Hold::Outage(_)) => "for a quota, a sign-in or a repair",
            Path::Held(Hold::Budget(_)) => "because a budget was spent",
            Path::Held(Hold::Hire(_)) => "for its agent to be hired",
            Path::Held(Hold::Stranded) => "for the node that has its work",
            Path::WithPerson { .. } => "for a person",
            Path::Escalated => "for a person, after its agent got stuck",
        })
    }
}
