//! Every call of `git` and `gh`. Everything here blocks, and knows no database.
//!
//! A [`Site`] sets up and delivers an issue's work, a [`Survey`] tells what a run did to its work
//! tree, [`diff`] shows an issue's work, and [`folder`] answers the command line's questions.

mod call;
mod diff;
mod error;
mod fixtures;
pub mod folder;
mod forge;
mod history;
mod leftovers;
mod proposal;
mod repository;
mod site;
mod status;
mod submodule;
mod survey;
mod tree;

pub use call::{CREDENTIALS, Git, Halt};
pub use diff::{Diff, FileChange, FileStatus, diff};
pub use error::{Error, Result};
pub use proposal::usual_policy;
pub use repository::without_password;
pub use site::{Foreman, Handover, Setback, Site};
pub use survey::{Snapshot, Survey};
pub use tree::pointer;
