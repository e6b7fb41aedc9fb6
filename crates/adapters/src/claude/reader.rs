//! Turns Claude Code's events into transcript entries, reports and an outcome.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Report, TranscriptEntry};
use bulldog_model::text;
use serde_json::Value;

use super::events::{ApiError, Assistant, Block, Content, Event, Final, System};
use super::{failures::Symptoms, usage::Meter};
use crate::coding::{EXCERPT_MAX, News, Reader, State, Turn, excerpt, notice};

const SUMMARY_MAX: usize = 200;
const DENIALS_MAX: usize = 50;
/// The first refusal may only mean that a subscription's token is being renewed. Left alone, the
/// tool would try ten times, for minutes.
const SIGN_IN_ATTEMPTS: u32 = 2;
/// The model named by messages that Claude Code writes itself.
const SYNTHETIC: &str = "<synthetic>";

pub struct ClaudeReader {
    symptoms: Symptoms,
    meter: Meter,
    /// Reported only once the model has answered in it. Until then it may hold nothing to resume.
    unreported_session: Option<String>,
}

impl Reader for ClaudeReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> Option<Vec<News>> {
        let mut news = match serde_json::from_str(line).ok()? {
            Event::System(event) => self.system(event, turn),
            Event::Assistant(event) => self.assistant(event, turn),
            Event::User { message } => {
                message.content.blocks().into_iter().filter_map(tool_result).collect()
            }
            Event::RateLimit { rate_limit_info } => {
                self.symptoms.rate_limit = Some(rate_limit_info);
                Vec::new()
            }
            Event::Result(result) => self.result(result, turn),
            Event::Other => Vec::new(),
        };
        let session = self.unreported_session.take_if(|_| turn.answered);
        news.extend(session.map(|id| News::Report(Report::Session { id })));
        Some(news)
    }
}

impl ClaudeReader {
    pub fn new(session_offered: bool) -> Self {
        let symptoms = Symptoms { session_offered, ..Symptoms::default() };
        Self { symptoms, meter: Meter::new(), unreported_session: None }
    }

    fn system(&mut self, event: System, turn: &mut Turn) -> Vec<News> {
        match event {
            System::Init { session_id, claude_code_version, mcp_servers } => {
                self.symptoms.started = true;
                self.unreported_session = session_id;
                back_to_work(turn);
                let failed = mcp_servers.into_iter().filter(|server| server.status == "failed");
                let failed = failed.map(|it| format!("The MCP server {} did not start", it.name));
                let tool = claude_code_version.map(|version| Report::Tool { version });
                tool.map(News::Report).into_iter().chain(failed.map(notice)).collect()
            }
            System::ApiRetry { attempt, error, error_status } => {
                if error == Some(ApiError::AuthenticationFailed) && attempt >= SIGN_IN_ATTEMPTS {
                    let message = "The provider refused Claude Code's API key or sign-in";
                    turn.state = State::Hopeless(Failure::new(FailureKind::Login, message));
                }
                let answer = error_status
                    .map_or("did not answer".to_owned(), |status| format!("answered {status}"));
                vec![notice(format!("The provider {answer} on attempt {attempt}"))]
            }
            System::PermissionDenied { tool_name, message } => {
                let why = message.map(|why| format!(": {}", text::gist(&why, SUMMARY_MAX)));
                let denial = tool_name + &why.unwrap_or_default();
                let text = format!("Permission denied for {denial}");
                if turn.permission_denials.len() < DENIALS_MAX {
                    turn.permission_denials.push(denial);
                }
                vec![notice(text)]
            }
            System::CompactBoundary {} => vec![notice("The conversation was compacted".to_owned())],
            System::Other => Vec::new(),
        }
    }

    fn assistant(&mut self, event: Assistant, turn: &mut Turn) -> Vec<News> {
        let Assistant { message, error } = event;
        self.symptoms.api_error = error;
        if error.is_some() || message.model.as_deref() == Some(SYNTHETIC) {
            return vec![notice(plain_text(message.content))];
        }
        turn.answered = true;
        back_to_work(turn);
        let usage = self.meter.reply(&message).map(|usage| News::Report(Report::Usage(usage)));
        message.content.blocks().into_iter().filter_map(said).chain(usage).collect()
    }

    fn result(&mut self, result: Final, turn: &mut Turn) -> Vec<News> {
        let verdict = self.symptoms.judge(&result, turn.answered);
        let usage = self.meter.result(&result);
        if verdict.is_ok() {
            turn.answered = true;
            turn.final_message = result.result.filter(|text| !text.trim().is_empty());
        }
        // The result's list says what was tried, which the events as they happened did not.
        if !result.permission_denials.is_empty() {
            let denials = result.permission_denials.iter().take(DENIALS_MAX);
            turn.permission_denials = denials
                .map(|it| format!("{}: {}", it.tool_name, summary(&it.tool_input)))
                .collect();
        }
        // A hopeless tool's result describes only its being stopped.
        if verdict.is_ok() || !matches!(turn.state, State::Hopeless(_)) {
            turn.state = State::Ended(verdict);
        }
        vec![News::Report(Report::Usage(usage))]
    }
}

/// A result is not the last if background work then starts another turn.
fn back_to_work(turn: &mut Turn) {
    if matches!(turn.state, State::Ended(_)) {
        turn.state = State::Working;
    }
}

fn said(block: Block) -> Option<News> {
    let entry = match block {
        Block::Text { text } => TranscriptEntry::Text { text: excerpt(&text) },
        Block::Thinking { thinking } if !thinking.is_empty() => {
            TranscriptEntry::Thinking { text: excerpt(&thinking) }
        }
        Block::ToolUse { id, name, input } => {
            let summary = summary(&input);
            let input = if input.to_string().len() <= EXCERPT_MAX { input } else { Value::Null };
            TranscriptEntry::ToolCall { id, tool: name, summary, input }
        }
        Block::Thinking { .. } | Block::ToolResult { .. } | Block::Other => return None,
    };
    Some(News::Entry(entry))
}

fn tool_result(block: Block) -> Option<News> {
    let Block::ToolResult { tool_use_id, content, is_error } = block else { return None };
    Some(News::Entry(TranscriptEntry::ToolResult {
        id: tool_use_id,
        output: content.map(plain_text).unwrap_or_default(),
        failed: is_error.unwrap_or(false),
    }))
}

fn plain_text(content: Content) -> String {
    let texts = content.blocks().into_iter().filter_map(|block| match block {
        Block::Text { text } => Some(text),
        _ => None,
    });
    excerpt(&texts.collect::<Vec<_>>().join("\n"))
}

/// A tool call on one line: its most telling argument, or else all of them.
fn summary(input: &Value) -> String {
    let telling =
        ["command", "file_path", "notebook_path", "pattern", "url", "query", "description"];
    match telling.iter().find_map(|name| input.get(name)?.as_str()) {
        Some(argument) => text::gist(argument, SUMMARY_MAX),
        None => text::gist(&input.to_string(), SUMMARY_MAX),
    }
}
