//! The parts that pages are made of.

pub mod ansi;
pub mod budget;
pub mod choices;
mod decision;
pub mod diff;
mod field;
mod form;
mod icon;
mod issue;
mod markdown;
mod parts;
mod remedy;
pub mod run;
mod state;
mod words;

pub use bulldog_model::person::MemberRole::{Member, Owner};

pub use self::field::*;
pub use self::icon::Icon;
pub use self::parts::*;
pub use self::state::{State, Tone};
pub use self::words::{capital, cost, label_of, spoken, what_follows};
