//! Wakeups: durable reasons for an agent to run.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, CommentId, CompanyId, IssueId, RunId, WakeupId};
use crate::{actor::Actor, decision::Decision, issue::IssueStatus, time::Timestamp, words};

words! {
    /// Least specific first. Agents read these names in `PAPERCLIP_WAKE_REASON`.
    pub enum WakeReason {
        HeartbeatTimer,
        /// The last run left the issue open, with nothing pending.
        FinishSuccessfulRunHandoff,
        /// The last run was cut short through no fault of its own.
        IssueContinuationNeeded,
        RetryFailedRun,
/// The agent was handed the task, and its time for it has passed.
AgentDeadlinePassed,
        OnDemand,
        /// The run has no agent in it, and no wakeup.
        Delivery,
        IssueResumed,
        IssueStatusChanged,
        IssueCheckedOut,
        IssueAssigned,
        IssueCommented,
        IssueReopenedViaComment,
        IssueCommentMentioned,
        IssueUnblockRequested,
        ChangesRequested,
        VerifyFailed,
        MergeConflict,
        IssueBlockerCancelled,
        IssueChildrenCompleted,
        IssueBlockersResolved,
        IssueMonitorDue,
        InteractionResolved,
        ApprovalApproved,
        ApprovalRejected,
        ApprovalRevisionRequested,
        ExecutionChangesRequested,
        ExecutionReviewRequested,
        ExecutionApprovalRequested,
    }
}

impl WakeReason {
    pub fn source(self) -> WakeSource {
        use WakeReason::*;
        match self {
            HeartbeatTimer => WakeSource::Timer,
            OnDemand => WakeSource::OnDemand,
            IssueAssigned | IssueCheckedOut => WakeSource::Assignment,
            FinishSuccessfulRunHandoff
            | IssueContinuationNeeded
            | RetryFailedRun
            | AgentDeadlinePassed
            | IssueResumed
            | IssueStatusChanged
            | IssueCommented
            | IssueReopenedViaComment
            | IssueCommentMentioned
            | IssueUnblockRequested
            | IssueBlockerCancelled
            | IssueChildrenCompleted
            | IssueBlockersResolved
            | Delivery
            | ChangesRequested
            | VerifyFailed
            | MergeConflict
            | InteractionResolved
            | ApprovalApproved
            | ApprovalRejected
            | ApprovalRevisionRequested
            | ExecutionChangesRequested
            | ExecutionReviewRequested
            | ExecutionApprovalRequested
            | IssueMonitorDue => WakeSource::Automation,
        }
    }

    /// Completes "You were woken because …".
    pub fn in_words(self) -> &'static str {
        use WakeReason::*;
        match self {
            HeartbeatTimer => "the timer fired",
            FinishSuccessfulRunHandoff => "the last run left the issue open with no next step",
            IssueContinuationNeeded => "the work was cut short and can go on",
            RetryFailedRun => "the last run failed",
            AgentDeadlinePassed => "the time for the task passed with no next step",
            OnDemand => "a run was requested",
            Delivery => "the issue's work is to be checked or put away",
            ChangesRequested | ExecutionChangesRequested => "a review asks for changes",
            ExecutionReviewRequested => "the issue's work is to be reviewed",
            ExecutionApprovalRequested => "the issue's work is to be approved",
            InteractionResolved => "a question has been settled",
            ApprovalApproved => "a request was approved",
            ApprovalRejected => "a request was refused",
            ApprovalRevisionRequested => "a request is to be revised",
            VerifyFailed => "the project's checks failed on the work that was declared done",
            MergeConflict => "the work conflicts with the branch that it is to be merged into",
            IssueResumed => "a person resumed the issue",
            IssueStatusChanged => "the issue's status was changed",
            IssueCheckedOut | IssueAssigned => "the issue was assigned",
            IssueCommented => "there is a new comment",
            IssueReopenedViaComment => "a comment reopened the issue",
            IssueCommentMentioned => "of a mention in a comment",
            IssueUnblockRequested => "of a request to unblock the issue",
            IssueBlockerCancelled => "a blocker was cancelled, and must be dropped or replaced",
            IssueChildrenCompleted => "every child issue is closed",
            IssueBlockersResolved => "nothing blocks the issue any more",
            IssueMonitorDue => "a scheduled check is due",
        }
    }
}

