//! Turns Pi's events into a transcript and an outcome. It exits 0 whatever the provider said.

use std::collections::HashMap;

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::{spool::Report, usage::Usage};

use super::events::{self, Block, Event, Message, Reply, StopReason, ToolOutput};
use crate::coding::{OPEN_CALLS_MAX, Reader, State, Turn, providers::Refused, tally::Tally};
use crate::{program::Finish, transcript};

/// How many words into an error its HTTP status may be, as in `OpenAI API error (401): …`.
const STATUS_WITHIN: usize = 6;

#[derive(Default)]
pub struct PiReader {
    started: bool,
    tally: Tally,
    /// What was wrong with the latest reply.
    trouble: Option<Failure>,
    /// The file that each unfinished call names.
    files: HashMap<String, String>,
}

impl Reader for PiReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            Event::Session { id } => {
                self.started = true;
                turn.session(id);
            }
            // An extension may start more work after the last has settled.
            Event::AgentStart {} if matches!(turn.state, State::Ended(_)) => {
                turn.state = State::Working;
            }
            Event::MessageEnd { message: Message::Assistant(reply) } => self.reply(reply, turn),
            Event::ToolExecutionStart { tool_call_id: id, tool_name, args } => {
                let path = args["path"].as_str().filter(|_| self.files.len() < OPEN_CALLS_MAX);
                self.files.extend(path.map(|path| (id.clone(), path.to_owned())));
                turn.show(transcript::tool_call(&id, &tool_name, args));
            }
            Event::ToolExecutionEnd { tool_call_id, result, is_error } => {
                self.tool_result(&tool_call_id, &result, is_error, turn);
            }
            Event::AutoRetryStart { attempt, error_message } => {
                turn.show(transcript::notice(&format!("Retry {attempt} after {error_message}")));
                if let Some(spent) = self.trouble.clone().filter(|it| it.kind == FailureKind::Quota)
                {
                    turn.state = State::Hopeless(spent);
                }
            }
            Event::CompactionEnd { result: Some(compaction) } => {
                turn.show(transcript::notice("The conversation was compacted"));
                turn.usage(self.tally.add(events::usage(&compaction.usage), &compaction.usage));
            }
            Event::AgentSettled { aborted } => match self.trouble.take() {
                Some(failure) => turn.fail(failure),
                None if aborted => {
                    turn.fail(turn.failure(FailureKind::Crash, "it was interrupted"))
                }
                None if turn.answered => turn.succeed(),
                None => {}
            },
            _ => {}
        }
        Ok(())
    }

    /// Pi says only on stderr why it did not start work.
    fn end(&mut self, finish: &Finish, turn: &mut Turn) {
        if turn.state != State::Working || turn.answered {
            return;
        }
        let no_key = finish.stderr.lines().find(|line| line.starts_with("No API key found"));
        let (kind, said) = match (no_key, self.started, finish.exit.code) {
            (Some(line), ..) => (FailureKind::Login, Some(line.to_owned())),
            // It exits 0 if the session is another folder's.
            (None, false, Some(0 | 1)) if turn.is_resuming() => {
                (FailureKind::SessionUnusable, finish.complaint())
            }
            (None, false, Some(1)) => (FailureKind::Configuration, finish.complaint()),
            _ => return,
        };
        turn.fail(turn.failure(kind, said.as_deref().unwrap_or("it did not open a session")));
    }
}

impl PiReader {
    fn reply(&mut self, reply: Reply, turn: &mut Turn) {
        let said = reply.error_message.as_deref().unwrap_or("the provider gave no reason");
        self.trouble = match reply.stop_reason {
            StopReason::Finished => None,
            StopReason::Length => Some(turn.failure(FailureKind::Crash, "its reply was cut short")),
            StopReason::Aborted => Some(turn.failure(FailureKind::Crash, "it was interrupted")),
            StopReason::Error => {
                Some(Refused { status: status_in(said), message: said, body: said }.failure(turn))
            }
        };
        turn.answered |= reply.stop_reason != StopReason::Error;
        for block in reply.content {
            match block {
                Block::Text { text } => turn.say(&text),
                Block::Thinking { thinking } if !thinking.is_empty() => {
                    turn.show(transcript::thinking(&thinking));
                }
                _ => {}
            }
        }
        let usage =
            Usage { provider: reply.provider, model: reply.model, ..events::usage(&reply.usage) };
        if usage.tokens() > 0 {
            turn.report(Report::Context { tokens: usage.tokens() });
        }
        turn.usage(self.tally.add(usage, &reply.usage));
    }

    fn tool_result(&mut self, id: &str, result: &ToolOutput, failed: bool, turn: &mut Turn) {
        let texts = result.content.iter().filter_map(|block| match block {
            Block::Text { text } => Some(text.as_str()),
            _ => None,
        });
        turn.show(transcript::tool_result(id, &texts.collect::<Vec<_>>().join("\n"), failed));
        if let Some((path, patch)) = self.files.remove(id).zip(result.details["patch"].as_str()) {
            turn.show(transcript::diff(id, &path, patch));
        }
    }
}

/// Pi has no field for the status, but leads its message with it.
fn status_in(message: &str) -> Option<u16> {
    let words = message.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words
        .take(STATUS_WITHIN)
        .filter_map(|word| word.parse().ok())
        .find(|it| (400..600).contains(it))
}
