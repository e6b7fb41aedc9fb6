//! Turns Codex's events, and its rollout, into transcript entries, reports and an outcome.

use std::{collections::VecDeque, path::PathBuf};

use bulldog_model::failure::FailureKind;
use bulldog_model::spool::{Report, TranscriptEntry};
use bulldog_model::text::gist;
use bulldog_model::usage::{Cover, Reading, Usage};
use jiff::tz::TimeZone;
use serde_json::json;

use super::events::{Body, Event, Item, Status, Tokens};
use super::rollout::{self, Change, Changes, Record, Rollout};
use super::{failures, home};
use crate::coding::{OPEN_CALLS_MAX, Reader, State, Turn};
use crate::transcript::{self, SUMMARY_MAX, notice};
use crate::{program::Finish, variables::Variables};

pub struct CodexReader {
    home: Option<PathBuf>,
    zone: TimeZone,
    offered_thread: Option<String>,
    thread: Option<String>,
    rollout: Option<Rollout>,
    model: Option<String>,
    /// The calls that have started and not yet completed.
    open_calls: Vec<String>,
    /// An edit's event and its record come in either order, and only that order pairs them.
    edit_calls: VecDeque<String>,
    edits: VecDeque<Changes>,
    rollout_has_usage: bool,
    final_total: Option<Tokens>,
}

impl Reader for CodexReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            _ if matches!(turn.state, State::Hopeless(_)) => {}
            Event::ThreadStarted { thread_id } => self.thread_started(thread_id, turn),
            Event::ItemStarted { item } => self.show_call(&item, turn),
            Event::ItemCompleted { item } => self.complete(item, turn),
            Event::TurnCompleted { usage } => {
                self.final_total = usage;
                turn.succeed();
            }
            Event::TurnFailed { error } => {
                turn.fail(failures::of_turn(&error.message, self.zone.clone(), turn));
            }
            Event::Error(problem) => turn.show(notice(&problem.message)),
            Event::Other => {}
        }
        Ok(())
    }

    fn catch_up(&mut self, mask: &dyn Fn(&str) -> String, turn: &mut Turn) {
        if let (None, Some(home), Some(thread)) = (&self.rollout, &self.home, &self.thread) {
            self.rollout = Rollout::open(home, thread);
        }
        while let Some(line) = self.rollout.as_mut().and_then(Rollout::next_line) {
            if let Ok(record) = serde_json::from_str(&mask(&line)) {
                self.note(record, turn);
            }
        }
        let pairs = self.edit_calls.len().min(self.edits.len());
        for (id, changes) in self.edit_calls.drain(..pairs).zip(self.edits.drain(..pairs)) {
            changes.iter().for_each(|(path, change)| turn.show(diff(&id, path, change)));
        }
    }

    fn end(&mut self, finish: &Finish, turn: &mut Turn) {
        if let Some(total) = self.final_total.filter(|_| !self.rollout_has_usage) {
            turn.usage(self.reading("usage", total));
        }
        if let Some(failure) = failures::of_start(finish, turn).filter(|_| self.thread.is_none()) {
            turn.fail(failure);
        }
    }
}

impl CodexReader {
    /// Call it before Codex starts: what the thread's rollout holds by then is from earlier runs.
    pub fn new(offered_thread: Option<&str>, model: Option<&str>, env: &Variables) -> Self {
        let home = home::locate(env);
        let earlier =
            home.as_ref().zip(offered_thread).and_then(|(home, id)| Rollout::open(home, id));
        let zone =
            env.get("TZ").and_then(|name| TimeZone::get(name).or(TimeZone::posix(name)).ok());
        Self {
            home,
            zone: zone.unwrap_or_else(TimeZone::system),
            offered_thread: offered_thread.map(str::to_owned),
            thread: None,
            rollout: earlier.and_then(Rollout::without_its_past),
            model: model.map(str::to_owned),
            open_calls: Vec::new(),
            edit_calls: VecDeque::new(),
            edits: VecDeque::new(),
            rollout_has_usage: false,
            final_total: None,
        }
    }

