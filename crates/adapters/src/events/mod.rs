//! Bulldog's own events: what a plugin prints, and what a script appends to its events file.

mod file;
#[cfg(test)]
mod tests;

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::usage::{Cover, Micros, Reading, Usage};
use bulldog_model::{plugin::PROTOCOL, spool::Report, text, time::Timestamp};
use serde::Deserialize;
use serde_json::Value;

use crate::coding::{State, Turn};
use crate::news::{NAME_MAX, is_name};
use crate::transcript::{self, SUMMARY_MAX};
pub(crate) use file::EventsFile;

/// Far more than is real, and little enough to be added up for ever.
const TOKENS_MAX: u64 = 1_000_000_000_000;
pub(crate) const DOLLARS_MAX: f64 = 1e6;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(crate) enum Event {
    Text {
        text: String,
    },
    Thinking {
        text: String,
    },
    ToolCall {
        id: String,
        tool: String,
        #[serde(default)]
        input: Value,
    },
    ToolResult {
        id: String,
        #[serde(default)]
        output: String,
        #[serde(default)]
        failed: bool,
    },
    Diff {
        id: String,
        path: String,
        patch: String,
    },
    Usage(Totals),
    Context {
        tokens: u64,
    },
    Session {
        id: String,
    },
    Failure {
        kind: Trouble,
        message: String,
        retry_at: Option<Timestamp>,
    },
    Result {
        message: Option<String>,
    },
}

/// A field that is not known is refused, since a misspelt count would be booked as none.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Totals {
    covers: Cover,
    provider: Option<String>,
    model: Option<String>,
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
    cost_usd: Option<f64>,
    /// The provider's own figures. The whole event is kept as evidence.
    #[serde(rename = "raw")]
    _raw: Value,
}

/// The failures that an agent can know of.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trouble {
    Transient,
    Quota,
    Login,
    Configuration,
    SessionUnusable,
    Crash,
}

impl From<Trouble> for FailureKind {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Transient => Self::Transient,
            Trouble::Quota => Self::Quota,
            Trouble::Login => Self::Login,
            Trouble::Configuration => Self::Configuration,
            Trouble::SessionUnusable => Self::SessionUnusable,
            Trouble::Crash => Self::Crash,
        }
    }
}

impl Event {
    /// Gives the event and its JSON, or else what is wrong with the line.
    pub fn read(line: &str) -> Result<(Self, Value), String> {
        Self::parse(line).map_err(|problem| {
            let [problem, line] = [&problem, line].map(|it| text::gist(it, SUMMARY_MAX));
            format!("{problem}, in `{line}`")
        })
    }

    fn parse(line: &str) -> Result<(Self, Value), String> {
        // PowerShell begins a file with a byte order mark.
        let Ok(Value::Object(mut fields)) =
            serde_json::from_str(line.trim_start_matches('\u{feff}'))
        else {
            return Err("expected a JSON object".to_owned());
        };
        if let Some(other) = fields.remove("protocol").filter(|it| *it != PROTOCOL) {
            return Err(format!("the protocol is {other}, and Bulldog speaks {PROTOCOL}"));
        }
        let json = Value::Object(fields);
        let event = Self::deserialize(&json).map_err(|error| error.to_string())?;
        event.fault().map_or(Ok((event, json)), Err)
    }

    fn fault(&self) -> Option<String> {
        match self {
            Self::Session { id } => fault_of_name(id),
            Self::Context { tokens } => fault_of_count(*tokens),
            Self::Usage(totals) => totals.fault(),
            _ => None,
        }
    }
}

impl Totals {
    fn fault(&self) -> Option<String> {
        let counts = [self.input_tokens, self.cached_input_tokens, self.output_tokens];
        let absurd = self.cost_usd.filter(|cost| !(0.0..=DOLLARS_MAX).contains(cost));
        (absurd.map(|_| format!("a cost must be from 0 to {DOLLARS_MAX}")))
            .or_else(|| counts.into_iter().find_map(fault_of_count))
            .or_else(|| self.provider.iter().chain(&self.model).find_map(|it| fault_of_name(it)))
    }

    fn reading(self, event: Value) -> Reading {
        let Self {
            covers, provider, model, input_tokens, cached_input_tokens, output_tokens, ..
        } = self;
        let cost = self.cost_usd.map(Micros::from_dollars);
        Reading {
            usage: Usage {
                provider,
                model,
                input_tokens,
                cached_input_tokens,
                output_tokens,
                cost,
            },
            tokens_cover: covers,
            cost_covers: covers,
            raw: Some(event),
        }
    }
}

fn fault_of_name(name: &str) -> Option<String> {
    (!is_name(name))
        .then(|| format!("an id or a name must be one line of 1 to {NAME_MAX} characters"))
}

fn fault_of_count(tokens: u64) -> Option<String> {
    (tokens > TOKENS_MAX).then(|| format!("a count of tokens must be at most {TOKENS_MAX}"))
}

/// An agent that gets to work and names no other session is continuing the one that it was offered.
pub(crate) fn turn(subject: &'static str, offered: Option<&str>) -> Turn {
    let mut turn = Turn::new(subject, offered.is_some());
    offered.into_iter().for_each(|id| turn.session(id.to_owned()));
    turn
}

/// Applies one run's events to its turn.
#[derive(Default)]
pub(crate) struct Account {
    last_reading: Option<Reading>,
}

impl Account {
    /// An error says what is wrong with the line.
    pub fn enter(&mut self, line: &str, turn: &mut Turn) -> Result<(), String> {
        let (event, json) = Event::read(line)?;
        turn.answered |= turn.state == State::Working && !matches!(event, Event::Failure { .. });
        match event {
            Event::Text { text } => turn.say(&text),
            Event::Thinking { text } => turn.show(transcript::thinking(&text)),
            Event::ToolCall { id, tool, input } => {
                turn.show(transcript::tool_call(&id, &tool, input));
            }
            Event::ToolResult { id, output, failed } => {
                turn.show(transcript::tool_result(&id, &output, failed));
            }
            Event::Diff { id, path, patch } => turn.show(transcript::diff(&id, &path, &patch)),
            Event::Usage(totals) => self.book(totals.reading(json), turn),
            Event::Context { tokens } => turn.report(Report::Context { tokens }),
            Event::Session { id } => turn.session(id),
            // The first verdict stands. What was used on the way out still counts.
            Event::Failure { .. } | Event::Result { .. } if turn.state != State::Working => {}
            Event::Failure { kind, message, retry_at } => {
                turn.fail(Failure { retry_at, ..turn.failure(kind.into(), &message) });
            }
            Event::Result { message } => {
                turn.final_message = message.or(turn.final_message.take());
                turn.succeed();
            }
        }
        Ok(())
    }

    fn book(&mut self, reading: Reading, turn: &mut Turn) {
        if self.last_reading.as_ref() != Some(&reading) {
            self.last_reading = Some(reading.clone());
            turn.usage(reading);
        }
    }
}
