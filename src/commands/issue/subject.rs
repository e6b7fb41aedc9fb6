//! The issue that a command is about: the one named first, or else the run's own.

use std::str::FromStr;

use clap::Args;

use crate::client::IssueRef;
use crate::error::{Error, Result};
use crate::input::{self, Text};

#[derive(Args)]
pub struct Key {
    /// The issue [default: the one for which this run was woken]
    key: Option<IssueRef>,
}

impl Key {
    pub fn issue(self) -> Result<IssueRef> {
        self.key.map_or_else(own_issue, Ok)
    }
}

/// `[KEY] [TEXT]`. A lone word is the key if it has a key's form.
#[derive(Args)]
pub struct KeyAndText {
    /// The issue [default: the one for which this run was woken]
    #[arg(allow_hyphen_values = true)]
    key: Option<Text>,
    /// What to say; `-` reads it from stdin
    #[arg(allow_hyphen_values = true)]
    text: Option<Text>,
}

impl KeyAndText {
    pub fn read(self) -> Result<(IssueRef, Option<String>)> {
        let (issue, [text]) = split([self.key, self.text], is_key)?;
        Ok((issue, input::read_optional(text)?))
    }
}

pub fn is_key(word: &str) -> bool {
    IssueRef::from_str(word).is_ok()
}

/// Takes the key off the front of the words. It is there if every place is filled, or if
/// `starts_with_key` says so of the first word.
pub fn split<const ALL: usize, const REST: usize>(
    words: [Option<Text>; ALL],
    starts_with_key: impl FnOnce(&str) -> bool,
) -> Result<(IssueRef, [Option<Text>; REST])> {
    let full = words.iter().all(Option::is_some);
    let mut words = words.into_iter().flatten().peekable();
    let issue = match words.next_if(|first| full || starts_with_key(first.as_typed())) {
        Some(key) => parse(key.as_typed())?,
        None => own_issue()?,
    };
    Ok((issue, std::array::from_fn(|_| words.next())))
}

fn parse(key: &str) -> Result<IssueRef> {
    key.parse().map_err(|_| {
        let hint = "put the key first, as in ACM-12, and a text of several words in quotes";
        Error::new(format!("{:?} is not an issue's key", bulldog_model::text::gist(key, 60)), hint)
    })
}

pub fn own_issue() -> Result<IssueRef> {
    let own = std::env::var("PAPERCLIP_TASK_ID").ok().and_then(|id| id.parse().ok());
    own.ok_or_else(|| {
        Error::new("no issue was named", "put its key first; `bulldog issue list` shows the keys")
    })
}
