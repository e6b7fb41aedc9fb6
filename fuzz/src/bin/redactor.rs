//! The masking of an agent's output. An input is up to three secrets and the output, with a NUL
//! between each and the next. A byte from 1 to 3 in the output stands for that secret.

#![no_main]

#[path = "../../../crates/runner/src/supervisor/mask.rs"]
mod mask;

use bulldog_model::{environment::MASK, masking};
use libfuzzer_sys::fuzz_target;
use mask::{Secrets, Sieve};

const SEEDS: [&[u8]; 3] = [
    b"key-12345\0a \x01 and key-1",
    b"abababab\0ababababcd\0cdcdcd\0ab\x01\x02\x03\xe2\x82",
    b"first-line\n\"s\xc3\xa9cond/<line\"\0{\"output\": \"\x01\"}",
];

fuzz_target!(init: bulldog_fuzz::sow(SEEDS.map(Vec::from).into()), |input: &[u8]| check(input));

fn check(input: &[u8]) {
    let mut parts: Vec<_> = input.splitn(4, |byte| *byte == 0).collect();
    let template = parts.pop().unwrap_or_default();
    let values: Vec<_> = parts.iter().map(|it| String::from_utf8_lossy(it)).collect();
    if input.len() > 600 {
        return;
    }
    let expand = |byte: &u8| match values.get(usize::from(*byte).wrapping_sub(1)) {
        Some(value) => value.as_bytes().to_vec(),
        None => vec![*byte],
    };
    let output: Vec<_> = template.iter().flat_map(expand).collect();
    let text = String::from_utf8_lossy(&output);
    let values = || values.iter().map(|it| &**it);
    let (secrets, spellings) = (Secrets::new(values()).unwrap(), masking::spellings(values()));

    let mut sieve = Sieve::default();
    let pieces = output.chunks(1 + input.len() % 17);
    let streamed: String = pieces.map(|piece| sieve.push(&secrets, piece, false)).collect();
    let streamed = streamed + &sieve.push(&secrets, &[], true);
    assert_eq!(streamed, secrets.mask(&text), "how the output was split must not matter");

    let (mut rest, mut by_hand) = (&*text, String::new());
    while let Some(first) = rest.chars().next() {
        let longest = spellings.iter().filter(|it| rest.starts_with(*it)).map(String::len).max();
        let (taken, later) = rest.split_at(longest.unwrap_or(first.len_utf8()));
        by_hand += if longest.is_some() { MASK } else { taken };
        rest = later;
    }
    assert_eq!(streamed, by_hand, "each secret is masked, and nothing else");

    // Such a secret could be found in the mask itself.
    for value in values().filter(|it| !it.contains('*') && !MASK.contains(it.trim())) {
        let quoted = serde_json::to_string(value).unwrap();
        let is_long_enough = value.trim().len() >= masking::SECRET_MIN;
        let survives = streamed.contains(value) || secrets.mask(&quoted) == quoted;
        assert!(!(is_long_enough && survives), "no secret survives: {value:?}");
    }
}
