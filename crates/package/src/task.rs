//! Tasks, which become issues, and recurring tasks, which become routines.

use bulldog_model::issue::{IssueStatus, Priority};
use bulldog_model::routine::{CatchUp, Overlap, RoutineStatus, Signing, TriggerKind, Variable};
use bulldog_model::{review::StageKind, time::Timestamp, worktree::WorkspaceMode};

use crate::{Budget, Inputs};

pub(crate) const TASK_FILE: &str = "TASK.md";

parts! {
    pub struct Task {
        pub slug: String,
        pub card: TaskCard,
        pub description: Option<String>,
        pub setup: TaskSetup,
        pub extra: TaskExtra,
    }

    pub struct TaskCard {
        #[serde(alias = "title")]
        pub name: String,
        /// An agent, or [`crate::IMPORTER`].
        pub assignee: Option<String>,
        pub project: Option<String>,
        pub recurring: bool,
    }

    pub struct TaskSetup {
        /// Such as `ACM-12`. A new company keeps it if it can.
        pub identifier: Option<String>,
        pub status: Option<IssueStatus>,
        pub priority: Option<Priority>,
        pub parent: Option<String>,
        pub blocked_by: Vec<String>,
        /// Their names.
        pub labels: Vec<String>,
        pub billing_code: Option<String>,
        pub created_at: Option<Timestamp>,
        pub updated_at: Option<Timestamp>,
        pub started_at: Option<Timestamp>,
        pub completed_at: Option<Timestamp>,
        pub cancelled_at: Option<Timestamp>,
        pub documents: Vec<Document>,
        pub comments: Vec<Comment>,
    }

    pub struct TaskExtra {
        pub goal: Option<String>,
        pub stages: Vec<Stage>,
        pub unblock: Option<Unblock>,
        pub workspace_mode: Option<WorkspaceMode>,
        pub budgets: Vec<Budget>,
    }

    pub struct Document {
        pub key: String,
        pub title: Option<String>,
        /// Where the text is. Only the files have this.
        pub path: Option<String>,
        /// Only a [`crate::Package`] has this.
        pub body: String,
    }

    pub struct Comment {
        pub author_type: Option<AuthorType>,
        pub author_agent_slug: Option<String>,
        pub created_at: Option<Timestamp>,
        pub body: String,
    }

    pub struct Stage {
        #[serde(rename = "type")]
        pub kind: Option<StageKind>,
        /// Agents, or [`crate::IMPORTER`].
        pub participants: Vec<String>,
    }

    pub struct Unblock {
        /// An agent, or [`crate::IMPORTER`]. Left out, it is the board.
        pub owner: Option<String>,
        pub action: String,
    }

    pub struct Routine {
        pub slug: String,
        pub card: TaskCard,
        pub description: Option<String>,
        pub setup: RoutineSetup,
        pub extra: RoutineExtra,
    }

    pub struct RoutineSetup {
        pub status: Option<RoutineStatus>,
        pub priority: Option<Priority>,
        pub concurrency_policy: Option<Overlap>,
        pub catch_up_policy: Option<CatchUp>,
        pub variables: Vec<Variable>,
        pub triggers: Vec<Trigger>,
    }

    pub struct RoutineExtra {
        pub goal: Option<String>,
        /// The task under which its issues are filed.
        pub parent: Option<String>,
        pub inputs: Inputs,
    }

    pub struct Trigger {
        pub kind: Option<TriggerKind>,
        pub label: Option<String>,
        pub enabled: Option<bool>,
        pub cron_expression: Option<String>,
        pub timezone: Option<String>,
        pub signing_mode: Option<Signing>,
        pub replay_window_sec: Option<u32>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuthorType {
    User,
    Agent,
    System,
}

impl Task {
    pub fn path(&self) -> String {
        format!("tasks/{}/{TASK_FILE}", self.slug)
    }
}

impl Routine {
    pub fn path(&self) -> String {
        format!("tasks/{}/{TASK_FILE}", self.slug)
    }
}
