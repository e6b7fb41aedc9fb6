//! Placement: which nodes may take a run.

use crate::id::{CompanyId, IssueId};
use crate::node::Node;

/// The node that has an issue's workspace and sessions.
#[derive(Clone, Debug, PartialEq)]
pub struct Stay {
    pub issue_id: IssueId,
    pub company_id: CompanyId,
    pub node: String,
    /// The project's folder, unless it has a URL. Another node's of that name is not the same.
    pub folder: Option<String>,
    /// Some of the issue's work, or of that which it builds on, exists on that node alone.
    pub unsaved: bool,
    /// The node takes no runs. This is a copy, so that a path changes only under its company's lock.
    pub away: bool,
}

impl Stay {
    pub fn is_movable(&self) -> bool {
        !self.unsaved && self.folder.is_none()
    }

    pub fn is_stranded(&self) -> bool {
        self.away && !self.is_movable()
    }
}

/// What draws a run to one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Tie {
    pub node: String,
    /// Whether another node will do while that one cannot take the run.
    pub movable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unplaced {
    /// None that takes runs has the agent's labels.
    NoNode,
    /// The node that it is tied to cannot take it.
    Tied,
}

pub fn eligible<'a>(
    nodes: &'a [Node],
    labels: &[String],
    tie: Option<&Tie>,
) -> Result<Vec<&'a Node>, Unplaced> {
    let fit: Vec<_> = nodes.iter().filter(|node| node.takes_runs() && node.has(labels)).collect();
    match tie.map(|tie| (fit.iter().find(|node| node.name == tie.node), tie.movable)) {
        Some((Some(own), _)) => Ok(vec![own]),
        Some((None, false)) => Err(Unplaced::Tied),
        _ if fit.is_empty() => Err(Unplaced::NoNode),
        _ => Ok(fit),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{node::NodeRole, time::Timestamp};

    #[test]
    fn a_run_keeps_to_its_node_and_leaves_it_only_if_it_must_and_can() {
        let node = |name: &str| Node {
            name: name.to_owned(),
            role: NodeRole::All,
            labels: Vec::new(),
            capacity: 1,
            url: String::new(),
            version: String::new(),
            key_hash: String::new(),
            draining: false,
            term: 1,
            bound: true,
            gone: false,
            renewed_at: Timestamp::from_millis(0),
            expires_at: Timestamp::from_millis(0),
        };
        let nodes = [
            node("plain"),
            Node { labels: vec!["gpu".to_owned()], ..node("big") },
            Node { role: NodeRole::Api, ..node("front") },
            Node { draining: true, ..node("old") },
            Node { gone: true, ..node("dead") },
        ];
        for (label, tie, want) in [
            (None, None, Ok(vec!["plain", "big"])),
            (Some("gpu"), None, Ok(vec!["big"])),
            (Some("arm"), None, Err(Unplaced::NoNode)),
            (None, Some(("big", true)), Ok(vec!["big"])),
            (None, Some(("dead", true)), Ok(vec!["plain", "big"])),
            (None, Some(("old", false)), Err(Unplaced::Tied)),
            (Some("gpu"), Some(("plain", true)), Ok(vec!["big"])),
            (Some("gpu"), Some(("plain", false)), Err(Unplaced::Tied)),
        ] {
            let labels = Vec::from_iter(label.map(str::to_owned));
            let tie = tie.map(|(node, movable): (&str, _)| Tie { node: node.to_owned(), movable });
            let got = eligible(&nodes, &labels, tie.as_ref());
            let names = got.map(|nodes| nodes.iter().map(|it| it.name.as_str()).collect());
            assert_eq!(names, want, "{label:?} {tie:?}");
        }
    }
}
