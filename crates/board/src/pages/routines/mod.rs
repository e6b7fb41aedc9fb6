//! Routines: when each fires, what came of it, and firing or pausing one by hand.

mod form;
mod triggers;

use bulldog_control::routine::fire::{self, RunRequest};
use bulldog_control::routine::{self, FiringView, RoutineChange, RoutineView};
use bulldog_model::routine::{FiringOutcome, RoutineStatus};
use bulldog_model::{id::RoutineId, text};

use super::prelude::*;
use crate::links::Links;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/routines", get(list))
        .route("/c/{company}/routines/{id}", get(show))
        .route("/c/{company}/routines/{id}/run", post(run_now))
        .route("/c/{company}/routines/{id}/status", post(set_status))
        .merge(form::routes())
        .merge(triggers::routes())
}

fn address(links: &Links, id: RoutineId) -> String {
    links.to(format_args!("routines/{id}"))
}

fn state(view: &RoutineView) -> State {
    match view.routine.status {
        RoutineStatus::Active if view.obstacle.is_some() => {
            State::new(Icon::Triangle, Tone::Warn, "Held up")
        }
        RoutineStatus::Active => State::new(Icon::Repeat, Tone::Accent, "Active"),
        RoutineStatus::Paused => State::new(Icon::Bars, Tone::Muted, "Paused"),
        RoutineStatus::Archived => State::new(Icon::Slash, Tone::Muted, "Archived"),
    }
}

fn firing_state(view: &FiringView) -> State {
    match (view.firing.outcome, &view.issue) {
        (FiringOutcome::Filed, Some(issue)) => issue.status.into(),
        (FiringOutcome::Failed, _) => State::new(Icon::Cross, Tone::Danger, "Failed"),
        (other, _) => State::new(Icon::Slash, Tone::Muted, ui::spoken(other)),
    }
}

fn buttons(v: &Scene, view: &RoutineView) -> Markup {
    let (own, at) = (&view.routine, address(&v.links, view.routine.id));
    let unstaffed = own.assignee_agent_id.is_none().then_some("It has no agent.");
    let archived = (own.status == RoutineStatus::Archived).then_some("It is archived.");
    let run = v.form(format!("{at}/run")).unless(unstaffed.or(archived));
    let (next, verb) = if own.status == RoutineStatus::Active {
        (RoutineStatus::Paused, "Pause")
    } else {
        (RoutineStatus::Active, "Resume")
    };
    html! {
        @if own.variables.is_empty() { (run.button("Run now")) } @else {
            (v.opener(Member, &format!("run-{}", own.id), "Run now", run.stacked().body(html! {
                @for it in &own.variables {
                    (ui::field(it.label.as_ref().unwrap_or(&it.name), html! {
                        input name={ "var." (it.name) } required[it.needs_a_value()]
                            placeholder=[it.default_value.as_ref().map(text::of_json)];
                    }))
                }
                (ui::submit("Run now"))
            })))
        }
        (v.form(format!("{at}/status")).unless(unstaffed).carrying("status", next).button(verb))
    }
}

async fn list(visit: Visit, Paging(page): Paging) -> Result {
    let screen = move |v: &View<'_>| {
        let all = routine::list(v.q, page)?;
        let new = html! {
            @if v.may(Member) {
                a.button href=(v.links.to("routines/new")) { (Icon::Plus) "New routine" }
            }
        };
        let body = html! {
            @if all.items.is_empty() {
                (ui::empty(
                    "A routine files an issue on a schedule, or when a webhook is called.",
                    new.clone(),
                ))
            } @else {
                ul.rows {
                    @for it in &all.items {
                        @let when: Vec<_> = it.triggers.iter().map(|it| it.trigger.in_words()).collect();
                        li.row.need id={ "routine-" (it.routine.id) } data-row {
                            span.icon { (state(it).mark()) }
                            .grow {
                                a href=(address(&v.links, it.routine.id)) data-opens {
                                    strong { (it.routine.title) }
                                }
                                p.muted {
                                    @if let Some(name) = &it.agent_name { (name) " · " }
                                    @if when.is_empty() { "Only by hand" } @else { (when.join("; ")) }
                                    @if let Some(next) = it.upcoming.first() {
                                        " · next " (v.clock(next.at))
                                    }
                                }
                                @if let Some(last) = &it.last {
                                    p.muted {
                                        (firing_state(last).mark())
                                        " " (v.sentence(&ui::capital(&last.in_words())))
                                    }
                                }
                            }
                            .cluster.remedies { (buttons(v, it)) }
                        }
                    }
                }
            }
            (v.pager(page, all.next_offset))
        };
        Ok(Screen::new("Routines", body).actions(new))
    };
    visit.page(Section::Routines, screen).await
}

