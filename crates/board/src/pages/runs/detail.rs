//! One run: why it started, how far it is, and what came of it.

use bulldog_control::run::{self, RunDetail, RunView};
use bulldog_control::{activity, comment};
use bulldog_model::delivery::{Job, Landing};
use bulldog_model::run::{Outcome, Run, RunStatus};
use bulldog_model::{actor::Actor, briefing, id::RunId, phrase, progress::Verdict};

use super::transcript::{self, Place};
use crate::pages::prelude::*;
use crate::visit::blocking;

/// How many of an error's last lines lead the page.
const LAST_LINES: usize = 12;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/runs/{id}", get(show))
        .route("/c/{company}/runs/{id}/stop", post(stop))
}

async fn show(visit: Visit, id: Ref<RunId>, Params(place): Params<Place>) -> Result {
    let own = id.clone();
    let output = match visit.read(move |v| run::get(v.q, own.find(v.q)?)).await {
        Ok(view) => {
            let (scene, lack) = (visit.clone(), transcript::fetch(&visit, &view.run).await);
            blocking(move || transcript::section(&scene, &view.run, &place, lack)).await?
        }
        Err(_) => html! {},
    };
    let screen = move |v: &View<'_>| {
        let detail = run::detail(v.q, id.find(v.q)?)?;
        let (view, run) = (&detail.view, &detail.view.run);
        let title = format!(
            "{}{}",
            ui::run::worker(view),
            view.issue.as_ref().map(|it| format!(" on {}", it.key)).unwrap_or_default()
        );
        let body = html! {
            #summary.stack {
                @if let Some(issue) = &view.issue { h2 { (v.issue_link(issue)) } }
                p.muted { (cause(v, &detail)?) }
                (phases(v, run))
                @if let Some(reason) = &view.gate_reason { p { (v.sentence(reason)) } }
                @if let Some(outcome) = &run.outcome { (result(v, view, outcome)) }
                (setting(v, &detail)?)
            }
            (output)
        };
        let status = html! {
            span #state { (State::from(run)) } span.muted.wide-only { (v.run_time(run)) }
            span.muted.wide-only { (ui::run::run_cost(view)) }
            @if !run.status.is_terminal() {
                (v.form(format!("{}/stop", v.links.run(run.id))).unless(run.stop.map(|_| "It has been told to stop."))
                    .button(if run.stop.is_some() { "Stopping" } else { "Stop" }))
            }
        };
        Ok(Screen::new(title, body).under("Runs", v.links.to("runs")).actions(status).full_width())
    };
    visit.page(Section::Runs, screen).await
}

fn cause(v: &View<'_>, detail: &RunDetail) -> control::Result<String> {
    let by = match detail.wakes.last().map(|it| &it.by) {
        None | Some(Actor::System) => String::new(),
        Some(Actor::Person(id)) if *id == v.person.account.id => " (by you)".to_owned(),
        Some(actor) => format!(" (by {})", comment::author_name(v.q, actor)?),
    };
    let (mut tries, mut earlier) = (1, detail.view.run.retry_of);
    while let Some(id) = earlier.filter(|_| tries < 50) {
        (tries, earlier) = (tries + 1, run::get(v.q, id)?.run.retry_of);
    }
    Ok(format!("Started because {}{by}. Try {tries}.", detail.view.run.reason.in_words()))
}

fn phases(v: &Scene, run: &Run) -> Markup {
    let starts = [
        ("Queued", Some(run.created_at)),
        ("Claimed", run.claimed_at),
        ("Prepared", run.prepared_at),
        ("Working", run.invoked_at.or(run.prepared_at.filter(|_| run.job != Job::Agent))),
        ("Finalize", run.exited_at),
    ];
    html! {
        ol.phases.cluster aria-label="Phases" {
            @for (place, (name, start)) in starts.iter().enumerate() {
                @let end = starts[place + 1..].iter().find_map(|it| it.1).or(run.finished_at);
                li aria-current=[(start.is_some() && end.is_none()).then_some("step")] {
                    (name) " "
                    @match (start, end) {
                        (Some(start), Some(end)) => (phrase::duration(end.since(*start))),
                        (Some(start), None) => (v.elapsed(*start)),
                        (None, _) => {}
                    }
                }
            }
        }
    }
}

fn result(v: &Scene, view: &RunView, outcome: &Outcome) -> Markup {
    let (state, output) = (State::from(&view.run), &outcome.output);
    let printed = match (&outcome.landing, outcome.verdict) {
        (Some(Landing::CheckFailed { tail, .. }), _) => tail,
        (_, Verdict::Failed)
            if output.stderr_tail.trim().is_empty()
                && !view.run.adapter.is_some_and(|it| it.kind.calls_a_model()) =>
        {
            &output.stdout_tail
        }
        (_, Verdict::Failed) => &output.stderr_tail,
        _ => "",
    };
    let lines: Vec<_> = printed.trim_end().lines().collect();
    let last_lines = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    let upshot = ui::run::upshot(view);
    html! {
        #outcome.next.stack.(state.tone) {
            p { strong { (state) } " " (v.sentence(view.run.error().unwrap_or(&upshot))) }
            @if !last_lines.is_empty() { pre { (ui::ansi::coloured(&last_lines)) } }
            @if let Some(message) = &output.final_message {
                (v.markdown(bulldog_model::text::head(message, 4_000)))
            }
            @for denied in &output.permission_denials { p.muted { "It was not allowed to: " (denied) } }
            @if let (Some(issue), Some(_)) = (&view.issue, &view.worktree) {
                p { a href={ (v.links.issue(&issue.key)) "/changes" } { "See the changes" } }
            }
        }
    }
}

fn setting(v: &View<'_>, detail: &RunDetail) -> control::Result<Markup> {
    let (run, spend) = (&detail.view.run, detail.view.spend.as_ref());
    let tokens = spend
        .and_then(|it| phrase::tokens(it.input_tokens, it.cached_input_tokens, it.output_tokens));
    Ok(html! {
        details #setting {
            summary.muted { "Prompt and command" }
            .stack {
                dl.facts {
                    dt { "Agent" }
                    dd {
                        a href=(v.links.agent(run.agent_id)) { (detail.view.agent_name) }
                        @if let Some(adapter) = run.adapter {
                            ", " (adapter.kind.name()) " " (run.runtime.tool_version.as_deref().unwrap_or_default())
                        }
                    }
                    @if let Some(model) = spend.and_then(|it| it.model.as_ref()) {
                        dt { "Model" } dd { (model) }
                    }
                    @if let Some(tokens) = tokens { dt { "Tokens" } dd { (tokens) } }
                    @if let Some(place) = &run.place { dt { "Folder" } dd { code { (place.cwd) } } }
                    @for event in activity::of_run(v.q, run.id, 0, Page::first(50))?.items {
                        dt { (v.local(event.created_at, "%H:%M:%S")) }
                        dd { (ui::capital(event.details["message"].as_str().unwrap_or_default())) }
                    }
                }
                @if let Some(brief) = &detail.brief { pre { (briefing::render(brief)) } }
            }
        }
    })
}

async fn stop(visit: Visit, id: Ref<RunId>) -> Result {
    let stopped = visit.act(move |cx, _| {
        let run = run::cancel(cx, id.find(cx)?)?.view.run;
        Ok(if run.status == RunStatus::Running {
            Done::default()
        } else {
            Done::saying("The run has ended.")
        })
    });
    stopped.await
}
