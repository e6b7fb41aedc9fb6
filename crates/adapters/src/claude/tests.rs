//! The reader, on recordings of the real tool.

use bulldog_model::failure::FailureKind;
use bulldog_model::spool::TranscriptEntry;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::reader::ClaudeReader;
use crate::coding::replay::{Recording, Replay};

const TOOL: &str = "claude-code";

fn recording(case: &str) -> Recording {
    Recording::of(TOOL, case)
}

fn replay(case: &str) -> Replay {
    recording(case).play(ClaudeReader::new())
}

fn replay_events(events: &[Value]) -> Replay {
    Recording::made_of(events).play(ClaudeReader::new())
}

#[test]
fn every_recording_has_the_right_outcome_and_usage() {
    use FailureKind::*;
    let (nothing, one, two) =
        ((0, 0, 0, Some(0)), (100, 40, 20, Some(612)), (200, 80, 40, Some(1224)));
    let cases = [
        ("success", Ok(()), two),
        ("resumed", Ok(()), one),
        ("permission-denied", Ok(()), two),
        ("unknown-session", Err(SessionUnusable), nothing),
        ("auth-failure", Err(Login), nothing),
        ("rate-limit", Err(Transient), nothing),
        ("quota", Err(Quota), nothing),
        ("context-overflow", Err(Crash), nothing),
        ("max-turns", Err(Crash), two),
        ("max-budget", Err(AllowanceSpent), two),
        ("sigint", Err(Crash), one),
        ("sigterm", Err(Crash), (100, 40, 1, None)),
    ];
    assert_eq!(Recording::count(TOOL), cases.len());
    for (case, verdict, figures) in cases {
        let (replay, answered) = (replay(case), figures != nothing);
        assert_eq!((replay.verdict(), replay.figures()), (verdict, Some(figures)), "{case}");
        assert_eq!([replay.conclusion.briefed, replay.session.is_some()], [answered; 2], "{case}");
    }
}

#[test]
fn a_run_reads_as_calls_results_and_text() {
    let replay = replay("success");
    let (id, command) = ("toolu_854b455619ac4d5a", "echo hello > note.txt && cat note.txt");
    let want = json!([
        {"kind": "tool_call", "id": id, "tool": "Bash", "summary": command, "input": {"command": command}},
        {"kind": "tool_result", "id": id, "output": "hello", "failed": false},
        {"kind": "text", "text": "Wrote note.txt."},
    ]);
    assert_eq!(json!(replay.entries), want);
    assert_eq!(replay.conclusion.final_message.as_deref(), Some("Wrote note.txt."));
    assert_eq!(replay.context, Some(141));
    let reading = replay.reading.unwrap();
    assert_eq!(reading.usage.model.as_deref(), Some("claude-sonnet-4-6"));
    assert_eq!(reading.raw.unwrap()["total_cost_usd"], 0.001224);
}

#[test]
fn an_edit_and_a_new_file_show_as_diffs() {
    let hunk = json!({"oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 2, "lines": [" a", "-b", "+c"]});
    for (change, hunks) in [
        (json!({"filePath": "f", "structuredPatch": [hunk]}), "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"),
        (json!({"filePath": "f", "structuredPatch": [], "content": "x\n"}), "@@ -0,0 +1 @@\n+x\n"),
    ] {
        let message = json!({"content": [{"type": "tool_result", "tool_use_id": "1"}]});
        let event = json!({"type": "user", "message": message, "tool_use_result": change});
        let patch = format!("--- f\n+++ f\n{hunks}");
        let want = json!({"kind": "diff", "id": "1", "path": "f", "patch": patch});
        assert_eq!(json!(replay_events(&[event]).entries[0]), want);
    }
}

#[test]
fn a_denied_permission_is_shown_though_the_run_succeeds() {
    let Replay { conclusion, entries, .. } = replay("permission-denied");
    assert_eq!(conclusion.permission_denials, ["Bash: echo hello > note.txt && cat note.txt"]);
    let TranscriptEntry::Notice { text } = &entries[1] else { panic!("no notice") };
    assert!(text.starts_with("Permission denied for Bash"), "{text}");
}

#[test]
fn a_spent_quota_says_when_it_resets() {
    assert_eq!(replay("quota").failure().unwrap().retry_at.unwrap().millis(), 1_798_219_032_000);
}

#[test]
fn only_a_session_that_was_offered_can_be_unusable() {
    let play = |case, resumes| recording(case).resuming(resumes).play(ClaudeReader::new());
    for case in ["unknown-session", "context-overflow"] {
        let resumed = play(case, true);
        assert_eq!(resumed.verdict(), Err(FailureKind::SessionUnusable), "{case}");
        assert_eq!(resumed.session, None, "{case}");
        assert_eq!(play(case, false).verdict(), Err(FailureKind::Crash), "{case}");
    }
    assert_eq!(play("quota", true).verdict(), Err(FailureKind::Quota));
}

#[test]
fn a_refused_sign_in_is_given_up_on_the_second_attempt() {
    let stopped =
        json!({"type": "result", "is_error": true, "terminal_reason": "aborted_streaming"});
    for (attempt, kind) in [(1, FailureKind::Crash), (2, FailureKind::Login)] {
        let error = "authentication_failed";
        let retry =
            json!({"type": "system", "subtype": "api_retry", "attempt": attempt, "error": error});
        assert_eq!(replay_events(&[retry, stopped.clone()]).verdict(), Err(kind));
    }
}

#[test]
fn a_repeated_reply_counts_once_and_writing_the_cache_is_input() {
    let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 50, "output_tokens": 1});
    let reply =
        |id| json!({"type": "assistant", "message": {"id": id, "content": [], "usage": usage}});
    assert_eq!(replay_events(&["a", "b", "a"].map(reply)).figures(), Some((106, 0, 2, None)));
}

#[test]
fn a_turn_after_the_result_is_added_and_needs_its_own_result() {
    for (next, verdict, figures) in [
        ("resumed", Ok(()), (300, 120, 60, Some(1836))),
        ("sigterm", Err(FailureKind::Crash), (300, 120, 41, None)),
    ] {
        let mut both = recording("success");
        both.stdout += &recording(next).stdout;
        let replay = both.play(ClaudeReader::new());
        assert_eq!((replay.verdict(), replay.figures()), (verdict, Some(figures)));
    }
}

#[test]
fn unknown_events_and_blocks_are_ignored() {
    let replay = replay_events(&[
        json!({"type": "novelty"}),
        json!({"type": "system", "subtype": "novelty"}),
        json!({"type": "assistant", "message": {"content": [{"type": "novelty"}]}}),
    ]);
    assert_eq!(replay.entries, []);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn wording_never_changes_an_outcome(
        words in "(unauthorized|rate limit|401|No conversation found|\\PC|\n| ){1,12}",
    ) {
        let mut run = recording("success").resuming(true);
        run.stdout = run.stdout.replace("\"Wrote note.txt.\"", &json!(words).to_string());
        prop_assert_eq!(run.play(ClaudeReader::new()).verdict(), Ok(()));
    }

    #[test]
    fn a_truncated_event_is_not_an_event(cut in any::<prop::sample::Index>()) {
        for line in recording("success").stdout.lines() {
            let head = &line[..line.floor_char_boundary(cut.index(line.len()))];
            prop_assert!(serde_json::from_str::<super::events::Event>(head).is_err());
        }
    }
}
