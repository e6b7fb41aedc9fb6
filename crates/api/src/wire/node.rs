//! The servers that share the database.

use bulldog_control::node::NodeView;
use bulldog_model::node::{NodeRole, NodeStatus};
use bulldog_model::time::Timestamp;

objects! {
    pub struct Node {
        pub name: String,
        pub role: NodeRole,
        pub status: NodeStatus,
        pub labels: Vec<String>,
        pub running: u32,
        pub capacity: u32,
        /// How many open issues have unpushed work or their project's folder here, and would wait for it.
        pub tied_issues: u32,
        /// Where the other nodes reach it.
        pub url: String,
        pub version: String,
        pub renewed_at: Timestamp,
    }
}

impl From<NodeView> for Node {
    fn from(NodeView { node, status, running, tied }: NodeView) -> Self {
        Self {
            name: node.name,
            role: node.role,
            status,
            labels: node.labels,
            running,
            capacity: node.capacity,
            tied_issues: tied,
            url: node.url,
            version: node.version,
            renewed_at: node.renewed_at,
        }
    }
}
