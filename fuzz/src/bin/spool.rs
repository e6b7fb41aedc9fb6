//! A run's log, written by a supervisor and read by the server while it grows. An input is its
//! chunks, with a byte of 255 between each and the next.

#![no_main]

#[path = "../../../crates/runner/src/supervisor/journal.rs"]
mod journal;
#[path = "../../../crates/runner/src/node/tail.rs"]
mod tail;

use std::fs;

use bulldog_model::spool::{LogLine, Report, Stream, TranscriptLine};
use bulldog_model::time::Timestamp;
use journal::Capped;
use libfuzzer_sys::fuzz_target;
use serde::{Serialize, de::DeserializeOwned};
use tail::Tail;

/// The cap, the ending and one chunk more, were every byte escaped.
const STORED_MAX: u64 = 6 * (8_192 + 256 * 1024 + 2 * 65_536);
const SEEDS: [&[u8]; 3] = [
    b"one\n\xfftwo \"\xe2\x82\xac\"\xff!flood\xff!flood\xfflast",
    br#"{"kind":"usage","usage":{"input_tokens":1,"cost":2},"raw":{"a":[1.5]}}
{"kind":"invoked","at":"2026-01-01T00:00:00.000Z","pid":7,"command":"sh"}
"#,
    br#"{"ts":"2026-01-01T00:00:00Z","kind":"tool_call","id":"1","tool":"sh","summary":"","input":{}}
{"ts":"2026-01-01T00:00:00Z","stream":"stdout","chunk":"a"}
"#,
];

fuzz_target!(init: bulldog_fuzz::sow(SEEDS.map(Vec::from).into()), |input: &[u8]| {
    check_log(input);
    check_damaged::<Report>(input);
    check_damaged::<TranscriptLine>(input);
});

fn now() -> Timestamp {
    Timestamp::from_millis(0)
}

fn read_on<T: DeserializeOwned>(tail: &mut Tail) -> Vec<T> {
    let mut items = Vec::new();
    loop {
        let (batch, end) = tail.batch().unwrap();
        if std::mem::replace(&mut tail.offset, end) == end {
            return items;
        }
        items.extend(batch);
    }
}

fn check_log(input: &[u8]) {
    let chunk = |bytes: &[u8]| match String::from_utf8_lossy(bytes) {
        flood if flood.starts_with('!') => flood.repeat(65_536 / flood.len()),
        plain => plain.into_owned(),
    };
    let chunks: Vec<_> = input.split(|byte| *byte == 255).take(12).map(chunk).collect();
    let folder = tempfile::tempdir().unwrap();
    let start = Tail { path: folder.path().join("log"), offset: 0 };
    let mut log = Capped::create(&start.path, (input.len() * 31 % 8_192) as u64).unwrap();
    let (mut live, mut lines) = (start.clone(), Vec::<LogLine>::new());
    for chunk in chunks.clone() {
        log.append(LogLine { ts: now(), stream: Stream::Stdout, chunk });
        lines.extend(read_on(&mut live));
    }
    log.finish();
    lines.extend(read_on(&mut live));
    assert!(live.unread() == 0 && live.offset <= STORED_MAX, "all is read, and it is bounded");

    let mut late = start;
    late.skip_to_last(input.len() as u64);
    assert!(lines.ends_with(&read_on(&mut late)), "a reader that skips gets only whole lines");

    let (kept, remarks): (Vec<_>, Vec<_>) =
        lines.iter().partition(|it| it.stream == Stream::Stdout);
    let kept: Vec<_> = kept.into_iter().map(|it| it.chunk.clone()).collect();
    let head = kept.iter().zip(&chunks).take_while(|(one, other)| one == other).count();
    assert!(chunks.ends_with(&kept[head..]), "the beginning and the end are kept, in order");
    let left_out = chunks.concat().len() - kept.concat().len();
    let count = format!(" {left_out} bytes were left out");
    let is_counted = remarks.iter().any(|it| it.chunk.contains(&count));
    assert_eq!(is_counted, left_out > 0, "what is left out is counted");
}

/// The input is now the file itself, which is read once when half written and once when whole.
fn check_damaged<T: DeserializeOwned + Serialize>(input: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut tail = Tail { path: file.path().to_owned(), offset: 0 };
    let mut items = Vec::<T>::new();
    for end in [input.len() / 2, input.len()] {
        fs::write(&tail.path, &input[..end]).unwrap();
        items.extend(read_on(&mut tail));
    }
    let lines = input.split_inclusive(|byte| *byte == b'\n').filter(|it| it.ends_with(b"\n"));
    let sound: Vec<T> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
    let [items, sound] = [items, sound].map(|it| serde_json::to_string(&it).unwrap());
    assert_eq!(items, sound, "a bad line costs only itself");
}
