//! What a user supplies beyond plain flags: long texts, folders and variables.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use bulldog_model::text::PROSE_MAX;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::error::{Error, Explain, Result};

/// Words on the command line, or `-` for all of stdin.
#[derive(Clone, Debug, PartialEq)]
pub struct Text(String);

impl FromStr for Text {
    type Err = &'static str;

    /// A text may begin with a dash, as a list does. A misspelt option must not pass for one.
    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let name = word.split('=').next().unwrap_or(word);
        let is_option = name.starts_with('-')
            && name.trim_start_matches('-').starts_with(char::is_alphabetic)
            && !name.contains(char::is_whitespace);
        if is_option { Err("there is no such option") } else { Ok(Self(word.to_owned())) }
    }
}

impl Text {
    pub fn as_typed(&self) -> &str {
        &self.0
    }

    pub fn read(self) -> Result<String> {
        if self.0 == "-" { stdin() } else { Ok(self.0) }
    }

    /// With the words that followed it, for a text that was typed without quotes.
    pub fn read_with(self, more: Vec<String>) -> Result<String> {
        Ok([vec![self.read()?], more].concat().join(" "))
    }
}

pub fn stdin() -> Result<String> {
    let most_bytes = PROSE_MAX * char::MAX_LEN_UTF8;
    let mut bytes = Vec::new();
    let read = io::stdin().take(most_bytes as u64 + 1).read_to_end(&mut bytes);
    read.explain("cannot read stdin", "give the text as an argument")?;
    if bytes.len() > most_bytes {
        let message = format!("stdin holds more than {PROSE_MAX} characters");
        return Err(Error::new(message, "put it in a file, and name that file in the text"));
    }
    String::from_utf8(bytes).explain("stdin is not text", "give it as UTF-8")
}

pub fn read_optional(text: Option<Text>) -> Result<Option<String>> {
    text.map(Text::read).transpose()
}

/// An existing folder, with links resolved.
pub fn folder(path: &str) -> Result<String, String> {
    let real = Path::new(path).canonicalize().map_err(|error| error.to_string())?;
    if !real.is_dir() {
        return Err("not a folder".to_owned());
    }
    real.into_os_string().into_string().map_err(|_| "its path is not UTF-8".to_owned())
}

/// A path in full. An empty one, which clears a setting, stays empty.
pub fn path_or_empty(path: &str) -> Result<String, String> {
    if path.is_empty() {
        return Ok(String::new());
    }
    let full = std::path::absolute(path).map_err(|error| error.to_string())?;
    full.into_os_string().into_string().map_err(|_| "its path is not UTF-8".to_owned())
}

/// The values of an option that replaces a list, if it was given. `''` stands for none.
pub fn new_list(values: &[String]) -> Option<Vec<String>> {
    (!values.is_empty()).then(|| values.iter().filter(|it| !it.is_empty()).cloned().collect())
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().explain("cannot read the current folder", "`cd` to one that exists")
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// One of the model's words, which are then listed in the help and in completions.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantArray + FromStr<Err = strum::ParseError> + Into<&'static str>,
    T: Copy + Send + Sync + 'static,
{
    let words = T::VARIANTS.iter().map(|word| Into::<&str>::into(*word));
    PossibleValuesParser::new(words).try_map(|word| word.to_ascii_lowercase().parse::<T>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_text_and_a_misspelt_option_is_not() {
        for text in ["-", "- one\n- two", "--force is no longer needed", "-1", "---"] {
            assert!(text.parse::<Text>().is_ok(), "{text}");
        }
        for option in ["--reopn", "-x", "--messge=all is well"] {
            assert!(option.parse::<Text>().is_err(), "{option}");
        }
    }
}
