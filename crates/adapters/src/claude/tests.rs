//! The reader, on recordings of the real tool.

use std::{fs, path::PathBuf};

use bulldog_model::failure::FailureKind;
use bulldog_model::spool::{Report, TranscriptEntry};
use bulldog_model::usage::Usage;
use proptest::prelude::*;
use serde_json::json;

use super::reader::ClaudeReader;
use crate::coding::{News, Reader, State, Turn};

#[derive(Default)]
struct Replay {
    turn: Turn,
    entries: Vec<TranscriptEntry>,
    session: Option<String>,
    usage: Usage,
}

impl Replay {
    fn of(events: &str, session_offered: bool) -> Self {
        let (mut reader, mut replay) = (ClaudeReader::new(session_offered), Self::default());
        for line in events.lines() {
            for news in reader.read(line, &mut replay.turn).expect("an event") {
                match news {
                    News::Entry(entry) => replay.entries.push(entry),
                    News::Report(Report::Session { id }) => replay.session = Some(id),
                    News::Report(Report::Usage(usage)) => replay.usage = usage,
                    News::Report(_) => {}
                }
            }
        }
        replay
    }

    /// `None` if there was no final event.
    fn verdict(&self) -> Option<Result<(), FailureKind>> {
        match &self.turn.state {
            State::Working => None,
            State::Ended(Ok(())) => Some(Ok(())),
            State::Ended(Err(failure)) | State::Hopeless(failure) => Some(Err(failure.kind)),
        }
    }

    /// Input, cached input, output and micro-dollars.
    fn figures(&self) -> (u64, u64, u64, Option<i64>) {
        let Usage { input_tokens, cached_input_tokens, output_tokens, cost, .. } = self.usage;
        (input_tokens, cached_input_tokens, output_tokens, cost.map(|cost| cost.0))
    }
}

fn recordings() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../../conformance/samples/transcripts/claude-code")
}

fn recording(name: &str) -> String {
    fs::read_to_string(recordings().join(format!("{name}.jsonl"))).unwrap()
}

#[test]
fn every_recording_has_the_right_outcome_and_usage() {
    use FailureKind::*;
    let (nothing, one, two) =
        ((0, 0, 0, Some(0)), (100, 40, 20, Some(612)), (200, 80, 40, Some(1224)));
    let cases = [
        ("success", Some(Ok(())), two),
        ("resumed", Some(Ok(())), one),
        ("permission-denied", Some(Ok(())), two),
        ("unknown-session", Some(Err(SessionUnusable)), nothing),
        ("auth-failure", Some(Err(Login)), nothing),
        ("rate-limit", Some(Err(Transient)), nothing),
        ("quota", Some(Err(Quota)), nothing),
        ("context-overflow", Some(Err(Crash)), nothing),
        ("max-turns", Some(Err(Crash)), two),
        ("max-budget", Some(Err(Crash)), two),
        ("sigint", Some(Err(Crash)), one),
        ("sigterm", None, (100, 40, 1, None)),
    ];
    let files = fs::read_dir(recordings()).unwrap().map(|file| file.unwrap().path());
    assert_eq!(files.filter(|path| path.extension().unwrap() == "jsonl").count(), cases.len());
    for (name, verdict, figures) in cases {
        let replay = Replay::of(&recording(name), matches!(name, "resumed" | "unknown-session"));
        let answered = figures != nothing;
        assert_eq!((replay.verdict(), replay.figures()), (verdict, figures), "{name}");
        assert_eq!(
            (replay.turn.answered, replay.session.is_some()),
            (answered, answered),
            "{name}"
        );
    }
}

#[test]
fn a_run_reads_as_calls_results_and_text() {
    let replay = Replay::of(&recording("success"), false);
    let (id, command) = ("toolu_854b455619ac4d5a", "echo hello > note.txt && cat note.txt");
    let want = json!([
        {"kind": "tool_call", "id": id, "tool": "Bash", "summary": command, "input": {"command": command}},
        {"kind": "tool_result", "id": id, "output": "hello", "failed": false},
        {"kind": "text", "text": "Wrote note.txt."},
    ]);
    assert_eq!(json!(replay.entries), want);
    assert_eq!(replay.turn.final_message.as_deref(), Some("Wrote note.txt."));
    assert_eq!(replay.usage.model.as_deref(), Some("claude-sonnet-4-6"));
}

