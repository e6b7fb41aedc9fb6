//! What is masked, in a run's output and in what it writes through the API.

use std::{cmp::Reverse, collections::BTreeSet};

use crate::environment::MASK;

/// A shorter value could be `true` or a port, and masking it would garble a tool's events.
pub const SECRET_MIN: usize = 6;
/// A command prints JSON, its tool prints that in a JSON string, and a script may wrap that again.
const NESTING_MAX: usize = 3;

/// The endings of the names under which the run token and the providers' keys are passed.
const SECRET_ENDINGS: &[&str] = &[
    "_API_KEY",
    "_AUTH_TOKEN",
    "_OAUTH_TOKEN",
    "_KEY_PASSPHRASE",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
];

/// Whether a variable's value is masked although it is no bound secret, as a provider's key is.
pub fn is_credential(name: &str) -> bool {
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a plain variable is too like a credential to leave the server. It errs towards yes.
pub fn may_be_secret(name: &str, value: &str) -> bool {
    const SIGNS: [&str; 11] = [
        "KEY",
        "TOKEN",
        "SECRET",
        "PASS",
        "PWD",
        "AUTH",
        "CREDENTIAL",
        "COOKIE",
        "DSN",
        "WEBHOOK",
        "_PAT",
    ];
    let name = name.to_uppercase().replace("PATH", "");
    let signs_in =
        url::Url::parse(value).is_ok_and(|url| url.password().is_some() || url.query().is_some());
    signs_in || SIGNS.iter().any(|sign| name.contains(sign))
}

/// Every form in which these values are looked for.
pub fn spellings<'a>(values: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    // A tool that shows a file puts a number before each line.
    let pieces = values.into_iter().flat_map(|value| value.lines().chain([value]));
    let pieces = pieces.map(str::trim).filter(|piece| piece.len() >= SECRET_MIN);
    let mut spellings: BTreeSet<_> = pieces.map(str::to_owned).collect();
    for _ in 0..NESTING_MAX {
        let quoted: Vec<_> = spellings.iter().flat_map(|it| in_json(it)).collect();
        spellings.extend(quoted);
    }
    spellings
}

/// Masks a text that is whole. The supervisor has its own way for streams.
pub fn mask<'a>(text: String, values: impl IntoIterator<Item = &'a str>) -> String {
    mask_spellings(text, &spellings(values))
}

pub fn mask_spellings(text: String, spellings: &BTreeSet<String>) -> String {
    let mut found: Vec<_> = spellings.iter().filter(|it| text.contains(*it)).collect();
    found.sort_by_key(|spelling| Reverse(spelling.len()));
    found.iter().fold(text, |text, spelling| text.replace(*spelling, MASK))
}

/// How the common encoders write this text inside a JSON string.
fn in_json(text: &str) -> [String; 4] {
    let quoted = serde_json::Value::from(text).to_string();
    let plain = &quoted[1..quoted.len() - 1];
    let python = escaping(plain, |it| it > '~');
    let php = escaping(plain, |it| !it.is_ascii()).replace('/', "\\/");
    let go = escaping(plain, |it| matches!(it, '<' | '>' | '&' | '\u{2028}' | '\u{2029}'));
    [plain.to_owned(), python, php, go]
}

fn escaping(text: &str, chosen: impl Fn(char) -> bool) -> String {
    let spell = |it: char| match chosen(it) {
        true => it.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        false => it.to_string(),
    };
    text.chars().map(spell).collect()
}
