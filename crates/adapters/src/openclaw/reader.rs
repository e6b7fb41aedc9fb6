//! What a gateway's events and answers say about one run.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, Report, TranscriptEntry};
use bulldog_model::text;
use bulldog_model::usage::{Micros, Reading, Usage};
use serde::Deserialize;

use super::frames::{Activity, AgentMeta, Answer, Data, Reason, Refusal, Status, Tokens, Topic};
use crate::{Conclusion, transcript};

#[derive(Default)]
pub struct Reader {
    /// The conversation's key, if later runs may continue it.
    session_key: Option<String>,
    resumes: bool,
    /// The model has replied, so it was given the briefing.
    pub answered: bool,
    session_id: Option<String>,
    session_is_reported: bool,
    /// Words that are still growing.
    passage: Option<(Topic, Data)>,
    reason: Option<Reason>,
    /// For the caller to take.
    pub entries: Vec<TranscriptEntry>,
    pub reports: Vec<Report>,
}

impl Reader {
    pub fn new(session_key: Option<String>, resumes: bool) -> Self {
        Self { session_key, resumes, ..Self::default() }
    }

    pub fn observe(&mut self, Activity { session_id, stream, data, .. }: Activity) {
        self.session_id = session_id.or(self.session_id.take());
        self.answered |= !matches!(stream, Topic::Lifecycle | Topic::Other);
        self.report_session();
        match stream {
            Topic::Assistant | Topic::Thinking if data.text.is_some() => {
                let goes_on = |(topic, so_far): &(Topic, Data)| {
                    *topic == stream && so_far.item_id == data.item_id
                };
                if !self.passage.as_ref().is_some_and(goes_on) {
                    self.end_passage();
                }
                self.passage = Some((stream, data));
            }
            Topic::Tool => self.tool(data),
            Topic::Lifecycle => {
                self.reason =
                    data.error_observation.and_then(|it| it.failover_reason).or(self.reason)
            }
            _ => {}
        }
    }

    /// Reads the last answer. `aborted` says that Bulldog asked for the run to stop.
    pub fn conclude(
        &mut self,
        answer: Answer,
        refusal: Option<Refusal>,
        aborted: bool,
    ) -> Conclusion {
        self.end_passage();
        self.book(answer.result.meta.agent_meta);
        let words: Vec<_> = answer.result.payloads.into_iter().filter_map(|it| it.text).collect();
        let words = Some(words.join("\n\n")).filter(|words| !words.is_empty());
        let ending = match answer.status {
            Some(Status::Ok) => Ending::Completed,
            _ if aborted => Ending::Stopped,
            status => {
                let kind = self.kind_of_failure(status, refusal.as_ref());
                let said = refusal.map(|it| it.message).or(words.clone()).unwrap_or(answer.summary);
                let message = format!("OpenClaw failed: {}", text::gist(&said, text::LINE_MAX));
                Ending::Failed(Failure::new(kind, message))
            }
        };
        let completed = ending == Ending::Completed;
        Conclusion {
            briefed: self.answered || completed,
            final_message: words.filter(|_| completed),
            ..Conclusion::unheard(ending)
        }
    }

    pub fn end_passage(&mut self) {
        let Some((topic, Data { text: Some(words), .. })) = self.passage.take() else { return };
        let entry = if topic == Topic::Thinking { transcript::thinking } else { transcript::text };
        self.entries.push(entry(&words));
    }

    /// With no `status`, the request was refused and no run began.
    fn kind_of_failure(&self, status: Option<Status>, refusal: Option<&Refusal>) -> FailureKind {
        match (status, self.reason) {
            (None, _) if refusal.is_none_or(|it| it.code != "UNAVAILABLE") => {
                FailureKind::Configuration
            }
            (None, _) | (_, Some(Reason::ContextOverflow)) if self.resumes => {
                FailureKind::SessionUnusable
            }
            (Some(Status::Timeout), _) => FailureKind::Timeout,
            (_, Some(Reason::Auth)) => FailureKind::Login,
            // The gateway has waited out what could be waited out.
            (_, Some(Reason::RateLimit)) => FailureKind::Quota,
            (_, Some(Reason::ModelNotFound)) => FailureKind::Configuration,
            (_, Some(Reason::ContextOverflow)) => FailureKind::Crash,
            (_, Some(Reason::Other) | None) => FailureKind::Transient,
        }
    }

