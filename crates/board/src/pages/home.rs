//! Home: what needs a person, what is running, and what it costs.

use bulldog_control::attention::{self, AttentionRow};
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::{RunFilter, costs, run, run::RunView};
use bulldog_model::remedy::{Remedy, Target};
use bulldog_model::{company::CompanyStatus, path::PathKind, run::RunStatus, text};

use super::prelude::*;

/// The most live runs that are listed.
const RUNS: Page = Page::first(20);

pub fn routes() -> Routes {
    Routes::new()
        .route(
            "/c/{company}",
            get(async |visit: Visit| visit.person.browser.go_to(&visit.links.home())),
        )
        .route("/c/{company}/", get(show))
        .route("/c/{company}/pause", post(pause))
}

async fn show(visit: Visit, Paging(page): Paging) -> Result {
    let screen = move |v: &View<'_>| {
        let body = html! { (needs(v, page)?) (running(v)?) (spend(v)?) };
        Ok(Screen::new("Home", body).actions(pause_button(v)))
    };
    visit.page(Section::Home, screen).await
}

fn pause_button(v: &Scene) -> Markup {
    let active = v.company.status == CompanyStatus::Active;
    v.form(v.links.to("pause")).needs(Remedy::ResumeCompany.role()).body(html! {
        (ui::hidden("paused", active))
        button { @if active { (Icon::Bars) "Pause all" } @else { "Resume all" } }
    })
}

#[derive(Deserialize)]
struct Pause {
    paused: bool,
}

async fn pause(visit: Visit, Form(Pause { paused }): Form<Pause>) -> Result {
    let (status, said) = match paused {
        true => (CompanyStatus::Paused, "Every agent is stopped, and its work is kept."),
        false => (CompanyStatus::Active, "Work goes on."),
    };
    let done = visit.act(move |cx, links| {
        let change = CompanyChange { status: Some(status), ..CompanyChange::default() };
        company::update(cx, cx.company_id(), change)?;
        Ok(Done::saying(said).undo(links.to("pause"), [("paused", !paused)]))
    });
    done.await
}

fn needs(v: &View<'_>, page: Page) -> control::Result<Markup> {
    let (rows, count) = (attention::list(v.q, page)?, attention::count(v.q)?);
    let file = html! { @if v.may(Member) { a.button href=(v.links.to("issues/new")) { "File an issue" } } };
    let body = html! {
        @if rows.items.is_empty() { (ui::empty("Nothing needs you.", file)) } @else {
            ul.rows { @for row in &rows.items { (need(v, row)?) } }
        }
        (v.pager(page, rows.next_offset))
    };
    Ok(ui::section("needs-you", html! { "Needs you " span.muted { (count) } }, html! {}, body))
}

fn need(v: &View<'_>, row: &AttentionRow) -> control::Result<Markup> {
    let (id, about) = (format!("need-{}", row.key), row.issue.as_ref().map(|it| it.id));
    let state = match (row.kind, row.remedies.first()) {
        (_, Some(Remedy::RaiseBudget { .. })) => {
            State::new(Icon::Money, Tone::Warn, "Budget spent")
        }
        (PathKind::Waiting, _) => State::new(Icon::Question, Tone::Warn, "A decision"),
        (kind, _) => kind.into(),
    };
    let others: Vec<_> = row
        .held_issues
        .iter()
        .filter(|key| row.issue.as_ref().is_none_or(|it| it.key != **key))
        .collect();
    let unnamed = row.work_held - row.held_issues.len();
    Ok(html! {
        li.row.need id=(id) data-row {
            span.icon { (state.mark()) }
            .grow {
                (v.sentence(&row.summary))
                p.meta {
                    (v.ago(row.since))
                    @for (position, key) in others.iter().enumerate() {
                        (if position == 0 { " · holds " } else { ", " })
                        a href=(v.links.issue(key)) { (key) }
                    }
                    @if unnamed > 0 { " and " (text::count(unnamed as u64, "more issue")) }
                }
            }
            (v.remedies((&id, about), &row.remedies, false)?)
        }
    })
}

fn running(v: &View<'_>) -> control::Result<Markup> {
    let live = RunFilter { live: true, jobs: true, ..RunFilter::default() };
    let mut runs = run::list(v.q, &live, RUNS)?.items;
    runs.sort_by_key(|it| (it.run.status == RunStatus::Queued, it.run.seq));
    let count = |status| runs.iter().filter(|it| it.run.status == status).count();
    let heading = html! {
        "Running " span.muted { (count(RunStatus::Running)) }
        @if count(RunStatus::Queued) > 0 { ", queued " span.muted { (count(RunStatus::Queued)) } }
    };
    let body = html! {
        @if runs.is_empty() { p.muted { "No agent is working." } } @else {
            ul.rows { @for view in &runs { (live_run(v, view)?) } }
        }
    };
    Ok(ui::section(
        "running",
        heading,
        html! { a.muted href=(v.links.to("runs")) { "All runs" } },
        body,
    ))
}

fn live_run(v: &View<'_>, view: &RunView) -> control::Result<Markup> {
    let (run, id) = (&view.run, format!("run-{}", view.run.id));
    let stop = view.issue.as_ref().filter(|_| run.stop.is_none());
    let stop = stop.map(|it| Remedy::Stop(Target { id: it.id, key: it.key.clone() }));
    Ok(html! {
        li.row id=(id) data-row {
            (State::from(run).mark())
            a href=(v.links.agent(run.agent_id)) { strong { (view.agent_name) } }
            a.grow.clip href=(v.links.run(run.id)) data-opens {
                @match &view.issue {
                    Some(issue) => { span.key { (issue.key) } " " (issue.title) }
                    None => (ui::capital(run.reason.in_words())),
                }
            }
            @if let Some(start) = run.claimed_at { span.muted { (v.elapsed(start)) } }
            (v.remedies((&id, run.issue_id), stop.as_slice(), false)?)
        }
    })
}

fn spend(v: &View<'_>) -> control::Result<Markup> {
    let today = costs::summary(v.q, Some(v.now.start_of_day()), None)?.totals;
    let month = company::get(v.q, v.company.id)?;
    let cap = month.funds.monthly;
    Ok(html! {
        #spend.figures {
            a.box href=(v.links.to("costs")) { span.muted { "Today" } strong.title { (ui::cost(&today)) } }
            a.box href=(v.links.to("costs")) {
                span.muted { "This month" }
                span {
                    strong.title { (ui::cost(&month.month)) }
                    @if cap.0 > 0 { span.muted { " of " (bulldog_model::phrase::dollars(cap.dollars())) } }
                }
                @if cap.0 > 0 {
                    (ui::gauge(month.month.cost.0.unsigned_abs(), cap.0.unsigned_abs(), Tone::Accent))
                }
            }
        }
    })
}
