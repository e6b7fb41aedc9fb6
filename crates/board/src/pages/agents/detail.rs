//! One agent: what it is doing, a conversation with it, and its runs.

use bulldog_control::agent::{self, AgentView, standing, workload};
use bulldog_control::{IssueFilter, RunFilter, comment, conversation, issue};
use bulldog_model::agent::Standing;
use bulldog_model::{id::AgentId, path::PathKind};

use crate::pages::{issue::comment_entry, issues, prelude::*, runs};

const MESSAGES: Page = Page::first(10);
const ISSUES: Page = Page::first(10);

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/agents/{id}", get(overview))
        .route("/c/{company}/agents/{id}/runs", get(its_runs))
        .route("/c/{company}/agents/{id}/ask", post(ask))
        .route("/c/{company}/agents/{id}/pause", post(pause))
}

/// An address below the agent's, which holds when it is renamed.
pub fn action(v: &Scene, view: &AgentView, name: &str) -> String {
    format!("{}/{name}", v.links.agent(view.agent.id))
}

/// Shows one of the agent's tabs.
pub async fn tab(
    visit: Visit,
    id: Ref<AgentId>,
    name: &'static str,
    body: impl FnOnce(&View<'_>, &AgentView) -> control::Result<Markup> + Send + 'static,
) -> Result {
    let screen = move |v: &View<'_>| {
        let view = agent::get(v.q, id.find(v.q)?)?;
        let (own, gone) = (&view.agent, view.agent.standing == Standing::Terminated);
        let address = if gone { v.links.agent(own.id) } else { v.links.agent(&own.url_key) };
        let href = |it: &str| {
            if it == "Overview" {
                address.clone()
            } else {
                format!("{address}/{}", it.to_lowercase())
            }
        };
        let tabs =
            ["Overview", "Instructions", "Runs", "Settings"].map(|it| (it, href(it), it == name));
        let paused = own.standing == Standing::Paused;
        let actions = html! {
            (State::from(view.status))
            @if matches!(own.standing, Standing::Active | Standing::Paused) {
                (v.form(action(v, &view, "pause")).carrying("paused", !paused).button(
                    if paused { "Resume" } else { "Pause" },
                ))
            }
        };
        let body = html! { (ui::tabs("Parts of the agent", tabs)) (body(v, &view)?) };
        Ok(Screen::new(own.name(), body).under("Agents", v.links.to("agents")).actions(actions))
    };
    visit.page(Section::Agents, screen).await
}

async fn overview(visit: Visit, id: Ref<AgentId>) -> Result {
    let body = |v: &View<'_>, view: &AgentView| {
        let (config, work) = (&view.agent.config, workload::of(v.q, &view.agent)?);
        let inbox = issue::inbox(v.q, view.agent.id, ISSUES)?;
        let all = issue::count(
            v.q,
            &IssueFilter { assignee_agent: Some(Some(view.agent.id)), ..Default::default() },
        )?;
        let issues = html! {
            @if inbox.items.is_empty() { p.muted { "It has nothing to work on." } } @else {
                ul.rows {
                    @for it in inbox.items.iter().map(|it| &it.view) {
                        li.row id={ "issue-" (it.issue.key) } data-row {
                            span.grow { (v.issue_link(&it.issue.summary())) }
                            (v.short_path(it))
                        }
                    }
                }
            }
        };
        let more = html! {
            @if all > 0 {
                a.muted href={ (v.links.to("issues?status=all&assignee=")) (view.agent.id) } {
                    "All " (all)
                }
            }
            (assign_button(v, view))
        };
        Ok(html! {
            @if let Some(hold) = &work.hold {
                #hold.next.warn {
                    p.grow { (v.sentence(hold)) } (v.remedies(("hold", None), &work.remedies, false)?)
                }
            }
            dl #facts.facts {
                dt { "Role" } dd { (config.title.clone().unwrap_or_else(|| ui::spoken(config.role))) }
                @if let Some(id) = config.reports_to {
                    dt { "Reports to" } dd { a href=(v.links.agent(id)) { (agent::name(v.q, id)?) } }
                }
                dt { "Runs on" }
                dd {
                    (config.adapter.kind().name())
                    @if let Some(model) = config.adapter.options.model() { ", " (model) }
                }
                @if let Some(text) = &config.capabilities { dt { "Good at" } dd { (text) } }
                @if work.current.is_some() {
                    dt { "Working on" } dd { (super::doing(v, view, &work)) " " (super::queue(&work)) }
                }
                @if !work.recent.is_empty() { dt { "Last runs" } dd { (super::outcomes(&work)) } }
                dt { "This month" } dd { (ui::budget::spend_against(&view.month, view.funds.monthly)) }
            }
            (ui::section("its-issues", "Issues", more, issues))
            @if view.agent.standing != Standing::Terminated { (talk(v, view)?) }
        })
    };
    tab(visit, id, "Overview", body).await
}

