//! What an issue depends on: its blockers and children, and theirs.

use bulldog_model::id::IssueId;
use bulldog_model::issue::{Issue, IssueSummary};
use bulldog_model::path::Link;

use crate::{Query, Result};

/// Past these, only the chain that leads to the root cause is followed.
const DEPTH_MAX: usize = 2;
const NODES_MAX: usize = 16;
const CHAIN_MAX: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The issue itself first, and each of the others after the one that leads to it.
    pub nodes: Vec<Node>,
    /// From the place in `nodes` of an issue to that of one that it depends on.
    pub edges: Vec<(usize, usize, Link)>,
    /// Some issues that it depends on directly are left out.
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub issue: IssueSummary,
    pub depth: usize,
    pub is_root_cause: bool,
}

pub fn of(q: &Query<'_>, id: IssueId) -> Result<Graph> {
    let mut graph = Graph::default();
    graph.add(q, q.get::<Issue>(id)?.summary(), 0, &q.tx.wait_chain(id)?)?;
    Ok(graph)
}

impl Graph {
    fn add(
        &mut self,
        q: &Query<'_>,
        issue: IssueSummary,
        depth: usize,
        chain: &[IssueId],
    ) -> Result<usize> {
        let (id, place) = (issue.id, self.nodes.len());
        let is_root_cause = depth > 0 && chain.last() == Some(&id);
        self.nodes.push(Node { issue, depth, is_root_cause });

        let blockers = q.tx.blockers_of(id)?.into_iter().map(|it| (it, Link::Blocker));
        let children = q.tx.children(id, NODES_MAX as u32 + 1)?.into_iter().rev();
        let mut below: Vec<_> = blockers.chain(children.map(|it| (it, Link::Child))).collect();
        let awaited = chain.iter().skip_while(|it| **it != id).nth(1).copied();
        if let Some(awaited) = awaited.filter(|it| below.iter().all(|(known, _)| known.id != *it)) {
            below.extend(q.tx.summary(awaited)?.map(|it| (it, Link::Child)));
        }
        for (next, link) in below {
            let has_room = depth < DEPTH_MAX && self.nodes.len() < NODES_MAX;
            let to = match self.nodes.iter().position(|it| it.issue.id == next.id) {
                Some(known) => known,
                None if has_room || awaited == Some(next.id) && depth < CHAIN_MAX => {
                    self.add(q, next, depth + 1, chain)?
                }
                None => {
                    self.is_cut |= depth == 0;
                    continue;
                }
            };
            self.edges.push((place, to, link));
        }
        Ok(place)
    }
}
