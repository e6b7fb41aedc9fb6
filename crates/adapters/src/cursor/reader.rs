//! Turns Cursor's events into transcript entries, reports and an outcome.

use bulldog_model::failure::FailureKind;
use bulldog_model::usage::{Reading, Usage};
use serde_json::{Map, Value, json};

use super::events::{Event, Stage, Tokens};
use crate::coding::{Reader, State, Turn};
use crate::{program::Finish, transcript};

pub struct CursorReader {
    model: Option<String>,
    thought: String,
}

impl Reader for CursorReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            Event::System { session_id: Some(id) } => turn.session(id),
            Event::Thinking { text: Some(piece) } => {
                self.thought += &piece;
                if self.thought.len() >= transcript::EXCERPT_MAX / 2 {
                    self.show_thought(turn);
                }
            }
            Event::Thinking { text: None } => self.show_thought(turn),
            Event::Assistant { message } => {
                turn.say(&message.content.into_iter().filter_map(|it| it.text).collect::<String>());
            }
            Event::ToolCall { subtype, call_id, tool_call } => {
                follow_call(&call_id, subtype, &tool_call, turn);
            }
            Event::Result { is_error, result, usage } => {
                match is_error {
                    true => turn.fail(turn.failure(kind_of(&result), &result)),
                    false => turn.succeed(),
                }
                if let Some(tokens) = usage {
                    turn.usage(self.reading(&tokens));
                }
            }
            Event::System { session_id: None } | Event::Other => {}
        }
        Ok(())
    }

    /// Most failures have no event, only a reason on stderr.
    fn end(&mut self, finish: &Finish, turn: &mut Turn) {
        self.show_thought(turn);
        let said = finish.complaint().unwrap_or_default();
        if turn.state == State::Working && kind_of(&said) != FailureKind::Crash {
            turn.fail(turn.failure(kind_of(&said), &said));
        }
    }
}

impl CursorReader {
    pub fn new(model: Option<&str>) -> Self {
        Self { model: model.map(str::to_owned), thought: String::new() }
    }

    fn show_thought(&mut self, turn: &mut Turn) {
        if !self.thought.is_empty() {
            turn.show(transcript::thinking(&std::mem::take(&mut self.thought)));
        }
    }

    fn reading(&self, tokens: &Tokens) -> Reading {
        let usage = Usage {
            provider: Some("cursor".to_owned()),
            model: self.model.clone(),
            input_tokens: tokens.input_tokens.saturating_add(tokens.cache_write_tokens),
            cached_input_tokens: tokens.cache_read_tokens,
            output_tokens: tokens.output_tokens,
            cost: None,
        };
        Reading { raw: Some(json!(tokens)), ..usage.into() }
    }
}

fn follow_call(id: &str, stage: Stage, call: &Map<String, Value>, turn: &mut Turn) {
    let mut named = call.iter().filter_map(|(key, it)| Some((key.strip_suffix("ToolCall")?, it)));
    let Some((tool, body)) = named.next() else { return };
    turn.answered = true;
    match stage {
        Stage::Started => turn.show(transcript::tool_call(id, tool, body["args"].clone())),
        Stage::Completed => show_result(id, tool, &body["result"], turn),
        Stage::Other => {}
    }
}

/// A result has one key, which says how the call went. Each tool has its own shape inside.
fn show_result(id: &str, tool: &str, result: &Value, turn: &mut Turn) {
    let success = &result["success"];
    if let Some((path, patch)) = success["path"].as_str().zip(success["diffString"].as_str()) {
        turn.show(transcript::diff(id, path, patch));
    }
    if let Some(rejected) = result.get("rejected") {
        turn.deny(format!("{tool}: {}", transcript::summary(rejected)));
    }
    let texts = ["stdout", "stderr", "content", "message"].map(|name| success[name].as_str());
    let output = match texts.iter().any(Option::is_some) {
        true => texts.into_iter().flatten().collect(),
        false => result.to_string(),
    };
    turn.show(transcript::tool_result(id, &output, success.is_null()));
}

fn kind_of(said: &str) -> FailureKind {
    let said = said.to_lowercase();
    let has = |wordings: &[&str]| wordings.iter().any(|words| said.contains(words));
    if is_signed_out(&said) || has(&["api key is invalid"]) {
        FailureKind::Login
    } else if has(&["usage limit", "out of usage"]) {
        FailureKind::Quota
    } else if has(&["cannot use this model", "named models unavailable"]) {
        FailureKind::Configuration
    } else if has(&["rate limit", "resource_exhausted", "[unavailable]"]) {
        FailureKind::Transient
    } else {
        FailureKind::Crash
    }
}

/// `said` is in lower case.
pub fn is_signed_out(said: &str) -> bool {
    ["authentication required", "not authenticated", "unauthenticated", "not logged in"]
        .iter()
        .any(|words| said.contains(words))
}
