//! The parts that pages are made of.

mod form;
mod icon;
mod markdown;
mod parts;
mod remedy;
mod state;
mod words;

pub use bulldog_model::person::MemberRole::{Member, Owner};

pub use self::form::*;
pub use self::icon::Icon;
pub use self::parts::*;
pub use self::state::{State, Tone};
pub use self::words::{capital, cost, spoken};
