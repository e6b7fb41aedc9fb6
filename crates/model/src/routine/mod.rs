//! Routines: work that is filed again and again, by the clock, by a webhook or by hand.

mod firing;
mod schedule;
mod template;
mod webhook;

use serde::{Deserialize, Serialize};

pub use self::firing::{Firing, FiringOutcome, FiringSource, SkipReason, Stall};
pub use self::firing::{OPEN_ISSUES_MAX, OpenIssues, STALL_AFTER};
pub use self::schedule::{Arrears, Schedule, Slot};
pub use self::template::{Draft, Input, Variable, VariableKind};
pub use self::webhook::{PAYLOAD_MAX, Signing, Webhook, WebhookRequest};
use crate::id::{AgentId, CompanyId, GoalId, IssueId, ProjectId, RoutineId, TriggerId, UserId};
use crate::{actor::Actor, environment::Environment, issue::Priority, time::Timestamp, words};

words! {
    #[derive(Default)]
    pub enum RoutineStatus { #[default] Active, Paused, Archived }
}

words! {
    /// What a firing does while an earlier issue of the routine is open.
    #[derive(Default)]
    pub enum Overlap { #[default] CoalesceIfActive, SkipIfActive, AlwaysEnqueue }
}

words! {
    /// What becomes of the slots that passed while no server was running.
    #[derive(Default)]
    pub enum CatchUp { #[default] SkipMissed, RunOnce, EnqueueMissedWithCap }
}

/// The most slots that are made up after a gap.
pub const CATCH_UP_MAX: usize = 25;

impl Overlap {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::CoalesceIfActive => "join an open issue that has the same input",
            Self::SkipIfActive => "skip while an issue is open",
            Self::AlwaysEnqueue => "always file a new issue",
        }
    }
}

impl CatchUp {
    pub fn in_words(self) -> String {
        match self {
            Self::SkipMissed => "skip them".to_owned(),
            Self::RunOnce => "fire once for all of them".to_owned(),
            Self::EnqueueMissedWithCap => format!("fire each of the last {CATCH_UP_MAX}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    pub id: RoutineId,
    pub company_id: CompanyId,
    /// The title of its issues. This and the description may hold `{{placeholders}}`.
    pub title: String,
    pub description: Option<String>,
    /// Without one, it is never active.
    pub assignee_agent_id: Option<AgentId>,
    pub project_id: Option<ProjectId>,
    pub goal_id: Option<GoalId>,
    pub parent_issue_id: Option<IssueId>,
    pub priority: Priority,
    pub status: RoutineStatus,
    pub status_by: Actor,
    pub overlap: Overlap,
    pub catch_up: CatchUp,
    pub variables: Vec<Variable>,
    /// For the runs of its issues.
    pub env: Environment,
    /// Its issues start at this depth, so that a chain of delegations does not begin anew here.
    pub delegation_depth: u32,
    /// The person who answers for its issues.
    pub requester: UserId,
    pub created_by: Actor,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

words! {
    pub enum TriggerKind { Schedule, Webhook, Api }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Schedule(Schedule),
    Webhook(Webhook),
    /// Only a name under which a script's requests are recorded.
    Api,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RoutineTrigger {
    pub id: TriggerId,
    pub company_id: CompanyId,
    pub routine_id: RoutineId,
    pub label: Option<String>,
    pub enabled: bool,
    pub rule: Rule,
    /// The random part of a webhook's address.
    pub public_id: Option<String>,
    /// A webhook's secret.
    pub seal: Option<Seal>,
    /// The oldest slot that has not been dealt with. Absent unless the schedule is running.
    pub next_at: Option<Timestamp>,
    /// For a schedule, the newest slot that has been dealt with.
    pub last_fired_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// As in [`crate::secret::SealedValue`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    pub key_id: String,
    pub sealed: String,
}

/// A webhook's address, from the server's root.
pub fn webhook_path(public_id: &str) -> String {
    format!("/api/routine-triggers/public/{public_id}/fire")
}

impl RoutineTrigger {
    pub fn kind(&self) -> TriggerKind {
        match self.rule {
            Rule::Schedule(_) => TriggerKind::Schedule,
            Rule::Webhook(_) => TriggerKind::Webhook,
            Rule::Api => TriggerKind::Api,
        }
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        if let Rule::Schedule(schedule) = &self.rule { Some(schedule) } else { None }
    }

    pub fn webhook(&self) -> Option<Webhook> {
        if let Rule::Webhook(webhook) = self.rule { Some(webhook) } else { None }
    }

    /// Its schedule, unless that is switched off or the routine is not active.
    pub fn running_schedule(&self, routine: &Routine) -> Option<&Schedule> {
        self.schedule().filter(|_| self.enabled && routine.status == RoutineStatus::Active)
    }

    pub fn in_words(&self) -> String {
        let rule = match &self.rule {
            Rule::Schedule(schedule) => schedule.in_words(),
            Rule::Webhook(webhook) => webhook.signing.in_words().to_owned(),
            Rule::Api => "On a script's request".to_owned(),
        };
        if self.enabled { rule } else { format!("{rule}, switched off") }
    }
}
