//! The ways in which a command ends early. Every failure carries a hint.

use std::error::Error as Cause;
use std::process::ExitCode;

use bulldog_api::wire;

use crate::interrupt;
use crate::terminal::{self, Style};

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    Failed {
        message: String,
        hint: String,
    },
    /// A name matches no record.
    Missing {
        message: String,
        hint: String,
    },
    /// The server understood the request and turned it down.
    Refused(Box<wire::Error>),
    /// The command has printed its answer, and the answer is bad news.
    Unsuccessful,
    Interrupted,
    /// Nobody is reading stdout any more.
    PipeClosed,
}

impl Error {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Failed { message: message.into(), hint: hint.into() }
    }

    pub fn missing(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Missing { message: message.into(), hint: hint.into() }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Missing { .. }) || self.refusal("not_found").is_some()
    }

    pub fn refusal(&self, code: &str) -> Option<&wire::Error> {
        match self {
            Self::Refused(refusal) if refusal.code == code => Some(refusal),
            _ => None,
        }
    }

    /// The cause and the hint, if it has anything to say.
    pub fn into_words(self) -> Option<(String, String)> {
        match self {
            Self::Failed { message, hint } | Self::Missing { message, hint } => {
                Some((message, hint))
            }
            Self::Refused(refusal) => Some((refusal.error, refusal.hint)),
            Self::Unsuccessful | Self::Interrupted | Self::PipeClosed => None,
        }
    }

    /// Prints the error, and gives the status with which to exit.
    pub fn report(self) -> ExitCode {
        // Ctrl-C also reaches a command's children, and their deaths are no news.
        let error = if interrupt::is_pending() { Self::Interrupted } else { self };
        let status = match error {
            // What a shell reports for a program that SIGINT or SIGPIPE ended.
            Self::Interrupted => ExitCode::from(130),
            Self::PipeClosed => ExitCode::from(141),
            _ => ExitCode::FAILURE,
        };
        if let Some((message, hint)) = error.into_words() {
            terminal::remark_in(Style::Bad, format!("error: {message}"));
            terminal::remark(format!("hint: {hint}"));
        }
        status
    }
}

/// For a command that has printed its answer, whether that is good news or bad.
pub fn succeed_if(good: bool) -> Result {
    if good { Ok(()) } else { Err(Error::Unsuccessful) }
}

pub trait Explain<T> {
    /// Says what could not be done, followed by the causes, and what to do about it.
    fn explain(self, failure: impl AsRef<str>, hint: impl Into<String>) -> Result<T>;
}

impl<T, E: Cause> Explain<T> for Result<T, E> {
    fn explain(self, failure: impl AsRef<str>, hint: impl Into<String>) -> Result<T> {
        self.map_err(|cause| Error::new(with_causes(failure.as_ref(), &cause), hint))
    }
}

/// Many errors repeat their source in their own text, so each cause is given only once.
fn with_causes(failure: &str, first: &dyn Cause) -> String {
    let causes = std::iter::successors(Some(first), |&cause| cause.source());
    causes.map(ToString::to_string).fold(failure.to_owned(), |message, cause| {
        if message.contains(&cause) { message } else { format!("{message}: {cause}") }
    })
}
