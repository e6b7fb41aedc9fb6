//! Requests that file or change an issue.

use bulldog_control::issue::{ChildOptions, IssueChange, IssueUpdate};
use bulldog_control::{Clearable, monitor::MonitorRequest};
use bulldog_model::id::{AgentId, GoalId, IssueId, LabelId, ProjectId, UserId};
use bulldog_model::issue::{self, Issue, IssueStatus, Party, Priority, Unblock};
use bulldog_model::{review::ReviewStage, time::Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ExecutionStage, ExecutionWorkspaceSettings};
use crate::error::Result;

/// Declares requests that have an issue's fields beside their own. With `#[serde(flatten)]`, serde
/// could say neither which field is wrong nor which is unknown.
macro_rules! issue_requests {
    ($($(#[$meta:meta])* pub struct $name:ident { $($own:tt)* })*) => {$(
        requests! {
            $(#[$meta])*
            pub struct $name {
                /// Required on creation.
                pub title: Option<String>,
                pub description: Option<Option<String>>,
                /// A new issue is `todo` if it has an assignee, and otherwise `backlog`.
                pub status: Option<IssueStatus>,
                pub priority: Option<Priority>,
                pub assignee_agent_id: Option<Option<AgentId>>,
                pub assignee_user_id: Option<Option<UserId>>,
                pub project_id: Option<Option<ProjectId>>,
                pub goal_id: Option<Option<GoalId>>,
                pub parent_id: Option<Option<IssueId>>,
                /// Replaces the whole set.
                pub blocked_by_issue_ids: Option<Vec<IssueId>>,
                /// Replaces the whole set.
                pub label_ids: Option<Vec<LabelId>>,
                pub billing_code: Option<Option<String>>,
                pub unblock_descriptor: Option<Option<UnblockDescriptor>>,
                pub execution_policy: Option<Option<ExecutionPolicy>>,
                pub execution_workspace_settings: Option<Option<ExecutionWorkspaceSettings>>,
                $($own)*
            }
        }

        impl $name {
            /// Moves the issue's fields out, and leaves the request's own.
            pub(crate) fn take_change(&mut self) -> Result<IssueChange> {
                let settings = self.execution_workspace_settings.take().map(Option::unwrap_or_default);
                let policy = self.execution_policy.take().map(ExecutionPolicy::into_parts);
                let (monitor, stages) = policy.transpose()?.unwrap_or_default();
                Ok(IssueChange {
                    title: self.title.take(),
                    description: self.description.take(),
                    status: self.status,
                    priority: self.priority,
                    assignee_agent_id: self.assignee_agent_id,
                    assignee_user_id: self.assignee_user_id.take(),
                    project_id: self.project_id,
                    goal_id: self.goal_id,
                    parent_id: self.parent_id,
                    blocked_by_issue_ids: self.blocked_by_issue_ids.take(),
                    label_ids: self.label_ids.take(),
                    billing_code: self.billing_code.take(),
                    unblock_descriptor: self.unblock_descriptor.take().map(|it| it.map(Into::into)),
                    monitor,
                    stages,
                    workspace_mode: settings.map(ExecutionWorkspaceSettings::into_mode).transpose()?,
                })
            }
        }
    )*};
}

issue_requests! {
    pub struct NewIssue {
        /// A repeat in the company returns the first issue.
        pub idempotency_key: Option<Option<String>>,
        /// Has no effect: equal titles are never merged.
        pub allow_duplicate: Option<bool>,
        /// Markdown for the document `plan`.
        pub initial_plan: Option<Option<String>>,
        /// For a person.
        pub budget: Option<Option<super::IssueBudget>>,
    }

    pub struct NewChild {
        /// A repeat in the company returns the first issue.
        pub idempotency_key: Option<Option<String>>,
        /// Has no effect: equal titles are never merged.
        pub allow_duplicate: Option<bool>,
        /// Added to the description as a list.
        pub acceptance_criteria: Option<Vec<String>>,
        pub block_parent_until_done: Option<bool>,
    }

    pub struct IssuePatch {
        pub comment: Option<String>,
        /// Moves a closed issue to `todo`, unless `status` is given.
        pub reopen: Option<bool>,
        /// Another name for `reopen`.
        pub resume: Option<bool>,
        /// Refused unless null.
        pub hidden_at: Option<Option<Timestamp>>,
        /// Stops the live run, so that the next one reads the comment at once.
        pub interrupt: Option<bool>,
    }
}

requests! {
    /// Changes the parts that it names. `{}` clears the monitor, and `null` the stages too.
    pub struct ExecutionPolicy {
        pub monitor: Option<Option<Monitor>>,
        /// Who must agree, in this order, before the issue is done. An agent may only add to them.
        pub stages: Option<Vec<ExecutionStage>>,
    }

    pub struct Done {
        pub comment: Option<Option<String>>,
    }
}

objects! {
    /// Wakes the assignee once, at a set time.
    pub struct Monitor {
        pub next_check_at: Timestamp,
        pub notes: Option<String>,
        pub service_name: Option<String>,
        pub external_ref: Option<String>,
        pub timeout_at: Option<Timestamp>,
        pub max_attempts: Option<u32>,
    }

    /// Who must do what before a blocked issue can go on.
    pub struct UnblockDescriptor {
        pub owner: UnblockOwner,
        pub action: String,
    }

    pub struct NewBlockers {
        pub issue_ids: Vec<IssueId>,
        pub comment: Option<String>,
    }
}

/// `"board"`, `{"agentId": …}` or `{"userId": …}`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub enum UnblockOwner {
    #[serde(rename = "board")]
    Board,
    #[serde(rename = "agentId")]
    Agent(AgentId),
    #[serde(rename = "userId")]
    User(UserId),
}

impl NewChild {
    pub(crate) fn into_options(self) -> ChildOptions {
        ChildOptions {
            acceptance_criteria: self.acceptance_criteria.unwrap_or_default(),
            block_parent_until_done: self.block_parent_until_done == Some(true),
            idempotency_key: self.idempotency_key.flatten(),
        }
    }
}

impl IssuePatch {
    pub(crate) fn into_update(mut self) -> Result<IssueUpdate> {
        super::refuse_if(self.hidden_at.flatten().is_some(), "hiddenAt", "hidden issues")?;
        Ok(IssueUpdate {
            change: self.take_change()?,
            comment: self.comment,
            reopen: self.reopen == Some(true) || self.resume == Some(true),
            interrupt: self.interrupt == Some(true),
        })
    }
}

impl ExecutionPolicy {
    pub fn with_stages(stages: Vec<ExecutionStage>) -> Self {
        Self { monitor: None, stages: Some(stages) }
    }

    fn into_parts(
        policy: Option<Self>,
    ) -> Result<(Clearable<MonitorRequest>, Option<Vec<ReviewStage>>)> {
        let Self { monitor, stages } =
            policy.unwrap_or(Self { monitor: Some(None), stages: Some(Vec::new()) });
        let monitor = monitor.or(stages.is_none().then_some(None));
        let stages = stages.map(|all| all.into_iter().map(ExecutionStage::into_stage).collect());
        Ok((monitor.map(|it| it.map(Into::into)), stages.transpose()?))
    }

    /// Present while the issue has stages, or a monitor that has not fired.
    pub(super) fn of(issue: &Issue) -> Option<Self> {
        let monitor = issue.monitor_at.map(|next_check_at| {
            let issue::Monitor { notes, service_name, external_ref, timeout_at, max_attempts } =
                issue.monitor.clone().unwrap_or_default();
            Monitor { next_check_at, notes, service_name, external_ref, timeout_at, max_attempts }
        });
        let stages = ExecutionStage::all(issue);
        let present = monitor.is_some() || !stages.is_empty();
        present.then_some(Self { monitor: Some(monitor), stages: Some(stages) })
    }
}

impl From<Monitor> for MonitorRequest {
    fn from(monitor: Monitor) -> Self {
        let Monitor { next_check_at, notes, service_name, external_ref, timeout_at, max_attempts } =
            monitor;
        let details =
            issue::Monitor { notes, service_name, external_ref, timeout_at, max_attempts };
        // Any past moment is due at once, and one before the year 0 has no form in RFC 3339.
        Self { next_check_at: next_check_at.max(Timestamp::from_millis(0)), details }
    }
}

impl Monitor {
    pub fn at(next_check_at: Timestamp, notes: Option<String>) -> Self {
        Self {
            next_check_at,
            notes,
            service_name: None,
            external_ref: None,
            timeout_at: None,
            max_attempts: None,
        }
    }
}

impl From<UnblockDescriptor> for Unblock {
    fn from(UnblockDescriptor { owner, action }: UnblockDescriptor) -> Self {
        let owner = match owner {
            UnblockOwner::Board => None,
            UnblockOwner::Agent(agent) => Some(Party::Agent(agent)),
            UnblockOwner::User(user) => Some(Party::Person(user)),
        };
        Self { owner, action }
    }
}

impl From<Unblock> for UnblockDescriptor {
    fn from(Unblock { owner, action }: Unblock) -> Self {
        let owner = match owner {
            None => UnblockOwner::Board,
            Some(Party::Agent(agent)) => UnblockOwner::Agent(agent),
            Some(Party::Person(user)) => UnblockOwner::User(user),
        };
        Self { owner, action }
    }
}
