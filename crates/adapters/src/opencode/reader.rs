//! Turns OpenCode's events into a transcript and an outcome. It has no final event.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::{spool::Report, time::Timestamp, usage::Usage};
use serde_json::json;

use super::events::{Call, CallState, Error, ErrorName, Event, Step};
use crate::coding::providers::{self, Refused, WAIT_MAX};
use crate::coding::{Reader, State, Turn, tally::Tally};
use crate::{program::Finish, transcript};

pub const UNKNOWN_MODEL_HINT: &str =
    "run `opencode auth login`, and name a model that `opencode models` lists";
/// The error of a call that needed a permission, which `opencode run` refuses by itself.
const REFUSED: &str = "The user rejected permission";

#[derive(Default)]
pub struct OpencodeReader {
    /// The events do not name it.
    model: Option<String>,
    tally: Tally,
    started: bool,
    /// The current step has called a tool, so another follows whatever its reason says.
    called: bool,
    overflow: Overflow,
}

/// OpenCode meets an overflow by compacting and trying again, without end if that does not help.
#[derive(Clone, Copy, Default, PartialEq)]
enum Overflow {
    #[default]
    None,
    /// The current step is the summary, and no answer to the prompt.
    Compacting,
    Compacted,
}

impl Reader for OpencodeReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        let event = serde_json::from_str(line)?;
        self.started = true;
        match event {
            Event::StepStart { session } => {
                self.called = false;
                turn.session(session);
                back_to_work(turn);
            }
            Event::Text { part } if part.synthetic => back_to_work(turn),
            Event::Text { part } if self.overflow != Overflow::Compacting => turn.say(&part.text),
            Event::Reasoning { part } if !part.text.is_empty() => {
                turn.show(transcript::thinking(&part.text));
            }
            Event::ToolUse { part } => {
                self.called = true;
                call(part, turn);
            }
            Event::StepFinish { part } => self.finish_step(&part, turn),
            Event::SubagentStepFinish { part } => self.count(&part, turn),
            Event::Retry { attempt, message, timestamp, next } => {
                turn.show(transcript::notice(&format!("Retry {attempt} after: {message}")));
                // It would sleep through a spent quota, for days if the provider said so.
                let next = Timestamp::from_millis(next);
                if next.since(Timestamp::from_millis(timestamp)) > WAIT_MAX {
                    let spent = turn.failure(FailureKind::Quota, &message);
                    turn.state = State::Hopeless(Failure { retry_at: Some(next), ..spent });
                }
            }
            Event::Error { error } => self.error(&error, turn),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, finish: &Finish, turn: &mut Turn) {
        let (kind, said) = if !turn.answered && finish.stderr.contains("ProviderModelNotFoundError")
        {
            (FailureKind::Configuration, format!("it cannot use the model; {UNKNOWN_MODEL_HINT}"))
        } else if turn.state != State::Working {
            return;
        } else if self.overflow == Overflow::Compacting {
            (turn.kind_of_rejection(), "the conversation is too long".to_owned())
        } else if !self.started && turn.is_resuming() && finish.exit.code == Some(1) {
            (FailureKind::SessionUnusable, "it could not open the session".to_owned())
        } else {
            return;
        };
        turn.fail(turn.failure(kind, &said));
    }
}

impl OpencodeReader {
    pub fn new(model: Option<&str>) -> Self {
        Self { model: model.map(str::to_owned), ..Self::default() }
    }

    fn finish_step(&mut self, step: &Step, turn: &mut Turn) {
        if self.overflow == Overflow::Compacting {
            self.overflow = Overflow::Compacted;
            turn.show(transcript::notice("The conversation was compacted"));
            return self.count(step, turn);
        }
        self.overflow = Overflow::None;
        turn.answered = true;
        turn.report(Report::Context { tokens: step.usage().tokens() });
        self.count(step, turn);
        if step.reason == "stop" && !self.called && turn.state == State::Working {
            turn.succeed();
        }
    }

    fn count(&mut self, step: &Step, turn: &mut Turn) {
        let name = self.model.as_deref();
        let usage = Usage {
            provider: providers::of(name).map(str::to_owned),
            model: name.and_then(|name| Some(name.split_once('/')?.1.to_owned())),
            ..step.usage()
        };
        turn.usage(self.tally.add(usage, &json!({ "tokens": step.tokens, "cost": step.cost })));
    }

    fn error(&mut self, Error { name, data }: &Error, turn: &mut Turn) {
        let message = data.message.as_deref().unwrap_or("it gave no reason");
        match name {
            ErrorName::Overflow if self.overflow == Overflow::None => {
                self.overflow = Overflow::Compacting;
            }
            ErrorName::Overflow => {
                turn.state = State::Hopeless(turn.failure(turn.kind_of_rejection(), message));
            }
            ErrorName::Api => {
                let refused =
                    Refused { status: data.status_code, message, body: &data.response_body };
                turn.fail(refused.failure(turn));
            }
            ErrorName::Auth => turn.fail(turn.failure(FailureKind::Login, message)),
            ErrorName::Other => turn.fail(turn.failure(FailureKind::Crash, message)),
        }
    }
}

/// The summary of a full conversation ends as an answer does, and then the work goes on.
fn back_to_work(turn: &mut Turn) {
    if turn.state == State::Ended(Ok(())) {
        turn.state = State::Working;
    }
}

fn call(Call { tool, id, state }: Call, turn: &mut Turn) {
    let CallState { input, output, error, metadata } = state;
    turn.answered = true;
    if error.as_ref().is_some_and(|error| error.starts_with(REFUSED)) {
        turn.deny(format!("{tool}: {}", transcript::summary(&input)));
    }
    let path = input["filePath"].as_str().or(metadata["files"][0]["filePath"].as_str());
    let diff = path.zip(metadata["diff"].as_str());
    let diff = diff.map(|(path, patch)| transcript::diff(&id, path, patch));
    let failed = error.is_some() || metadata["exit"].as_i64().is_some_and(|code| code != 0);
    turn.show(transcript::tool_call(&id, &tool, input));
    turn.show(transcript::tool_result(&id, &error.unwrap_or(output), failed));
    diff.into_iter().for_each(|diff| turn.show(diff));
}
