//! Projects, and the folders in which their issues are worked on.

use crate::id::{AgentId, CompanyId, GoalId, ProjectId, WorkspaceId};
use crate::{environment::Environment, worktree::WorkPolicy};
use crate::{time::Timestamp, words};

words! {
    #[derive(Default)]
    pub enum ProjectStatus { #[default] Backlog, Planned, InProgress, Completed, Cancelled }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub id: ProjectId,
    pub company_id: CompanyId,
    pub name: String,
    pub url_key: String,
    pub description: Option<String>,
    pub status: ProjectStatus,
    /// New issues take the first.
    pub goal_ids: Vec<GoalId>,
    pub lead_agent_id: Option<AgentId>,
    /// A calendar day, as `2026-01-31`.
    pub target_date: Option<String>,
    /// Given to every run on the project's issues. An agent's own variables win.
    pub env: Environment,
    pub policy: WorkPolicy,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// A place where a project's files are. Runs use the primary one.
#[derive(Clone, Debug, PartialEq)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub company_id: CompanyId,
    pub project_id: ProjectId,
    pub name: String,
    pub cwd: Option<String>,
    pub repo_url: Option<String>,
    pub repo_ref: Option<String>,
    pub is_primary: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// Reads a target date, given as a day or as a local time on that day.
pub fn target_date(text: &str) -> Option<String> {
    let day = text.trim().split(['T', ' ']).next()?;
    day.parse::<jiff::civil::Date>().ok().map(|day| day.to_string())
}