fn talk(v: &View<'_>, view: &AgentView) -> control::Result<Markup> {
    let (name, last) = (view.agent.name(), conversation::with(v.q, view.agent.id)?);
    let said = last
        .as_ref()
        .map(|it| comment::list(v.q, it.issue.id, true, None, MESSAGES))
        .transpose()?;
    let path = last
        .as_ref()
        .and_then(|it| it.next_path.as_ref())
        .filter(|it| it.kind != PathKind::Resting);
    let has_ended = last.as_ref().is_some_and(|it| it.issue.status.is_closed());
    let body = html! {
        .stack {
            ol #messages.history {
                @for it in said.iter().flat_map(|it| it.items.iter().rev()) {
                    (comment_entry(v, it, false)?)
                }
            }
            @if let Some(path) = path {
                p #replying {
                    (State::from(path.kind).mark()) " " span.muted { (v.sentence(&path.summary)) }
                }
            }
            @if has_ended { p.muted { "That conversation has ended. A message starts a new one." } }
            (v.form(action(v, view, "ask")).stacked().id("message").body(html! {
                textarea name="body" aria-label="Message" placeholder={ "Ask " (name) " anything" }
                    required data-draft {}
                (ui::submit("Send"))
            }))
        }
    };
    let aside = html! {
        @if let Some(it) = &last {
            a.muted href=(v.links.issue(&it.issue.key)) { "All of it, in " (it.issue.key) }
            @if !has_ended {
                (v.form(v.links.to("issues/edit"))
                    .carrying("issue", &it.issue.key).carrying("status", "done").button("End it"))
            }
        }
    };
    Ok(ui::section("ask", html! { "Ask " (name) }, aside, body))
}

fn assign_button(v: &Scene, view: &AgentView) -> Markup {
    issues::new_button(v, &format!("?assignee={}", crate::links::escaped(&view.agent.url_key)))
}

async fn its_runs(visit: Visit, id: Ref<AgentId>, Paging(page): Paging) -> Result {
    let body = move |v: &View<'_>, view: &AgentView| {
        runs::list(
            v,
            &RunFilter { agent: Some(view.agent.id), ..Default::default() },
            page,
            ui::empty("It has not run yet.", assign_button(v, view)),
        )
    };
    tab(visit, id, "Runs", body).await
}

#[derive(Deserialize)]
struct Message {
    body: String,
}

async fn ask(visit: Visit, id: Ref<AgentId>, Form(message): Form<Message>) -> Result {
    visit
        .act(move |cx, _| {
            conversation::say(cx, id.find(cx)?, message.body).map(|_| Done::default())
        })
        .await
}

#[derive(Deserialize)]
struct Pause {
    paused: bool,
}

async fn pause(visit: Visit, id: Ref<AgentId>, Form(Pause { paused }): Form<Pause>) -> Result {
    let done = visit.act(move |cx, links| {
        let id = id.find(cx)?;
        let agent = if paused { standing::pause(cx, id) } else { standing::resume(cx, id) }?.agent;
        let state = if paused { "is paused, and its work is kept" } else { "goes on" };
        Ok(Done::saying(format!("{} {state}.", agent.name()))
            .undo(format!("{}/pause", links.agent(id)), [("paused", !paused)]))
    });
    done.await
}