#[test]
fn a_denied_permission_is_shown_though_the_run_succeeds() {
    let replay = Replay::of(&recording("permission-denied"), false);
    assert_eq!(replay.turn.permission_denials, ["Bash: echo hello > note.txt && cat note.txt"]);
    let TranscriptEntry::Notice { text } = &replay.entries[1] else { panic!("no notice") };
    assert!(text.starts_with("Permission denied for Bash"), "{text}");
}

#[test]
fn a_spent_quota_says_when_it_resets() {
    let state = Replay::of(&recording("quota"), false).turn.state;
    let State::Ended(Err(failure)) = state else { panic!("{state:?}") };
    assert_eq!(failure.retry_at.unwrap().millis(), 1_798_219_032_000);
}

#[test]
fn only_a_session_that_was_offered_can_be_unusable() {
    for name in ["unknown-session", "context-overflow"] {
        let resumed = Replay::of(&recording(name), true);
        assert_eq!(resumed.verdict(), Some(Err(FailureKind::SessionUnusable)), "{name}");
        assert_eq!(resumed.session, None, "{name}");
        assert_eq!(Replay::of(&recording(name), false).verdict(), Some(Err(FailureKind::Crash)));
    }
    assert_eq!(Replay::of(&recording("quota"), true).verdict(), Some(Err(FailureKind::Quota)));
}

#[test]
fn a_refused_sign_in_is_given_up_on_the_second_attempt() {
    let retry = |attempt| {
        let error = "authentication_failed";
        json!({"type": "system", "subtype": "api_retry", "attempt": attempt, "error": error})
    };
    assert_eq!(Replay::of(&retry(1).to_string(), false).verdict(), None);
    let stopped =
        json!({"type": "result", "is_error": true, "terminal_reason": "aborted_streaming"});
    let replay = Replay::of(&format!("{}\n{stopped}", retry(2)), false);
    assert_eq!(replay.verdict(), Some(Err(FailureKind::Login)));
}

#[test]
fn a_repeated_reply_counts_once_and_writing_the_cache_is_input() {
    let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 50, "output_tokens": 1});
    let reply =
        |id| json!({"type": "assistant", "message": {"id": id, "content": [], "usage": usage}});
    let events = ["a", "b", "a"].map(|id| reply(id).to_string()).join("\n");
    assert_eq!(Replay::of(&events, false).figures(), (106, 0, 2, None));
}

#[test]
fn a_turn_after_the_result_is_added_and_needs_its_own_result() {
    let twice = Replay::of(&(recording("success") + &recording("resumed")), false);
    assert_eq!((twice.verdict(), twice.figures()), (Some(Ok(())), (300, 120, 60, Some(1836))));
    let cut_short = Replay::of(&(recording("success") + &recording("sigterm")), false);
    assert_eq!((cut_short.verdict(), cut_short.figures()), (None, (300, 120, 41, None)));
}

#[test]
fn unknown_events_and_blocks_are_ignored() {
    let events = [
        json!({"type": "novelty"}),
        json!({"type": "system", "subtype": "novelty"}),
        json!({"type": "assistant", "message": {"content": [{"type": "novelty"}]}}),
    ];
    let replay = Replay::of(&events.map(|event| event.to_string()).join("\n"), false);
    assert_eq!((replay.verdict(), replay.entries), (None, vec![]));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn wording_never_changes_an_outcome(
        words in "(unauthorized|rate limit|401|No conversation found|\\PC|\n| ){1,12}",
    ) {
        let events = recording("success").replace("\"Wrote note.txt.\"", &json!(words).to_string());
        prop_assert_eq!(Replay::of(&events, true).verdict(), Some(Ok(())));
    }

    #[test]
    fn a_truncated_event_is_not_an_event(cut in any::<prop::sample::Index>()) {
        let (mut reader, mut turn) = (ClaudeReader::new(false), Turn::default());
        for line in recording("success").lines() {
            let head = &line[..line.floor_char_boundary(cut.index(line.len()))];
            prop_assert_eq!(reader.read(head, &mut turn), None);
        }
    }
}
