//! Turns an agent's stream of small updates into whole transcript entries.

use agent_client_protocol_schema::v1::{
    ContentBlock, ContentChunk, MessageId, SessionUpdate, ToolCall, ToolCallContent,
    ToolCallStatus, ToolCallUpdate,
};
use bulldog_model::{spool::TranscriptEntry, text};
use serde_json::{Value, json};

use crate::coding::{OPEN_CALLS_MAX, Turn};
use crate::transcript::{self, SUMMARY_MAX};

/// The most bytes that are gathered of one message, or of one command's output.
const GATHERED_MAX: usize = 1 << 20;

/// A secret that came in pieces is first seen whole here, so what is joined is masked again.
pub type Mask<'a> = &'a dyn Fn(&str) -> String;

pub struct Narrator<'a> {
    mask: Mask<'a>,
    passage: Option<Passage>,
    /// Those with no result yet, oldest first.
    calls: Vec<Call>,
}

struct Passage {
    voice: Voice,
    message: Option<MessageId>,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Voice {
    Speech,
    Thought,
}

struct Call {
    state: ToolCall,
    shown: bool,
    /// The output that Codex streams beside the call's content.
    terminal: String,
}

impl<'a> Narrator<'a> {
    pub fn new(mask: Mask<'a>) -> Self {
        Self { mask, passage: None, calls: Vec::new() }
    }

    pub fn update(&mut self, update: SessionUpdate, turn: &mut Turn) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.gather(Voice::Speech, chunk, turn),
            SessionUpdate::AgentThoughtChunk(chunk) => self.gather(Voice::Thought, chunk, turn),
            // A call may be announced before the model has written its arguments.
            SessionUpdate::ToolCall(call) => _ = self.follow(call.into(), false, turn),
            SessionUpdate::ToolCallUpdate(update) => {
                let has_arguments = update.fields.raw_input.is_some();
                self.follow(update, has_arguments, turn);
            }
            SessionUpdate::Notice(notice) => turn.show(transcript::notice(&notice.title)),
            _ => {}
        }
    }

    /// All that is known of a call for which the agent asks permission.
    pub fn asked_about(&mut self, update: ToolCallUpdate, turn: &mut Turn) -> ToolCall {
        self.follow(update, true, turn)
    }

    /// Shows all that is still being held back.
    pub fn flush(&mut self, turn: &mut Turn) {
        self.calls.iter_mut().for_each(|call| call.show(turn));
        self.end_passage(turn);
    }

    /// The last words of a turn that failed. A bridge gives its errors as the model's speech.
    pub fn take_complaint(&mut self, turn: &mut Turn) -> String {
        let Some(passage) = self.passage.take_if(|it| it.voice == Voice::Speech) else {
            return String::new();
        };
        let complaint = (self.mask)(passage.text.trim());
        turn.show(transcript::notice(&complaint));
        complaint
    }

    fn gather(&mut self, voice: Voice, chunk: ContentChunk, turn: &mut Turn) {
        let (ContentBlock::Text(more), message) = (chunk.content, chunk.message_id) else { return };
        if self.passage.as_ref().is_some_and(|it| it.voice != voice || it.message != message) {
            self.end_passage(turn);
        }
        let passage = self.passage.get_or_insert(Passage { voice, message, text: String::new() });
        append(&mut passage.text, &more.text);
    }

    fn end_passage(&mut self, turn: &mut Turn) {
        let Some(Passage { voice, text, .. }) = self.passage.take() else { return };
        match voice {
            Voice::Speech => turn.say(&(self.mask)(&text)),
            Voice::Thought => turn.show(transcript::thinking(&(self.mask)(&text))),
        }
    }

    fn follow(&mut self, update: ToolCallUpdate, whole: bool, turn: &mut Turn) -> ToolCall {
        let ToolCallUpdate { tool_call_id: id, fields, meta, .. } = update;
        let known = self.calls.iter().position(|call| call.state.tool_call_id == id);
        let mut call = known.map(|at| self.calls.remove(at)).unwrap_or_else(|| {
            self.end_passage(turn);
            Call { state: ToolCall::new(id, ""), shown: false, terminal: String::new() }
        });
        turn.answered = true;
        call.state.update(fields);
        call.state.meta = call.state.meta.or_else(|| meta.clone());
        let meta = Value::from(meta);
        append(&mut call.terminal, meta["terminal_output_delta"]["data"].as_str().unwrap_or(""));
        if whole || call.state.status != ToolCallStatus::Pending {
            call.show(turn);
        }
        let state = call.state.clone();
        if matches!(state.status, ToolCallStatus::Completed | ToolCallStatus::Failed) {
            call.show_result(self.mask, turn);
        } else if self.calls.len() < OPEN_CALLS_MAX {
            self.calls.push(call);
        }
        state
    }
}

impl Call {
    fn show(&mut self, turn: &mut Turn) {
        if std::mem::replace(&mut self.shown, true) {
            return;
        }
        let ToolCall { tool_call_id, title, name, kind, raw_input, .. } = &self.state;
        let kind = json!(kind);
        let tool = name.as_deref().or(kind.as_str()).unwrap_or_default();
        let mut entry = transcript::tool_call(&tool_call_id.0, tool, json!(raw_input));
        if let TranscriptEntry::ToolCall { summary, .. } = &mut entry {
            *summary = text::gist(title, SUMMARY_MAX);
        }
        turn.show(entry);
    }

    fn show_result(self, mask: Mask, turn: &mut Turn) {
        let ToolCall { tool_call_id, status, content, raw_output, .. } = self.state;
        let (id, failed) = (&*tool_call_id.0, status == ToolCallStatus::Failed);
        let mut output = vec![mask(&self.terminal)];
        let mut diffs = Vec::new();
        for item in content {
            match item {
                ToolCallContent::Content(it) => {
                    if let ContentBlock::Text(block) = it.content {
                        output.push(block.text);
                    }
                }
                ToolCallContent::Diff(it) if !failed => {
                    let (path, before) =
                        (it.path.to_string_lossy(), it.old_text.unwrap_or_default());
                    diffs.push(transcript::diff_between(id, &path, &before, &it.new_text));
                }
                _ => {}
            }
        }
        output.retain(|text| !text.is_empty());
        // Content is dressed up for an editor, so plain text in its place is the better record.
        let output = match raw_output {
            Some(Value::String(plain)) => plain,
            Some(other) if output.is_empty() => other.to_string(),
            _ => output.join("\n"),
        };
        turn.show(transcript::tool_result(id, &output, failed));
        diffs.into_iter().for_each(|diff| turn.show(diff));
    }
}

fn append(text: &mut String, more: &str) {
    if text.len() < GATHERED_MAX {
        text.push_str(more);
    }
}
