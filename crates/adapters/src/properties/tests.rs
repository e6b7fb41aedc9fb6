use bulldog_model::adapter::AdapterKind::*;
use bulldog_model::environment::MASK;
use proptest::prelude::{Strategy, any, prop, proptest};

use super::*;
use crate::news::{DEPTH_MAX, NAME_MAX};
use crate::{coding::OPEN_CALLS_MAX, transcript};

fn twisted(seeds: Vec<Vec<u8>>) -> impl Strategy<Value = String> {
    let throws = prop::collection::vec(any::<usize>(), 0..8);
    (prop::sample::select(seeds), throws).prop_map(|(seed, throws)| {
        String::from_utf8(throws.into_iter().fold(seed, |it, dice| twist(&it, dice))).unwrap()
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_a_tool_prints_is_fit_to_keep(input in twisted(tool_seeds())) {
        check_tool_events(input.as_bytes());
    }

    #[test]
    fn whatever_a_plugin_prints_is_fit_to_keep(input in twisted(plugin_seeds())) {
        check_plugin_lines(input.as_bytes());
    }
}

fn heard(kind: AdapterKind, events: &[Value]) -> Hearing {
    hear(kind, &events.iter().map(|event| format!("{event}\n")).collect::<String>(), usize::MAX)
}

#[test]
fn every_recording_is_of_a_kind_that_is_checked() {
    for seed in tool_seeds() {
        let seed = String::from_utf8(seed).unwrap();
        let kind = seed.lines().next().unwrap().parse().unwrap();
        assert!(kind == Acp || tool_reader(kind).is_some(), "{kind}");
    }
}

#[test]
fn a_secret_that_is_streamed_in_pieces_is_masked() {
    let piece = |text| json!({"type": "message", "role": "assistant", "content": text});
    let result = json!({"type": "result", "status": "success"});
    let gemini = heard(GeminiLocal, &[piece("hunter"), piece("2-key"), result]);
    assert_eq!(gemini.entries, [transcript::text(MASK)]);
    assert_eq!(gemini.conclusion.final_message.as_deref(), Some(MASK));

    let thoughts = ["hunter", "2-key"].map(|text| json!({"type": "thinking", "text": text}));
    assert_eq!(heard(Cursor, &thoughts).entries, [transcript::thinking(MASK)]);
}

#[test]
fn a_secret_that_is_spelt_with_escapes_is_masked() {
    let call = r#"{"type":"tool_call","id":"1","tool":"sh","input":{"path":"hunter2\u002Dkey"}}"#;
    let entries = hear(Plugin, call, usize::MAX).entries;
    assert_eq!(entries, [transcript::tool_call("1", "sh", json!({"path": MASK}))]);
}

#[test]
fn a_session_that_no_command_line_could_resume_is_not_kept() {
    for (id, kept) in [("s1", 1), ("", 0), ("a\0b", 0), (&"x".repeat(501), 0)] {
        let thread = json!({"type": "thread.started", "thread_id": id});
        let reports = heard(CodexLocal, &[thread, json!({"type": "turn.completed"})]).reports;
        assert_eq!(reports.len(), kept, "{id:?}");
    }
}

#[test]
fn a_negative_price_and_an_endless_model_count_as_unknown() {
    let by_model = json!({"m".repeat(501): {"outputTokens": 7, "costUSD": -1}});
    let result = json!({"type": "result", "model_usage_since_last_result": by_model});
    let usage = heard(ClaudeLocal, &[result]).reading().unwrap().usage.clone();
    assert_eq!((usage.output_tokens, usage.cost, usage.model), (7, None, None));
}

#[test]
fn json_that_is_too_deep_or_too_large_is_left_out_and_its_event_is_not() {
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner]));
    let large = json!("x".repeat(transcript::EXCERPT_MAX));
    // The evidence is the whole event, which adds a level.
    for (json, kept) in [(nested(DEPTH_MAX - 1), true), (nested(126), false), (large, false)] {
        let call =
            json!({"type": "tool_call", "id": "1".repeat(2_000), "tool": "sh", "input": json});
        let plugin =
            heard(Plugin, &[call, json!({"type": "usage", "inputTokens": 3, "raw": json})]);
        let [TranscriptEntry::ToolCall { id, input, .. }] = &plugin.entries[..] else {
            panic!("{:?}", plugin.entries)
        };
        assert_eq!((id.len(), *input == json), (LINE_MAX, kept));
        let Reading { usage, raw, .. } = plugin.reading().unwrap();
        assert_eq!((usage.input_tokens, raw.is_some()), (3, kept));
    }
}

#[test]
fn calls_that_never_end_are_remembered_only_up_to_a_limit() {
    let start = |id: usize| {
        let (id, args) = (id.to_string(), json!({"path": "a"}));
        json!({"type": "tool_execution_start", "toolCallId": id, "toolName": "edit", "args": args})
    };
    let end = |id: usize| {
        let (id, result) = (id.to_string(), json!({"details": {"patch": "+a"}}));
        json!({"type": "tool_execution_end", "toolCallId": id, "result": result, "isError": false})
    };
    let calls = 0..=OPEN_CALLS_MAX;
    let events: Vec<_> = calls.clone().map(start).chain(calls.map(end)).collect();
    let entries = heard(PiLocal, &events).entries;
    let diffs = entries.iter().filter(|it| matches!(it, TranscriptEntry::Diff { .. }));
    assert_eq!(diffs.count(), OPEN_CALLS_MAX);
    assert_stated("Unfinished tool calls remembered", OPEN_CALLS_MAX);
}

#[track_caller]
fn assert_stated(what: &str, figure: usize) {
    let page = include_str!("../../../../docs/limits.md").replace(",000", "000");
    assert!(page.contains(&format!("| {what} | {figure} ")), "{what}: {figure}");
}

#[test]
fn denials_are_cut_and_only_the_first_are_kept() {
    let denied = |count, length| {
        let denials = vec![json!({"tool_name": "é".repeat(length)}); count];
        let result = json!({"type": "result", "permission_denials": denials});
        heard(ClaudeLocal, &[result]).conclusion.permission_denials
    };
    let rest = ": null";
    let name = |length| "é".repeat(length);

    assert_eq!(denied(1, LINE_MAX - rest.len()), [name(LINE_MAX - rest.len()) + rest]);
    assert_eq!(denied(1, LINE_MAX + 1), [name(LINE_MAX)]);
    assert_stated("A tool call's id, its tool's name, a changed path or a denial", LINE_MAX);
    assert_eq!([denied(50, 1).len(), denied(51, 1).len()], [50, 50]);
    assert_stated("Denials in the run's record", 50);
}

#[test]
fn an_endless_version_or_provider_counts_as_unknown() {
    for (length, kept) in [(NAME_MAX, true), (NAME_MAX + 1, false)] {
        let name = "é".repeat(length);
        let usage =
            bulldog_model::usage::Usage { provider: Some(name.clone()), ..Default::default() };
        let reports = [Report::Tool { version: name.clone() }, Report::Usage(usage.into())];
        let told = json!(hearing::told(reports)).to_string();
        assert_eq!(told.matches(&name).count(), if kept { 2 } else { 0 });
    }
    assert_stated("A coding tool's version, or its provider's name", NAME_MAX);
}
