//! Limits on what people and agents write, and the short forms made from it.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::refusal::Refusal;

/// The most characters in a name or a title.
pub const LINE_MAX: usize = 1_000;
/// The most characters in a description, a comment or a document.
pub const PROSE_MAX: usize = 2_000_000;

/// A name or a title: trimmed, and not blank.
pub fn line(field: &'static str, text: String) -> Result<String, Refusal> {
    present(field, within(field, text.trim().to_owned(), LINE_MAX)?)
}

/// A name or a title that may be left out. Blank counts as left out.
pub fn optional_line(field: &'static str, text: Option<String>) -> Result<Option<String>, Refusal> {
    text.filter(|text| !text.trim().is_empty()).map(|text| line(field, text)).transpose()
}

/// Longer text, kept exactly as written, and not blank.
pub fn prose(field: &'static str, text: String) -> Result<String, Refusal> {
    present(field, within(field, text, PROSE_MAX)?)
}

pub fn optional_prose(
    field: &'static str,
    text: Option<String>,
) -> Result<Option<String>, Refusal> {
    text.map(|text| within(field, text, PROSE_MAX)).transpose()
}

fn within(field: &'static str, text: String, max: usize) -> Result<String, Refusal> {
    if head(&text, max).len() < text.len() {
        return Err(Refusal::invalid(field, format!("must be at most {max} characters")));
    }
    Ok(text)
}

fn present(field: &'static str, text: String) -> Result<String, Refusal> {
    if text.trim().is_empty() {
        return Err(Refusal::invalid(field, "must not be blank"));
    }
    Ok(text)
}

/// The first `max` characters.
pub fn head(text: &str, max: usize) -> &str {
    text.char_indices().nth(max).map_or(text, |(end, _)| &text[..end])
}

/// A text as it is, and any other value as JSON.
pub fn of_json(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The text on one line of at most `max` characters, for use inside a sentence.
pub fn gist(text: &str, max: usize) -> String {
    let flat = text.split_whitespace().take(max).collect::<Vec<_>>().join(" ");
    match head(&flat, max) {
        whole if whole.len() == flat.len() => flat,
        _ => format!("{}…", head(&flat, max.saturating_sub(1))),
    }
}

/// The form of a name that goes in a URL: `Night Owl` becomes `night-owl`.
pub fn slug(name: &str) -> String {
    let lower = name.to_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    if words.is_empty() { "unnamed".to_owned() } else { head(&words.join("-"), 200).to_owned() }
}

/// SHA-256, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// `1 run`, `3 runs`.
pub fn count(number: impl Into<u64>, noun: &str) -> String {
    match number.into() {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_count_characters_and_not_bytes() {
        assert!(line("title", "é".repeat(LINE_MAX)).is_ok());
        assert!(line("title", "é".repeat(LINE_MAX + 1)).is_err());
        assert!(line("title", " \n".to_owned()).is_err());
    }

    #[test]
    fn slugs_keep_letters_of_any_script() {
        for (name, want) in [("Night  Owl!", "night-owl"), ("Zoë 2", "zoë-2"), ("?!", "unnamed")]
        {
            assert_eq!(slug(name), want);
        }
    }

    #[test]
    fn a_gist_is_one_line_and_marks_its_cut() {
        assert_eq!(gist("one\n two", 10), "one two");
        assert_eq!(gist("one\n two three", 8), "one two…");
    }
}
