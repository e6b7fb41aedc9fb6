use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::coding::Reader;
use crate::coding::replay::{Recording, Replay};

impl Reader for Account {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        self.enter(line, turn).map_err(serde::de::Error::custom)
    }
}

fn play(events: &[Value]) -> Replay {
    Recording::made_of(events).play(Account::default())
}

#[test]
fn every_kind_of_event_reaches_the_transcript_or_the_record() {
    let replay = play(&[
        json!({"type": "session", "id": "s1", "protocol": 1}),
        json!({"type": "thinking", "text": "Hm"}),
        json!({"type": "tool_call", "id": "1", "tool": "sh", "input": {"command": "ls"}}),
        json!({"type": "tool_result", "id": "1", "output": "a", "failed": true}),
        json!({"type": "diff", "id": "1", "path": "a", "patch": "+a"}),
        json!({"type": "text", "text": "Done", "newField": 1}),
        json!({"type": "context", "tokens": 9}),
        json!({"type": "result"}),
        json!({"type": "usage", "covers": "session", "inputTokens": 3, "costUsd": 0.5}),
    ]);
    let shown = [
        transcript::thinking("Hm"),
        transcript::tool_call("1", "sh", json!({"command": "ls"})),
        transcript::tool_result("1", "a", true),
        transcript::diff("1", "a", "+a"),
        transcript::text("Done"),
    ];
    assert_eq!(replay.entries, shown);
    assert_eq!((replay.verdict(), replay.figures()), (Ok(()), Some((3, 0, 0, Some(500_000)))));
    assert_eq!((replay.session.as_deref(), replay.context), (Some("s1"), Some(9)));
    assert_eq!(replay.reading.unwrap().tokens_cover, Cover::Session);
    assert_eq!(replay.conclusion.final_message.as_deref(), Some("Done"));
}

#[test]
fn a_failure_keeps_its_kind_and_its_reset_and_no_result_undoes_it() {
    let reset = "2030-01-01T01:00:00+01:00";
    let failure = json!({"type": "failure", "kind": "quota", "message": "Spent", "retryAt": reset});
    let replay = play(&[failure, json!({"type": "result"})]);
    assert_eq!(replay.verdict(), Err(FailureKind::Quota));
    assert_eq!(replay.failure().unwrap().retry_at, reset.parse().ok());
    assert!(!replay.conclusion.briefed);
}

#[test]
fn a_bad_line_is_refused_with_its_fault() {
    for (line, fault) in [
        ("Starting up", "JSON object"),
        (r#"["text", "a"]"#, "JSON object"),
        (r#"{"type": "reslt"}"#, "reslt"),
        (r#"{"type": "text"}"#, "missing field `text`"),
        (r#"{"type": "result", "protocol": 2}"#, "protocol is 2"),
        (r#"{"type": "usage", "input_tokens": 1}"#, "unknown field `input_tokens`"),
        (r#"{"type": "usage", "inputTokens": -1}"#, "invalid value"),
        (r#"{"type": "usage", "outputTokens": 18446744073709551615}"#, "at most"),
        (r#"{"type": "usage", "costUsd": -1}"#, "a cost"),
        (r#"{"type": "session", "id": "a\u0000"}"#, "one line"),
        (r#"{"type": "failure", "kind": "lost", "message": ""}"#, "unknown variant `lost`"),
    ] {
        let problem = Event::read(line).unwrap_err();
        assert!(problem.contains(fault), "{problem}");
    }
    assert!(Event::read("\u{feff}{\"type\": \"result\"}").is_ok());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_last_totals_are_booked_however_often_each_was_repeated(
        totals in prop::collection::vec((0..TOKENS_MAX, 1..4_usize), 1..8),
    ) {
        let usage = |tokens| json!({"type": "usage", "outputTokens": tokens});
        let events = totals.iter().flat_map(|(tokens, times)| vec![usage(*tokens); *times]);
        let booked = play(&events.collect::<Vec<_>>()).figures();
        prop_assert_eq!(booked, totals.last().map(|(tokens, _)| (0, 0, *tokens, None)));
    }
}
