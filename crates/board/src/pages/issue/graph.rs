//! The small graph of what an issue depends on, with the root cause of its wait marked.

use bulldog_control::issue::{self, graph};
use bulldog_model::{issue::Issue, path::Link};

use crate::pages::prelude::*;

const WIDTH: usize = 200;
const HEIGHT: usize = 44;
const GAP: usize = 40;
const ROW: usize = HEIGHT + 8;

pub fn section(v: &View<'_>, own: &Issue) -> control::Result<Markup> {
    let graph::Graph { nodes, edges, is_cut } = graph::of(v.q, own.id)?;
    if nodes.len() == 1 {
        return Ok(html! {});
    }
    // A node shares its row with the first one that it leads to.
    let mut corners = vec![(0, 0)];
    for (before, node) in nodes.iter().zip(&nodes[1..]) {
        let (_, y) = corners[corners.len() - 1];
        corners.push((
            node.depth * (WIDTH + GAP),
            if node.depth > before.depth { y } else { y + ROW },
        ));
    }
    let (right, bottom) = corners.iter().fold((0, 0), |(x, y), it| (x.max(it.0), y.max(it.1)));
    let curve = |from: usize, to: usize| {
        let (x1, y1) = (corners[from].0 + WIDTH, corners[from].1 + HEIGHT / 2);
        let (x2, y2) = (corners[to].0, corners[to].1 + HEIGHT / 2);
        // A node that is not further right is reached from its right.
        let (x2, bend) = if x2 > x1 { (x2, x2 - GAP / 2) } else { (x2 + WIDTH, x1 + GAP / 2) };
        format!("M{x1} {y1}C{} {y1} {bend} {y2} {x2} {y2}", x1 + GAP / 2)
    };
    let body = html! {
        .sideways {
            svg.graph width=(right + WIDTH + GAP / 2) height=(bottom + HEIGHT) {
                @for (from, to, link) in &edges {
                    path.blocker[*link == Link::Blocker] d=(curve(*from, *to)) {}
                }
                @for (place, (node, (x, y))) in nodes.iter().zip(&corners).enumerate() {
                    @let blocks = edges.iter().any(|it| it.1 == place && it.2 == Link::Blocker);
                    foreignObject x=(x) y=(y) width=(WIDTH) height=(HEIGHT) {
                        a.node.cause[node.is_root_cause] href=(v.links.issue(&node.issue.key))
                            title=(node.issue.title) {
                            span.cluster {
                                (State::from(node.issue.status).mark()) span.key.grow { (node.issue.key) }
                                @if node.is_root_cause {
                                    span.meta.cause { "Root cause" }
                                } @else if blocks { span.meta { "Blocker" } }
                            }
                            span.clip { (node.issue.title) }
                        }
                    }
                }
            }
        }
    };
    let (done, children) = issue::child_progress(v.q, own.id)?;
    let all = html! {
        @if children > 0 {
            a.muted href={ (v.links.to("issues?status=all&parent=")) (own.key) } {
                (done) "/" (children) " children done" @if is_cut { "; see all" }
            }
        }
    };
    Ok(ui::section("depends", "Depends on", all, body))
}
