//! One issue: what happens next, what it asks for, and what has been done.

mod changes;
mod files;
mod graph;
mod history;
mod patch;
mod properties;

use bulldog_control::comment::{self, NewComment};
use bulldog_control::explain::Responsible;
use bulldog_control::issue::{self, IssueChange, IssueDetail, IssueUpdate};
use bulldog_control::{decision, run};
use bulldog_model::{decision::Subject, id::IssueId, path::PathKind};

pub use self::history::comment_entry;
use super::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/issues/{id}", get(show))
        .route("/c/{company}/issues/{id}/text", post(reword))
        .route("/c/{company}/issues/{id}/comments", post(say))
        .merge(changes::routes())
        .merge(files::routes())
        .merge(properties::routes())
}

async fn show(visit: Visit, id: Ref<IssueId>, Params(shown): Params<history::Shown>) -> Result {
    let screen = move |v: &View<'_>| {
        let detail = issue::detail(v.q, id.find(v.q)?)?;
        let own = &detail.view.issue;
        let body = html! {
            .split {
                .stack.loose {
                    (heading(v, &detail))
                    (next(v, &detail)?)
                    (tabs(v, &detail, false))
                    (request(v, &detail)?)
                    (description(v, &detail))
                    (graph::section(v, own)?)
                    (files::section(v, &detail)?)
                    (history::section(v, own, &shown)?)
                    (comment_box(v, &detail)?)
                }
                (properties::sheet(v, &detail)?)
            }
        };
        let sheet = html! {
            button.narrow-only popovertarget="properties" { (Icon::Sliders) "Properties" }
        };
        Ok(framed(v, &detail, body).actions(sheet))
    };
    visit.page(Section::Issues, screen).await
}

fn framed(v: &Scene, detail: &IssueDetail, body: Markup) -> Screen {
    let own = &detail.view.issue;
    let screen = Screen::new(format!("{} {}", own.key, own.title), body).labelled(&own.key);
    let screen = screen.under("Issues", v.links.to("issues")).full_width();
    let line = detail.ancestors.iter().take(3).rev();
    line.fold(screen, |screen, above| screen.under(&above.key, v.links.issue(&above.key)))
}

fn action(v: &Scene, detail: &IssueDetail, name: &str) -> String {
    format!("{}/{name}", v.links.issue(&detail.view.issue.key))
}

fn tabs(v: &Scene, detail: &IssueDetail, on_changes: bool) -> Markup {
    let overview = ("Overview", v.links.issue(&detail.view.issue.key), !on_changes);
    let changes = ("Changes", action(v, detail, "changes"), on_changes);
    html! { @if detail.view.worktree.is_some() { (ui::tabs("Parts of the issue", [overview, changes])) } }
}

fn heading(v: &Scene, detail: &IssueDetail) -> Markup {
    let title = &detail.view.issue.title;
    let form = v.form(action(v, detail, "text")).stacked().body(html! {
        (ui::base(title))
        input #new-title name="title" value=(title) aria-label="Title" required data-draft;
        (ui::save_or_cancel())
    });
    v.editable("title", "the title", html! { h1.title { (title) } }, form)
}

fn description(v: &Scene, detail: &IssueDetail) -> Markup {
    let text = detail.view.issue.description.as_deref().unwrap_or_default();
    let form = v.form(action(v, detail, "text")).stacked().body(html! {
        (ui::base(text)) (ui::field("Description", ui::text_area("description", text)))
        (ui::save_or_cancel())
    });
    let shown = html! {
        @if text.is_empty() { p.muted { "No description." } } @else { (v.markdown(text)) }
    };
    v.editable("description", "the description", shown, form)
}

