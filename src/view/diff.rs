//! An issue's changes.

use bulldog_api::wire::{Diff, FileChange};
use bulldog_model::text;

use crate::error::Result;
use crate::terminal::{self, Style, Table};

/// `2 files, +10 -3`.
pub fn summary(diff: &Diff) -> String {
    let sum =
        |lines: fn(&FileChange) -> u32| diff.files.iter().map(lines).map(u64::from).sum::<u64>();
    let files = text::count(diff.files.len() as u64, "file");
    format!("{files}, +{} -{}", sum(|file| file.additions), sum(|file| file.deletions))
}

pub fn table(diff: &Diff) -> Table<3> {
    let row = |file: &FileChange| {
        let lines = format!("+{} -{}", file.additions, file.deletions);
        let from = file.old_path.as_ref().map(|old| format!("{old} -> ")).unwrap_or_default();
        [
            format!("{:?}", file.status).to_lowercase(),
            if file.binary { "binary".to_owned() } else { lines },
            terminal::escaped(&(from + &file.path)),
        ]
    };
    Table::new(["CHANGE", "LINES", "FILE"], diff.files.iter().map(row))
}

/// Control characters are spelt out, since a reviewer must see all that is in a line.
pub fn print(patch: &str) -> Result {
    styled(patch).try_for_each(|(style, line)| terminal::print_in(style, terminal::escaped(line)))
}

fn styled(patch: &str) -> impl Iterator<Item = (Style, &str)> {
    patch.lines().scan(false, |in_hunk, line| {
        *in_hunk = line.starts_with("@@") || (*in_hunk && !line.starts_with("diff "));
        let style = match line.chars().next() {
            _ if !*in_hunk => Style::Heading,
            Some('+') => Style::Added,
            Some('-') => Style::Removed,
            Some('@' | '\\') => Style::Faint,
            _ => Style::Plain,
        };
        Some((style, line))
    })
}
