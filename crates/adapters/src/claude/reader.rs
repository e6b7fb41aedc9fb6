//! Turns Claude Code's events into transcript entries, reports and an outcome.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Report, TranscriptEntry};
use bulldog_model::text;
use serde_json::Value;

use super::events::{ApiError, Assistant, Block, Content, Event, FileChange, Final, Hunk, System};
use super::failures::Symptoms;
use super::usage::{Meter, context_size};
use crate::coding::{Reader, State, Turn};
use crate::transcript::{self, SUMMARY_MAX, notice};

/// The first refusal may only mean that a subscription's token is being renewed. Left alone, the
/// tool would try ten times, for minutes.
const SIGN_IN_ATTEMPTS: u32 = 2;
/// The model named by messages that Claude Code writes itself.
const SYNTHETIC: &str = "<synthetic>";

pub struct ClaudeReader {
    symptoms: Symptoms,
    meter: Meter,
}

impl Reader for ClaudeReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            Event::System(event) => self.system(event, turn),
            Event::Assistant(event) => self.assistant(event, turn),
            Event::User { message, tool_use_result } => {
                tool_results(message.content, tool_use_result, turn);
            }
            Event::RateLimit { rate_limit_info } => {
                self.symptoms.rate_limit = Some(rate_limit_info)
            }
            Event::Result(result) => self.result(result, turn),
            Event::Other => {}
        }
        Ok(())
    }
}

impl ClaudeReader {
    pub fn new() -> Self {
        Self { symptoms: Symptoms::default(), meter: Meter::new() }
    }

    fn system(&mut self, event: System, turn: &mut Turn) {
        match event {
            System::Init { session_id, claude_code_version, mcp_servers } => {
                self.symptoms.started = true;
                back_to_work(turn);
                if let Some(id) = session_id {
                    turn.session(id);
                }
                if let Some(version) = claude_code_version {
                    turn.report(Report::Tool { version });
                }
                for server in mcp_servers.iter().filter(|server| server.status == "failed") {
                    turn.show(notice(&format!("The MCP server {} did not start", server.name)));
                }
            }
            System::ApiRetry { attempt, error, error_status } => {
                if error == Some(ApiError::AuthenticationFailed) && attempt >= SIGN_IN_ATTEMPTS {
                    let message = "The provider refused Claude Code's API key or sign-in";
                    turn.state = State::Hopeless(Failure::new(FailureKind::Login, message));
                }
                let answer = error_status
                    .map_or("did not answer".to_owned(), |status| format!("answered {status}"));
                turn.show(notice(&format!("The provider {answer} on attempt {attempt}")));
            }
            System::PermissionDenied { tool_name, message } => {
                let why = message.map(|why| format!(": {}", text::gist(&why, SUMMARY_MAX)));
                let denial = tool_name + &why.unwrap_or_default();
                turn.show(notice(&format!("Permission denied for {denial}")));
                turn.deny(denial);
            }
            System::CompactBoundary {} => turn.show(notice("The conversation was compacted")),
            System::Other => {}
        }
    }

    fn assistant(&mut self, event: Assistant, turn: &mut Turn) {
        let Assistant { message, error, parent_tool_use_id } = event;
        self.symptoms.api_error = error;
        if error.is_some() || message.model.as_deref() == Some(SYNTHETIC) {
            return turn.show(notice(&plain_text(message.content)));
        }
        turn.answered = true;
        back_to_work(turn);
        let reading = self.meter.reply(&message);
        message.content.blocks().into_iter().filter_map(said).for_each(|entry| turn.show(entry));
        let Some(reading) = reading else { return };
        turn.usage(reading);
        if let Some(reply) = message.usage.filter(|_| parent_tool_use_id.is_none()) {
            turn.report(Report::Context { tokens: context_size(&reply) });
        }
    }

    fn result(&mut self, result: Final, turn: &mut Turn) {
        let reading = self.meter.result(&result);
        match self.symptoms.judge(&result, turn) {
            Ok(()) => {
                turn.succeed();
                turn.final_message = result.result.filter(|text| !text.trim().is_empty());
            }
            Err(failure) => turn.fail(failure),
        }
        // The result's list says what was tried, which the events as they happened did not.
        if !result.permission_denials.is_empty() {
            turn.permission_denials.clear();
        }
        for denial in result.permission_denials {
            turn.deny(format!("{}: {}", denial.tool_name, transcript::summary(&denial.tool_input)));
        }
        turn.usage(reading);
    }
}

/// A result is not the last if background work then starts another turn.
fn back_to_work(turn: &mut Turn) {
    if matches!(turn.state, State::Ended(_)) {
        turn.state = State::Working;
    }
}

fn said(block: Block) -> Option<TranscriptEntry> {
    match block {
        Block::Text { text } => Some(transcript::text(&text)),
        Block::Thinking { thinking } if !thinking.is_empty() => {
            Some(transcript::thinking(&thinking))
        }
        Block::ToolUse { id, name, input } => Some(transcript::tool_call(&id, &name, input)),
        Block::Thinking { .. } | Block::ToolResult { .. } | Block::Other => None,
    }
}

fn tool_results(content: Content, details: Value, turn: &mut Turn) {
    let mut change = serde_json::from_value(details).ok();
    for block in content.blocks() {
        let Block::ToolResult { tool_use_id: id, content, is_error } = block else { continue };
        if let Some(change) = change.take() {
            turn.show(diff(&id, change));
        }
        let output = content.map(plain_text).unwrap_or_default();
        turn.show(transcript::tool_result(&id, &output, is_error.unwrap_or(false)));
    }
}

fn diff(id: &str, change: FileChange) -> TranscriptEntry {
    let FileChange { file_path: path, structured_patch, original_file, content } = change;
    if structured_patch.is_empty() {
        let before = original_file.unwrap_or_default();
        return transcript::diff_between(id, &path, &before, content.as_ref().unwrap_or(&before));
    }
    let hunk = |Hunk { old_start, old_lines, new_start, new_lines, lines }| {
        format!("@@ -{old_start},{old_lines} +{new_start},{new_lines} @@\n{}\n", lines.join("\n"))
    };
    transcript::diff_of_hunks(
        id,
        &path,
        &structured_patch.into_iter().map(hunk).collect::<String>(),
    )
}

fn plain_text(content: Content) -> String {
    let texts = content.blocks().into_iter().filter_map(|block| match block {
        Block::Text { text } => Some(text),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}
