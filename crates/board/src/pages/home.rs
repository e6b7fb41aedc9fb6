//! Home: what needs a person, what is running, and what it costs.

use bulldog_control::attention::{self, AttentionRow};
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::{IssueFilter, IssueOrder, activity, costs, issue, people};
use bulldog_control::{run, run::RunView};
use bulldog_model::issue::IssueStatus;
use bulldog_model::remedy::{Remedy, Target};
use bulldog_model::{company::CompanyStatus, path::PathKind, text};

use super::prelude::*;

/// The most causes on a page. Each comes with its forms.
const NEEDS: u32 = 20;
/// The most live runs that are listed.
const RUNS: u32 = 12;
/// The most issues that are named as done since the last look.
const NEWS: Page = Page::first(5);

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
        let body = html! { (needs(v, Page { limit: NEEDS, ..page })?) (running(v)?) (spend(v)?) (news(v)?) };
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
    let rows = attention::list(v.q, page)?;
    let is_all = page.offset == 0 && rows.next_offset.is_none();
    let count = if is_all { rows.items.len() } else { attention::count(v.q)? };
    let file = html! { @if v.may(Member) { a.button href=(v.links.to("issues/new")) { "File an issue" } } };
    let body = html! {
        @if rows.items.is_empty() { (ui::empty("Nothing needs you.", file)) } @else {
            ul.rows { @for row in &rows.items { (need(v, row)?) } }
        }
        (v.pager(page, rows.next_offset))
    };
    let who = if v.may(Member) { "Needs you " } else { "Needs a member " };
    Ok(ui::section("needs-you", html! { (who) span.muted { (count) } }, html! {}, body))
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
    let own = about.map(|id| issue::get(v.q, id)).transpose()?.map(|it| it.issue);
    let last = about.map(|id| v.stuck_run(id, &row.remedies)).transpose()?.flatten();
    Ok(html! {
        li.row.need id=(id) data-row {
            span.icon { (state.mark()) }
            .grow {
                (v.sentence(&row.summary))
                p.meta {
                    @if let Some(it) = &own { a href=(v.links.issue(&it.key)) { (text::gist(&it.title, 80)) } " · " }
                    (v.ago(row.since))
                    @for (position, key) in others.iter().enumerate() {
                        (if position == 0 { " · holds " } else { ", " })
                        a href=(v.links.issue(key)) { (key) }
                    }
                    @if unnamed > 0 { " and " (text::count(unnamed as u64, "more issue")) }
                    @if let Some(it) = last { " · " a href=(v.links.run(it.run.id)) { "Log" } }
                }
            }
            (v.remedies((&id, about), &row.remedies, false)?)
        }
    })
}

fn running(v: &View<'_>) -> control::Result<Markup> {
    let (runs, running, queued) = run::live(v.q, RUNS)?;
    let heading = html! {
        "Running " span.muted { (running) }
        @if queued > 0 { ", queued " span.muted { (queued) } }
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
        li.row.run id=(id) data-row {
            (State::from(run).mark())
            a.who.clip href=(v.links.agent(run.agent_id)) { strong { (ui::run::worker(view)) } }
            a.grow.clip href=(v.links.run(run.id)) data-opens {
                @match &view.issue {
                    Some(issue) => { span.key { (issue.key) } " " (issue.title) }
                    None => (ui::capital(run.reason.in_words())),
                }
            }
            @match &view.gate_reason {
                Some(reason) => span.path.muted { span.clip title=(reason) { (v.unlinked(reason)) } },
                None => span.path.muted { code.clip { (v.glimpse(run, 1).concat()) } },
            }
            span.figure.muted { (v.run_time(run)) }
            span.figure.muted { (ui::run::run_cost(view)) }
            (v.remedies((&id, run.issue_id), stop.as_slice(), false)?)
        }
    })
}

fn spend(v: &View<'_>) -> control::Result<Markup> {
    let today = costs::summary(v.q, Some(v.now.start_of_day()), None)?.totals;
    let month = company::get(v.q, v.company.id)?;
    Ok(html! {
        #spend.figures {
            a.box href=(v.links.to("costs")) { span.muted { "Today" } span.title { (ui::cost(&today)) } }
            a.box href=(v.links.to("costs")) {
                span.muted { "This month" }
                span.title { (ui::budget::spend_against(&month.month, month.funds.monthly)) }
            }
        }
    })
}

/// What has happened since the person last opened this page. It stays as it is while they read it.
fn news(v: &View<'_>) -> control::Result<Markup> {
    if v.person.browser.is_refreshing() {
        return Ok(html! { #news {} });
    }
    let (seen, last) = (people::last_look(v.q)?, activity::last_seq(v.q)?);
    if seen != Some(last) {
        drop(people::set_last_look(v.control(), v.person.credential.clone(), v.company.id, last));
    }
    let first_unseen = seen.map(|seq| activity::after(v.q, seq, Page::first(1))).transpose()?;
    let Some(since) = first_unseen.and_then(|it| it.items.first().map(|it| it.created_at)) else {
        return Ok(html! { #news data-keep {} });
    };
    let order = IssueOrder::Updated { descending: true };
    let done = IssueFilter {
        statuses: vec![IssueStatus::Done],
        closed_since: Some(since),
        order,
        ..Default::default()
    };
    let new = IssueFilter { created_since: Some(since), ..Default::default() };
    let (finished, done, new) =
        (issue::list(v.q, &done, NEWS)?.items, issue::count(v.q, &done)?, issue::count(v.q, &new)?);
    let heading = html! { "Since you last looked " span.muted { (done) " done, " (new) " new" } };
    let rows = html! {
        @if !finished.is_empty() {
            ul.rows { @for it in &finished { li.row data-row { (v.issue_link(&it.issue.summary())) } } }
        }
    };
    let timeline = html! { a.muted href=(v.links.to("timeline")) { "Timeline" } };
    Ok(html! {
        #news data-keep { @if done + new > 0 { (ui::section("since", heading, timeline, rows)) } }
    })
}
