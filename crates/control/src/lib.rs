//! Bulldog's commands and queries: load facts, ask the model, write, settle.
//!
//! A command is a plain function of a [`Command`], and a query of a [`Query`]. [`Control`] runs
//! them in a transaction, for a caller whose [`Credential`] it checks in that same transaction:
//!
//! ```text
//! control.command(credential, IssueRef::from("ACM-12"), halt::stop).await
//! ```

mod access;
pub mod activity;
pub mod agent;
pub mod approval;
pub mod attachment;
pub mod attention;
pub mod audit;
mod brief;
pub mod budget;
mod bundle;
pub mod channel;
pub mod checkout;
pub mod comment;
pub mod company;
mod context;
mod control;
pub mod conversation;
pub mod costs;
pub mod dashboard;
pub mod decision;
pub mod delivery;
pub mod dispatch;
pub mod document;
pub mod explain;
mod finalize;
mod gate;
pub mod goal;
pub mod halt;
mod idempotency;
pub mod interaction;
pub mod issue;
pub mod label;
pub mod lifecycle;
mod lock;
mod lookup;
pub mod monitor;
pub mod node;
pub mod outage;
pub mod package;
mod pending;
pub mod people;
mod place;
pub mod plugin;
mod prepare;
pub mod price;
pub mod project;
mod relation;
pub mod remedy;
pub mod remote;
pub mod retention;
mod review;
pub mod routine;
pub mod run;
pub mod secret;
mod session;
mod settle;
mod signals;
pub mod skill;
pub mod spend;
mod standby;
mod target;
pub mod timeline;
mod timer;
pub mod tree_hold;
pub mod vitals;
pub mod wakeup;
pub mod why;
pub mod work_product;
pub mod worktree;
mod world;

use bulldog_model::refusal::Refusal;
pub use bulldog_store::{
    ActivityFilter, IssueFilter, IssueGroup, IssueOrder, Location, Page, Paged, RunFilter, copy,
};
pub use bulldog_store::{Error as StoreError, VERSION as FORMAT};

pub use self::access::{Credential, new_board_token};
pub use self::context::{Command, Instance, Query};
pub use self::control::{Config, Control};
pub use self::idempotency::{Idempotency, Once};
pub use self::lookup::Lookup;
pub use self::pending::Pending;
pub use self::signals::{OutputFrame, Printed, Signals};
pub use self::standby::Standby;
pub use self::target::{AgentRef, IssueRef, Me, Named, ProjectRef, Target};
pub use self::world::{RealWorld, World};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request was wrong or cannot be granted. Nothing was stored.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The fault is the server's. The same request may succeed later.
    #[error(transparent)]
    Store(#[from] bulldog_store::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A field of a change that can be cleared: `None` leaves it alone, and `Some(None)` clears it.
pub type Clearable<T> = Option<Option<T>>;

/// Sets `field` if the change names it.
fn set<T>(field: &mut T, change: Option<T>) {
    if let Some(value) = change {
        *field = value;
    }
}

/// Sets `field` if the change names it and `check` accepts it.
fn set_checked<T, U, E>(
    field: &mut U,
    change: Option<T>,
    check: impl FnOnce(T) -> Result<U, E>,
) -> Result<(), E> {
    change.map(check).transpose().map(|checked| set(field, checked))
}
