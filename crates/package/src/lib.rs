//! A company as a folder of files, in the `agentcompanies/v1` format. Nothing here does I/O.
//!
//! A record has up to three parts, by the file that holds them: the `card` is the front matter of
//! its Markdown file, the `setup` is its entry in `.paperclip.yaml`, and the `extra` is its entry
//! in `.bulldog.yaml`, which has what the format lacks. Records name each other by slug.

/// Declares parts of a file. Any field may be left out or blank, and one that is empty is not written.
macro_rules! parts {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $value:ty,)* }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {$(
            $(#[$field_meta])*
            #[serde(deserialize_with = "crate::field::Field::read")]
            #[serde(skip_serializing_if = "crate::is_empty")]
            pub $field: $value,
        )*}

        impl crate::field::Field for $name {}
    )*};
}

mod agent;
mod company;
mod entries;
mod field;
mod project;
#[cfg(any(test, feature = "fuzz"))]
pub mod properties;
mod read;
pub mod report;
mod selection;
mod sidecar;
mod task;
#[cfg(test)]
mod tests;
mod tree;
mod write;
mod yaml;

use bulldog_model::{refusal::Refusal, text};
use unicode_normalization::UnicodeNormalization;

pub use self::read::{Reading, read};
pub use self::selection::{Collision, Include};
pub use self::tree::{BYTES_MAX, DEPTH_MAX, FILES_MAX, as_saved, check_size, is_litter};
pub use self::write::write;
pub use self::{agent::*, company::*, project::*, task::*};

pub const COMPANY_FILE: &str = "COMPANY.md";
pub const PAPERCLIP_FILE: &str = ".paperclip.yaml";
pub const BULLDOG_FILE: &str = ".bulldog.yaml";
const SCHEMA: &str = "agentcompanies/v1";

/// In place of an agent's slug, the person who imports the package.
pub const IMPORTER: &str = "me";

parts! {
    pub struct Package {
        pub company: Company,
        pub goals: Vec<Goal>,
        pub labels: Vec<Label>,
        pub skills: Vec<Skill>,
        pub agents: Vec<Agent>,
        pub projects: Vec<Project>,
        pub tasks: Vec<Task>,
        pub routines: Vec<Routine>,
    }
}

/// The form in which folders and references are compared: `Zoë`, however typed, is `zoë`.
pub fn slug(name: &str) -> String {
    // A long one may be cut right after a hyphen.
    text::slug(&composed(name)).trim_end_matches('-').to_owned()
}

/// The form in which paths and titles are compared.
pub fn folded(text: &str) -> String {
    composed(text).to_lowercase()
}

/// An enum's word as people type it: `In progress` is `in_progress`.
pub fn as_word(typed: &str) -> String {
    typed.trim().to_lowercase().replace([' ', '-'], "_")
}

/// macOS stores an accent apart from its letter, and nearly everything else joins them.
fn composed(text: &str) -> String {
    text.nfc().collect()
}

pub fn problem(file: &str, problem: impl ToString) -> Refusal {
    Refusal::BadPackage {
        file: text::gist(file, 300),
        problem: text::gist(&problem.to_string(), 500),
    }
}

fn is_empty<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
