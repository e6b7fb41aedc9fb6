//! Approvals, interactions and review stages, seen as one: what is asked, and a decision on it.

mod make;
mod outcome;
mod view;

pub use self::make::{Verdict, make};
pub(crate) use self::outcome::{deliver, release};
pub use self::view::{RequestView, find, get, history, open};