async fn show(visit: Visit, id: Ref<RoutineId>, Paging(page): Paging) -> Result {
    let screen = move |v: &View<'_>| {
        let view = routine::get(v.q, id.find(v.q)?)?;
        let (own, past) = (&view.routine, routine::firings(v.q, view.routine.id, page)?);
        let firings = html! {
            @if past.items.is_empty() { p.muted { "It has not fired yet." } } @else {
                ul.rows {
                    @for it in &past.items {
                        li.row id={ "firing-" (it.firing.id) } {
                            (firing_state(it).mark())
                            span.grow { (v.sentence(&ui::capital(&it.in_words()))) }
                            span.muted { (ui::spoken(it.firing.source)) ", " (v.clock(it.firing.at)) }
                        }
                    }
                }
            }
            (v.pager(page, past.next_offset))
        };
        let body = html! {
            @if let Some(obstacle) = &view.obstacle { p #obstacle.next.warn { (v.sentence(obstacle)) } }
            dl #facts.facts {
                dt { "State" } dd { (state(&view)) }
                dt { "Agent" }
                dd {
                    a href=[own.assignee_agent_id.map(|id| v.links.agent(id))] {
                        (view.agent_name.as_deref().unwrap_or("None"))
                    }
                }
                @if !view.upcoming.is_empty() {
                    dt { "Next" } dd { @for slot in &view.upcoming { p { (slot.local) } } }
                }
                dt { "On overlap" } dd { (ui::capital(own.overlap.in_words())) }
                dt { "Missed runs" } dd { (ui::capital(&own.catch_up.in_words())) }
            }
            @if let Some(text) = &own.description { (v.markdown(text)) }
            (triggers::section(v, &view))
            (ui::part("firings", "Past firings", firings))
        };
        let actions = html! {
            (buttons(v, &view)) a.button href={ (address(&v.links, own.id)) "/edit" } { "Edit" }
        };
        Ok(Screen::new(&own.title, body).under("Routines", v.links.to("routines")).actions(actions))
    };
    visit.page(Section::Routines, screen).await
}

async fn run_now(visit: Visit, id: Ref<RoutineId>) -> Result {
    let sent = visit.person.browser.submitted.0.iter().filter(|(_, value)| !value.is_empty());
    let variables = sent.filter_map(|(name, value)| {
        Some((name.strip_prefix("var.")?.to_owned(), value.clone().into()))
    });
    let request = RunRequest { variables: variables.collect(), ..RunRequest::default() };
    visit
        .act(move |cx, _| {
            Ok(Done::saying(ui::capital(&fire::run(cx, id.find(cx)?, request)?.in_words())))
        })
        .await
}

#[derive(Deserialize)]
struct Status {
    status: RoutineStatus,
}

async fn set_status(
    visit: Visit,
    id: Ref<RoutineId>,
    Form(Status { status }): Form<Status>,
) -> Result {
    let done = visit.act(move |cx, links| {
        let before = routine::get(cx, id.find(cx)?)?.routine;
        routine::update(
            cx,
            before.id,
            RoutineChange { status: Some(status), ..Default::default() },
        )?;
        let undo = format!("{}/status", address(links, before.id));
        Ok(Done::saying(format!("The routine is {status}."))
            .undo(undo, [("status", before.status)]))
    });
    done.await
}
