//! Issues.

pub mod blocker;
mod change;
mod create;
pub mod graph;
pub(crate) mod transition;
mod update;
mod view;

pub use self::change::IssueChange;
pub(crate) use self::change::check_recipient;
pub(crate) use self::create::file;
pub use self::create::{ChildOptions, create, create_child};
pub use self::update::{Finished, IssueUpdate, Updated, delete, finish, update};
pub(crate) use self::view::ancestors;
pub use self::view::{
    HeartbeatContext, InboxEntry, IssueDetail, IssueView, child_progress, count, detail, get,
    heartbeat_context, inbox, list,
};
