//! Turns Gemini CLI's events into a transcript and an outcome.

use std::collections::HashMap;

use bulldog_model::failure::FailureKind;
use bulldog_model::{spool::TranscriptEntry, usage::Reading};
use serde_json::Value;

use super::events::{self, Event, Status};
use super::failures;
use crate::coding::{OPEN_CALLS_MAX, Reader, State, Turn, lines::LINE_MAX};
use crate::{program::Finish, transcript};

#[derive(Default)]
pub struct GeminiReader {
    /// The pieces of the model's current message.
    words: String,
    /// What each unfinished edit would change.
    diffs: HashMap<String, TranscriptEntry>,
    last_error: Option<String>,
    failed: bool,
}

impl Reader for GeminiReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        let event = serde_json::from_str(line)?;
        if !matches!(event, Event::Message { .. }) || self.words.len() > LINE_MAX {
            self.end_message(turn);
        }
        match event {
            Event::Init { session_id } => turn.session(session_id),
            Event::Message { role, content } if role == "assistant" => {
                self.words.push_str(&content)
            }
            Event::ToolUse { tool_id: id, tool_name, parameters } => {
                turn.answered = true;
                if self.diffs.len() < OPEN_CALLS_MAX {
                    self.diffs
                        .extend(diff(&id, &tool_name, &parameters).map(|it| (id.clone(), it)));
                }
                turn.show(transcript::tool_call(&id, &tool_name, parameters));
            }
            Event::ToolResult { tool_id: id, status, output, error } => {
                let output = error.map(|error| error.message).or(output).unwrap_or_default();
                turn.show(transcript::tool_result(&id, &output, status == Status::Error));
                let made = self.diffs.remove(&id).filter(|_| status == Status::Success);
                made.into_iter().for_each(|diff| turn.show(diff));
            }
            Event::Error(error) => {
                turn.show(transcript::notice(&error.message));
                self.last_error = Some(error.message);
            }
            Event::Result { status, error, stats } => {
                self.last_error = error.map(|error| error.message).or(self.last_error.take());
                self.result(&status, turn);
                let usage = events::usage(&stats);
                turn.usage(Reading { raw: Some(stats), ..usage.into() });
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, finish: &Finish, turn: &mut Turn) {
        self.end_message(turn);
        let said = match turn.state {
            State::Working if !turn.answered => finish.complaint(),
            _ => self.last_error.take().filter(|_| self.failed),
        };
        if let Some((said, code)) = said.zip(finish.exit.code) {
            turn.fail(failures::name(code, &said, turn));
        }
    }
}

impl GeminiReader {
    fn end_message(&mut self, turn: &mut Turn) {
        if !self.words.is_empty() {
            turn.say(&std::mem::take(&mut self.words));
        }
    }

    fn result(&mut self, status: &Status, turn: &mut Turn) {
        self.failed = *status == Status::Error;
        match status {
            Status::Success if turn.answered => turn.succeed(),
            // It calls it a success when it sends nothing, because the conversation would overflow.
            Status::Success => {
                turn.fail(turn.failure(turn.kind_of_rejection(), "it gave no answer"))
            }
            // Its exit will say more.
            Status::Error => {
                let said = self.last_error.as_deref().unwrap_or("it gave no reason");
                turn.fail(turn.failure(FailureKind::Crash, said));
            }
        }
    }
}

/// Results hold no diff, so it is made from the call, and lacks the lines around the change.
fn diff(id: &str, tool: &str, input: &Value) -> Option<TranscriptEntry> {
    let text = |name: &str| input[name].as_str();
    let (before, after) = match tool {
        "replace" => (text("old_string")?, text("new_string")?),
        "write_file" => ("", text("content")?),
        _ => return None,
    };
    Some(transcript::diff_between(id, text("file_path")?, before, after))
}
