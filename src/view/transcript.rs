//! What an agent said and did.

use bulldog_model::{spool::TranscriptEntry, text};

use crate::error::Result;
use crate::terminal::{self, Style, phrase};

/// How much of a tool's output is shown when only the thread of the work matters.
const GLIMPSE_LINES: usize = 4;
const GLIMPSE_WIDTH: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Glimpse,
    Whole,
}

pub fn print(entry: &TranscriptEntry, detail: Detail) -> Result {
    let (style, lines) = match entry {
        TranscriptEntry::Text { text } | TranscriptEntry::Output { text, .. } => {
            (Style::Plain, text.clone())
        }
        TranscriptEntry::Thinking { text } => (Style::Faint, aside("~", text, detail)),
        TranscriptEntry::ToolCall { tool, summary, .. } => {
            (Style::Plain, format!("> {tool}: {summary}"))
        }
        TranscriptEntry::ToolResult { output, failed, .. } => {
            (Style::Faint, aside(if *failed { "  !" } else { "  |" }, output, detail))
        }
        TranscriptEntry::Diff { path, patch, .. } => {
            (Style::Faint, format!("  {path}\n{}", aside("  |", hunks(patch), detail)))
        }
        TranscriptEntry::Usage { .. } if detail == Detail::Glimpse => return Ok(()),
        TranscriptEntry::Usage { input_tokens, cached_input_tokens, output_tokens, cost_usd } => {
            let tokens = phrase::tokens(*input_tokens, *cached_input_tokens, *output_tokens);
            let totals: Vec<_> = tokens.into_iter().chain(cost_usd.map(phrase::dollars)).collect();
            (Style::Faint, format!("[Reported so far: {}]", totals.join("; ")))
        }
        TranscriptEntry::Notice { text } => (Style::Plain, format!("[{text}]")),
    };
    if lines.trim().is_empty() {
        return Ok(());
    }
    terminal::print_in(style, terminal::indent(&terminal::inert(&lines)))
}

/// A patch without the lines that only name its file.
fn hunks(patch: &str) -> &str {
    let first = patch.find("\n@@").filter(|_| !patch.starts_with("@@"));
    first.map_or(patch, |end_of_heading| &patch[end_of_heading + 1..])
}

fn aside(margin: &str, whole: &str, detail: Detail) -> String {
    let whole = terminal::inert(whole.trim_end());
    let (most, width) = match detail {
        Detail::Glimpse => (GLIMPSE_LINES, GLIMPSE_WIDTH),
        Detail::Whole => (usize::MAX, usize::MAX),
    };
    let cut = |line| {
        let head = text::head(line, width);
        format!("{margin} {head}{}", if head.len() < line.len() { "…" } else { "" })
    };
    let mut lines: Vec<_> = whole.lines().take(most).map(cut).collect();
    let rest = whole.lines().count() - lines.len();
    if rest > 0 {
        lines.push(format!("{margin} … {}", text::count(rest as u64, "more line")));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glimpse_says_what_it_leaves_out() {
        let output = "1\n2\n3\n4\n5\n6\n";
        assert_eq!(aside("|", output, Detail::Glimpse), "| 1\n| 2\n| 3\n| 4\n| … 2 more lines");
        assert_eq!(aside("|", output, Detail::Whole).lines().count(), 6);
    }
}
