//! The outcome of one check, with its remedy.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Check {
    /// What was checked, such as `command` or `sign-in`.
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
    /// What to do about it.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Pass,
    /// It may work, but that cannot be told without a run.
    Warn,
    Fail,
}

impl Check {
    pub fn pass(name: &str, detail: impl ToString) -> Self {
        let (name, detail) = (name.to_owned(), detail.to_string());
        Self { name, status: CheckStatus::Pass, detail, hint: None }
    }

    pub fn warn(name: &str, detail: impl ToString) -> Self {
        Self { status: CheckStatus::Warn, ..Self::pass(name, detail) }
    }

    pub fn fail(name: &str, detail: impl ToString, hint: impl ToString) -> Self {
        Self { status: CheckStatus::Fail, hint: Some(hint.to_string()), ..Self::pass(name, detail) }
    }
}
