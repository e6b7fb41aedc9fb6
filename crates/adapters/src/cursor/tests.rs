//! The reader, on events that are written after Cursor's documentation. None is a recording.

use bulldog_model::failure::FailureKind;
use serde_json::{Value, json};

use super::reader::CursorReader;
use crate::coding::replay::Recording;

fn call(stage: &str, body: Value) -> Value {
    json!({"type": "tool_call", "subtype": stage, "call_id": "1", "tool_call": body})
}

#[test]
fn a_run_reads_as_thinking_calls_diffs_and_text() {
    let edited = json!({"success": {"path": "a", "diffString": "+hi", "message": "Wrote a"}});
    let usage = json!({"inputTokens": 90, "cacheWriteTokens": 10, "cacheReadTokens": 40, "outputTokens": 20});
    let replay = Recording::made_of(&[
        json!({"type": "system", "subtype": "init", "session_id": "chat"}),
        json!({"type": "thinking", "subtype": "delta", "text": "A fi"}),
        json!({"type": "thinking", "subtype": "delta", "text": "le."}),
        json!({"type": "thinking", "subtype": "completed"}),
        call("started", json!({"toolCallId": "1", "editToolCall": {"args": {"path": "a"}}})),
        call("completed", json!({"editToolCall": {"result": edited}})),
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}}),
        json!({"type": "result", "is_error": false, "result": "Done.", "usage": usage}),
    ])
    .play(CursorReader::new(None));

    let want = json!([
        {"kind": "thinking", "text": "A file."},
        {"kind": "tool_call", "id": "1", "tool": "edit", "summary": "a", "input": {"path": "a"}},
        {"kind": "diff", "id": "1", "path": "a", "patch": "+hi"},
        {"kind": "tool_result", "id": "1", "output": "Wrote a", "failed": false},
        {"kind": "text", "text": "Done."},
    ]);
    assert_eq!(json!(replay.entries), want);
    assert_eq!((replay.verdict(), replay.figures()), (Ok(()), Some((100, 40, 20, None))));
    assert_eq!(replay.session.as_deref(), Some("chat"));
}

#[test]
fn a_rejected_call_is_a_denial() {
    let rejected = json!({"shellToolCall": {"result": {"rejected": {"command": "ls"}}}});
    let replay = Recording::made_of(&[call("completed", rejected)]).play(CursorReader::new(None));
    assert_eq!(replay.conclusion.permission_denials, ["shell: ls"]);
}

#[test]
fn a_run_with_no_result_is_judged_by_its_stderr() {
    for (stderr, kind) in [
        ("Error: Authentication required. Please run 'agent login' first", FailureKind::Login),
        ("ActionRequiredError: You've hit your usage limit", FailureKind::Quota),
        ("ActionRequiredError: Named models unavailable", FailureKind::Configuration),
        ("", FailureKind::Crash),
    ] {
        let run = Recording { stderr: stderr.to_owned(), code: Some(1), ..Recording::default() };
        assert_eq!(run.play(CursorReader::new(None)).verdict(), Err(kind), "{stderr}");
    }
}
