//! The reader, on recordings of the real tool.

use std::time::SystemTime;

use bulldog_model::failure::FailureKind::*;
use bulldog_model::{spool::TranscriptEntry, time::Timestamp};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{reader::GeminiReader, without_file_references};
use crate::coding::replay::{Recording, Replay};

fn play(recording: &Recording) -> Replay {
    recording.play(GeminiReader::default())
}

fn piece(content: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": content, "delta": true})
}

fn refusal(code: i32, message: &str) -> Recording {
    let result = json!({"type": "result", "status": "error", "error": {"message": message}});
    Recording { code: Some(code), ..Recording::made_of(&[result]) }
}

#[test]
fn every_recording_has_the_right_outcome_and_usage() {
    let (nothing, two) = (Some((0, 0, 0, None)), Some((200, 80, 40, None)));
    let cases = [
        ("success", Ok(()), two),
        ("resumed", Ok(()), Some((100, 40, 20, None))),
        ("unknown-session", Err(SessionUnusable), None),
        ("auth-failure", Err(Login), nothing),
        ("rate-limit", Err(Transient), nothing),
        ("quota", Err(Quota), nothing),
        ("max-turns", Err(Crash), two),
    ];
    assert_eq!(cases.len(), Recording::count("gemini"));
    for (case, verdict, figures) in cases {
        let replay = play(&Recording::of("gemini", case));
        assert_eq!((replay.verdict(), replay.figures()), (verdict, figures), "{case}");
        assert_eq!(replay.session.is_some(), figures.is_some_and(|it| it.0 > 0), "{case}");
    }
}

#[test]
fn a_run_is_transcribed_and_billed_to_its_model() {
    use TranscriptEntry::*;
    let replay = play(&Recording::of("gemini", "success"));
    assert!(
        matches!(&replay.entries[..], [ToolCall { .. }, ToolResult { output, .. }, Text { .. }]
        if output == "hello")
    );
    assert_eq!(replay.reading.unwrap().usage.model.as_deref(), Some("gemini-2.5-pro"));
}

#[test]
fn only_an_edit_that_was_made_is_shown_as_a_diff() {
    let input = json!({"file_path": "a.txt", "old_string": "a\n", "new_string": "b\n"});
    let edit =
        json!({"type": "tool_use", "tool_id": "1", "tool_name": "replace", "parameters": input});
    for (status, shown) in [("success", true), ("error", false)] {
        let result = json!({"type": "tool_result", "tool_id": "1", "status": status});
        let replay = play(&Recording::made_of(&[edit.clone(), result]));
        let is_diff = matches!(replay.entries.last(), Some(TranscriptEntry::Diff { patch, .. })
            if patch.ends_with("-a\n+b\n"));
        assert_eq!(is_diff, shown);
    }
}

#[test]
fn the_exit_code_names_the_failure() {
    for (code, message, kind) in [
        (144, "[API Error: input token count exceeds the maximum]", SessionUnusable),
        (144, "[API Error: API key not valid. Please pass a valid API key.]", Login),
        (148, "[API Error: models/nope is not found]", Configuration),
        (247, "[API Error: model overloaded]", Transient),
        (173, "[API Error: You have exhausted your capacity. It will reset after 2s.]", Transient),
    ] {
        assert_eq!(play(&refusal(code, message).resuming(true)).verdict(), Err(kind), "{message}");
    }
    let signed_out =
        Recording { stderr: "Set a key".into(), code: Some(41), ..Recording::default() };
    assert_eq!(play(&signed_out).verdict(), Err(Login));
}

#[test]
fn a_long_wait_is_a_spent_quota() {
    let start = Timestamp::from(SystemTime::now());
    let replay = play(&refusal(173, "[API Error: Your quota will reset after 2h13m5s.]"));
    let failure = replay.failure().unwrap();
    assert_eq!(failure.kind, Quota);
    assert!(failure.retry_at.unwrap().since(start).as_secs() >= 7_985);
}

#[test]
fn a_success_in_which_the_model_was_never_asked_is_a_failure() {
    let empty = Recording::made_of(&[json!({"type": "result", "status": "success"})]);
    assert_eq!(play(&empty.resuming(true)).verdict(), Err(SessionUnusable));
}

#[test]
fn a_mention_is_not_taken_for_a_file() {
    let quoted = without_file_references(r"@ada (@bo) \@cy ada@example.com");
    assert_eq!(quoted, r"\@ada (\@bo) \@cy ada@example.com");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_message_is_whole_however_it_was_split(pieces in prop::collection::vec("[aé] ?", 1..8)) {
        let mut events: Vec<_> = pieces.iter().map(|it| piece(it)).collect();
        events.push(json!({"type": "result", "status": "success"}));
        let replay = play(&Recording::made_of(&events));
        prop_assert_eq!(replay.entries.len(), 1);
        prop_assert_eq!(replay.conclusion.final_message, Some(pieces.concat()));
    }
}
