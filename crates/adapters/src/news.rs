//! What a reader has learned, on its way to the host: masked, and within the record's limits.
//!
//! The host has masked the agent's bytes. But a secret that was spelt with escapes, or streamed in
//! pieces, is first seen whole once a reader has decoded and joined them.

use bulldog_model::spool::{Report, TranscriptEntry};
use bulldog_model::text::{self, LINE_MAX};
use bulldog_model::usage::{Reading, Usage};
use serde_json::Value;

use crate::{Host, transcript::EXCERPT_MAX};

/// The most characters of a session's id, and of the name of a model or a provider.
pub const NAME_MAX: usize = 500;
/// Records and replies wrap an agent's JSON in their own, and no more than 128 levels are read.
pub const DEPTH_MAX: usize = 64;

pub enum News {
    Entry(TranscriptEntry),
    Report(Report),
}

impl News {
    pub fn tell(self, host: &dyn Host) {
        match self {
            Self::Entry(entry) => host.transcribe(fit_entry(entry, host)),
            Self::Report(report) => {
                fit_report(report, host).into_iter().for_each(|it| host.report(it));
            }
        }
    }
}

/// Whether it can go on a command line, and in a table.
pub fn is_name(name: &str) -> bool {
    (1..=NAME_MAX).contains(&name.chars().count()) && !name.contains(char::is_control)
}

/// An id, a path or a remark.
pub fn label(text: &str, host: &dyn Host) -> String {
    text::head(&host.mask(text), LINE_MAX).to_owned()
}

fn fit_entry(entry: TranscriptEntry, host: &dyn Host) -> TranscriptEntry {
    use TranscriptEntry::*;
    let label = |text: String| label(&text, host);
    match entry {
        Text { text } => Text { text: host.mask(&text) },
        Thinking { text } => Thinking { text: host.mask(&text) },
        Notice { text } => Notice { text: host.mask(&text) },
        ToolCall { id, tool, summary, input } => ToolCall {
            id: label(id),
            tool: label(tool),
            summary: label(summary),
            input: fit_json(input, host).unwrap_or_default(),
        },
        ToolResult { id, output, failed } => {
            ToolResult { id: label(id), output: host.mask(&output), failed }
        }
        Diff { id, path, patch } => {
            Diff { id: label(id), path: label(path), patch: host.mask(&patch) }
        }
        undecoded @ (Output { .. } | Usage { .. }) => undecoded,
    }
}

/// A name or a price that cannot be right counts as unknown.
fn fit_report(report: Report, host: &dyn Host) -> Option<Report> {
    let name = |text: String| Some(host.mask(&text)).filter(|it| is_name(it));
    Some(match report {
        Report::Session { id } => Report::Session { id: name(id)? },
        Report::Tool { version } => Report::Tool { version: name(version)? },
        Report::Usage(reading) => Report::Usage(Reading {
            usage: Usage {
                provider: reading.usage.provider.and_then(name),
                model: reading.usage.model.and_then(name),
                cost: reading.usage.cost.filter(|cost| cost.0 >= 0),
                ..reading.usage
            },
            raw: reading.raw.and_then(|raw| fit_json(raw, host)),
            ..reading
        }),
        other => other,
    })
}

/// `None` if it is too deep or too large.
fn fit_json(json: Value, host: &dyn Host) -> Option<Value> {
    masked(json, DEPTH_MAX, host).filter(|it| it.to_string().len() <= EXCERPT_MAX)
}

fn masked(json: Value, levels: usize, host: &dyn Host) -> Option<Value> {
    let inner = |it| masked(it, levels.checked_sub(1)?, host);
    match json {
        Value::String(text) => Some(host.mask(&text).into()),
        Value::Array(items) => items.into_iter().map(inner).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, it)| Some((host.mask(&key), inner(it)?))).collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => Some(json),
    }
}
