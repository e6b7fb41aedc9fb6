//! An issue's diff, file by file, with boxes for comments on its lines.

use std::collections::BTreeSet;

use bulldog_git::{Diff, FileChange, FileStatus};
use bulldog_model::text;

use crate::pages::prelude::*;
use crate::ui::diff::{self, Change, Painter};

/// The most lines on the page of all files, and on that of one. The first of them are coloured.
const LINES_MAX: usize = 2_000;
const FILE_LINES_MAX: usize = 20_000;
const COLOURED_MAX: usize = 2_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The one file to show.
    file: String,
    /// The lines that have a box for a comment, as `LINE:PATH`. Line 0 is the whole file.
    on: Vec<String>,
    /// One more such line.
    path: String,
    line: Option<u32>,
}

pub fn files(v: &Scene, diff: &Diff, reading: &Reading) -> Markup {
    if diff.files.is_empty() {
        return ui::empty("Nothing has changed yet.", html! {});
    }
    let mut boxes: BTreeSet<_> = reading.on.iter().cloned().collect();
    boxes.extend(reading.line.map(|line| format!("{line}:{}", reading.path)));
    let patches = diff::by_file(&diff.patch).into_iter().map(Some).chain(std::iter::repeat(None));
    let shown = diff
        .files
        .iter()
        .zip(patches)
        .filter(|(it, _)| reading.file.is_empty() || it.path == reading.file);
    let sum = |count: fn(&FileChange) -> u32| diff.files.iter().map(|it| count(it) as usize).sum();
    let mut room = if reading.file.is_empty() { LINES_MAX } else { FILE_LINES_MAX };
    let mut unplaced = boxes.clone();
    html! {
        p.cluster #tally {
            strong { (text::count(diff.files.len() as u64, "file")) }
            (diff::tally(sum(|it| it.additions), sum(|it| it.deletions)))
            span.muted.grow { "Choose a line's number to comment on it." }
            @if !reading.file.is_empty() { a href=(v.with(&[("file", "")])) { "All files" } }
        }
        @if diff.truncated {
            p.warn { "The diff is too large to be shown whole. Its branch has the rest." }
        }
        @for (change, patch) in shown {
            @let id = format!("file-{}", text::head(&text::digest(&change.path), 12));
            @let lines: Vec<_> = diff::lines(patch.unwrap_or_default()).collect();
            @let fits = lines.len() <= room || !reading.file.is_empty();
            details.file id=(id) open {
                summary.row {
                    code.grow.clip { @if let Some(old) = &change.old_path { (old) " → " } (change.path) }
                    @if change.status != FileStatus::Modified {
                        span.tag { (format!("{:?}", change.status)) }
                    }
                    @if change.binary { span.tag { "Binary" } } @else {
                        (diff::tally(change.additions as usize, change.deletions as usize))
                    }
                }
                @if fits {
                    @if lines.len() > room {
                        p.warn { "Only the first " (room) " lines are shown. " code { "bulldog diff" } " has the rest." }
                    }
                    @let lines = &lines[..lines.len().min(room)];
                    form id={ (id) "-lines" } data-patches {
                        @for on in &boxes { (ui::hidden("on", on)) }
                        (ui::hidden("file", &reading.file)) (ui::hidden("path", &change.path))
                    }
                    (file(&id, &change.path, lines, &mut unplaced))
                    ({ room -= lines.len(); "" })
                } @else {
                    p.row {
                        a href=(v.with(&[("file", &change.path)])) {
                            "Show its " (lines.len()) " lines"
                        }
                    }
                }
            }
        }
        @if !unplaced.is_empty() {
            (ui::part("elsewhere", "Your comments on lines that are not shown", html! {
                @for on in &unplaced { (remark(on, true)) }
            }))
        }
    }
}

/// It takes the boxes that it draws out of `unplaced`.
fn file(
    id: &str,
    path: &str,
    lines: &[diff::DiffLine<'_>],
    unplaced: &mut BTreeSet<String>,
) -> Markup {
    let mut painter =
        if lines.len() <= COLOURED_MAX { Painter::for_file(path) } else { Painter::none() };
    let mut below =
        |line: u32| unplaced.take(&format!("{line}:{path}")).map(|on| remark(&on, false));
    html! {
        .diff {
            @for line in lines {
                @let number = line.number.filter(|_| line.change != Change::Hunk);
                @let gutter = html! {
                    @if let Some(number) = number {
                        button.at form={ (id) "-lines" } name="line" value=(number)
                            aria-label={ "Comment on line " (number) } { (number) }
                    }
                };
                (diff::line(line, gutter, painter.paint(line)))
                @if let Some(remark) = number.and_then(&mut below) { (remark) }
            }
            @match below(0) {
                Some(remark) => (remark),
                None => .remark {
                    button.quiet.accent form={ (id) "-lines" } name="line" value="0" { "Comment on the file" }
                },
            }
        }
    }
}

/// The box for a comment `on` a line, which belongs to the form that requests changes.
fn remark(on: &str, names_its_place: bool) -> Markup {
    let (line, path) = on.split_once(':').unwrap_or_default();
    let place = if line == "0" { path.to_owned() } else { format!("line {line} of {path}") };
    html! {
        label.remark.field id={ "remark-" (text::head(&text::digest(on), 12)) } {
            span.unseen[!names_its_place] { "Your comment on " (place) }
            textarea form="review" name="body" data-draft={ "remark " (on) }
                placeholder="It is sent with Request changes, unless it is empty" {}
            input type="hidden" form="review" name="on" value=(on);
        }
    }
}
