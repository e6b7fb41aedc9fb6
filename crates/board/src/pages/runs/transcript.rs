//! A run's transcript, or its raw log, a window at a time.

use axum::response::IntoResponse;
use bulldog_control::run;
use bulldog_model::spool::{Stream, TranscriptEntry, TranscriptLine};
use bulldog_model::{id::RunId, run::LogState, run::Run, text};

use crate::pages::prelude::*;
use crate::spool::{self, Spool, WINDOW, Window};
use crate::ui::diff::{self, Change, Painter};
use crate::{download::download, visit::blocking};

const FOUND_MAX: usize = 200;
const NEEDLE_MAX: usize = 200;
/// A reader who falls further behind than this skips to the end.
const BEHIND_MAX: u64 = 4 * WINDOW;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/runs/{id}/more", get(more))
        .route("/c/{company}/runs/{id}/log", get(save))
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Place {
    raw: bool,
    /// The offset to read from. Without it the end is shown, and followed.
    from: Option<u64>,
    find: String,
}

fn spool_of(v: &Scene, run: &Run, raw: bool) -> Spool {
    Spool::new(&v.person.browser.files().at_hand(run), raw)
}

/// Brings the run's output to this node. Says why, if some of it is missing.
pub async fn fetch(v: &Scene, run: &Run) -> Option<String> {
    match v.person.browser.files().output(run).await {
        Ok(_) if run.log_state == LogState::Expired => Some("The output has expired.".to_owned()),
        fetched => fetched.err().map(|why| Failure::from(why).in_words()),
    }
}

pub fn section(v: &Scene, run: &Run, place: &Place, lack: Option<String>) -> Result<Markup> {
    let (address, needle) = (v.links.run(run.id), text::head(place.find.trim(), NEEDLE_MAX));
    let at = |raw: &str, from: &str| v.with(&[("raw", raw), ("from", from), ("find", "")]);
    let raw = if place.raw { "true" } else { "" };
    let spool = spool_of(v, run, place.raw);
    let body = if !needle.is_empty() {
        found(run, needle, &spool.find(needle, FOUND_MAX)?, |offset| {
            format!("{}#at-{offset}", at(raw, &offset.to_string()))
        })
    } else if v.person.browser.is_refreshing() {
        // The page keeps what it has, and fetches only what is new.
        html! { #transcript {} }
    } else {
        let window =
            place.from.map_or_else(|| spool.tail(WINDOW), |from| spool.window(from, WINDOW))?;
        let follows = !run.status.is_terminal() && !window.more;
        let more = follows.then(|| format!("{address}/more?raw={}", place.raw));
        html! {
            #transcript.stack data-keep data-more=[more] {
                nav #earlier.cluster aria-label="Earlier output" hidden[window.start == 0] {
                    a.button href=(at(raw, "0")) { "Start" }
                    a.button href=(at(raw, &window.start.saturating_sub(WINDOW).to_string()))
                        data-window=(WINDOW) {
                        "Earlier"
                    }
                }
                (entries(v, run, &window))
                @if let Some(why) = lack {
                    p.muted { (why) }
                } @else if window.lines.is_empty() && !follows {
                    p.muted { "The run printed nothing." }
                }
                @if window.more {
                    nav.cluster aria-label="Later output" {
                        a.button href=(at(raw, &window.end.to_string())) { "Later" }
                        a.button href=(at(raw, "")) { "End" }
                    }
                }
                button #unread.filled hidden {}
            }
        }
    };
    Ok(html! {
        #output.tabbed {
            (ui::tabs(
                "Form of the output",
                [("Readable", at("", ""), !place.raw), ("Raw", at("true", ""), place.raw)],
            ))
            form.cluster role="search" aria-label="In the output" action=(address) {
                @if place.raw { (ui::hidden("raw", true)) }
                input type="search" name="find" value=(needle) aria-label="Find" placeholder="Find"
                    data-key="/";
            }
            a.button href={ (address) "/log" } { "Download" }
        }
        (body)
    })
}

fn clock(run: &Run, line: &TranscriptLine) -> String {
    let seconds = line.ts.since(run.claimed_at.unwrap_or(run.created_at)).as_secs();
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

fn found(
    run: &Run,
    needle: &str,
    lines: &[(u64, TranscriptLine)],
    link: impl Fn(u64) -> String,
) -> Markup {
    let needle = needle.to_lowercase();
    let excerpt = |line: &TranscriptLine| {
        let said = ui::ansi::uncoloured(spool::words(&line.entry));
        let matching = said.lines().find(|it| it.to_lowercase().contains(&needle));
        text::gist(matching.unwrap_or(&said), 300)
    };
    html! {
        #found.stack {
            p.muted {
                @if lines.len() == FOUND_MAX { "The first " }
                (text::count(lines.len() as u64, "place")) " found."
            }
            @if !lines.is_empty() {
                ul.rows {
                    @for (offset, line) in lines {
                        li data-row {
                            a.row href=(link(*offset)) {
                                span.key { (clock(run, line)) } code.grow.clip { (excerpt(line)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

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
fn entries(v: &Scene, run: &Run, window: &Window) -> Markup {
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

/// What has come since `from`, for a page that follows the run.
async fn more(visit: Visit, id: Ref<RunId>, Params(place): Params<Place>) -> Result {
    let run = visit.read(move |v| run::get(v.q, id.find(v.q)?)).await?.run;
    fetch(&visit, &run).await;
    let news = blocking(move || {
        let (spool, from) = (spool_of(&visit, &run, place.raw), place.from.unwrap_or(0));
        let skips = spool.length().saturating_sub(from) > BEHIND_MAX;
        let window = if skips { spool.tail(WINDOW) } else { spool.window(from, WINDOW) }?;
        Ok(html! {
            div data-skips[skips] data-ended[run.status.is_terminal()] {
                (entries(&visit, &run, &window))
            }
        })
    });
    Ok(news.await?.into_response())
}

async fn save(visit: Visit, id: Ref<RunId>) -> Result {
    let run = visit.read(move |v| run::get(v.q, id.find(v.q)?)).await?.run;
    let (id, folder) = (run.id, visit.person.browser.files().output(&run).await?);
    let whole = blocking(move || Ok(Spool::new(&folder, true).whole()?)).await?;
    Ok(download(&format!("run-{}.log", id.short()), whole))
}
