//! Where values come from: stdin, a hidden prompt, or a `.env` file. No error shows one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use bulldog_model::{front_matter, secret::VALUE_MAX};
use dotenv::{EnvLoader, EnvSequence};

use crate::error::{Error, Explain, Result};

/// The most bytes that are read from a file or from stdin.
const FILE_MAX: usize = 1 << 20;

pub fn ask(name: &str) -> Result<String> {
    let hint = format!("pipe it in: bulldog secret set {name} < FILE");
    let value = if io::stdin().is_terminal() {
        let prompt = format!("Value of {} (hidden): ", crate::terminal::inert(name));
        rpassword::prompt_password(prompt).explain("cannot read the value", &hint)?
    } else {
        // `echo` and editors end with a line break, which is no part of the value.
        let piped = text(io::stdin(), "stdin")?;
        let line = piped.strip_suffix("\r\n").or(piped.strip_suffix('\n'));
        line.unwrap_or(&piped).to_owned()
    };
    if value.is_empty() {
        return Err(Error::new("no value was given", hint));
    }
    check(name, &value)?;
    Ok(value)
}

/// The variables of a `.env` file, by name. `-` is stdin.
pub fn read_env_file(path: &Path) -> Result<BTreeMap<String, String>> {
    let name = path.display().to_string();
    let content = if name == "-" {
        text(io::stdin(), "stdin")?
    } else {
        text(File::open(path).explain(format!("cannot read {name}"), "check the path")?, &name)?
    };
    parse(&content, &name)
}

fn parse(content: &str, file: &str) -> Result<BTreeMap<String, String>> {
    let content = front_matter::plain_line_ends(content);
    let loader = EnvLoader::with_reader(content.as_bytes()).sequence(EnvSequence::InputOnly);
    let variables = loader.substitution(false).load().map_err(|error| {
        // The library's own message quotes the line.
        let place = match error {
            dotenv::Error::Parse(error, _) => format!("line {} of {file}", error.line()),
            _ => file.to_owned(),
        };
        let hint = "write NAME=value, and close every quote; nothing was stored";
        Error::new(format!("cannot make sense of {place}"), hint)
    })?;
    let checked = |(name, value): (&String, &String)| {
        check(name, value).map(|()| (name.clone(), value.clone()))
    };
    variables.iter().map(checked).collect()
}

fn check(name: &str, value: &str) -> Result {
    let problem = if value.len() > VALUE_MAX {
        format!("is longer than {} KB", VALUE_MAX / 1024)
    } else if value.contains('\0') {
        "holds a NUL character".to_owned()
    } else {
        return Ok(());
    };
    let hint = "a secret must fit in an environment variable; nothing was stored";
    Err(Error::new(format!("the value of {name} {problem}"), hint))
}

pub fn text(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = source.take(FILE_MAX as u64 + 1).read_to_end(&mut bytes);
    read.explain(format!("cannot read {name}"), "check that it is a file")?;
    if bytes.len() > FILE_MAX {
        let message = format!("{name} holds more than {} MB", FILE_MAX >> 20);
        return Err(Error::new(message, "check that it is the right file"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::new(
            format!("{name} is not UTF-8 text"),
            "save it as UTF-8, or encode it in Base64",
        )),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CLEAN: &str =
        "# Keys\nexport A=one # the first\n\nB = 'two $HOME'\nC=\"3\n4\"\nD=p$PATH#5\n";

    #[test]
    fn a_file_as_editors_save_it_reads_as_a_clean_one() {
        let want = [("A", "one"), ("B", "two $HOME"), ("C", "3\n4"), ("D", "p$PATH#5")];
        let want = BTreeMap::from(want.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let wide = [0xfeff].into_iter().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes);
        for saved in [
            CLEAN.trim_end().into(),
            CLEAN.replace('\n', "\r\n").into(),
            CLEAN.replace('\n', "\r").into(),
            CLEAN.replace("\nD=p$PATH#5", " \n \n\tD=p$PATH#5 ").into(),
            format!("\u{feff}{CLEAN}").into(),
            Vec::from_iter(wide),
        ] {
            let content = text(&saved[..], ".env").unwrap();
            assert_eq!(parse(&content, ".env").unwrap(), want, "{saved:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_error_shows_a_value(before in "[A=\"' \n#\\\\]{0,6}", after in "[\"' \n#\\\\]{0,4}") {
            if let Err(error) = parse(&format!("{before}hunter2{after}"), ".env") {
                prop_assert!(!format!("{error:?}").contains("hunter2"), "{:?}", error);
            }
        }
    }
}
