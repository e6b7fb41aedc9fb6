//! What must hold of any package at all. The tests try seeded cases, and `scripts/fuzz` many more.
//!
//! An input is the package's files in one text, each below a line of `=== PATH`.

use std::{fs, path::Path};

use bulldog_model::bundle::{self, File, Files};

use crate::{Reading, read, write};

const HEAD: &str = "\n=== ";
const SEEDS: [&str; 3] =
    ["conformance/samples/paperclip-export", "examples/research-desk", "examples/software-team"];

/// Panics if a property is broken.
pub fn check_import(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let entries = input.split(HEAD).skip(1).filter_map(|entry| entry.split_once('\n'));
    let files = entries.map(|(path, text)| (path.to_owned(), File::text(text.to_owned())));
    let package = match read(files.collect()) {
        Ok(reading) => reading.package,
        Err(refusal) => {
            let message = refusal.to_string();
            assert!(message.chars().count() < 1_000, "a refusal is short: {message}");
            return;
        }
    };
    let exported = write(&package).expect("what was read can be written");
    for path in exported.keys() {
        assert!(bundle::is_plain_path(path), "an export stays in its folder: {path:?}");
    }
    let again = read(on_windows(exported));
    assert_eq!(again, Ok(Reading { package, warnings: Vec::new() }), "an export reads the same");
}

/// As git checks the YAML out there, in a folder of its own and with no file executable.
fn on_windows(files: Files) -> Files {
    let save = |(path, mut file): (String, File)| {
        if path.ends_with(".yaml") && !file.base64 {
            file.content = file.content.replace('\n', "\r\n");
        }
        (format!("main/{path}"), File { executable: false, ..file })
    };
    files.into_iter().map(save).collect()
}

pub fn seeds() -> Vec<Vec<u8>> {
    fn entries(root: &Path, path: &Path) -> String {
        let Ok(folder) = fs::read_dir(path) else {
            let name = path.strip_prefix(root).unwrap().display();
            return format!("{HEAD}{name}\n{}", fs::read_to_string(path).unwrap());
        };
        let mut inside: Vec<_> = folder.map(|it| entries(root, &it.unwrap().path())).collect();
        inside.sort();
        inside.concat()
    }
    let roots = SEEDS.map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(it));
    roots.map(|root| entries(&root, &root).into_bytes()).into()
}

/// Puts something awkward in place of one line's value, or of a part of its path. `dice` chooses.
pub fn twist(input: &[u8], mut dice: usize) -> Vec<u8> {
    let mut roll = |sides: usize| {
        let side = dice % sides;
        dice /= sides;
        side
    };
    let long = "é ".repeat(101);
    let values = [
        "",
        " ",
        "~",
        "..",
        "no",
        "007",
        ".nan",
        "1e400",
        "[]",
        "{a: {}}",
        "\"\"",
        "\" a\\r\\n\\0\"",
        "\"\\ufeff\\n---\\n\"",
        "\"a/../b\"",
        "İß",
        "e\u{301}",
        &long,
    ];
    let mut lines: Vec<_> = String::from_utf8_lossy(input).split('\n').map(String::from).collect();
    let (at, value) = (roll(lines.len()), values[roll(values.len())]);
    if let Some(path) = lines[at].strip_prefix(&HEAD[1..]) {
        let mut parts: Vec<_> = path.split('/').collect();
        let part = roll(parts.len());
        parts[part] = value;
        lines[at] = format!("{}{}", &HEAD[1..], parts.join("/"));
    } else if let Some((key, _)) = lines[at].split_once(": ") {
        lines[at] = format!("{key}: {value}");
    } else {
        lines.remove(at);
    }
    lines.join("\n").into_bytes()
}
