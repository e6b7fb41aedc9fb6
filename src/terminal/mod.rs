//! The only code that writes to the terminal: data to stdout, remarks to stderr.
//!
//! Much of what is printed was written by agents, so all of it is made inert on the way out.

mod inert;
pub mod phrase;
mod table;

use std::io::{self, ErrorKind, IsTerminal, Write};

use anstream::AutoStream;
use anstyle::AnsiColor;
use serde::Serialize;

pub use self::inert::{escaped, inert};
pub use self::table::{Fields, Table};
use crate::error::{Error, Explain, Result};

/// Emphasis only: the words say the same without it.
#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Heading,
    Faint,
    Good,
    Bad,
    Added,
    Removed,
}

impl Style {
    fn paint(self, text: &str) -> String {
        let plain = anstyle::Style::new();
        let style = match self {
            Self::Plain => plain,
            Self::Heading => plain.bold(),
            Self::Faint => plain.dimmed(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Added => AnsiColor::Green.on_default(),
            Self::Removed => AnsiColor::Red.on_default(),
        };
        format!("{style}{}{style:#}\n", inert(text))
    }
}

pub fn print(text: impl AsRef<str>) -> Result {
    print_in(Style::Plain, text)
}

pub fn print_in(style: Style, text: impl AsRef<str>) -> Result {
    write(&style.paint(text.as_ref()))
}

/// Prints a titled part after a blank line, or nothing if the body is empty.
pub fn section(title: &str, body: impl ToString) -> Result {
    let body = body.to_string();
    if body.is_empty() {
        return Ok(());
    }
    print_in(Style::Heading, format!("\n{title}"))?;
    print(indent(&body))
}

pub fn remark(text: impl AsRef<str>) {
    remark_in(Style::Plain, text);
}

pub fn remark_in(style: Style, text: impl AsRef<str>) {
    // With stderr gone there is nowhere left to complain.
    let _ = AutoStream::auto(io::stderr()).write_all(style.paint(text.as_ref()).as_bytes());
}

pub fn indent(text: &str) -> String {
    let line = |line: &str| if line.is_empty() { String::new() } else { format!("  {line}") };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Whether answers are for a person or for a script.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    /// Prints the record as JSON, or else lets `describe` print it for a person.
    pub fn show<T: Serialize>(self, record: &T, describe: impl FnOnce(&T) -> Result) -> Result {
        match self {
            Self::Text => describe(record),
            Self::Json => write_json(serde_json::to_string_pretty(record)),
        }
    }

    /// Answers a change with its record, or with one sentence.
    pub fn confirm(self, record: &impl Serialize, sentence: impl AsRef<str>) -> Result {
        self.show(record, |_| print(sentence))
    }
}

/// Prints one record of a stream.
pub fn print_json_line(record: &impl Serialize) -> Result {
    write_json(serde_json::to_string(record))
}

fn write_json(json: serde_json::Result<String>) -> Result {
    let json = json.explain("cannot write the answer as JSON", "run it without `--json`")?;
    write(&(escaped(&json) + "\n"))
}

/// Gives a pipe or a file the exact bytes, and lets `describe` print them for a terminal.
pub fn print_exactly(bytes: &[u8], describe: impl FnOnce() -> Result) -> Result {
    let mut stdout = io::stdout();
    if stdout.is_terminal() {
        return describe();
    }
    written(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

fn write(text: &str) -> Result {
    written(AutoStream::auto(io::stdout()).write_all(text.as_bytes()))
}

fn written(outcome: io::Result<()>) -> Result {
    match outcome {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Error::PipeClosed),
        other => other.explain("cannot write to stdout", "check where the output is sent"),
    }
}
