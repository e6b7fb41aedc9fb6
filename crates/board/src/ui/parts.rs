//! Sections, tabs, gauges and the like.

use bulldog_control::Page;
use bulldog_model::label::Label;
use maud::{Markup, Render, html};

use super::{Icon, Tone};
use crate::view::Scene;

pub fn section(id: &str, heading: impl Render, aside: Markup, body: Markup) -> Markup {
    html! {
        section.section id=(id) {
            header.cluster { h2.grow { (heading) } (aside) }
            (body)
        }
    }
}

/// A section with nothing beside its heading.
pub fn part(id: &str, heading: &str, body: Markup) -> Markup {
    section(id, heading, html! {}, body)
}

/// What is shown this once, such as a new token.
pub fn shown_once(about: &str, secret: &str) -> Markup {
    html! { p { (about) } pre.copy { (secret) } }
}

/// One sentence, and one action.
pub fn empty(sentence: &str, action: Markup) -> Markup {
    html! { .empty { p.muted { (sentence) } (action) } }
}

/// Each tab is its words, its address, and whether it is the present one.
pub fn tabs<L: Render>(name: &str, tabs: impl IntoIterator<Item = (L, String, bool)>) -> Markup {
    html! {
        nav.tabs aria-label=(name) {
            @for (label, href, current) in tabs {
                a href=(href) aria-current=[current.then_some("page")] { (label) }
            }
        }
    }
}

/// A button with `commandfor=(id) command="show-modal"` opens it.
pub fn dialog(id: &str, title: &str, body: Markup) -> Markup {
    html! {
        dialog id=(id) aria-label=(title) closedby="any" {
            header.cluster {
                h2.grow { (title) }
                button.quiet commandfor=(id) command="close" aria-label="Close" { (Icon::Close) }
            }
            .stack { (body) }
        }
    }
}

pub fn label(label: &Label) -> Markup {
    html! {
        span.tag.state {
            svg width="8" height="8" aria-hidden="true" {
                circle cx="4" cy="4" r="4" fill=(label.color) {}
            }
            (label.name)
        }
    }
}

/// A bar that is filled to `part` of `whole`. The figures must stand beside it.
pub fn gauge(part: u64, whole: u64, tone: Tone) -> Markup {
    let percent = (100.0 * part as f64 / whole.max(1) as f64).min(100.0);
    html! { svg.gauge.(tone) aria-hidden="true" { rect width=(format!("{percent:.1}%")) height="6" {} } }
}

pub fn progress(done: u32, total: u32) -> Markup {
    html! { (done) "/" (total) " done" (gauge(done.into(), total.into(), Tone::Ok)) }
}

impl Scene {
    /// Links to the rows before and after those of `page`.
    pub fn pager(&self, page: Page, next_offset: Option<u32>) -> Markup {
        let at = |offset: u32| self.with(&[("offset", &offset.to_string())]);
        html! {
            @if page.offset > 0 || next_offset.is_some() {
                nav.cluster aria-label="Pages" {
                    @if page.offset > 0 {
                        a.button href=(at(page.offset.saturating_sub(page.limit))) { "Previous" }
                    }
                    @if let Some(next) = next_offset { a.button href=(at(next)) { "Next" } }
                }
            }
        }
    }
}
