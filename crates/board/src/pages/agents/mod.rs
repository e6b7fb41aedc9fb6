//! Agents, as rows and as an org chart. Both carry the same facts.

mod detail;
mod hire;
mod instructions;
pub mod runtime;
mod settings;

use bulldog_control::agent::config::{self, AgentChange};
use bulldog_control::agent::workload::{self, Workload};
use bulldog_control::agent::{self, AgentView, OrgNode};
use bulldog_model::agent::AgentStatus;
use bulldog_model::id::AgentId;

use super::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/agents", get(list))
        .route("/c/{company}/org", get(chart).post(set_manager))
        .merge(detail::routes())
        .merge(hire::routes())
        .merge(instructions::routes())
        .merge(runtime::routes())
        .merge(settings::routes())
}

fn framed(v: &Scene, on_chart: bool, is_empty: bool, body: Markup) -> Screen {
    let hire = html! {
        @if v.may(Member) { a.button href=(v.links.to("hire")) { (Icon::Plus) "New agent" } }
    };
    let tabs =
        [("List", v.links.to("agents"), !on_chart), ("Org chart", v.links.to("org"), on_chart)];
    let body = html! {
        @if is_empty {
            (ui::empty("There are no agents yet.", hire.clone()))
        } @else { (ui::tabs("Layout", tabs)) (body) }
    };
    Screen::new("Agents", body).actions(hire).full_width()
}

/// Why it is in its state, or what it is working on.
fn doing(v: &Scene, view: &AgentView, work: &Workload) -> Markup {
    html! {
        @match (&work.hold, &work.current) {
            (Some(hold), _) => span.muted title=(hold) { (v.sentence(hold)) },
            (_, Some((run, issue))) => a href=(v.links.run(run.id)) {
                @match issue {
                    Some(issue) => { span.key { (issue.key) } " " (issue.title) }
                    None => (ui::capital(run.reason.in_words())),
                }
                @if work.running > 1 { span.muted { " and " (work.running - 1) " more" } }
            },
            _ => @if let Some(run) = work.recent.first().filter(|_| view.status == AgentStatus::Error) {
                a.muted href=(v.links.run(run.id)) { (run.error().unwrap_or_default()) }
            },
        }
    }
}

fn queue(work: &Workload) -> Markup {
    html! { @if work.queued > 0 { span.tag { (work.queued) " queued" } } }
}

/// The oldest first.
fn outcomes(work: &Workload) -> Markup {
    html! { span.outcomes { @for run in work.recent.iter().rev() { (State::from(run).mark()) } } }
}

fn calling(view: &AgentView) -> String {
    view.agent
        .config
        .title
        .clone()
        .unwrap_or_else(|| view.agent.config.adapter.kind().name().to_owned())
}

async fn list(visit: Visit, Paging(page): Paging) -> Result {
    let screen = move |v: &View<'_>| {
        let all = agent::list(v.q, page)?;
        let body = html! {
            ul #agents.rows {
                @for it in &all.items {
                    @let work = workload::of(v.q, &it.agent)?;
                    li.row.agent id={ "agent-" (it.agent.id) } data-row {
                        a.name.clip href=(v.links.agent(&it.agent.url_key)) data-opens {
                            strong { (it.agent.name()) } " " span.muted { (calling(it)) }
                        }
                        span.outcome { (State::from(it.status)) }
                        span.grow.clip { (doing(v, it, &work)) }
                        (queue(&work)) (outcomes(&work))
                        (ui::budget::spend_against(&it.month, it.funds.monthly))
                    }
                }
            }
            (v.pager(page, all.next_offset))
        };
        Ok(framed(v, false, all.items.is_empty() && page.offset == 0, body))
    };
    visit.page(Section::Agents, screen).await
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
                            .card data-drop={ "manager=" (choices::NONE) } data-stays {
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
                            data-drop={ "manager=" (id) } data-stays {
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