/// It stays in sight while the page scrolls.
fn next(v: &View<'_>, detail: &IssueDetail) -> control::Result<Markup> {
    let own = &detail.view.issue;
    let Some(path) = &detail.view.next_path else {
        return Ok(html! {
            #next.next.muted { (State::from(own.status)) @if let Some(at) = own.closed_at { (v.ago(at)) } }
        });
    };
    let is_mine =
        matches!(&path.responsible, Responsible::Person { id, .. } if *id == v.person.account.id);
    let state = State::from(path.kind);
    let tone = if is_mine && state.tone == Tone::Muted { Tone::Warn } else { state.tone };
    let running = run::active_on(v.q, own.id)?.filter(|_| path.kind == PathKind::Running);
    let last = v.stuck_run(path.root.as_ref().map_or(own.id, |it| it.id), &path.remedies)?;
    Ok(html! {
        #next.next.(tone) {
            span.icon { (state.mark()) }
            p.grow {
                strong { "Next " } (v.sentence(&path.summary)) " "
                span.muted {
                    @match running.as_ref().and_then(|it| v.last_output(&it.run)) {
                        Some(at) => span data-ticking { "Last output " (v.ago(at)) },
                        None => (v.ago(path.since)),
                    }
                }
            }
            .cluster {
                (v.remedies(("next", Some(own.id)), &path.remedies, is_mine)?)
                @if let Some(it) = running.or(last) { a.button href=(v.links.run(it.run.id)) { "Log" } }
            }
        }
    })
}

/// A review stage, to be decided with a note.
fn request(v: &View<'_>, detail: &IssueDetail) -> control::Result<Markup> {
    let own = &detail.view.issue;
    if !own.is_under_review() || own.assignee_user_id.is_none() {
        return Ok(html! {});
    }
    let form = v.decision("review", &decision::get(v.q, Subject::Review(own.id))?)?;
    Ok(html! { #review.box { (form) } })
}

fn comment_box(v: &View<'_>, detail: &IssueDetail) -> control::Result<Markup> {
    let own = &detail.view.issue;
    let agent = own.assignee_agent_id.map(|id| control::agent::name(v.q, id)).transpose()?;
    Ok(v.form(action(v, detail, "comments")).stacked().id("comment").body(html! {
        textarea name="body" aria-label="Comment" placeholder="Comment, or @name to ask an agent"
            required data-draft {}
        .cluster {
            .cluster.grow {
                @if own.status.is_closed() {
                    (ui::checkbox("reopen", false, "Reopen the issue"))
                } @else if let Some(agent) = agent {
                    label.check {
                        input type="checkbox" name="wake" value="true" checked data-draft;
                        "Wake " (agent)
                    }
                    @if detail.view.holder.is_some() {
                        (ui::checkbox("interrupt", false, "Interrupt the run"))
                    }
                }
            }
            button.filled { "Send" }
        }
    }))
}

#[derive(Deserialize)]
struct Wording {
    title: Option<String>,
    #[serde(default)]
    description: String,
}

async fn reword(visit: Visit, id: Ref<IssueId>, Form(new): Form<Wording>) -> Result {
    let base = visit.base();
    let reworded = visit.act(move |cx, _| {
        let own = issue::get(cx, id.find(cx)?)?.issue;
        let (current, change) = match new.title {
            Some(title) => {
                (own.title, IssueChange { title: Some(title), ..IssueChange::default() })
            }
            None => {
                let description = Some(filled(new.description));
                (
                    own.description.unwrap_or_default(),
                    IssueChange { description, ..IssueChange::default() },
                )
            }
        };
        if let Some(conflict) = base.conflict(&current) {
            return Ok(conflict);
        }
        issue::update(cx, own.id, IssueUpdate { change, ..IssueUpdate::default() })?;
        Ok(Done::default())
    });
    reworded.await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    body: String,
    wake: bool,
    reopen: bool,
    interrupt: bool,
}

async fn say(visit: Visit, id: Ref<IssueId>, Form(said): Form<Said>) -> Result {
    let posted = visit.act(move |cx, _| {
        let Said { body, wake, reopen, interrupt } = said;
        let (id, body) = (id.find(cx)?, comment::with_mentions(cx, &body)?);
        if wake || reopen || interrupt {
            comment::add(cx, id, NewComment { body, reopen, interrupt, client_request_id: None })?;
        } else {
            comment::note(cx, id, body)?;
        }
        Ok(Done::default())
    });
    posted.await
}
