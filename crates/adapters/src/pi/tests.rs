//! The reader, on recordings of the real tool.

use bulldog_model::failure::FailureKind::*;
use bulldog_model::spool::TranscriptEntry;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{read_readiness, reader::PiReader};
use crate::coding::replay::{Recording, Replay};
use crate::tools::SignIn;

fn play(recording: &Recording) -> Replay {
    recording.play(PiReader::default())
}

fn refusal(message: &str) -> Recording {
    let reply =
        json!({"role": "assistant", "content": [], "stopReason": "error", "errorMessage": message});
    let events =
        [json!({"type": "message_end", "message": reply}), json!({"type": "agent_settled"})];
    Recording { code: Some(0), ..Recording::made_of(&events) }
}

#[test]
fn every_recording_has_the_right_outcome_and_usage() {
    let cases = [
        ("success", Ok(()), Some((200, 80, 40, Some(1224)))),
        ("resumed", Ok(()), Some((100, 40, 20, Some(612)))),
        ("unknown-session", Err(SessionUnusable), None),
        ("auth-failure", Err(Login), Some((0, 0, 0, Some(0)))),
        ("rate-limit", Err(Transient), Some((0, 0, 0, Some(0)))),
    ];
    assert_eq!(cases.len(), Recording::count("pi"));
    for (case, verdict, figures) in cases {
        let replay = play(&Recording::of("pi", case));
        assert_eq!((replay.verdict(), replay.figures()), (verdict, figures), "{case}");
        assert_eq!(replay.session.is_some(), verdict.is_ok(), "{case}");
    }
}

#[test]
fn a_run_is_transcribed_once_although_its_events_repeat() {
    use TranscriptEntry::*;
    let replay = play(&Recording::of("pi", "success"));
    assert!(
        matches!(&replay.entries[..], [ToolCall { .. }, ToolResult { output, .. }, Text { .. }]
        if output == "hello\n")
    );
    assert_eq!(replay.conclusion.final_message.as_deref(), Some("Wrote note.txt."));
    assert_eq!(replay.context, Some(160));
}

#[test]
fn an_edit_is_shown_as_a_diff() {
    let replay = play(&Recording::made_of(&[
        json!({"type": "tool_execution_start", "toolCallId": "1", "toolName": "edit",
            "args": {"path": "a.txt"}}),
        json!({"type": "tool_execution_end", "toolCallId": "1", "isError": false,
            "result": {"content": [], "details": {"patch": "-a\n+b\n"}}}),
    ]));
    assert_eq!(replay.entries.last(), Some(&crate::transcript::diff("1", "a.txt", "-a\n+b\n")));
}

#[test]
fn a_refusal_is_named_although_pi_exits_cleanly() {
    let overflow = r#"400: {"code":"context_length_exceeded"}"#;
    for (message, resumes, kind) in [
        ("OpenAI API error (401): Incorrect API key", false, Login),
        (r#"404 {"type":"error"}"#, false, Configuration),
        ("Connection error.", false, Transient),
        ("You have hit your ChatGPT usage limit (plus plan).", false, Quota),
        (overflow, false, Crash),
        (overflow, true, SessionUnusable),
    ] {
        assert_eq!(play(&refusal(message).resuming(resumes)).verdict(), Err(kind), "{message}");
    }
    let spent = play(&refusal(r#"429: {"code":"usage_limit_reached","resets_at":1800000000}"#));
    assert_eq!(spent.failure().unwrap().retry_at.unwrap().millis(), 1_800_000_000_000);
}

#[test]
fn a_start_that_fails_is_named_by_its_exit() {
    for (stderr, code, resumes, kind) in [
        ("No API key found for anthropic.\n\nUse /login", 1, true, Login),
        ("Error: Model \"nope/x\" not found.", 1, false, Configuration),
        ("Fork this session into current directory? [y/N]", 0, true, SessionUnusable),
        ("", 137, false, Crash),
    ] {
        let (stderr, code) = (stderr.to_owned(), Some(code));
        let replay = play(&Recording { stderr, code, resumes, ..Recording::default() });
        assert_eq!(replay.verdict(), Err(kind));
    }
}

#[test]
fn the_readiness_check_says_what_is_missing() {
    let read = |status| {
        read_readiness(&json!({"status": status, "provider": "groq"}).to_string(), "groq/m")
    };
    assert!(matches!(read("ready"), Some(SignIn::SignedIn { .. })));
    let hint = "run `pi auth login groq`".to_owned();
    assert_eq!(read("not_ready"), Some(SignIn::SignedOut { hint }));
    assert_eq!(read_readiness(&Value::Null.to_string(), "m"), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_error_message_passes_for_success(message in r#"[0-9{}":é a-z_]{0,30}(usage_limit)?"#) {
        prop_assert!(play(&refusal(&message)).verdict().is_err());
    }
}
