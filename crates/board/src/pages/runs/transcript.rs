//! A run's transcript, or its raw log, a window at a time.

use axum::response::IntoResponse;
use bulldog_control::run;
use bulldog_model::spool::TranscriptLine;
use bulldog_model::{id::RunId, run::LogState, run::Run, text};

use super::entries::{clock, entries};
use crate::pages::prelude::*;
use crate::spool::{self, Spool, WINDOW};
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
