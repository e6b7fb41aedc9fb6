//! The reader, on recordings of the real tool.

use bulldog_model::failure::FailureKind::*;
use bulldog_model::spool::TranscriptEntry;
use serde_json::{Value, json};

use super::{reader::OpencodeReader, with_plugin};
use crate::coding::replay::{Recording, Replay};

fn play(recording: &Recording) -> Replay {
    recording.play(OpencodeReader::new(Some("mock/m")))
}

fn step(kind: &str, reason: &str) -> Value {
    json!({"type": kind, "part": {"reason": reason, "tokens": {"input": 10}, "cost": 0.001}})
}

fn overflow() -> Value {
    json!({"type": "error", "error": {"name": "ContextOverflowError", "data": {"message": "long"}}})
}

#[test]
fn every_recording_has_the_right_outcome_and_usage() {
    let cases = [
        ("success", Ok(()), Some((200, 80, 40, Some(1224)))),
        ("resumed", Ok(()), Some((100, 40, 20, Some(612)))),
        ("unknown-session", Err(SessionUnusable), None),
        ("auth-failure", Err(Login), None),
        ("rate-limit", Err(Transient), None),
    ];
    assert_eq!(cases.len(), Recording::count("opencode"));
    for (case, verdict, figures) in cases {
        let replay = play(&Recording::of("opencode", case));
        assert_eq!((replay.verdict(), replay.figures()), (verdict, figures), "{case}");
        assert_eq!(replay.session.is_some(), verdict.is_ok(), "{case}");
    }
}

#[test]
fn a_run_is_transcribed_and_billed_to_its_model() {
    use TranscriptEntry::*;
    let replay = play(&Recording::of("opencode", "success"));
    assert!(
        matches!(&replay.entries[..], [ToolCall { .. }, ToolResult { output, .. }, Text { .. }]
        if output == "hello\n")
    );
    assert_eq!(replay.conclusion.final_message.as_deref(), Some("Wrote note.txt."));
    let usage = replay.reading.unwrap().usage;
    assert_eq!((usage.provider.unwrap(), usage.model.unwrap()), ("mock".into(), "m".into()));
    assert_eq!(replay.context, Some(160));
}

#[test]
fn an_edit_is_shown_as_a_diff_and_a_step_with_a_call_is_not_the_last() {
    let state = json!({"input": {"filePath": "a.txt"}, "metadata": {"diff": "-a\n+b\n"}});
    let edit = json!({"type": "tool_use", "part": {"tool": "edit", "callID": "1", "state": state}});
    let replay = play(&Recording::made_of(&[edit, step("step_finish", "stop")]));
    assert_eq!(replay.entries.last(), Some(&crate::transcript::diff("1", "a.txt", "-a\n+b\n")));
    assert_eq!(replay.verdict(), Err(Crash));
}

#[test]
fn an_overflow_fails_the_run_only_if_compacting_does_not_help() {
    let stop = || step("step_finish", "stop");
    for (events, resumes, verdict) in [
        (vec![overflow(), stop(), stop()], true, Ok(())),
        (vec![overflow(), stop(), overflow(), stop(), stop()], true, Err(SessionUnusable)),
        (vec![overflow(), stop(), overflow()], false, Err(Crash)),
        (vec![overflow()], true, Err(SessionUnusable)),
    ] {
        assert_eq!(play(&Recording::made_of(&events).resuming(resumes)).verdict(), verdict);
    }
}

#[test]
fn a_long_wait_is_a_spent_quota() {
    let after = |next: i64| {
        let retry =
            json!({"type": "retry", "attempt": 1, "message": "", "timestamp": 0, "next": next});
        play(&Recording::made_of(&[retry, step("step_finish", "stop")])).failure().cloned()
    };
    assert_eq!(after(60_000), None);
    let spent = after(3_600_000).unwrap();
    assert_eq!((spent.kind, spent.retry_at.unwrap().millis()), (Quota, 3_600_000));
}

#[test]
fn subagents_are_billed_to_the_run() {
    let events = [step("subagent_step_finish", "stop"), step("step_finish", "stop")];
    let replay = play(&Recording::made_of(&events));
    assert_eq!((replay.figures(), replay.context), (Some((20, 0, 0, Some(2000))), Some(10)));
}

#[test]
fn an_unknown_model_is_named_by_the_log() {
    let error = json!({"type": "error", "error": {"name": "UnknownError"}});
    let stderr = r#"level=ERROR error="ProviderModelNotFoundError: Model not found""#.to_owned();
    assert_eq!(
        play(&Recording { stderr, ..Recording::made_of(&[error]) }).verdict(),
        Err(Configuration)
    );
}

#[test]
fn a_complaint_is_quoted_without_its_colours() {
    let replay = play(&Recording::of("opencode", "unknown-session").resuming(false));
    assert!(replay.failure().unwrap().message.ends_with("code 1: Error: Session not found"));
}

#[test]
fn the_users_inline_settings_are_kept() {
    let merged = with_plugin(Some(r#"{"plugin": ["theirs"], "model": "a/b"}"#), json!("ours"));
    let merged: Value = serde_json::from_str(&merged.unwrap()).unwrap();
    assert_eq!(merged, json!({"plugin": ["theirs", "ours"], "model": "a/b"}));
    assert_eq!(with_plugin(Some("[]"), json!("ours")).unwrap_err().kind, Configuration);
}
