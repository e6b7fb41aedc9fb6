//! The timeline: a lane for each agent, with its runs and its waits.

use std::time::Duration;

use bulldog_control::timeline::{self, Timeline};
use bulldog_control::{agent, costs};
use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::{phrase, text, time::Timestamp, wait::Wait};

use super::prelude::*;

/// Each span's name, its words, and its length in minutes.
const SPANS: [(&str, &str, u64); 3] =
    [("hour", "Last hour", 60), ("day", "Last day", 24 * 60), ("week", "Last week", 7 * 24 * 60)];
/// The seconds between marks, and their format. The axis takes the first that gives few enough.
const STEPS: [(i64, &str); 7] = [
    (15, "%H:%M:%S"),
    (60, "%H:%M"),
    (5 * 60, "%H:%M"),
    (15 * 60, "%H:%M"),
    (3_600, "%H:%M"),
    (4 * 3_600, "%H:%M"),
    (24 * 3_600, "%a"),
];
const MARKS_MAX: i64 = 6;
/// Bars that overlap are stacked, in so many tracks at most.
const TRACKS_MAX: usize = 4;
/// The least width of a bar, in percent.
const SLIVER: f64 = 0.5;
const WAITS_LISTED: usize = 10;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/timeline", get(show))
}

#[derive(Deserialize)]
struct Wanted {
    #[serde(default)]
    span: String,
}

#[derive(Clone, Copy)]
struct Axis {
    from: Timestamp,
    now: Timestamp,
}

impl Axis {
    /// It starts with the first thing that happened, so that a short burst of work is no sliver.
    fn fitted(all: &Timeline, from: Timestamp, now: Timestamp) -> Self {
        let runs = all.runs.iter().map(|it| it.created_at);
        let first = runs.chain(all.waits.iter().map(|it| it.since)).min().unwrap_or(now);
        Self { from: first.clamp(from, now - Duration::from_secs(20)), now }
    }

    fn step(self) -> (i64, &'static str) {
        let seconds = (self.now.millis() - self.from.millis()) / 1_000;
        let fitting = STEPS.into_iter().find(|(step, _)| seconds <= step * MARKS_MAX);
        fitting.unwrap_or(STEPS[STEPS.len() - 1])
    }

    fn percent(self, moment: Timestamp) -> f64 {
        (100.0 * moment.since(self.from).as_secs_f64() / self.now.since(self.from).as_secs_f64())
            .min(100.0)
    }

    /// Where a bar starts, and how wide it is.
    fn bar(self, start: Timestamp, end: Timestamp) -> (f64, f64) {
        let left = self.percent(start).min(100.0 - SLIVER);
        (left, (self.percent(end) - left).max(SLIVER))
    }
}

/// Gives each bar the first track in which it overlaps no other.
#[derive(Default)]
struct Tracks(Vec<f64>);

impl Tracks {
    fn place(&mut self, (left, width): (f64, f64)) -> usize {
        let track =
            self.0.iter().position(|end| *end <= left).unwrap_or(self.0.len().min(TRACKS_MAX - 1));
        self.0.resize(self.0.len().max(track + 1), 0.0);
        self.0[track] = self.0[track].max(left + width);
        track
    }
}

async fn show(visit: Visit, Params(wanted): Params<Wanted>) -> Result {
    let screen = move |v: &View<'_>| {
        let (name, _, minutes) =
            SPANS.into_iter().find(|it| it.0 == wanted.span).unwrap_or(SPANS[1]);
        let from = v.now - Duration::from_mins(minutes);
        let all = timeline::since(v.q, from)?;
        let axis = Axis::fitted(&all, from, v.now);
        let (step, format) = axis.step();
        let tabs = SPANS.map(|it| (it.1, v.with(&[("span", it.0)]), it.0 == name));
        let mut agents: Vec<_> =
            agent::roster(v.q)?.into_iter().map(|it| (it.id, it.name)).collect();
        for run in &all.runs {
            if agents.iter().all(|it| it.0 != run.agent_id) {
                agents.push((run.agent_id, agent::name(v.q, run.agent_id)?));
            }
        }
        let marks = marks(v, axis, step);
        let body = html! {
            (ui::tabs("Span", tabs))
            @if all.runs.is_empty() && all.waits.is_empty() {
                (ui::empty("No agent has run in this time.", super::issues::new_button(v, "")))
            } @else {
                (summary(v, &all, from)?)
                #lanes.lanes {
                    span {}
                    svg.axis height="20" aria-hidden="true" {
                        @for (moment, x) in &marks { text x=(x) y="13" { (v.local(*moment, format)) } }
                    }
                    @for (id, name) in &agents {
                        a.clip href=(v.links.agent(id)) { (name) }
                        (lane(v, &all, *id, axis, &marks))
                    }
                }
                @if !all.waits.is_empty() { (waits(v, &all)?) }
            }
        };
        Ok(Screen::new("Timeline", body).full_width())
    };
    visit.page(Section::Timeline, screen).await
}

