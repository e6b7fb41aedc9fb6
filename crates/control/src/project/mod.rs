//! Projects.

pub mod workspace;

use crate::{outage, secret::binding};
use bulldog_model::id::{AgentId, GoalId, ProjectId};
use bulldog_model::project::{self, Project, ProjectStatus, Workspace};
use bulldog_model::worktree::WorkPolicy;
use bulldog_model::{agent::Agent, environment::Environment, event::Action, goal::Goal};
use bulldog_model::{refusal::Refusal, text};
use serde_json::json;

use self::workspace::WorkspaceChange;
use crate::budget::{self, Funds};
use crate::{Clearable, Command, Page, Paged, Query, Result, relation, set, set_checked};

#[derive(Clone, Debug)]
pub struct ProjectView {
    /// Its `env` is masked.
    pub project: Project,
    pub goals: Vec<Goal>,
    /// The primary one first.
    pub workspaces: Vec<Workspace>,
    pub funds: Funds,
}

#[derive(Clone, Debug, Default)]
pub struct ProjectChange {
    /// Required on creation. A name that is taken gets a number.
    pub name: Option<String>,
    pub description: Clearable<String>,
    pub status: Option<ProjectStatus>,
    pub goal_ids: Option<Vec<GoalId>>,
    pub lead_agent_id: Clearable<AgentId>,
    pub target_date: Clearable<String>,
    pub env: Option<Environment>,
    /// Replaces the whole policy.
    pub policy: Option<WorkPolicy>,
}

pub fn create(
    cx: &mut Command<'_>,
    change: ProjectChange,
    first_workspace: Option<WorkspaceChange>,
) -> Result<ProjectView> {
    let mut project = Project {
        id: cx.new_id(),
        company_id: cx.company.id,
        name: String::new(),
        url_key: String::new(),
        description: None,
        status: ProjectStatus::default(),
        goal_ids: Vec::new(),
        lead_agent_id: None,
        target_date: None,
        env: Environment::default(),
        policy: WorkPolicy::default(),
        created_at: cx.now,
        updated_at: cx.now,
    };
    apply(
        cx,
        &mut project,
        ProjectChange { name: Some(change.name.unwrap_or_default()), ..change },
    )?;
    cx.tx.insert(&project)?;
    cx.record(Action::ProjectCreated, project.id.0, json!({"name": project.name}))?;
    first_workspace.map(|first| workspace::create(cx, project.id, first)).transpose()?;
    get(cx, project.id)
}

pub fn get(q: &Query<'_>, id: ProjectId) -> Result<ProjectView> {
    view(q, q.get(id)?)
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<ProjectView>> {
    q.tx.projects(q.company.id, page)?.try_map(|project| view(q, project))
}

fn view(q: &Query<'_>, project: Project) -> Result<ProjectView> {
    Ok(ProjectView {
        funds: budget::funds(q, project.id.0)?,
        goals: project.goal_ids.iter().map(|goal| q.get(*goal)).collect::<Result<_>>()?,
        workspaces: q.tx.workspaces(project.id, Page::ALL)?.items,
        project: Project { env: project.env.masked(), ..project },
    })
}

pub fn update(cx: &mut Command<'_>, id: ProjectId, change: ProjectChange) -> Result<ProjectView> {
    let before: Project = cx.get(id)?;
    let mut project = Project { updated_at: cx.now, ..before.clone() };
    apply(cx, &mut project, change)?;
    cx.tx.update(&project)?;
    if let Some(base) = project
        .policy
        .base_ref
        .as_ref()
        .filter(|_| project.policy.base_ref != before.policy.base_ref)
    {
        cx.tx.retarget_worktrees(id, base)?;
    }
    if project.policy.verify_command != before.policy.verify_command {
        cx.tx.forget_verified_commits(id)?;
    }
    if (&project.env, &project.policy) != (&before.env, &before.policy) {
        workspace::changed(cx, id)?;
        outage::lift_mendable(cx, |_| project.env != before.env)?;
    }
    cx.record(
        Action::ProjectUpdated,
        id.0,
        json!({"name": project.name, "status": project.status}),
    )?;
    get(cx, id)
}

fn apply(q: &Query<'_>, project: &mut Project, change: ProjectChange) -> Result<()> {
    if let Some(name) = change.name {
        let taken = |key: &str| {
            Ok(q.tx.project_named(q.company.id, key)?.is_some_and(|it| it.id != project.id))
        };
        (project.name, project.url_key) = relation::free_name(name, taken)?;
    }
    set_checked(&mut project.description, change.description, |it| {
        text::optional_prose("description", it)
    })?;
    set(&mut project.status, change.status);
    set_checked(&mut project.goal_ids, change.goal_ids, |ids| {
        relation::references::<Goal>(q, "goal_ids", ids)
    })?;
    set_checked(&mut project.lead_agent_id, change.lead_agent_id, |lead| {
        q.optional_reference::<Agent>("lead_agent_id", lead)
    })?;
    set_checked(&mut project.target_date, change.target_date, |date| {
        let unreadable = || Refusal::invalid("target_date", "must be a date such as 2026-01-31");
        date.map(|date| project::target_date(&date).ok_or_else(unreadable)).transpose()
    })?;
    if let Some(env) = change.env {
        project.env = binding::replace(q, env, &project.env, "set a project's environment")?;
    }
    if let Some(policy) =
        change.policy.map(WorkPolicy::checked).transpose()?.filter(|it| *it != project.policy)
    {
        q.require_owner("set a project's workspace policy")?;
        project.policy = policy;
    }
    Ok(())
}

pub fn delete(cx: &mut Command<'_>, id: ProjectId) -> Result<ProjectView> {
    let view = get(cx, id)?;
    if !view.workspaces.is_empty() {
        cx.require_owner("delete a project that has a folder")?;
    }
    if cx.tx.project_has_issues(id)? {
        return Err(Refusal::InUse { what: "project", holder: "issues" }.into());
    }
    if cx.tx.project_has_routines(id)? {
        return Err(Refusal::InUse { what: "project", holder: "routines" }.into());
    }
    workspace::changed(cx, id)?;
    budget::forget(cx, id.0)?;
    cx.tx.delete::<Project>(id)?;
    cx.record(Action::ProjectDeleted, id.0, json!({"name": view.project.name}))?;
    Ok(view)
}