words! {
    #[derive(Default)]
    pub enum WakeSource { Timer, Assignment, #[default] OnDemand, Automation }
}

words! {
    #[derive(Default)]
    pub enum Trigger { #[default] Manual, Ping, Callback, System }
}

words! {
    /// How a wakeup was closed.
    pub enum WakeOutcome {
        Delivered,
        /// It was a deadline, and the agent gave the issue a next step in time.
Answered,
/// The agent takes no wakeups.
        Skipped,
        IssueClosed,
        Reassigned,
        AgentTerminated,
        /// An operator cancelled the run that had it, and no issue waits on it.
        Cancelled,
        /// It met a limit on automation that has no open issue to escalate.
        LimitReached,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wakeup {
    pub id: WakeupId,
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    pub issue_id: Option<IssueId>,
    /// The number of the event that made it. The highest is the newest.
    pub seq: u64,
    pub reason: WakeReason,
    pub cause: Cause,
    /// It is for the issue's owner, and so ends when the owner changes.
    pub for_owner: bool,
    /// Set only while it is in the future.
    pub due_at: Option<Timestamp>,
    /// How many runs have failed to deliver it.
    pub hops: u32,
    pub run_id: Option<RunId>,
    pub outcome: Option<WakeOutcome>,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub by: Actor,
    pub comment: Option<CommentId>,
    /// The run that failed or was cut short, and that this wakeup is to make up for.
    pub after: Option<RunId>,
    pub request: Option<Request>,
    pub decision: Option<Decision>,
    /// For a run with no issue, which has no tally: how many steps agents took on the way from a person.
    pub depth: u32,
}

impl Cause {
    pub fn by(actor: Actor) -> Self {
        Self { by: actor, comment: None, after: None, request: None, decision: None, depth: 0 }
    }
}

/// What a caller said when it asked for a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub source: WakeSource,
    pub trigger: Trigger,
    pub note: Option<String>,
    /// The caller's own data, handed to the agent as it is.
    pub payload: Option<serde_json::Value>,
    pub fresh_session: bool,
}

impl Wakeup {
    pub fn source(&self) -> WakeSource {
        self.cause.request.as_ref().map_or(self.reason.source(), |request| request.source)
    }

    pub fn trigger(&self) -> Trigger {
        self.cause.request.as_ref().map_or(Trigger::System, |request| request.trigger)
    }

    pub fn is_persons_comment(&self) -> bool {
        self.cause.comment.is_some() && self.cause.by.is_person()
    }

    pub fn is_mention(&self) -> bool {
        self.reason == WakeReason::IssueCommentMentioned
    }

    /// It is for this very agent, whatever becomes of the issue.
    pub fn is_personal(&self) -> bool {
        self.is_mention() || self.cause.decision.is_some()
    }

    /// Whether it starts a run even though the issue has unresolved blockers.
    pub fn passes_blockers(&self) -> bool {
        use WakeReason::{IssueBlockerCancelled, IssueUnblockRequested};
        self.is_personal()
            || self.is_persons_comment()
            || matches!(self.reason, IssueBlockerCancelled | IssueUnblockRequested)
    }

    /// Whether it is enough to queue a run on an issue with this status.
    pub fn starts_run(&self, status: IssueStatus) -> bool {
        self.due_at.is_none()
            && match status {
                IssueStatus::Backlog => self.is_personal() || self.cause.request.is_some(),
                status if status.is_closed() => self.is_personal(),
                _ => true,
            }
    }
}
