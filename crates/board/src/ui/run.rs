//! A run as a row, and a glimpse of one that is live.

use bulldog_control::run::RunView;
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::spool::TranscriptEntry;
use bulldog_model::{delivery::Job, phrase, text, time::Timestamp, usage::Spend};
use maud::{Markup, html};

use super::{State, ansi, capital};
use crate::spool::{self, Spool};
use crate::view::Scene;

/// How much of a transcript's end is read for a glimpse.
const GLIMPSE: u64 = 8 << 10;

/// Whose run it is. One that verifies or merges has no agent in it.
pub fn worker(view: &RunView) -> &str {
    if view.run.job == Job::Agent { &view.agent_name } else { "Bulldog" }
}

/// What came of it, or why it has not started.
pub fn upshot(view: &RunView) -> String {
    let run = &view.run;
    let landing = run.outcome.as_ref().and_then(|it| it.landing.as_ref());
    let evidence = run.outcome.as_ref().map(|it| it.evidence.join(", "));
    let doing = (run.job != Job::Agent).then(|| format!("{} it", run.job.in_words()));
    let said = (view.gate_reason.clone().or(landing.map(|it| it.in_words())))
        .or(run.error().map(str::to_owned))
        .or(evidence.filter(|it| !it.is_empty()))
        .or(doing)
        .unwrap_or_else(|| format!("started because {}", run.reason.in_words()));
    capital(&text::gist(&said, 300))
}

/// Nothing for a run that cannot have cost anything. What nobody reported is never $0.
pub fn run_cost(view: &RunView) -> String {
    let is_paid = view.run.adapter.is_some_and(|it| it.kind.calls_a_model());
    match &view.spend {
        Some(Spend { cost: Some(cost), estimated, .. }) => {
            format!("{}{}", if *estimated { "~" } else { "" }, phrase::dollars(cost.dollars()))
        }
        Some(_) => "unknown".to_owned(),
        None if is_paid && view.run.job == Job::Agent && view.run.outcome.is_some() => {
            "unknown".to_owned()
        }
        None => String::new(),
    }
}

impl Scene {
    pub fn run_time(&self, run: &Run) -> Markup {
        match (run.claimed_at, run.finished_at) {
            (Some(start), Some(end)) => html! { (phrase::duration(end.since(start))) },
            (Some(start), None) => self.elapsed(start),
            (None, _) => html! {},
        }
    }

    /// Without `with_issue`, it is for the page of its issue.
    pub fn run_row(&self, view: &RunView, with_issue: bool) -> Markup {
        let (run, state) = (&view.run, State::from(&view.run));
        html! {
            .row.run id={ "run-" (run.id) } data-row {
                span.outcome { (state) }
                strong.who.clip { (worker(view)) }
                a.grow.clip href=(self.links.run(run.id)) data-opens {
                    @if let Some(issue) = view.issue.as_ref().filter(|_| with_issue) {
                        span.key { (issue.key) } " " (issue.title) " "
                    }
                    span.muted { (self.unlinked(&upshot(view))) }
                }
                span.figure.muted { (self.run_time(run)) }
                span.figure.muted { (run_cost(view)) }
                span.figure.muted { (self.age(run.claimed_at.unwrap_or(run.created_at))) }
            }
        }
    }

    /// The last lines of a running run's transcript, oldest first.
    pub fn glimpse(&self, run: &Run, count: usize) -> Vec<String> {
        let spool = Spool::new(&self.person.browser.files().at_hand(run), false);
        let window = (run.status == RunStatus::Running).then(|| spool.tail(GLIMPSE).ok());
        let mut lines = Vec::new();
        for (_, line) in window.flatten().unwrap_or_default().lines.iter().rev() {
            let said = spool::words(&line.entry);
            let end = &said[said.ceil_char_boundary(said.len().saturating_sub(2_000))..];
            let said = match &line.entry {
                TranscriptEntry::ToolCall { tool, summary, .. } => format!("{tool} {summary}"),
                TranscriptEntry::Text { .. } | TranscriptEntry::Output { .. } => {
                    ansi::uncoloured(end)
                }
                _ => continue,
            };
            let said = said.lines().rev().filter(|it| !it.trim().is_empty());
            lines.extend(said.take(count - lines.len()).map(|it| text::gist(it, 200)));
            if lines.len() == count {
                break;
            }
        }
        lines.reverse();
        lines
    }

    pub fn last_output(&self, run: &Run) -> Option<Timestamp> {
        let dir = self.person.browser.files().at_hand(run);
        let written = |path: std::path::PathBuf| {
            path.metadata().ok().filter(|it| it.len() > 0)?.modified().ok().map(Timestamp::from)
        };
        written(dir.log()).max(written(dir.transcript()))
    }
}
