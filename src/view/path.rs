//! Next paths and their remedies.

use bulldog_api::wire;

use crate::terminal::{Fields, phrase};

/// One sentence on where the issue stands.
pub fn standing(issue: &wire::Issue) -> String {
    match &issue.next_path {
        Some(path) => path.summary.clone(),
        None => format!("{} is {}.", issue.identifier, phrase::spoken(issue.status)),
    }
}

/// Each remedy's purpose, and the command to copy.
pub fn remedies(remedies: &[wire::Remedy]) -> String {
    let row = |fields: Fields, remedy: &wire::Remedy| fields.with(&remedy.label, &remedy.command);
    remedies.iter().fold(Fields::new(), row).unwrapped().to_string()
}
