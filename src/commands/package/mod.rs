//! `bulldog export` and `bulldog import`.

mod export;
mod files;
mod import;
mod report;

pub use self::{export::Export, import::Import};
