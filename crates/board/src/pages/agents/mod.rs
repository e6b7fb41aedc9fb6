//! Agents, as rows and as an org chart. Both carry the same facts.

mod detail;
mod field;
mod hire;
mod instructions;
mod keys;
mod org;
pub mod runtime;
mod settings;

use bulldog_control::agent::workload::{self, Workload};
use bulldog_control::agent::{self, AgentView};
use bulldog_model::agent::AgentStatus;

use super::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/agents", get(list))
        .merge(detail::routes())
        .merge(hire::routes())
        .merge(instructions::routes())
        .merge(keys::routes())
        .merge(org::routes())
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
