//! Every query that is more than finding, inserting, updating or deleting one record.
//!
//! Conditions that a partial index depends on, such as `status = 'queued'`, are written out and
//! never passed as parameters, because neither planner would use the index otherwise.

mod access;
mod agents;
mod budgets;
mod channels;
mod companies;
mod costs;
mod decisions;
mod events;
mod issue_parts;
mod issues;
mod library;
mod nodes;
mod paths;
mod people;
mod plugins;
mod projects;
mod retention;
mod routines;
mod runs;
mod search;
mod spend;
mod sums;
mod trees;
mod wakeups;

pub use self::access::Remembered;
pub use self::costs::CostFilter;
pub use self::events::ActivityFilter;
pub use self::issues::{IssueFilter, IssueGroup, IssueOrder};
pub use self::retention::Horizon;
pub use self::runs::{RunFilter, Startable};
pub use self::wakeups::Due;
