//! Projects and their workspaces.

use bulldog_control::ProjectRef;
use bulldog_control::project::{self, workspace};
use bulldog_model::id::{CompanyId, WorkspaceId};

use super::prelude::*;
use crate::wire::{ExecutionWorkspacePolicy, Project, ProjectFields, Workspace, WorkspaceFields};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_projects, create_project))
        .routes(routes!(get_project, update_project, delete_project))
        .routes(routes!(list_workspaces, create_workspace))
        .routes(routes!(update_workspace, delete_workspace))
}

/// List a company's projects.
#[utoipa::path(get, path = "/companies/{companyId}/projects", params(PageQuery))]
async fn list_projects(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Project>> {
    call.query(company, move |q, _| project::list(q, page)).await
}

/// Create a project.
#[utoipa::path(post, path = "/companies/{companyId}/projects")]
async fn create_project(
    call: Call,
    At(company): At<CompanyId>,
    Json(fields): Json<ProjectFields>,
) -> Answer<Created<Project>> {
    let (change, workspace) = fields.into_change()?;
    let nested = [
        ("cwd", "workspace.cwd"),
        ("repoUrl", "workspace.repoUrl"),
        ("repoRef", "workspace.repoRef"),
    ];
    let created = call.command(company, |cx, _| project::create(cx, change, workspace));
    created.await.map_err(|error| error.renamed(&nested).renamed(ExecutionWorkspacePolicy::PATHS))
}

/// Read a project.
#[utoipa::path(get, path = "/projects/{project}")]
async fn get_project(call: Call, At(project): At<ProjectRef>) -> Answer<One<Project>> {
    call.query(project, project::get).await
}

/// Change a project. Its workspaces have routes of their own.
#[utoipa::path(patch, path = "/projects/{project}")]
async fn update_project(
    call: Call,
    At(project): At<ProjectRef>,
    Json(fields): Json<ProjectFields>,
) -> Answer<One<Project>> {
    let (change, workspace) = fields.into_change()?;
    if workspace.is_some() {
        call.ignored.note("workspace");
    }
    let updated = call.command(project, |cx, id| project::update(cx, id, change));
    updated.await.map_err(|error| error.renamed(ExecutionWorkspacePolicy::PATHS))
}

/// Delete a project that has no issues.
#[utoipa::path(delete, path = "/projects/{project}")]
async fn delete_project(call: Call, At(project): At<ProjectRef>) -> Answer<One<Project>> {
    call.command(project, project::delete).await
}

/// List a project's workspaces, the primary one first.
#[utoipa::path(get, path = "/projects/{project}/workspaces", params(PageQuery))]
async fn list_workspaces(
    call: Call,
    At(project): At<ProjectRef>,
    Paging(page): Paging,
) -> Answer<List<Workspace>> {
    call.query(project, move |q, id| workspace::list(q, id, page)).await
}

/// Add a workspace. The first is the primary one. For owners.
#[utoipa::path(post, path = "/projects/{project}/workspaces")]
async fn create_workspace(
    call: Call,
    At(project): At<ProjectRef>,
    Json(fields): Json<WorkspaceFields>,
) -> Answer<Created<Workspace>> {
    call.command(project, |cx, id| workspace::create(cx, id, fields.into())).await
}

/// Change a workspace. For owners.
#[utoipa::path(patch, path = "/projects/{project}/workspaces/{workspaceId}")]
async fn update_workspace(
    call: Call,
    At((project, id)): At<(ProjectRef, WorkspaceId)>,
    Json(fields): Json<WorkspaceFields>,
) -> Answer<One<Workspace>> {
    call.command(project, move |cx, project| workspace::update(cx, project, id, fields.into()))
        .await
}

/// Remove a workspace. Its folder is not touched. For owners.
#[utoipa::path(delete, path = "/projects/{project}/workspaces/{workspaceId}")]
async fn delete_workspace(
    call: Call,
    At((project, id)): At<(ProjectRef, WorkspaceId)>,
) -> Answer<One<Workspace>> {
    call.command(project, move |cx, project| workspace::delete(cx, project, id)).await
}
