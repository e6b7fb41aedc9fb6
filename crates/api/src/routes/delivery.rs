//! Issues' worktrees, and reviewing and merging what is in them.

use bulldog_control::{IssueRef, delivery, worktree};
use bulldog_model::id::{CompanyId, IssueId};

use super::prelude::*;
use crate::wire::{Diff, Issue, Review};
use crate::wire::{ExecutionWorkspace, ExecutionWorkspacePatch, ExecutionWorkspaceStatus};
use crate::{error::ApiError, reply::Reply};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_execution_workspaces))
        .routes(routes!(get_execution_workspace, update_execution_workspace))
        .routes(routes!(get_diff))
        .routes(routes!(request_changes))
        .routes(routes!(merge_issue))
}

/// List a company's worktrees, newest first.
#[utoipa::path(get, path = "/companies/{companyId}/execution-workspaces", params(PageQuery))]
async fn list_execution_workspaces(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<ExecutionWorkspace>> {
    call.query(company, move |q, _| worktree::list(q, page)).await
}

/// Read a worktree. Its id is its issue's.
#[utoipa::path(get, path = "/execution-workspaces/{executionWorkspaceId}")]
async fn get_execution_workspace(
    call: Call,
    At(issue): At<IssueId>,
) -> Answer<One<ExecutionWorkspace>> {
    call.query(issue, worktree::get).await
}

/// Ask for a worktree to be removed. For people.
///
/// That happens once its issue is idle, and only if it is clean and merged.
#[utoipa::path(patch, path = "/execution-workspaces/{executionWorkspaceId}")]
async fn update_execution_workspace(
    call: Call,
    At(issue): At<IssueId>,
    Json(patch): Json<ExecutionWorkspacePatch>,
) -> Answer<One<ExecutionWorkspace>> {
    if patch.status != Some(ExecutionWorkspaceStatus::Archived) {
        return Err(ApiError::malformed("status", "must be `archived`"));
    }
    call.command(issue, worktree::ask_for_clean_up).await
}

/// Read what an issue has changed in its worktree, committed or not.
#[utoipa::path(get, path = "/issues/{issue}/diff")]
async fn get_diff(call: Call, At(issue): At<IssueRef>) -> Answer<One<Diff>> {
    let tree = call.read(issue, worktree::get).await?;
    Ok(Reply::of(call.files.diff(tree.issue_id).await?))
}

/// Send an issue's work back to its agent, with comments on lines. For people.
#[utoipa::path(post, path = "/issues/{issue}/review")]
async fn request_changes(
    call: Call,
    At(issue): At<IssueRef>,
    Json(review): Json<Review>,
) -> Answer<One<Issue>> {
    let lines = review.comments.into_iter().flatten().map(Into::into).collect();
    call.command(issue, |cx, id| delivery::request_changes(cx, id, review.body.flatten(), lines))
        .await
}

/// Merge an issue's branch. For people.
///
/// The merge goes on after the reply. The issue's `status` and `delivery` tell how it stands.
#[utoipa::path(post, path = "/issues/{issue}/merge")]
async fn merge_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<Issue>> {
    call.command(issue, delivery::merge).await
}
