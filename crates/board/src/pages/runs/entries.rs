//! The entries of a transcript: its lines, gathered into what belongs together, and drawn.

use bulldog_model::run::Run;
use bulldog_model::spool::{Stream, TranscriptEntry, TranscriptLine};

use crate::pages::prelude::*;
use crate::spool::{self, WINDOW, Window};
use crate::ui::diff::{self, Change, Painter};

/// A line of the transcript, with those that complete it: a call's results, or the rest of a line.
struct Entry<'a> {
    at: u64,
    first: &'a TranscriptLine,
    rest: Vec<&'a TranscriptEntry>,
}

impl Entry<'_> {
    /// Whether a later line may still add to it.
    fn is_open(&self) -> bool {
        match (&self.first.entry, self.rest.last().copied().unwrap_or(&self.first.entry)) {
            (TranscriptEntry::ToolCall { .. }, _) => self.result().is_none(),
            (_, TranscriptEntry::Output { text, .. }) => !text.ends_with('\n'),
            _ => false,
        }
    }

    fn result(&self) -> Option<bool> {
        self.rest.iter().find_map(|it| {
            if let TranscriptEntry::ToolResult { failed, .. } = it { Some(*failed) } else { None }
        })
    }

    fn takes(&self, next: &TranscriptEntry) -> bool {
        use TranscriptEntry::*;
        match (&self.first.entry, next) {
            (ToolCall { id, .. }, ToolResult { id: of, .. } | Diff { id: of, .. }) => id == of,
            (Output { stream, .. }, Output { stream: next, .. }) => {
                stream == next && self.is_open()
            }
            _ => false,
        }
    }
}

fn gather(lines: &[(u64, TranscriptLine)]) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry<'_>> = Vec::new();
    for (at, line) in
        lines.iter().filter(|(_, it)| !matches!(it.entry, TranscriptEntry::Usage { .. }))
    {
        let reach = if matches!(line.entry, TranscriptEntry::Output { .. }) { 1 } else { 100 };
        match entries.iter_mut().rev().take(reach).find(|it| it.takes(&line.entry)) {
            Some(entry) => entry.rest.push(&line.entry),
            None => entries.push(Entry { at: *at, first: line, rest: Vec::new() }),
        }
    }
    entries
}

/// `data-resume` is where the next fetch starts: at the oldest entry that may still change.
pub fn entries(v: &Scene, run: &Run, window: &Window) -> Markup {
    let entries = gather(&window.lines);
    let is_pending = |(place, it): &(usize, &Entry<'_>)| {
        let is_call = matches!(it.first.entry, TranscriptEntry::ToolCall { .. });
        it.is_open() && (is_call || place + 1 == entries.len()) && it.at + WINDOW / 2 > window.end
    };
    let resume = entries.iter().enumerate().find(is_pending).map_or(window.end, |(_, it)| it.at);
    html! {
        ol #entries.entries data-resume=(resume) data-behind[window.more] {
            @for entry in &entries {
                li id={ "at-" (entry.at) } data-failed[entry.result() == Some(true)] {
                    span.key { (clock(run, entry.first)) } (shown(v, entry))
                }
            }
        }
    }
}

fn shown(v: &Scene, entry: &Entry<'_>) -> Markup {
    match &entry.first.entry {
        TranscriptEntry::Text { text } => v.markdown(text),
        TranscriptEntry::Thinking { text } => {
            html! { details { summary.muted { "Thinking" } (v.markdown(text)) } }
        }
        TranscriptEntry::Notice { text } => html! { p.muted { (text) } },
        TranscriptEntry::Output { stream, text } => {
            let whole: String = [text.as_str()]
                .into_iter()
                .chain(entry.rest.iter().map(|it| spool::words(it)))
                .collect();
            let whole = whole.strip_suffix('\n').unwrap_or(&whole);
            html! { samp.stderr[*stream == Stream::Stderr] { (ui::ansi::coloured(whole)) } }
        }
        TranscriptEntry::ToolCall { tool, summary, input, .. } => {
            let patches = entry.rest.iter().filter(|it| matches!(it, TranscriptEntry::Diff { .. }));
            let changes: Vec<_> =
                patches.flat_map(|it| diff::lines(spool::words(it))).map(|it| it.change).collect();
            let count = |change| changes.iter().filter(|it| **it == change).count();
            let is_all_said =
                input.as_object().is_some_and(|all| all.values().all(|it| it == summary.as_str()));
            let failed = entry.result() == Some(true);
            html! {
                details.call open[failed] {
                    summary {
                        strong { (tool) } code.clip { (summary) }
                        @if !changes.is_empty() {
                            (diff::tally(count(Change::Added), count(Change::Removed)))
                        }
                        @if failed { span.tag.danger { "Failed" } }
                    }
                    @if !is_all_said && changes.is_empty() && !input.is_null() {
                        pre.muted { (format!("{input:#}")) }
                    }
                    @for part in &entry.rest { (effect(part)) }
                }
            }
        }
        orphan => effect(orphan),
    }
}

fn effect(entry: &TranscriptEntry) -> Markup {
    match entry {
        TranscriptEntry::Diff { patch, .. } => {
            let mut plain = Painter::none();
            html! {
                .diff {
                    @for line in diff::lines(patch) {
                        (diff::line(
                            &line,
                            html! { @if let Some(it) = line.number { (it) } },
                            plain.paint(&line),
                        ))
                    }
                }
            }
        }
        other => {
            let output = spool::words(other).trim_end();
            html! { @if !output.is_empty() { pre { (ui::ansi::coloured(output)) } } }
        }
    }
}

pub fn clock(run: &Run, line: &TranscriptLine) -> String {
    let seconds = line.ts.since(run.claimed_at.unwrap_or(run.created_at)).as_secs();
    format!("{}:{:02}", seconds / 60, seconds % 60)
}
