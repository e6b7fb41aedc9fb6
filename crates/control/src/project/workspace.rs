//! A project's workspaces. They name paths that the server will use, so only an owner sets them.

use std::path::Path;

use bulldog_model::id::{ProjectId, WorkspaceId};
use bulldog_model::{adapter, event::Action, outage::OutageScope, project::Workspace};
use bulldog_model::{refusal::Refusal, text, worktree};
use serde_json::json;

use crate::{Clearable, Command, Page, Paged, Query, Result, outage, set_checked};

const DEED: &str = "change a project's workspaces";
const WORKSPACES_MAX: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct WorkspaceChange {
    pub name: Option<String>,
    pub cwd: Clearable<String>,
    pub repo_url: Clearable<String>,
    pub repo_ref: Clearable<String>,
    /// Making one primary demotes the last. A project with workspaces always has a primary one.
    pub make_primary: bool,
}

pub fn create(
    cx: &mut Command<'_>,
    project: ProjectId,
    change: WorkspaceChange,
) -> Result<Workspace> {
    cx.require_owner(DEED)?;
    let others = list(cx, project, Page::ALL)?.items.len();
    if others >= WORKSPACES_MAX {
        return Err(Refusal::broken(
            "workspaces",
            format!("a project has at most {WORKSPACES_MAX}"),
        )
        .into());
    }
    let mut workspace = Workspace {
        id: cx.new_id(),
        company_id: cx.company.id,
        project_id: project,
        name: String::new(),
        cwd: None,
        repo_url: None,
        repo_ref: None,
        is_primary: others == 0,
        created_at: cx.now,
        updated_at: cx.now,
    };
    apply(cx, &mut workspace, change)?;
    cx.tx.insert(&workspace)?;
    announce(cx, Action::WorkspaceCreated, &workspace)?;
    cx.get(workspace.id)
}

pub fn list(q: &Query<'_>, project: ProjectId, page: Page) -> Result<Paged<Workspace>> {
    Ok(q.tx.workspaces(project, page)?)
}

pub fn update(
    cx: &mut Command<'_>,
    project: ProjectId,
    id: WorkspaceId,
    change: WorkspaceChange,
) -> Result<Workspace> {
    cx.require_owner(DEED)?;
    let mut workspace = Workspace { updated_at: cx.now, ..get(cx, project, id)? };
    apply(cx, &mut workspace, change)?;
    cx.tx.update(&workspace)?;
    announce(cx, Action::WorkspaceUpdated, &workspace)?;
    cx.get(id)
}

/// The folder itself is never touched.
pub fn delete(cx: &mut Command<'_>, project: ProjectId, id: WorkspaceId) -> Result<Workspace> {
    cx.require_owner(DEED)?;
    let workspace = get(cx, project, id)?;
    cx.tx.delete::<Workspace>(id)?;
    if let Some(first) = list(cx, project, Page::first(1))?.items.pop() {
        cx.tx.update(&Workspace { is_primary: true, ..first })?;
    }
    announce(cx, Action::WorkspaceDeleted, &workspace)?;
    Ok(workspace)
}

fn get(q: &Query<'_>, project: ProjectId, id: WorkspaceId) -> Result<Workspace> {
    q.get_part(id, |workspace: &Workspace| workspace.project_id == project)
}

fn apply(cx: &Command<'_>, workspace: &mut Workspace, change: WorkspaceChange) -> Result<()> {
    set_checked(&mut workspace.name, change.name, |name| text::line("name", name))?;
    set_checked(&mut workspace.cwd, change.cwd, |cwd| {
        cwd.as_deref().map(|cwd| adapter::check_folder("cwd", cwd)).transpose().map(|_| cwd)
    })?;
    set_checked(&mut workspace.repo_url, change.repo_url, |it| {
        text::optional_line("repo_url", it)
    })?;
    set_checked(&mut workspace.repo_ref, change.repo_ref, |it| {
        text::optional_line("repo_ref", it)
    })?;
    if workspace.repo_url.as_ref().is_some_and(|url| url.starts_with('-')) {
        return Err(Refusal::invalid("repo_url", "must be a URL or a path").into());
    }
    if workspace.repo_url.as_deref().is_some_and(has_password) {
        let problem =
            "must not hold a password, since agents can read it; use a credential helper of git's";
        return Err(Refusal::invalid("repo_url", problem).into());
    }
    if workspace.repo_ref.as_deref().is_some_and(|name| !worktree::is_branch_name(name)) {
        return Err(Refusal::invalid("repo_ref", "must be the name of a branch").into());
    }
    let place = workspace.cwd.as_ref().or(workspace.repo_url.as_ref());
    let place =
        place.ok_or(Refusal::invalid("cwd", "is required when there is no repository URL"))?;
    if workspace.name.is_empty() {
        let last_part = Path::new(place).file_name().and_then(|name| name.to_str());
        workspace.name = last_part.unwrap_or(place).to_owned();
    }
    if change.make_primary && !workspace.is_primary {
        if let Some(primary) = cx.tx.primary_workspace(workspace.project_id)? {
            cx.tx.update(&Workspace { is_primary: false, ..primary })?;
        }
        workspace.is_primary = true;
    }
    Ok(())
}

fn has_password(url: &str) -> bool {
    let authority = url.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    authority.and_then(|it| it.rsplit_once('@')).is_some_and(|(user, _)| user.contains(':'))
}

fn announce(cx: &mut Command<'_>, action: Action, workspace: &Workspace) -> Result<()> {
    let details =
        json!({"workspaceId": workspace.id, "name": workspace.name, "cwd": workspace.cwd});
    cx.record(action, workspace.project_id.0, details)?;
    changed(cx, workspace.project_id)
}

/// The change may be the mend for a missing folder, so whatever that held gets another try.
pub(super) fn changed(cx: &mut Command<'_>, project: ProjectId) -> Result<()> {
    outage::lift_scopes(cx, &[OutageScope::Project(project)])
}