    /// Offered an id that is not a UUID, Codex starts a new thread and does not say so.
    fn thread_started(&mut self, id: String, turn: &mut Turn) {
        if self.offered_thread.as_ref().is_some_and(|offered| *offered != id) {
            let said = "it started a new thread in place of the one to resume";
            turn.state = State::Hopeless(turn.failure(FailureKind::SessionUnusable, said));
        } else {
            turn.session(id.clone());
            self.thread = Some(id);
        }
    }

    fn show_call(&mut self, item: &Item, turn: &mut Turn) {
        let (tool, input) = match &item.body {
            Body::CommandExecution { command, .. } => {
                ("shell".to_owned(), json!({"command": command}))
            }
            Body::FileChange { changes } => {
                let paths: Vec<_> = changes.iter().map(|change| change.path.as_str()).collect();
                ("apply_patch".to_owned(), json!({"path": paths.join(", ")}))
            }
            Body::McpToolCall { server, tool, arguments, .. } => {
                (format!("mcp__{server}__{tool}"), arguments.clone())
            }
            Body::WebSearch { query } => ("web_search".to_owned(), json!({"query": query})),
            Body::AgentMessage { .. } | Body::Reasoning { .. } | Body::Error(_) | Body::Other => {
                return;
            }
        };
        turn.answered = true;
        turn.show(transcript::tool_call(&item.id, &tool, input));
        if self.open_calls.len() < OPEN_CALLS_MAX {
            self.open_calls.push(item.id.clone());
        }
    }

    fn complete(&mut self, item: Item, turn: &mut Turn) {
        if !self.open_calls.contains(&item.id) {
            self.show_call(&item, turn);
        }
        self.open_calls.retain(|id| *id != item.id);
        let failed = item.status.is_some_and(|status| status != Status::Completed);
        let output = match item.body {
            Body::AgentMessage { text } => return turn.say(&text),
            Body::Reasoning { text } => return turn.show(transcript::thinking(&text)),
            Body::Error(problem) => return turn.show(notice(&problem.message)),
            Body::Other => return,
            Body::CommandExecution { command, aggregated_output } => {
                if item.status == Some(Status::Declined) {
                    turn.deny(format!("shell: {}", gist(&command, SUMMARY_MAX)));
                }
                aggregated_output
            }
            Body::FileChange { .. } => {
                self.edit_calls.extend((!failed).then(|| item.id.clone()));
                String::new()
            }
            Body::McpToolCall { result, error, .. } => {
                let texts = result.into_iter().flat_map(|it| it.content).filter_map(|it| it.text);
                texts.chain(error.map(|it| it.message)).collect::<Vec<_>>().join("\n")
            }
            Body::WebSearch { .. } => String::new(),
        };
        turn.show(transcript::tool_result(&item.id, &output, failed));
    }

    fn note(&mut self, record: Record, turn: &mut Turn) {
        match record {
            Record::SessionMeta { cli_version: version } => turn.report(Report::Tool { version }),
            Record::TurnContext { model } => self.model = Some(model),
            Record::Reply { usage, thread_token_usage } => {
                // The events may not show a command until seconds after it has started.
                (turn.answered, self.rollout_has_usage) = (true, true);
                turn.usage(self.reading("thread_token_usage", thread_token_usage));
                let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
                turn.report(Report::Context { tokens });
            }
            Record::Item { item: rollout::Item::FileChange { changes, status } } => {
                self.edits.extend((status == Status::Completed).then_some(changes));
            }
        }
    }

    /// `source` is the name under which Codex gave the thread's total.
    fn reading(&self, source: &str, total: Tokens) -> Reading {
        let usage = Usage {
            provider: Some("openai".to_owned()),
            model: self.model.clone(),
            input_tokens: total.input_tokens.saturating_sub(total.cached_input_tokens),
            cached_input_tokens: total.cached_input_tokens,
            output_tokens: total.output_tokens,
            cost: None,
        };
        Reading { tokens_cover: Cover::Session, raw: Some(json!({source: total})), ..usage.into() }
    }
}

fn diff(id: &str, path: &str, change: &Change) -> TranscriptEntry {
    match change {
        Change::Add { content } => transcript::diff_between(id, path, "", content),
        Change::Delete { content } => transcript::diff_between(id, path, content, ""),
        Change::Update { unified_diff } => transcript::diff_of_hunks(id, path, unified_diff),
    }
}
