//! Holds on an issue and everything below it. All are for people.

use bulldog_control::{IssueRef, Once, tree_hold};
use bulldog_model::{hold::TreeHoldMode, id::HoldId};

use super::prelude::*;
use crate::reply::CreatedOrFound;
use crate::wire::{NewTreeHold, TreeControl, TreeHeld, TreeHold, TreePreview, TreeState};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_holds, control_tree))
        .routes(routes!(get_hold))
        .routes(routes!(release_hold))
        .routes(routes!(preview_tree))
        .routes(routes!(get_tree_state))
}

/// List the holds on an issue, newest first. For people.
#[utoipa::path(get, path = "/issues/{issue}/tree-holds", params(PageQuery))]
async fn list_holds(
    call: Call,
    At(root): At<IssueRef>,
    Paging(page): Paging,
) -> Answer<List<TreeHold>> {
    call.query(root, move |q, id| tree_hold::list(q, id, page)).await
}

/// Pause, resume, cancel or restore an issue and everything below it. For people.
#[utoipa::path(post, path = "/issues/{issue}/tree-holds")]
async fn control_tree(
    call: Call,
    At(root): At<IssueRef>,
    Json(new): Json<NewTreeHold>,
) -> Answer<CreatedOrFound<TreeHeld>> {
    call.command(root, move |cx, id| {
        let preview = TreePreview::new(new.mode, tree_hold::preview(cx, id)?);
        let hold = match new.mode {
            TreeControl::Pause => tree_hold::create(cx, id, TreeHoldMode::Pause, new.reason),
            TreeControl::Cancel => tree_hold::create(cx, id, TreeHoldMode::Cancel, new.reason),
            TreeControl::Resume => tree_hold::release_all(cx, id, TreeHoldMode::Pause),
            TreeControl::Restore => tree_hold::release_all(cx, id, TreeHoldMode::Cancel),
        }?;
        Ok(Once {
            repeated: hold.released_at.is_some(),
            value: TreeHeld { hold: hold.into(), preview },
        })
    })
    .await
}

/// Read a hold. For people.
#[utoipa::path(get, path = "/issues/{issue}/tree-holds/{holdId}")]
async fn get_hold(call: Call, At((root, id)): At<(IssueRef, HoldId)>) -> Answer<One<TreeHold>> {
    call.query(root, move |q, root| tree_hold::get(q, root, id)).await
}

/// Release a hold. A cancellation's issues get their earlier statuses back. For people.
#[utoipa::path(post, path = "/issues/{issue}/tree-holds/{holdId}/release")]
async fn release_hold(call: Call, At((root, id)): At<(IssueRef, HoldId)>) -> Answer<One<TreeHold>> {
    call.command(root, move |cx, root| tree_hold::release(cx, root, id)).await
}

/// List the open issues in a tree, and change nothing. For people.
#[utoipa::path(post, path = "/issues/{issue}/tree-control/preview")]
async fn preview_tree(
    call: Call,
    At(root): At<IssueRef>,
    Json(new): Json<NewTreeHold>,
) -> Answer<One<TreePreview>> {
    call.query(root, move |q, id| Ok(TreePreview::new(new.mode, tree_hold::preview(q, id)?))).await
}

/// Read the pause that holds an issue, if one does. For people.
#[utoipa::path(get, path = "/issues/{issue}/tree-control/state")]
async fn get_tree_state(call: Call, At(issue): At<IssueRef>) -> Answer<One<TreeState>> {
    call.query(issue, |q, id| Ok(TreeState::new(id, tree_hold::active_pause(q, id)?))).await
}
