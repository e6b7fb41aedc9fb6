//! The nodes, as an operator sees and changes them.

pub mod lease;
pub mod stay;

use bulldog_model::node::{Node, NodeStatus};
use bulldog_model::{refusal::Refusal, text};

use crate::{Control, Credential, Instance, Result};

#[derive(Clone, Debug)]
pub struct NodeView {
    pub node: Node,
    pub status: NodeStatus,
    pub running: u32,
    /// The open issues that cannot leave it.
    pub tied: u32,
}

/// By name.
pub fn list(instance: &Instance<'_>) -> Result<Vec<NodeView>> {
    instance.require_operator("list the nodes")?;
    instance.tx.nodes()?.into_iter().map(|node| view(instance, node)).collect()
}

pub(crate) fn view(instance: &Instance<'_>, node: Node) -> Result<NodeView> {
    // SQLite has one node, which renews nothing.
    let now = if instance.shared.is_shared { lease::clock(instance)? } else { node.renewed_at };
    let (running, tied) =
        (instance.tx.running_count_on(&node.name)?, instance.tx.tied_count_on(&node.name)?);
    Ok(NodeView { status: node.status(now), running, tied, node })
}

/// For one node's calls to another. The caller is Bulldog itself.
pub fn peers(instance: &Instance<'_>) -> Result<Vec<Node>> {
    let mut nodes = instance.tx.nodes()?;
    nodes.retain(|node| node.name != instance.config().node);
    Ok(nodes)
}

pub fn check_key(instance: &Instance<'_>, key: &str) -> Result<()> {
    let hash = text::digest(key);
    let is_known = instance.tx.nodes()?.iter().any(|node| node.key_hash == hash);
    Ok(is_known.then_some(()).ok_or(Refusal::Unauthenticated)?)
}

/// A draining node lets its runs end and takes no more.
pub async fn set_draining(
    control: &Control,
    credential: Credential,
    name: String,
    draining: bool,
) -> Result<NodeView> {
    let changed = control.write(credential, move |instance| {
        instance.require_operator("drain a node")?;
        let node = Node { draining, ..locked(instance, &name.to_ascii_lowercase())? };
        instance.tx.update(&node)?;
        instance.stir();
        view(instance, node)
    });
    let changed = changed.await?;
    lease::catch_up(control).await.map(|()| changed)
}

/// Removes a node whose lease has ended, on the operator's word that none of its agents is running.
pub async fn forget(control: &Control, credential: Credential, name: String) -> Result<NodeView> {
    let marked = control.write(credential.clone(), move |instance| {
        instance.require_operator("forget a node")?;
        let node = locked(instance, &name.to_ascii_lowercase())?;
        if node.name == instance.config().node || node.expires_at >= lease::clock(instance)? {
            return Err(Refusal::NodeStillUp(node.name).into());
        }
        let node = Node { gone: true, ..node };
        instance.tx.update(&node)?;
        view(instance, node)
    });
    let marked = marked.await?;
    lease::catch_up(control).await?;
    let removed =
        control.write(credential, move |instance| match locked(instance, &marked.node.name)? {
            Node { gone: true, name, .. } => Ok(instance.tx.delete_node(&name).map(|()| marked)?),
            back => Err(Refusal::NodeStillUp(back.name).into()),
        });
    removed.await
}

fn locked(instance: &Instance<'_>, name: &str) -> Result<Node> {
    Ok(instance.tx.lock_node(name)?.ok_or(Refusal::NotFound("node"))?)
}
