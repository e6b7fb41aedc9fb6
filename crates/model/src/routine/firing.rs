//! Firings: the record of each time that a routine was due or asked for, and what came of it.

use super::Overlap;
use crate::id::{CompanyId, FiringId, IssueId, RoutineId, TriggerId};
use crate::issue::IssueSummary;
use crate::path::{Ask, Path};
use crate::{text, time::Timestamp, words};

/// The most open issues of one routine.
pub const OPEN_ISSUES_MAX: u32 = 100;
/// How many firings an issue may hold up while it stands still, before a person is told.
pub const STALL_AFTER: u32 = 3;

words! {
    pub enum FiringSource { Schedule, Webhook, Manual, Api }
}

words! {
    pub enum FiringOutcome { Filed, Coalesced, Skipped, Failed }
}

words! {
    pub enum SkipReason { Missed, IssueOpen, TooManyOpen, AgentPaused, CompanyPaused, Ping }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Firing {
    pub id: FiringId,
    pub company_id: CompanyId,
    pub routine_id: RoutineId,
    pub trigger_id: Option<TriggerId>,
    pub source: FiringSource,
    /// The schedule's slot, or when it was asked for.
    pub at: Timestamp,
    /// More than 1 for slots that were missed in a row, of which `at` is the first.
    pub slots: u32,
    pub outcome: FiringOutcome,
    pub skip_reason: Option<SkipReason>,
    pub error: Option<String>,
    /// The issue that it filed, or the one that was in its way.
    pub issue_id: Option<IssueId>,
    /// Equal for firings with the same variables and payload.
    pub input_digest: String,
    /// The sender's own id for a webhook's delivery.
    pub delivery_id: Option<String>,
    /// A webhook's signature, which is good only once.
    pub signature: Option<String>,
    /// This is the firing at which a person was told that the issue is stuck.
    pub escalated: bool,
    pub created_at: Timestamp,
}

impl Firing {
    pub fn skip(&mut self, reason: SkipReason) {
        (self.outcome, self.skip_reason) = (FiringOutcome::Skipped, Some(reason));
    }

    pub fn in_words(&self, issue: Option<&IssueSummary>) -> String {
        let key = issue.map_or("an issue that was deleted", |issue| &issue.key.0);
        let why = self.skip_reason.map(|reason| match reason {
            SkipReason::Missed => {
                format!("{} passed while the server was down", text::count(self.slots, "slot"))
            }
            SkipReason::IssueOpen => format!("{key} was still open"),
            SkipReason::TooManyOpen => format!("{OPEN_ISSUES_MAX} of its issues were open"),
            SkipReason::AgentPaused => "its agent was paused, or not yet hired".to_owned(),
            SkipReason::CompanyPaused => "the company was paused or archived".to_owned(),
            SkipReason::Ping => "GitHub was testing the webhook".to_owned(),
        });
        match (self.outcome, issue) {
            (FiringOutcome::Filed, Some(issue)) => format!("Filed {key}, now {}", issue.status),
            (FiringOutcome::Filed, None) => format!("Filed {key}"),
            (FiringOutcome::Coalesced, _) => format!("Joined {key}, which was still open"),
            (FiringOutcome::Skipped, _) => format!("Skipped: {}", why.unwrap_or_default()),
            (FiringOutcome::Failed, _) => {
                format!("Failed: {}", self.error.as_deref().unwrap_or(""))
            }
        }
    }
}

/// A routine's open issues, oldest first, each with the digest of its input.
pub type OpenIssues = Vec<(IssueId, String)>;

impl Overlap {
    /// Marks the firing as coalesced or skipped if an open issue is in its way.
    pub fn apply(self, firing: &mut Firing, open: &OpenIssues) {
        let same = open.iter().find(|(_, input)| *input == firing.input_digest);
        match (self, same, open.first()) {
            (Self::CoalesceIfActive, Some((issue, _)), _) => {
                (firing.outcome, firing.issue_id) = (FiringOutcome::Coalesced, Some(*issue));
            }
            (Self::SkipIfActive, _, Some((oldest, _))) => {
                firing.skip(SkipReason::IssueOpen);
                firing.issue_id = Some(*oldest);
            }
            (_, _, Some((oldest, _))) if open.len() >= OPEN_ISSUES_MAX as usize => {
                firing.skip(SkipReason::TooManyOpen);
                firing.issue_id = Some(*oldest);
            }
            _ => {}
        }
    }
}

/// What to do about an issue that keeps holding firings up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    /// It is only slow, or has been escalated already.
    Leave,
    Escalate,
    /// It goes on by itself after a decision or a hold, which an escalation would prevent.
    Report,
}

impl Stall {
    /// `root` is the path at the end of the issue's chain of waits.
    pub fn of(own: &Path, root: &Path) -> Self {
        match root {
            Path::Running { .. }
            | Path::Queued { .. }
            | Path::Scheduled { .. }
            | Path::Awaiting { .. } => Self::Leave,
            Path::Escalated if own == root => Self::Leave,
            Path::Resting(_)
            | Path::WithPerson { ask: Ask::Work | Ask::Unblock | Ask::Reply, .. }
                if own == root =>
            {
                Self::Escalate
            }
            Path::Escalated
            | Path::Resting(_)
            | Path::WithPerson { .. }
            | Path::Waiting { .. }
            | Path::Deciding(_)
            | Path::Held(_) => Self::Report,
        }
    }
}
