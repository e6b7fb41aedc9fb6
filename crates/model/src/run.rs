//! Heartbeat runs: one finite turn of one agent.

use serde::{Deserialize, Serialize};

use crate::adapter::{AdapterKind, Level};
use crate::failure::{Failure, FailureKind};
use crate::id::{AgentId, CompanyId, IssueId, RunId, UserId};
use crate::progress::{Effect, Verdict};
use crate::spool::{Ending, Exit, Output};
use crate::wakeup::{Trigger, WakeReason, WakeSource};
use crate::{callback::Callback, session::Meter, time::Timestamp, words};
use crate::{delivery::Job, delivery::Landing, kit::Kit, worktree::TreeState};

words! {
    pub enum RunStatus { Queued, Running, Succeeded, Failed, Cancelled, TimedOut, Interrupted }
}

impl RunStatus {
    pub fn is_terminal(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut | Self::Interrupted)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    pub issue_id: Option<IssueId>,
    /// The number of the event that queued it.
    pub seq: u64,
    pub status: RunStatus,
    pub job: Job,
    /// These three describe its newest wakeup.
    pub reason: WakeReason,
    pub source: WakeSource,
    pub trigger_detail: Trigger,
    pub responsible: UserId,
    pub retry_of: Option<RunId>,
    pub node: Option<String>,
    pub adapter: Option<AdapterIdentity>,
    pub place: Option<Place>,
    /// The directory that no other run may use meanwhile, with links resolved.
    pub locked_folder: Option<String>,
    /// Present exactly from preparation until the run ends.
    pub token_hash: Option<String>,
    pub runtime: Runtime,
    /// Present from preparation on.
    pub kit: Option<Kit>,
    pub session_before: Option<String>,
    pub session_after: Option<String>,
    /// How many bytes of the supervisor's reports have been applied.
    pub reports_offset: u64,
    pub log_state: LogState,
    /// Set once the run has been told to stop.
    pub stop: Option<StopCause>,
    /// The newest word from a remote agent, for its adapter.
    pub callback: Option<Callback>,
    pub effects: Vec<Effect>,
    pub survival: Option<Survival>,
    /// Present once a run that was claimed has ended.
    pub outcome: Option<Outcome>,
    pub created_at: Timestamp,
    /// Its place in the queue. A run that goes on from an interrupted one keeps that one's.
    pub waiting_since: Timestamp,
    /// Set while it is queued and must not start yet, so that a crowd starts one by one.
    pub not_before: Option<Timestamp>,
    pub claimed_at: Option<Timestamp>,
    pub prepared_at: Option<Timestamp>,
    pub invoked_at: Option<Timestamp>,
    pub exited_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub updated_at: Timestamp,
}

impl Run {
    /// The phases that an ended run went through, each with its start and its end.
    pub fn phases(&self) -> Vec<(Phase, Timestamp, Timestamp)> {
        let starts = [
            (Phase::Queue, Some(self.created_at)),
            (Phase::Prepare, self.claimed_at),
            (Phase::Launch, self.prepared_at.filter(|_| self.job == Job::Agent)),
            (
                Phase::Invoke,
                if self.job == Job::Agent { self.invoked_at } else { self.prepared_at },
            ),
            (Phase::Finalize, self.exited_at),
        ];
        let starts: Vec<_> =
            starts.iter().filter_map(|(phase, at)| Some((*phase, (*at)?))).collect();
        let ends = starts.iter().skip(1).map(|(_, at)| *at).chain(self.finished_at);
        starts
            .iter()
            .zip(ends)
            .map(|((phase, start), end)| (*phase, *start, end.max(*start)))
            .collect()
    }

    /// Since when its log has been kept, until that expires.
    pub fn log_kept_since(&self) -> Option<Timestamp> {
        self.finished_at.filter(|_| matches!(self.log_state, LogState::Due | LogState::Kept))
    }

    /// Whether the run has lost its issue, and with it the right to write.
    pub fn is_fenced(&self) -> bool {
        self.stop.is_some_and(StopCause::fences)
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.as_ref()?.failure.as_ref()
    }

    /// A tool that stops itself at its allowance has done as it was told.
    pub fn has_failed(&self) -> bool {
        self.status.is_failure()
            && self.failure().is_none_or(|it| it.kind != FailureKind::AllowanceSpent)
    }

    /// It works in its issue's worktree.
    pub fn is_isolated(&self) -> bool {
        self.place.as_ref().is_some_and(|place| place.isolated)
    }

    /// Whether what it cost bought nothing.
    pub fn is_fruitless(&self) -> bool {
        self.outcome
            .as_ref()
            .is_some_and(|it| matches!(it.verdict, Verdict::NoProgress | Verdict::Failed))
    }

    /// What went wrong, or why the run was cancelled.
    pub fn error(&self) -> Option<&str> {
        let cancelled = self.stop.filter(|_| self.status == RunStatus::Cancelled);
        self.failure()
            .map(|failure| failure.message.as_str())
            .or(cancelled.map(StopCause::in_words))
    }
}

