//! What can go wrong, sorted by who can put it right.

use std::io;

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::Ending;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Every issue of the project would meet it.
    #[error("{0}")]
    Workspace(String),
    /// The project's URL cannot be fetched, which may well pass.
    #[error("{0}")]
    Unreachable(String),
    /// Only this worktree or branch is at fault.
    #[error("{0}")]
    Worktree(String),
    /// `said` is the program's whole complaint.
    #[error("`{call}` failed: {}", complaint(said))]
    Call { call: String, said: String },
    #[error("Cannot work on the repository's files: {0}")]
    Io(#[from] io::Error),
    /// One of the project's commands could not be started.
    #[error("{}", .0.message)]
    Command(Failure),
    #[error("The work was stopped")]
    Halted,
}

impl Error {
    /// Puts a failed call down to the project. `what` starts the sentence.
    pub(crate) fn of_project(self, what: &str) -> Self {
        match self {
            Self::Call { said, .. } => Self::Workspace(format!("{what}: {}", complaint(&said))),
            other => other,
        }
    }
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Halted => return Self::Stopped,
            Error::Command(failure) => return Self::Failed(failure),
            Error::Workspace(_) | Error::Unreachable(_) => FailureKind::Workspace,
            Error::Worktree(_) => FailureKind::Worktree,
            Error::Call { .. } | Error::Io(_) => FailureKind::Crash,
        };
        Self::Failed(Failure::new(kind, error.to_string()))
    }
}

/// What a program said, on one line and without its advice.
pub(crate) fn complaint(said: &str) -> String {
    let lines: Vec<_> = said.lines().filter(|line| !line.starts_with("hint:")).collect();
    bulldog_model::text::gist(&lines.join(" "), bulldog_model::text::LINE_MAX)
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
