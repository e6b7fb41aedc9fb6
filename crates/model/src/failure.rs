//! The ways in which a run fails, and what each one leads to.

use serde::{Deserialize, Serialize};

use crate::{outage::OutageCause, time::Timestamp, words};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// One sentence that names the cause.
    pub message: String,
    /// When the provider said to try again.
    #[serde(default)]
    pub retry_at: Option<Timestamp>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_at: None }
    }
}

words! {
    pub enum FailureKind {
        /// The provider was overloaded or out of reach.
        Transient,
        /// The account's usage limit is spent.
        Quota,
        /// The tool is not signed in.
        Login,
        /// The agent's command, directory or another of its settings cannot work.
        Configuration,
        /// The project's folder cannot be used.
        Workspace,
        /// The issue's own worktree is missing or broken.
        Worktree,
        /// The agent ended with an error, or was killed.
        Crash,
        /// The agent ran, or stayed silent, past its limit.
        Timeout,
        /// The supervisor died, so how the agent ended is not known.
        Lost,
        /// The tool could not continue the session that it was offered.
        SessionUnusable,
        /// The tool stopped itself at the allowance that it was given.
        AllowanceSpent,
        /// The adapter's type or settings changed after the claim.
        AdapterMismatch,
    }
}

/// What follows a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Spend an attempt, and try again after a back-off.
    Retry,
    /// Start again at once, for free: the cause is already gone.
    Restart,
    /// Spend no attempt, and hold everything that would meet the same cause.
    Hold(OutageCause),
}

impl FailureKind {
    pub fn recovery(self) -> Recovery {
        match self {
            Self::Transient | Self::Crash | Self::Timeout | Self::Lost => Recovery::Retry,
            Self::SessionUnusable | Self::AllowanceSpent | Self::AdapterMismatch => {
                Recovery::Restart
            }
            Self::Quota => Recovery::Hold(OutageCause::Quota),
            Self::Login => Recovery::Hold(OutageCause::Login),
            Self::Configuration => Recovery::Hold(OutageCause::Configuration),
            Self::Worktree => Recovery::Hold(OutageCause::Worktree),
            Self::Workspace => Recovery::Hold(OutageCause::Workspace),
        }
    }
}
