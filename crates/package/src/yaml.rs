//! YAML, in the sidecars and as front matter.

use bulldog_model::{front_matter, refusal::Refusal, text};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{BYTES_MAX, problem};

const DEPTH_MAX: usize = 32;
/// Per file. A task with a few comments takes about fifty.
const NODES_MAX: usize = 4_000_000;
/// Of what anchors hold, which aliases can multiply.
const ANCHORED_MAX: usize = 50_000;

/// Fields that describe a package, or repeat what another field says. Nothing is lost with them.
const IDLE_FIELDS: [&str; 17] = [
    "schema",
    "kind",
    "slug",
    "version",
    "license",
    "authors",
    "homepage",
    "tags",
    "metadata",
    "includes",
    "format",
    "requirement",
    "portability",
    "permissionGrants",
    "sourceType",
    "authorUserId",
    "defaultRef",
];

/// Each field that Bulldog does not have adds a warning.
pub fn read<T: DeserializeOwned + Default>(
    file: &str,
    yaml: &str,
    warnings: &mut Vec<String>,
) -> Result<T, Refusal> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        strict_booleans: false,
        budget: serde_saphyr::budget! {
            max_depth: DEPTH_MAX,
            max_recorded_anchor_events: ANCHORED_MAX,
            max_nodes: NODES_MAX,
            max_events: 2 * NODES_MAX,
            max_total_scalar_bytes: BYTES_MAX,
        },
    };
    let (mut unknown, mut track) = (Vec::new(), serde_path_to_error::Track::new());
    let mut note: &mut dyn FnMut(serde_ignored::Path<'_>) =
        &mut |path| unknown.push(path.to_string());
    let read = serde_saphyr::with_deserializer_from_str_with_options(yaml, options, |yaml| {
        let tracked = serde_path_to_error::Deserializer::new(yaml, &mut track);
        Option::<T>::deserialize(serde_ignored::Deserializer::new(tracked, &mut note))
    });
    let value = read.map_err(|error| {
        // The parser calls its limits a budget, which means something else here.
        let cause = error.to_string().replace("budget breached", "past a limit on YAML");
        let cause = front_matter::explained(cause, yaml);
        match track.path().to_string().as_str() {
            "." | "?" => problem(file, cause),
            field => problem(file, format!("{field}: {cause}")),
        }
    })?;
    // A `?` in a path stands for an `Option`.
    let mut unknown: Vec<_> = unknown.iter().map(|path| path.replace("?.", "")).collect();
    unknown.retain(|path| !path.rsplit('.').next().is_some_and(|it| IDLE_FIELDS.contains(&it)));
    if !unknown.is_empty() {
        let fields = text::gist(&bulldog_model::delivery::some_of(&unknown), 1_000);
        warnings.push(format!("{file}: Bulldog does not read {fields}"));
    }
    Ok(value.unwrap_or_default())
}

/// Reads a Markdown file's front matter, if it has any, and the text below.
pub fn read_card<T: DeserializeOwned + Default>(
    file: &str,
    markdown: &str,
    warnings: &mut Vec<String>,
) -> Result<(T, Option<String>), Refusal> {
    let clean = front_matter::clean(markdown);
    let (card, body) = match front_matter::split(&clean) {
        Some((yaml, body)) => (read(file, &with_lower_case_keys(yaml), warnings)?, body),
        None if front_matter::is_opened(&clean) => {
            return Err(problem(file, "its front matter has no closing line of ---"));
        }
        None => (T::default(), clean.as_str()),
    };
    Ok((card, as_body(body)))
}

/// A text as it is read from below a card.
pub fn as_body(text: &str) -> Option<String> {
    let plain = front_matter::plain_line_ends(&text.replace('\0', ""));
    Some(plain.trim_start_matches('\n').trim_end().to_owned()).filter(|body| !body.is_empty())
}

fn with_lower_case_keys(yaml: &str) -> String {
    let lower = |line: &str| match line.split_once(':') {
        Some((key, rest)) if key.chars().all(|c| c.is_ascii_alphabetic() || c == '_') => {
            format!("{}:{rest}", key.to_ascii_lowercase())
        }
        _ => line.to_owned(),
    };
    yaml.split_inclusive('\n').map(lower).collect()
}

/// Every value stays on one line, since Paperclip's own parser reads no block scalars.
pub fn write(file: &str, value: &impl Serialize) -> Result<String, Refusal> {
    let options = serde_saphyr::ser_options! {
        prefer_block_scalars: false,
        compact_list_indent: false,
    };
    serde_saphyr::to_string_with_options(value, options).map_err(|error| problem(file, error))
}

pub fn write_card(
    file: &str,
    card: &impl Serialize,
    body: Option<&str>,
) -> Result<String, Refusal> {
    let body = body.map(|text| format!("\n{}\n", text.trim_end())).unwrap_or_default();
    Ok(format!("---\n{}\n---\n{body}", write(file, card)?.trim_end_matches('\n')))
}
