//! The org chart, on which an agent is dragged to its manager.

use bulldog_control::agent::config::{self, AgentChange};
use bulldog_control::agent::{self, OrgNode, workload};
use bulldog_model::id::AgentId;

use super::{calling, doing, framed, outcomes, queue};
use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/org", get(chart).post(set_manager))
}

async fn chart(visit: Visit) -> Result {
    let screen = |v: &View<'_>| {
        let tops = agent::org_chart(v.q, Page::ALL)?.items;
        let body = html! {
            p.muted { "Drag an agent onto its new manager, or choose one in its settings." }
            #chart data-module=[v.may(Member).then_some("drag")] {
                .sideways {
                    ul.org {
                        li {
                            .card data-drop={ "manager=" (choices::NONE) } {
                                strong.clip { (v.company.name) }
                            }
                            (reports(v, &tops)?)
                        }
                    }
                }
                (v.form(v.links.to("org")).id("drop").class("drop").body(html! {}))
            }
        };
        Ok(framed(v, true, tops.is_empty(), body))
    };
    visit.page(Section::Agents, screen).await
}

fn reports(v: &View<'_>, nodes: &[OrgNode]) -> control::Result<Markup> {
    Ok(html! {
        @if !nodes.is_empty() {
            ul.org {
                @for OrgNode { agent: it, reports: below } in nodes {
                    @let (id, work) = (it.agent.id, workload::of(v.q, &it.agent)?);
                    li id={ "agent-" (id) } {
                        .card data-row draggable="true" data-drag={ "agent=" (id) }
                            data-drop={ "manager=" (id) } {
                            .cluster {
                                a.grow.clip href=(v.links.agent(&it.agent.url_key)) draggable="false"
                                    data-opens {
                                    strong { (it.agent.name()) } " " span.muted { (calling(it)) }
                                }
                                (queue(&work)) (State::from(it.status))
                            }
                            span.clip { (doing(v, it, &work)) }
                            .cluster {
                                span.grow { (outcomes(&work)) }
                                (ui::budget::spend_against(&it.month, it.funds.monthly))
                            }
                        }
                        (reports(v, below)?)
                    }
                }
            }
        }
    })
}

#[derive(Deserialize)]
struct Line {
    agent: Ref<AgentId>,
    manager: Ref<AgentId>,
}

async fn set_manager(visit: Visit, Form(line): Form<Line>) -> Result {
    let moved = visit.act(move |cx, links| {
        let (before, manager) =
            (agent::get(cx, line.agent.find(cx)?)?.agent, line.manager.find_any(cx)?);
        config::update(
            cx,
            before.id,
            AgentChange { reports_to: Some(manager), ..Default::default() },
        )?;
        let manager = manager.map(|id| agent::name(cx, id)).transpose()?;
        let undo = [
            ("agent", before.id.to_string()),
            ("manager", choices::value_of(before.config.reports_to)),
        ];
        let said = format!(
            "{} now reports to {}.",
            before.name(),
            manager.as_deref().unwrap_or("no agent")
        );
        Ok(Done::saying(said).undo(links.to("org"), undo))
    });
    moved.await
}
