//! The crate against the real git, in repositories whose paths have spaces.

mod bench;
mod clean_up;
mod delivery;
mod looking;
mod set_up;
