//! The reader, on recordings of the real tool.

use bulldog_model::failure::FailureKind;
use bulldog_model::usage::Cover;
use proptest::prelude::*;
use serde_json::json;

use super::reader::CodexReader;
use crate::coding::replay::{Recording, Replay};
use crate::variables::Variables;

const TOOL: &str = "codex";

fn play(recording: &Recording, offered: Option<&str>) -> Replay {
    recording.play(CodexReader::new(offered, None, &Variables::new()))
}

fn replay(case: &str) -> Replay {
    play(&Recording::of(TOOL, case), None)
}

#[test]
fn every_recording_has_the_right_outcome_and_usage() {
    use FailureKind::*;
    let two = Some((200, 80, 40, None));
    let cases = [
        ("success", Ok(()), two, true),
        ("mcp-call", Ok(()), two, true),
        ("resumed", Ok(()), Some((300, 120, 60, None)), true),
        ("unknown-session", Err(SessionUnusable), None, false),
        ("auth-failure", Err(Login), None, false),
        ("rate-limit", Err(Transient), None, false),
        ("quota", Err(Quota), None, false),
        ("quota-after-tool", Err(Quota), None, true),
        ("context-overflow", Err(Crash), None, false),
        ("sigterm", Err(Crash), None, true),
    ];
    assert_eq!(Recording::count(TOOL), cases.len());
    for (case, verdict, figures, answered) in cases {
        let replay = replay(case);
        assert_eq!((replay.verdict(), replay.figures()), (verdict, figures), "{case}");
        assert_eq!([replay.conclusion.briefed, replay.session.is_some()], [answered; 2], "{case}");
        assert!(replay.reading.is_none_or(|it| it.tokens_cover == Cover::Session), "{case}");
    }
}

#[test]
fn a_run_reads_as_calls_results_and_text() {
    let want = json!([
        {"kind": "tool_call", "id": "item_0", "tool": "mcp__demo__ping", "summary": "{}", "input": {}},
        {"kind": "tool_result", "id": "item_0", "output": "MCPPONG", "failed": false},
        {"kind": "text", "text": "ok"},
    ]);
    assert_eq!(json!(replay("mcp-call").entries), want);
    assert_eq!(replay("success").conclusion.final_message.as_deref(), Some("Wrote note.txt."));
}

#[test]
fn a_new_thread_in_place_of_the_offered_one_is_refused_and_not_kept() {
    let resumed = Recording::of(TOOL, "resumed");
    assert_eq!(play(&resumed, replay("success").session.as_deref()).verdict(), Ok(()));
    let replaced = play(&resumed, Some("not-a-uuid"));
    assert_eq!((replaced.verdict(), replaced.session), (Err(FailureKind::SessionUnusable), None));
}

#[test]
fn a_thread_that_overflows_on_resume_is_unusable() {
    let overflow = Recording::of(TOOL, "context-overflow").resuming(true);
    assert_eq!(play(&overflow, None).verdict(), Err(FailureKind::SessionUnusable));
}

#[test]
fn settings_that_codex_cannot_load_are_the_agents_fault_and_not_the_sessions() {
    let stderr = "WARNING: a remark\nError loading config.toml: url is not supported\n".to_owned();
    let replay = play(&Recording { stderr, resumes: true, ..Recording::default() }, None);
    let failure = replay.failure().unwrap();
    assert_eq!(failure.kind, FailureKind::Configuration);
    assert_eq!(failure.message, "The tool failed: Error loading config.toml: url is not supported");

    let stderr = "error: unexpected argument '--nope' found\n".to_owned();
    let replay = play(&Recording { stderr, resumes: true, ..Recording::default() }, None);
    assert_eq!(replay.verdict(), Err(FailureKind::Configuration));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_agents_wording_never_changes_an_outcome(
        words in "(unexpected status 401|hit your usage limit|thread/resume|\\PC|\n| ){1,12}",
    ) {
        let mut run = Recording { stderr: words.clone(), ..Recording::of(TOOL, "success") };
        run.stdout = run.stdout.replace("\"Wrote note.txt.\"", &json!(words).to_string());
        prop_assert_eq!(play(&run, None).verdict(), Ok(()));
    }
}
