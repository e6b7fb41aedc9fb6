//! Turns an agent's bytes into text that is safe to keep.

use std::{collections::BTreeSet, io};

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use bulldog_model::{environment::MASK, masking};
use encoding_rs::{Decoder, UTF_8};

pub struct Secrets {
    spellings: BTreeSet<String>,
    finder: AhoCorasick,
}

impl Secrets {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let spellings = masking::spellings(values);
        // The agent waits for this, and a DFA takes far longer to build.
        let finder = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .match_kind(MatchKind::LeftmostLongest)
            .build(&spellings);
        Ok(Self { spellings, finder: finder.map_err(io::Error::other)? })
    }

    pub fn mask(&self, text: &str) -> String {
        self.mask_settled(text, true).0
    }

    /// Masks as much of `text` as later text cannot change, and says how many bytes that was.
    fn mask_settled(&self, text: &str, last: bool) -> (String, usize) {
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        let first_open =
            |from| if last { text.len() } else { self.first_open(text.as_bytes(), from) };
        let mut open = first_open(0);
        loop {
            if open < done {
                open = first_open(done);
            }
            match self.finder.find(Input::new(text).range(done..)) {
                Some(found) if found.start() < open => {
                    masked.extend([&text[done..found.start()], MASK]);
                    done = found.end();
                }
                _ => return (masked + &text[done..open], open),
            }
        }
    }

    /// The first place, at or after `from`, where the rest of the text could grow into a secret.
    fn first_open(&self, text: &[u8], from: usize) -> usize {
        let open = |secret: &String| {
            let earliest = from.max((text.len() + 1).saturating_sub(secret.len()));
            (earliest..text.len()).find(|at| secret.as_bytes().starts_with(&text[*at..]))
        };
        self.spellings.iter().filter_map(open).min().unwrap_or(text.len())
    }
}

/// One stream's state between writes.
pub struct Sieve {
    decoder: Decoder,
    held_back: String,
}

impl Default for Sieve {
    fn default() -> Self {
        Self { decoder: UTF_8.new_decoder_without_bom_handling(), held_back: String::new() }
    }
}

impl Sieve {
    pub fn push(&mut self, secrets: &Secrets, bytes: &[u8], last: bool) -> String {
        let text = &mut self.held_back;
        // With this much room the decoder takes all of the bytes.
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _all_read = self.decoder.decode_to_string(bytes, text, last);
        let (masked, settled) = secrets.mask_settled(text, last);
        text.drain(..settled);
        if last {
            *self = Self::default();
        }
        masked
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_could_begin_a_secret_is_held_back() {
        let (secrets, mut sieve) = (Secrets::new(["key-12345", "no"]).unwrap(), Sieve::default());
        let mut push = |text: &str, last| sieve.push(&secrets, text.as_bytes(), last);
        assert_eq!(push("no newline", false), "no newline");
        assert_eq!(push("a key-", false), "a ");
        assert_eq!(push("12345", false), MASK);
        assert_eq!(push(" key-1", false), " ");
        assert_eq!(push("", true), "key-1");
    }

    #[test]
    fn a_secret_is_masked_inside_a_json_string() {
        let secret = "two\n\"lines\"";
        let printed = serde_json::json!({"output": secret}).to_string();
        let masked = Secrets::new([secret]).unwrap().mask(&printed);
        assert_eq!(masked, serde_json::json!({"output": MASK}).to_string());
    }

    #[test]
    fn a_secret_is_masked_however_json_spells_it() {
        let secrets = Secrets::new(["a/\"é😀<z"]).unwrap();
        for spelling in [
            r#"a/\"\u00e9\ud83d\ude00<z"#,
            r#"a\/\"\u00e9\ud83d\ude00<z"#,
            r#"a/\"é😀\u003cz"#,
            r#"a/\\\"\\u00e9\\ud83d\\ude00<z"#,
            r#"a/\\\\\\\"é😀<z"#,
        ] {
            assert_eq!(secrets.mask(spelling), MASK, "{spelling}");
        }
    }

    #[test]
    fn each_line_and_a_short_value_are_masked_but_not_a_word_of_json() {
        let secrets = Secrets::new(["first-line\r\n  second-line\n}", "s3cr3t", "false"]).unwrap();
        let masked = secrets.mask("1 first-line\n2 second-line\n3 } s3cr3t false");
        assert_eq!(masked, format!("1 {MASK}\n2 {MASK}\n3 }} {MASK} false"));
    }

    /// They overlap, and one begins another.
    const SECRETS: [&str; 3] = ["abababé€", "abababé€ab", "€abaaaaa"];

    fn output() -> impl Strategy<Value = Vec<u8>> {
        let pieces = SECRETS.iter().flat_map(|it| [&it.as_bytes()[..4], it.as_bytes()]);
        let pieces: Vec<_> = pieces.chain([&b"a"[..], b"b", b"\0", b"\xff", b"\xe2\x82"]).collect();
        prop::collection::vec(prop::sample::select(pieces), 0..12).prop_map(|it| it.concat())
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn text_does_not_depend_on_how_it_was_written(bytes in output(), size in 1..20_usize) {
            let (secrets, mut sieve) = (Secrets::new(SECRETS).unwrap(), Sieve::default());
            let text: String = bytes.chunks(size).map(|it| sieve.push(&secrets, it, false)).collect();
            let text = text + &sieve.push(&secrets, &[], true);
            prop_assert!(SECRETS.iter().all(|secret| !text.contains(secret)));
            prop_assert_eq!(text, secrets.mask(&String::from_utf8_lossy(&bytes)));
        }
    }
}
