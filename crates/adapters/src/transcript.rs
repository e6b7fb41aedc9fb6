//! Transcript entries of a bounded size, in the same terms whichever agent they come from.

use bulldog_model::{spool::TranscriptEntry, text::gist};
use serde_json::Value;
use similar::TextDiff;

/// The most bytes of one text. The log has the rest.
pub const EXCERPT_MAX: usize = 32 * 1024;
/// The most characters of something said on one line.
pub const SUMMARY_MAX: usize = 200;
/// The arguments that say most about a tool call, under the names that the tools give them.
const TELLING: &[&str] = &[
    "command",
    "file_path",
    "filePath",
    "notebook_path",
    "pattern",
    "path",
    "url",
    "query",
    "description",
];

pub fn text(text: &str) -> TranscriptEntry {
    TranscriptEntry::Text { text: excerpt(text) }
}

pub fn thinking(text: &str) -> TranscriptEntry {
    TranscriptEntry::Thinking { text: excerpt(text) }
}

pub fn notice(text: &str) -> TranscriptEntry {
    TranscriptEntry::Notice { text: excerpt(text) }
}

pub fn tool_call(id: &str, tool: &str, input: Value) -> TranscriptEntry {
    let summary = summary(&input);
    TranscriptEntry::ToolCall { id: id.to_owned(), tool: tool.to_owned(), summary, input }
}

pub fn tool_result(id: &str, output: &str, failed: bool) -> TranscriptEntry {
    TranscriptEntry::ToolResult { id: id.to_owned(), output: excerpt(output), failed }
}

/// What the call `id` changed in one file, as a unified diff.
pub fn diff(id: &str, path: &str, patch: &str) -> TranscriptEntry {
    TranscriptEntry::Diff { id: id.to_owned(), path: path.to_owned(), patch: excerpt(patch) }
}

/// The same, for a tool that leaves out the header.
pub fn diff_of_hunks(id: &str, path: &str, hunks: &str) -> TranscriptEntry {
    diff(id, path, &format!("--- {path}\n+++ {path}\n{hunks}"))
}

/// The same, for a tool that gives the text before and after.
pub fn diff_between(id: &str, path: &str, before: &str, after: &str) -> TranscriptEntry {
    // Past its time limit the diff is still right, only longer than it need be.
    let mut config = TextDiff::configure();
    let lines = config.timeout(std::time::Duration::from_secs(1)).diff_lines(before, after);
    diff(id, path, &lines.unified_diff().header(path, path).to_string())
}

/// A tool call on one line: its most telling argument, or else all of them.
pub fn summary(input: &Value) -> String {
    match TELLING.iter().find_map(|name| input.get(name)?.as_str()) {
        Some(argument) => gist(argument, SUMMARY_MAX),
        None => gist(&input.to_string(), SUMMARY_MAX),
    }
}

pub fn excerpt(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(EXCERPT_MAX)) {
        (whole, "") => whole.to_owned(),
        (head, rest) => format!("{head}\n[{} more bytes are in the run's log]", rest.len()),
    }
}