    fn tool(&mut self, data: Data) {
        self.end_passage();
        let id = &data.tool_call_id;
        match data.phase.as_deref() {
            Some("start") => self.entries.push(transcript::tool_call(id, &data.name, data.args)),
            Some("result") => {
                let parts = data.result["content"].as_array().into_iter().flatten();
                let output: Vec<_> = parts.filter_map(|part| part["text"].as_str()).collect();
                self.entries.push(transcript::tool_result(id, &output.join("\n"), data.is_error));
            }
            _ => {}
        }
    }

    fn book(&mut self, meta: AgentMeta) {
        let Some(tokens) = meta.usage.as_ref().and_then(|raw| Tokens::deserialize(raw).ok()) else {
            return;
        };
        self.answered = true;
        if meta.session_id.is_some() && meta.session_id != self.session_id {
            (self.session_id, self.session_is_reported) = (meta.session_id, false);
        }
        self.report_session();
        let usage = Usage {
            provider: meta.provider,
            model: meta.model,
            input_tokens: tokens.input.saturating_add(tokens.cache_write),
            cached_input_tokens: tokens.cache_read,
            output_tokens: tokens.output,
            cost: Some(tokens.cost.total).filter(|cost| *cost > 0.0).map(Micros::from_dollars),
        };
        self.reports.push(Report::Usage(Reading { raw: meta.usage, ..usage.into() }));
        self.reports.extend(meta.prompt_tokens.map(|tokens| Report::Context { tokens }));
    }

    /// Until the model has answered, the conversation holds nothing to continue.
    fn report_session(&mut self) {
        if let (Some(key), Some(id)) = (&self.session_key, &self.session_id)
            && self.answered
            && !std::mem::replace(&mut self.session_is_reported, true)
        {
            self.reports.push(Report::Session { id: super::request::session_name(key, id) });
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const RECORDINGS: &str =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/samples/transcripts/openclaw");

    /// Each recording ends with the last answer to its `agent` request.
    fn replay(case: &str) -> (Reader, Conclusion) {
        let recording = std::fs::read_to_string(format!("{RECORDINGS}/{case}.jsonl")).unwrap();
        let frame = |line| serde_json::from_str::<Value>(line).unwrap()["message"].take();
        let frames: Vec<_> = recording.lines().map(frame).collect();
        let mut reader = Reader::new(Some("key".to_owned()), false);
        for event in frames.iter().filter(|frame| frame["event"] == "agent") {
            reader.observe(Activity::deserialize(&event["payload"]).unwrap());
        }
        let aborted = frames.iter().any(|frame| frame["method"] == "sessions.abort");
        let answer = Answer::deserialize(&frames.last().unwrap()["payload"]).unwrap();
        let conclusion = reader.conclude(answer, None, aborted);
        (reader, conclusion)
    }

    #[test]
    fn a_success_has_its_words_its_session_and_the_usage_of_the_last_answer() {
        let (reader, conclusion) = replay("success");
        assert_eq!(conclusion.ending, Ending::Completed);
        assert_eq!(conclusion.final_message.unwrap(), "Wrote note.txt.");
        assert_eq!(reader.entries, [transcript::text("Wrote note.txt.")]);
        let [Report::Session { id }, Report::Usage(Reading { usage, .. }), context] =
            &*reader.reports
        else {
            panic!("{:?}", reader.reports)
        };
        assert_eq!(id, "key#5dfd127a-9bae-4636-94b6-adbe94de2ed8");
        assert_eq!((usage.input_tokens, usage.cached_input_tokens), (200, 80));
        assert_eq!((usage.output_tokens, usage.cost), (40, None));
        assert_eq!(*context, Report::Context { tokens: 140 });
    }

    #[test]
    fn an_abort_is_a_stop_though_the_answer_calls_it_a_timeout() {
        let (reader, conclusion) = replay("cancelled");
        assert_eq!(conclusion, Conclusion::unheard(Ending::Stopped));
        assert_eq!(reader.reports, []);
    }

    #[test]
    fn the_gateways_typed_reason_decides_the_failure() {
        use FailureKind::*;
        for (reason, resumes, kind) in [
            ("auth", false, Login),
            ("rate_limit", false, Quota),
            ("context_overflow", true, SessionUnusable),
            ("context_overflow", false, Crash),
            ("overloaded", true, Transient),
        ] {
            let data = json!({"errorObservation": {"failoverReason": reason}});
            let event = json!({"runId": "1", "stream": "lifecycle", "data": data});
            let mut reader = Reader::new(None, resumes);
            reader.observe(Activity::deserialize(event).unwrap());
            assert_eq!(reader.kind_of_failure(Some(Status::Error), None), kind, "{reason}");
        }
    }
}