words! {
    pub enum LogState {
        /// The run has not ended, or never had a log.
        Open,
        /// Its node has yet to copy it to the bucket, or to clear up after a run that it lost.
        Due,
        Kept,
        Expired,
    }
}

words! {
    pub enum Phase { Queue, Prepare, Launch, Invoke, Finalize }
}

/// The adapter as it was when the run was claimed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdapterIdentity {
    pub kind: AdapterKind,
    pub revision: u32,
    pub level: Level,
    /// Which of the agent's fallback runtimes it is, from 0.
    pub fallback: Option<usize>,
}

/// Where a run works.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub source: PlaceSource,
    pub cwd: String,
    /// The issue's worktree or the project's folder. A `process` agent with its own `cwd` is only told of it.
    pub project_folder: Option<String>,
    /// `project_folder` is the issue's own worktree.
    pub isolated: bool,
}

words! {
    pub enum PlaceSource {
        ProjectPrimary,
        Worktree,
        /// The `cwd` in the agent's settings.
        AgentCwd,
        /// A folder that Bulldog keeps for an issue that has no other.
        IssueFolder,
        /// A folder that Bulldog keeps for the agent, used by runs with no issue.
        AgentHome,
    }
}

impl PlaceSource {
    /// Whether the folder is Bulldog's own, to be made when it is first needed.
    pub fn is_managed(self) -> bool {
        matches!(self, Self::IssueFolder | Self::AgentHome)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Runtime {
    pub pid: Option<u32>,
    pub tool_version: Option<String>,
    /// The commit at which the run found its git work tree.
    pub start_commit: Option<String>,
    /// What the run's provider session had consumed before it.
    pub meter_before: Meter,
    pub meter: Meter,
    /// The tool's own figures behind the booked usage.
    pub usage_evidence: Option<serde_json::Value>,
    /// A remote agent may be working on the run. Once the run has ended, its stop is unconfirmed.
    pub remote_live: bool,
    /// The hash of the ended run's token, which can now only confirm that stop.
    pub confirmer: Option<String>,
}

words! {
    pub enum StopCause {
        Operator,
        /// A person interrupted it with a comment, for the next run to read.
        Interrupted,
        AgentPaused,
        CompanyPaused,
        TreePaused,
        BudgetSpent,
        /// It was queued, and the issue escalated.
        Escalated,
        /// It was queued, and no wakeup is left for it.
        Withdrawn,
        /// It was delivering work that has been sent back, closed or parked.
        DeliveryDropped,
        AgentTerminated,
        Reassigned,
        Released,
        IssueCancelled,
    }
}

impl StopCause {
    /// Whether the run may no longer write while it winds down.
    pub fn fences(self) -> bool {
        matches!(
            self,
            Self::AgentTerminated | Self::Reassigned | Self::Released | Self::IssueCancelled
        )
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Operator => "Stopped by an operator",
            Self::Interrupted => "Interrupted by a comment",
            Self::AgentPaused => "The agent was paused",
            Self::CompanyPaused => "The company was paused",
            Self::TreePaused => "The issue was put on hold",
            Self::BudgetSpent => "A budget was spent",
            Self::Escalated => "The issue was escalated before the run started",
            Self::Withdrawn => "The reason for the run was gone before it started",
            Self::DeliveryDropped => "The issue is no longer to be delivered",
            Self::AgentTerminated => "The agent was terminated",
            Self::Reassigned => "The issue was reassigned",
            Self::Released => "The issue was taken from the run",
            Self::IssueCancelled => "The issue was cancelled",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub failure: Option<Failure>,
    pub exit: Exit,
    pub verdict: Verdict,
    /// The facts behind the verdict, one phrase each.
    pub evidence: Vec<String>,
    pub output: Output,
    pub tree: Option<TreeState>,
    pub landing: Option<Landing>,
}

/// What came through a restart of the server, or the loss of the run's supervisor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Survival {
    pub process: Fate,
    pub session: Fate,
    pub workspace: Fate,
}

words! {
    pub enum Fate {
        Survived,
        Lost,
        Unknown,
        /// The run had none.
        NotUsed,
    }
}

/// The status that a run ends with. Work that finished before a stop reached it still counts.
pub fn final_status(ending: &Ending, stop: Option<StopCause>) -> RunStatus {
    match (ending, stop) {
        (Ending::Completed | Ending::Delivered { .. }, _) => RunStatus::Succeeded,
        (Ending::Stopped, _) | (Ending::Failed(_), Some(_)) => RunStatus::Cancelled,
        (Ending::Failed(failure), None) => match failure.kind {
            FailureKind::Timeout => RunStatus::TimedOut,
            FailureKind::Lost => RunStatus::Interrupted,
            _ => RunStatus::Failed,
        },
    }
}
