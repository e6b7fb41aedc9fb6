//! What must hold of any output at all. The tests try seeded cases, and `scripts/fuzz` many more.
//!
//! A check panics if a property is broken.

mod cases;
mod hearing;
#[cfg(test)]
mod tests;

use bulldog_model::adapter::{AcpOptions, AdapterConfig, AdapterKind};
use bulldog_model::spool::{Ending, Report, TranscriptEntry};
use bulldog_model::{text::LINE_MAX, usage::Reading};
use serde_json::{Value, json};

use crate::acp::{Dialogue, Task};
use crate::coding::lines::{Line, Lines};
use crate::coding::{Job, Reader};
use crate::events::Event;
use crate::news::is_name;
use crate::{RunContext, plugin::PluginReader, process::ScriptReader, program::Speaker};
pub use cases::{plugin_seeds, tool_seeds, twist};
use hearing::{Hearing, SECRET, mask};

/// The first line names the kind of adapter, and the rest is what its tool prints.
pub fn check_tool_events(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    if let Some((kind, output)) = input.split_once('\n')
        && let Ok(kind) = kind.parse()
    {
        check(output, |size| hear(kind, output, size));
    }
}

/// The input is what a plugin prints, or what a script appends to its events file.
pub fn check_plugin_lines(input: &[u8]) {
    let output = &*String::from_utf8_lossy(input);
    let plugin = check(output, |size| hear(AdapterKind::Plugin, output, size));
    let script = check(output, |size| hear(AdapterKind::Process, output, size));

    let read = |line| match line {
        Line::Whole(line) => Event::read(&line).ok().map(|(event, _)| event),
        Line::TooLong => None,
    };
    let mut events = Lines::default().push(&(mask(output) + "\n")).into_iter().map(read);
    let verdict =
        events.find(|it| matches!(it, None | Some(Event::Result { .. } | Event::Failure { .. })));
    assert_eq!(
        plugin.conclusion.ending == Ending::Completed,
        matches!(verdict, Some(Some(Event::Result { .. }))),
        "a plugin succeeds only if its result comes before any failure or bad line"
    );
    assert_eq!(plugin.reading(), script.reading(), "both book the same");
}

fn check(output: &str, hear: impl Fn(usize) -> Hearing) -> Hearing {
    let whole = hear(usize::MAX);
    assert_eq!(hear(1 + output.len() % 61), whole, "how the output was split must not matter");

    let Hearing { entries, reports, conclusion } = &whole;
    let kept = json!([entries, reports, conclusion.final_message, conclusion.permission_denials]);
    assert!(!kept.to_string().contains(SECRET), "no secret is kept: {kept}");
    let wrapped = format!("{}{kept}{}", "[".repeat(16), "]".repeat(16));
    serde_json::from_str::<Value>(&wrapped).expect("all that is kept can be read in a reply");

    let labels = entries.iter().flat_map(|entry| match entry {
        TranscriptEntry::ToolCall { id, tool, summary, .. } => vec![id, tool, summary],
        TranscriptEntry::ToolResult { id, .. } => vec![id],
        TranscriptEntry::Diff { id, path, .. } => vec![id, path],
        _ => Vec::new(),
    });
    for label in labels.chain(&conclusion.permission_denials) {
        assert!(label.chars().count() <= LINE_MAX, "a label is short: {label}");
    }
    for report in reports {
        let is_sound = match report {
            Report::Session { id: name } | Report::Tool { version: name } => is_name(name),
            Report::Usage(Reading { usage, .. }) => {
                usage.provider.iter().chain(&usage.model).all(|it| is_name(it))
                    && usage.cost.is_none_or(|cost| cost.0 >= 0)
            }
            _ => true,
        };
        assert!(is_sound, "a report is fit for the record: {report:?}");
    }
    match &conclusion.ending {
        Ending::Failed(failure) => {
            assert!(failure.message.chars().count() <= LINE_MAX, "a failure is short: {failure:?}");
            assert_eq!(conclusion.final_message, None, "a failure has no answer");
        }
        _ => assert!(conclusion.briefed, "an agent that finished had its briefing"),
    }
    whole
}

/// Gives `output` to a new reader of that kind, about `size` bytes at a time.
fn hear(kind: AdapterKind, output: &str, size: usize) -> Hearing {
    let ((speaker, _stdin), options) = (Speaker::new(), AcpOptions::default());
    let mut reader: Box<dyn Reader> = match kind {
        AdapterKind::Plugin => Box::new(PluginReader::new(speaker)),
        AdapterKind::Acp => {
            let task = Task {
                options: &options,
                cwd: "/workspace".as_ref(),
                session: None,
                instructions: "",
                briefing: "",
                mcp: None,
            };
            Box::new(Dialogue::begin(task, speaker, &mask))
        }
        other => tool_reader(other).unwrap_or_else(|| Box::new(ScriptReader::default())),
    };
    Hearing::of(&mut *reader, output, size)
}

fn tool_reader(kind: AdapterKind) -> Option<Box<dyn Reader>> {
    let id = "00000000-0000-4000-8000-000000000000";
    let context = RunContext {
        run: id.parse().unwrap(),
        company: id.parse().unwrap(),
        agent: id.parse().unwrap(),
        agent_name: String::new(),
        issue: None,
        briefing: String::new(),
        session: None,
        command: None,
        cwd: Default::default(),
        env: Default::default(),
        kit: Default::default(),
        allowance_usd: None,
        mcp_command: None,
        remote: Default::default(),
    };
    let job = Job { context: &context, model: None, session: None, instructions: String::new() };
    let config = AdapterConfig::default_for(kind);
    Some(crate::adapter(&config.options).as_driver()?.tool.reader(&job))
}
