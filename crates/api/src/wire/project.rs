//! Projects and their workspaces.

use bulldog_control::project::{ProjectChange, ProjectView, workspace::WorkspaceChange};
use bulldog_model::id::{AgentId, CompanyId, GoalId, ProjectId, WorkspaceId};
use bulldog_model::project::{self, ProjectStatus};
use bulldog_model::time::Timestamp;
use bulldog_model::{adapter::Settings, environment::Environment, worktree::WorkPolicy};
use serde_json::{Map, Value};

use super::{ExecutionWorkspacePolicy, PauseReason};
use crate::error::{ApiError, Result};

objects! {
    pub struct Project {
        pub id: ProjectId,
        pub company_id: CompanyId,
        pub name: String,
        pub url_key: String,
        pub description: Option<String>,
        pub status: ProjectStatus,
        /// The first of `goalIds`.
        pub goal_id: Option<GoalId>,
        pub goal_ids: Vec<GoalId>,
        pub goals: Vec<GoalTitle>,
        pub lead_agent_id: Option<AgentId>,
        pub target_date: Option<String>,
        /// Plain values are masked.
        #[schema(value_type = Object)]
        pub env: Environment,
        /// Null while nothing in it differs from the defaults.
        pub execution_workspace_policy: Option<ExecutionWorkspacePolicy>,
        pub workspaces: Vec<Workspace>,
        pub primary_workspace: Option<Workspace>,
        pub paused_at: Option<Timestamp>,
        pub pause_reason: Option<PauseReason>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct GoalTitle {
        pub id: GoalId,
        pub title: String,
    }

    pub struct Workspace {
        pub id: WorkspaceId,
        pub company_id: CompanyId,
        pub project_id: ProjectId,
        pub name: String,
        pub source_type: WorkspaceSource,
        pub cwd: Option<String>,
        pub repo_url: Option<String>,
        pub repo_ref: Option<String>,
        pub is_primary: bool,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }
}

words! {
    pub enum WorkspaceSource { LocalPath, GitRepo }
}

requests! {
    pub struct ProjectFields {
        /// Required on creation.
        pub name: Option<String>,
        pub description: Option<Option<String>>,
        pub status: Option<ProjectStatus>,
        pub goal_ids: Option<Vec<GoalId>>,
        /// Its only goal, unless `goalIds` is given.
        pub goal_id: Option<Option<GoalId>>,
        /// Refused unless null.
        pub archived_at: Option<Option<Timestamp>>,
        pub lead_agent_id: Option<Option<AgentId>>,
        /// A day, as `2026-01-31`.
        pub target_date: Option<Option<String>>,
        /// Replaces all variables. A value that is sent back masked keeps its stored value.
        pub env: Option<Option<Map<String, Value>>>,
        /// Only on creation.
        pub workspace: Option<WorkspaceFields>,
        pub execution_workspace_policy: Option<Option<ExecutionWorkspacePolicy>>,
    }

    /// A workspace needs `cwd` or `repoUrl`.
    pub struct WorkspaceFields {
        pub name: Option<String>,
        /// An absolute path.
        pub cwd: Option<Option<String>>,
        pub repo_url: Option<Option<String>>,
        pub repo_ref: Option<Option<String>>,
        /// Not stored: it follows from whether there is a `cwd`.
        pub source_type: Option<WorkspaceSource>,
        /// `true` demotes the present primary one. A project never loses its last.
        pub is_primary: Option<bool>,
    }
}

impl Project {
    pub fn policy(&self) -> WorkPolicy {
        self.execution_workspace_policy.clone().map(Into::into).unwrap_or_default()
    }
}

impl From<ProjectView> for Project {
    fn from(ProjectView { project, goals, workspaces, funds, .. }: ProjectView) -> Self {
        let workspaces: Vec<Workspace> = super::all(workspaces);
        Self {
            id: project.id,
            company_id: project.company_id,
            name: project.name,
            url_key: project.url_key,
            description: project.description,
            status: project.status,
            goal_id: project.goal_ids.first().copied(),
            goal_ids: project.goal_ids,
            goals: goals.into_iter().map(|it| GoalTitle { id: it.id, title: it.title }).collect(),
            lead_agent_id: project.lead_agent_id,
            target_date: project.target_date,
            env: project.env,
            execution_workspace_policy: (project.policy != WorkPolicy::default())
                .then(|| project.policy.into()),
            primary_workspace: workspaces.iter().find(|it| it.is_primary).cloned(),
            workspaces,
            paused_at: funds.spent.as_ref().map(|budget| budget.since),
            pause_reason: funds.spent.map(|_| PauseReason::Budget),
            created_at: project.created_at,
            updated_at: project.updated_at,
        }
    }
}

impl From<project::Workspace> for Workspace {
    fn from(workspace: project::Workspace) -> Self {
        Self {
            id: workspace.id,
            company_id: workspace.company_id,
            project_id: workspace.project_id,
            name: workspace.name,
            source_type: match workspace.cwd {
                Some(_) => WorkspaceSource::LocalPath,
                None => WorkspaceSource::GitRepo,
            },
            cwd: workspace.cwd,
            repo_url: workspace.repo_url,
            repo_ref: workspace.repo_ref,
            is_primary: workspace.is_primary,
            created_at: workspace.created_at,
            updated_at: workspace.updated_at,
        }
    }
}

impl ProjectFields {
    /// The change to the project itself, and the first workspace of a new one.
    pub(crate) fn into_change(self) -> Result<(ProjectChange, Option<WorkspaceChange>)> {
        super::refuse_if(self.archived_at.flatten().is_some(), "archivedAt", "archived projects")?;
        let policy = self.execution_workspace_policy.map(Option::unwrap_or_default);
        let change = ProjectChange {
            name: self.name,
            description: self.description,
            status: self.status,
            goal_ids: self.goal_ids.or(self.goal_id.map(Vec::from_iter)),
            lead_agent_id: self.lead_agent_id,
            target_date: self.target_date,
            env: self.env.map(|env| environment(env.unwrap_or_default())).transpose()?,
            policy: policy.map(ExecutionWorkspacePolicy::supported).transpose()?,
        };
        Ok((change, self.workspace.map(Into::into)))
    }
}

pub(super) fn environment(env: Settings) -> Result<Environment> {
    serde_path_to_error::deserialize(Value::Object(env))
        .map_err(|error| ApiError::malformed(&format!("env.{}", error.path()), error.inner()))
}

impl From<WorkspaceFields> for WorkspaceChange {
    fn from(fields: WorkspaceFields) -> Self {
        Self {
            name: fields.name,
            cwd: fields.cwd,
            repo_url: fields.repo_url,
            repo_ref: fields.repo_ref,
            make_primary: fields.is_primary == Some(true),
        }
    }
}
