//! Unified diffs: their lines, with numbers and with syntax colours.

use maud::{Markup, html};
use synoptic::{Highlighter, TokOpt};

/// A longer line is generated, and takes long to colour.
const COLOURED_MAX: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Hunk,
    Added,
    Removed,
    Kept,
}

#[derive(Debug, PartialEq)]
pub struct DiffLine<'a> {
    pub change: Change,
    /// In the file as it now is.
    pub number: Option<u32>,
    pub text: &'a str,
}

/// The part of a patch for each of its files. A file that changed its type has two in a row.
pub fn by_file(patch: &str) -> Vec<&str> {
    let heading = |at: &usize| patch[*at..].lines().next();
    let starts = patch.match_indices("diff --git ").map(|(at, _)| at);
    let mut starts: Vec<_> = starts.filter(|at| *at == 0 || patch[..*at].ends_with('\n')).collect();
    starts.dedup_by_key(|at| heading(at));
    starts.push(patch.len());
    starts.windows(2).map(|pair| &patch[pair[0]..pair[1]]).collect()
}

/// One file's lines, without its headers.
pub fn lines(patch: &str) -> impl Iterator<Item = DiffLine<'_>> {
    let mut next = None;
    patch.lines().filter_map(move |line| {
        if let Some(ranges) = line.strip_prefix("@@") {
            let first = ranges.split_once('+').and_then(|(_, it)| it.split([',', ' ']).next());
            next = Some(first.and_then(|it| it.parse::<u32>().ok()).unwrap_or(1));
            return Some(DiffLine { change: Change::Hunk, number: None, text: line });
        }
        next = next.filter(|_| !line.starts_with("diff --git "));
        let (number, (sign, text)) = (next?, line.split_at_checked(1).unwrap_or((" ", "")));
        let change = match sign {
            "+" => Change::Added,
            " " => Change::Kept,
            "-" => return Some(DiffLine { change: Change::Removed, number: None, text }),
            _ => return None,
        };
        next = Some(number.saturating_add(1));
        Some(DiffLine { change, number: Some(number), text })
    })
}

/// `+42 -3`.
pub fn tally(added: usize, removed: usize) -> Markup {
    html! { span.key { span.ok { "+" (added) } " " span.danger { "-" (removed) } } }
}

/// Colours lines of code, one after the other.
pub struct Painter {
    language: Option<Highlighter>,
    hunk: Option<Highlighter>,
    row: usize,
}

impl Painter {
    pub fn for_file(path: &str) -> Self {
        let language = synoptic::from_extension(path.rsplit('.').next().unwrap_or_default(), 4);
        Self { hunk: language.clone(), language, row: 0 }
    }

    pub fn none() -> Self {
        Self { language: None, hunk: None, row: 0 }
    }

    pub fn paint(&mut self, line: &DiffLine<'_>) -> Markup {
        if line.change == Change::Hunk {
            (self.hunk, self.row) = (self.language.clone(), 0);
        }
        let is_code = line.change != Change::Hunk && line.text.len() <= COLOURED_MAX;
        let Some(hunk) = self.hunk.as_mut().filter(|_| is_code) else {
            return html! { (line.text) };
        };
        hunk.append(line.text);
        self.row += 1;
        html! {
            @for token in hunk.line(self.row - 1, line.text) {
                @match token {
                    TokOpt::Some(text, kind) => span class=[class_of(&kind)] { (text) },
                    TokOpt::None(text) => (text),
                }
            }
        }
    }
}

fn class_of(token: &str) -> Option<&'static str> {
    match token {
        "comment" => Some("muted"),
        "keyword" | "kw" | "tag" | "heading" | "header" => Some("review"),
        "string" | "character" => Some("accent"),
        "digit" | "boolean" | "struct" | "key" => Some("warn"),
        _ => None,
    }
}

/// `gutter` stands before the code.
pub fn line(line: &DiffLine<'_>, gutter: Markup, code: Markup) -> Markup {
    html! { .line.(line.change) { span { (gutter) } code { (code) } } }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lines_are_numbered_as_in_the_new_file_whatever_they_look_like() {
        let link = "diff --git a/l b/l\n--- a/l\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n\\ No newline\n";
        let file = "diff --git a/l b/l\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+y\n";
        let text =
            "diff --git a/t b/t\n--- a/t\n+++ b/t\n@@ -7,2 +9,2 @@ fn\n a\n--- b\n+diff --git c\n";
        let patch = [link, file, text].concat();
        let files = by_file(&patch);
        let shown = |file| lines(file).map(|it| (it.number, it.text)).collect::<Vec<_>>();
        assert_eq!(files.len(), 2);
        assert_eq!(shown(files[0]).len(), 4);
        assert_eq!(
            shown(files[1])[1..],
            [(Some(9), "a"), (None, "-- b"), (Some(10), "diff --git c")]
        );
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 48, ..crate::seeded() })]

        #[test]
        fn colouring_keeps_every_letter(code in prop::collection::vec("(fn|é|🐕|字|/\\*|\\*/|'|\\\\|1| |\t)*", 1..4)) {
            let (mut painter, tags) = (Painter::for_file("a.rs"), regex::Regex::new("<[^>]*>").unwrap());
            for text in &code {
                let painted = painter.paint(&DiffLine { change: Change::Added, number: None, text });
                prop_assert_eq!(tags.replace_all(&painted.0, ""), text.replace('\t', "    "));
            }
        }
    }
}
