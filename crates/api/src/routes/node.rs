//! The nodes, and moving an issue off one.

use bulldog_control::{IssueRef, Paged, node};

use super::prelude::*;
use crate::reply::Reply;
use crate::wire::{Issue, Node};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_nodes))
        .routes(routes!(forget_node))
        .routes(routes!(drain_node))
        .routes(routes!(resume_node))
        .routes(routes!(move_issue))
}

/// List the nodes, by name. For the operator.
#[utoipa::path(get, path = "/nodes", params(PageQuery))]
async fn list_nodes(call: Call, Paging(page): Paging) -> Answer<List<Node>> {
    call.instance_query(move |instance| Ok(Paged::slice(node::list(instance)?, page))).await
}

/// Have a node take no more runs. Those that it has go on. For the operator.
#[utoipa::path(post, path = "/nodes/{name}/drain")]
async fn drain_node(call: Call, At(name): At<String>) -> Answer<One<Node>> {
    Ok(Reply::of(node::set_draining(&call.control, call.credential, name, true).await?))
}

/// Have a drained node take runs again. For the operator.
#[utoipa::path(post, path = "/nodes/{name}/resume")]
async fn resume_node(call: Call, At(name): At<String>) -> Answer<One<Node>> {
    Ok(Reply::of(node::set_draining(&call.control, call.credential, name, false).await?))
}

/// Remove a node whose lease has ended, and end any runs that it still has. For the operator.
#[utoipa::path(delete, path = "/nodes/{name}")]
async fn forget_node(call: Call, At(name): At<String>) -> Answer<One<Node>> {
    Ok(Reply::of(node::forget(&call.control, call.credential, name).await?))
}

/// Give up the work that keeps an issue on a node which cannot run it. For people.
#[utoipa::path(post, path = "/issues/{issue}/move")]
async fn move_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<Issue>> {
    call.command(issue, node::stay::give_up).await
}
