//! Routines and their firings, which Paperclip calls runs.

use std::collections::BTreeMap;

use bulldog_control::Paged;
use bulldog_control::routine::{FiringView, RoutineChange, RoutineView, TriggerChange, fire};
use bulldog_model::id::{AgentId, CompanyId, FiringId, GoalId, IssueId, ProjectId};
use bulldog_model::id::{RoutineId, TriggerId, UserId};
use bulldog_model::issue::{IssueStatus, Priority};
use bulldog_model::routine::{CatchUp, FiringOutcome, FiringSource, Overlap, RoutineStatus};
use bulldog_model::routine::{SkipReason, Slot, Variable};
use bulldog_model::{environment::Environment, time::Timestamp};
use serde_json::{Map, Value};

use super::{IssueSummary, RoutineTrigger, SecretMaterial, TriggerFields, all, project, refuse_if};
use crate::error::Result;

objects! {
    pub struct Routine {
        pub id: RoutineId,
        pub company_id: CompanyId,
        pub title: String,
        pub description: Option<String>,
        pub status: RoutineStatus,
        pub priority: Priority,
        pub assignee_agent_id: Option<AgentId>,
        pub assignee_name: Option<String>,
        pub project_id: Option<ProjectId>,
        pub goal_id: Option<GoalId>,
        pub parent_issue_id: Option<IssueId>,
        pub concurrency_policy: Overlap,
        pub catch_up_policy: CatchUp,
        pub variables: Vec<Variable>,
        /// Plain values are masked.
        #[schema(value_type = Object)]
        pub env: Environment,
        pub triggers: Vec<RoutineTrigger>,
        /// The next three slots of all its schedules together.
        pub upcoming: Vec<Slot>,
        pub last_run: Option<RoutineRun>,
        /// Its oldest open issue.
        pub active_issue: Option<IssueSummary>,
        /// One sentence on why its schedules file nothing for now.
        pub obstacle: Option<String>,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct RoutineDetail {
        #[serde(flatten)]
        pub routine: Routine,
        /// Newest first.
        pub recent_runs: Vec<RoutineRun>,
    }

    pub struct CreatedRoutine {
        #[serde(flatten)]
        pub routine: Routine,
        /// One for each webhook among `triggers`. Empty in a replayed reply.
        pub secret_material: Vec<SecretMaterial>,
    }

    /// One firing, or one skip.
    pub struct RoutineRun {
        pub id: FiringId,
        pub company_id: CompanyId,
        pub routine_id: RoutineId,
        pub trigger_id: Option<TriggerId>,
        pub source: FiringSource,
        pub status: RoutineRunStatus,
        /// What came of it, in words.
        pub summary: String,
        /// The schedule's slot, or when it was asked for.
        pub triggered_at: Timestamp,
        /// More than 1 for slots that were missed in a row, from `triggeredAt` on.
        pub slots: u32,
        pub skip_reason: Option<SkipReason>,
        pub failure_reason: Option<String>,
        /// The issue that it filed, or the one that was in its way.
        pub linked_issue_id: Option<IssueId>,
        pub linked_issue: Option<IssueSummary>,
        /// A webhook's delivery id.
        pub idempotency_key: Option<String>,
        pub created_at: Timestamp,
    }
}

words! {
    /// `completed` and `failed` follow the issue, once it is done or cancelled.
    pub enum RoutineRunStatus { IssueCreated, Coalesced, Skipped, Completed, Failed }

    pub enum RunRoutineSource { Manual, Api }
}

requests! {
    pub struct RoutineFields {
        /// Required on creation. `{{name}}` here and in the description stands for a variable.
        pub title: Option<String>,
        pub description: Option<Option<String>>,
        /// Without one, the routine is paused.
        pub assignee_agent_id: Option<Option<AgentId>>,
        pub project_id: Option<Option<ProjectId>>,
        pub goal_id: Option<Option<GoalId>>,
        pub parent_issue_id: Option<Option<IssueId>>,
        pub priority: Option<Priority>,
        pub status: Option<RoutineStatus>,
        pub concurrency_policy: Option<Overlap>,
        pub catch_up_policy: Option<CatchUp>,
        /// Replaces them all.
        pub variables: Option<Vec<Variable>>,
        /// Replaces all variables of its issues' runs. Owners only.
        pub env: Option<Option<Map<String, Value>>>,
        /// Only on creation.
        pub triggers: Option<Vec<TriggerFields>>,
    }

    pub struct RunRoutine {
        pub variables: Option<Option<BTreeMap<String, Value>>>,
        /// Shown in the issue. Its fields fill the variables that are not given.
        pub payload: Option<Option<Map<String, Value>>>,
        pub trigger_id: Option<Option<TriggerId>>,
        pub source: Option<RunRoutineSource>,
        /// A repeat gets the first firing.
        pub idempotency_key: Option<Option<String>>,
        /// Refused, as is `projectId`: a firing always has the routine's own.
        pub assignee_agent_id: Option<Option<AgentId>>,
        pub project_id: Option<Option<ProjectId>>,
    }
}

impl RoutineFields {
    /// The change to the routine itself, and the triggers of a new one.
    pub(crate) fn into_change(self) -> Result<(RoutineChange, Vec<TriggerChange>)> {
        let change = RoutineChange {
            title: self.title,
            description: self.description,
            assignee_agent_id: self.assignee_agent_id,
            project_id: self.project_id,
            goal_id: self.goal_id,
            parent_issue_id: self.parent_issue_id,
            priority: self.priority,
            status: self.status,
            overlap: self.concurrency_policy,
            catch_up: self.catch_up_policy,
            variables: self.variables,
            env: self.env.map(|env| project::environment(env.unwrap_or_default())).transpose()?,
        };
        Ok((change, all(self.triggers.unwrap_or_default())))
    }
}

impl RunRoutine {
    pub(crate) fn into_request(self) -> Result<fire::RunRequest> {
        const FEATURE: &str = "overrides for a single firing";
        refuse_if(self.assignee_agent_id.flatten().is_some(), "assigneeAgentId", FEATURE)?;
        refuse_if(self.project_id.flatten().is_some(), "projectId", FEATURE)?;
        Ok(fire::RunRequest {
            variables: self.variables.flatten().unwrap_or_default(),
            payload: self.payload.flatten().map(Value::Object),
            trigger_id: self.trigger_id.flatten(),
            by_script: self.source == Some(RunRoutineSource::Api),
            idempotency_key: self.idempotency_key.flatten(),
        })
    }
}

impl From<RoutineView> for Routine {
    fn from(view: RoutineView) -> Self {
        let routine = view.routine;
        Self {
            id: routine.id,
            company_id: routine.company_id,
            title: routine.title,
            description: routine.description,
            status: routine.status,
            priority: routine.priority,
            assignee_agent_id: routine.assignee_agent_id,
            assignee_name: view.agent_name,
            project_id: routine.project_id,
            goal_id: routine.goal_id,
            parent_issue_id: routine.parent_issue_id,
            concurrency_policy: routine.overlap,
            catch_up_policy: routine.catch_up,
            variables: routine.variables,
            env: routine.env,
            triggers: all(view.triggers),
            upcoming: view.upcoming,
            last_run: view.last.map(Into::into),
            active_issue: view.open_issue.map(Into::into),
            obstacle: view.obstacle,
            created_by_agent_id: routine.created_by.agent(),
            created_by_user_id: routine.created_by.person().cloned(),
            created_at: routine.created_at,
            updated_at: routine.updated_at,
        }
    }
}

impl From<(RoutineView, Paged<FiringView>)> for RoutineDetail {
    fn from((view, recent): (RoutineView, Paged<FiringView>)) -> Self {
        Self { routine: view.into(), recent_runs: all(recent.items) }
    }
}

impl From<FiringView> for RoutineRun {
    fn from(view: FiringView) -> Self {
        let (summary, FiringView { firing, issue }) = (view.in_words(), view);
        let status = match (firing.outcome, issue.as_ref().map(|issue| issue.status)) {
            (FiringOutcome::Filed, Some(IssueStatus::Done)) => RoutineRunStatus::Completed,
            (FiringOutcome::Filed, Some(IssueStatus::Cancelled) | None)
            | (FiringOutcome::Failed, _) => RoutineRunStatus::Failed,
            (FiringOutcome::Filed, Some(_)) => RoutineRunStatus::IssueCreated,
            (FiringOutcome::Coalesced, _) => RoutineRunStatus::Coalesced,
            (FiringOutcome::Skipped, _) => RoutineRunStatus::Skipped,
        };
        Self {
            id: firing.id,
            company_id: firing.company_id,
            routine_id: firing.routine_id,
            trigger_id: firing.trigger_id,
            source: firing.source,
            status,
            summary,
            triggered_at: firing.at,
            slots: firing.slots,
            skip_reason: firing.skip_reason,
            failure_reason: firing.error,
            linked_issue_id: firing.issue_id,
            linked_issue: issue.map(Into::into),
            idempotency_key: firing.delivery_id,
            created_at: firing.created_at,
        }
    }
}
