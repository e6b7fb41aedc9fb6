//! Records in the form in which a person reads them.

pub mod agent;
pub mod check;
pub mod decision;
pub mod delivery;
pub mod diff;
pub mod file;
pub mod issue;
pub mod path;
pub mod project;
pub mod routine;
pub mod run;
pub mod transcript;
