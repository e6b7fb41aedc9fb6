//! Sentences, times and amounts, as a page shows them.

use std::sync::LazyLock;

use bulldog_control::issue::IssueView;
use bulldog_model::{id::IssueKey, phrase, time::Timestamp, usage::Totals};
use maud::{Markup, html};
use regex::Regex;

use crate::view::Scene;

/// What is set apart in a sentence of `control`: a moment, a command, or what may be an issue's key.
static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
    let moment = "(?<day>[0-9]{4}-[0-9]{2}-[0-9]{2}) (?<time>[0-9:]{8}) UTC";
    let pattern =
        format!("{moment}|`(?<code>[^`]+)`|(?-u:\\b)(?<prefix>[A-Z0-9]+)-[0-9]+(?-u:\\b)");
    Regex::new(&pattern).expect("the pattern is valid")
});

pub fn capital(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A value such as `in_review`, as a label.
pub fn spoken(word: impl ToString) -> String {
    capital(&phrase::spoken(word))
}

/// A name such as `maxTurnsPerRun`, as a label.
pub fn label_of(name: &str) -> String {
    let (mut words, mut last) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && last.is_ascii_lowercase() {
            words.extend([' ', letter.to_ascii_lowercase()]);
        } else {
            words.push(letter);
        }
        last = letter;
    }
    spoken(words)
}

/// A sum, marked where it is estimated or incomplete. What nobody reported is never $0.
pub fn cost(totals: &Totals) -> Markup {
    let (known, estimated) = (totals.cost.dollars(), totals.estimated.dollars());
    html! {
        span title=(phrase::cost(known, estimated, totals.unpriced)) {
            @if totals.known_cost().is_none() { "unknown" } @else {
                @if totals.estimated.0 > 0 { "~" }
                (phrase::dollars(known))
                @if totals.unpriced > 0 { " + unknown" }
            }
        }
    }
}

/// The issue's next path, or how it was closed.
pub fn what_follows(view: &IssueView) -> String {
    let closed = || format!("{} is {}.", view.issue.key, view.issue.status);
    view.next_path.as_ref().map_or_else(closed, |it| it.summary.clone())
}

impl Scene {
    /// A sentence of `control`, with its issues linked and its moments in the reader's zone.
    pub fn sentence(&self, text: &str) -> Markup {
        self.set_apart(text, true)
    }

    /// The same, for inside a link.
    pub fn unlinked(&self, text: &str) -> Markup {
        self.set_apart(text, false)
    }

    fn set_apart(&self, text: &str, linked: bool) -> Markup {
        let (mut parts, mut from) = (Vec::new(), 0);
        for found in SPECIAL.captures_iter(text) {
            let (whole, part) = (found.get_match(), |name| found.name(name).map(|it| it.as_str()));
            let moment = part("day").zip(part("time"));
            let shown = match moment.and_then(|(day, time)| format!("{day}T{time}Z").parse().ok()) {
                Some(moment) => self.clock(moment),
                None if linked && part("prefix") == Some(&self.company.issue_prefix) => html! {
                    a href=(self.links.issue(&IssueKey::typed(whole.as_str()))) { (whole.as_str()) }
                },
                None if part("code").is_some() => html! { code { (&found["code"]) } },
                None => continue,
            };
            parts.push((&text[from..whole.start()], shown));
            from = whole.end();
        }
        html! { span.sentence { @for (plain, shown) in parts { (plain) (shown) } (text[from..]) } }
    }

    /// A moment in the reader's zone, in a `strftime` format.
    pub fn local(&self, moment: Timestamp, format: &str) -> String {
        moment.moment().to_zoned_datetime(self.zone.clone()).strftime(format).to_string()
    }

    fn time(&self, moment: Timestamp, words: &str) -> Markup {
        let whole = self.local(moment, "%a %-d %b %Y, %H:%M:%S %Z");
        html! { time datetime=(moment) title=(whole) { (words) } }
    }

    /// `14:05` today, and `3 May, 14:05` on another day.
    pub fn clock(&self, moment: Timestamp) -> Markup {
        let same = |format| self.local(moment, format) == self.local(self.now, format);
        let format = match (same("%F"), same("%Y")) {
            (true, _) => "%H:%M",
            (false, true) => "%-d %b, %H:%M",
            (false, false) => "%-d %b %Y, %H:%M",
        };
        self.time(moment, &self.local(moment, format))
    }

    /// `4m`, for a column.
    pub fn age(&self, moment: Timestamp) -> Markup {
        self.time(moment, self.largest_unit(moment).as_deref().unwrap_or("now"))
    }

    /// `4m ago`.
    pub fn ago(&self, moment: Timestamp) -> Markup {
        self.time(moment, &self.largest_unit(moment).map_or("just now".into(), |it| it + " ago"))
    }

    fn largest_unit(&self, moment: Timestamp) -> Option<String> {
        let age = self.now.since(moment);
        let words = phrase::duration(age);
        words.split(' ').next().filter(|_| age.as_secs() >= 10).map(str::to_owned)
    }

    /// How long something has been going. A page that shows it is fetched often.
    pub fn elapsed(&self, start: Timestamp) -> Markup {
        html! { span data-ticking { (self.time(start, &phrase::duration(self.now.since(start)))) } }
    }
}