/// Round moments on the reader's clock, each with its place.
fn marks(v: &Scene, axis: Axis, seconds: i64) -> Vec<(Timestamp, String)> {
    let (step, offset) =
        (seconds * 1_000, i64::from(v.zone.to_offset(v.now.moment()).seconds()) * 1_000);
    let first = (axis.from.millis() + offset) / step * step + step - offset;
    let moments = (first..axis.now.millis()).step_by(step as usize).map(Timestamp::from_millis);
    let inside = moments.filter(|it| (4.0..96.0).contains(&axis.percent(*it)));
    inside.map(|it| (it, format!("{:.2}%", axis.percent(it)))).collect()
}

fn summary(v: &View<'_>, all: &Timeline, from: Timestamp) -> control::Result<Markup> {
    let mut counts: Vec<(State, usize)> = Vec::new();
    for state in all.runs.iter().map(State::from) {
        match counts.iter_mut().find(|it| it.0 == state) {
            Some((_, count)) => *count += 1,
            None => counts.push((state, 1)),
        }
    }
    Ok(html! {
        p #totals.cluster.loose {
            @for (state, count) in &counts { span { (state) " " strong { (count) } } }
            span { "Cost " strong { (ui::cost(&costs::summary(v.q, Some(from), None)?.totals)) } }
            @if all.is_cut { span.muted { "Only the last " (timeline::RUNS_MAX) " runs are shown." } }
        }
    })
}

fn named(all: &Timeline, issue: Option<IssueId>) -> String {
    let issue = issue.and_then(|id| all.issues.get(&id));
    issue.map_or("No issue".to_owned(), |it| format!("{} {}", it.key, text::gist(&it.title, 80)))
}

fn waited(v: &Scene, wait: &Wait) -> String {
    let verb = if wait.until == v.now { "has waited" } else { "waited" };
    format!(
        "{verb} {} {}",
        phrase::duration(wait.until.since(wait.since)),
        wait.reason().unwrap_or_default()
    )
}

fn lane(
    v: &Scene,
    all: &Timeline,
    agent: AgentId,
    axis: Axis,
    marks: &[(Timestamp, String)],
) -> Markup {
    let rect = |(left, width): (f64, f64), y: usize, height: usize| {
        html! {
            rect x=(format!("{left:.2}%")) width=(format!("{width:.2}%")) y=(y) height=(height)
                rx="2" {}
        }
    };
    let (mut tracks, mut below) = (Tracks::default(), Tracks::default());
    let runs = html! {
        @for run in all.runs.iter().filter(|it| it.agent_id == agent) {
            @let (start, end) = (
                run.claimed_at.unwrap_or(run.created_at),
                run.finished_at.unwrap_or(v.now),
            );
            @let (state, bar) = (State::from(run), axis.bar(start, end));
            a.(state.tone) href=(v.links.run(run.id)) {
                title {
                    (named(all, run.issue_id)) ": " (state.words)
                    ", " (phrase::duration(end.since(start))) ", at " (v.local(start, "%a %H:%M"))
                }
                (rect(bar, 8 + 18 * tracks.place(bar), 16))
            }
        }
    };
    let top = 8 + 18 * tracks.0.len().max(1);
    let mut own: Vec<_> = all.waits.iter().filter(|it| it.agent_id == agent).collect();
    own.sort_by_key(|it| it.since);
    let waits = html! {
        @for wait in own {
            @let bar = axis.bar(wait.since, wait.until);
            a.wait href=[all.issues.get(&wait.issue_id).map(|it| v.links.issue(&it.key))] {
                title { (named(all, Some(wait.issue_id))) " " (waited(v, wait)) }
                (rect(bar, top + 8 * below.place(bar), 6))
            }
        }
    };
    html! {
        svg.lane height=(top + 8 * below.0.len() + 6) {
            @for (_, x) in marks { line x1=(x) x2=(x) y2="100%" {} }
            (runs) (waits)
        }
    }
}

fn waits(v: &View<'_>, all: &Timeline) -> control::Result<Markup> {
    let rows = html! {
        ul.rows {
            @for wait in all.waits.iter().take(WAITS_LISTED) {
                li.row data-row {
                    strong.who.clip { (agent::name(v.q, wait.agent_id)?) }
                    span.grow {
                        @if let Some(issue) = all.issues.get(&wait.issue_id) { (v.issue_link(issue)) }
                    }
                    span.muted { (waited(v, wait)) ", from " (v.clock(wait.since)) }
                }
            }
        }
    };
    Ok(ui::section("waits", "Longest waits", html! { span.muted { "The thin bars above" } }, rows))
}
