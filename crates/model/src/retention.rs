//! How long things are kept, and what outlasts that.

use std::time::Duration;

use uuid::Uuid;

use crate::event::{Action, EntityKind};
use crate::{time::DAY, words};

/// `None` is for ever.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retention {
    /// Runs' logs, transcripts and briefings.
    pub logs: Option<Duration>,
    pub events: Option<Duration>,
    pub idempotency_keys: Option<Duration>,
}

impl Default for Retention {
    fn default() -> Self {
        Self { logs: Some(90 * DAY), events: Some(365 * DAY), idempotency_keys: Some(7 * DAY) }
    }
}

impl Retention {
    /// The time between two looks for what has expired.
    pub fn period(&self) -> Duration {
        let spans = [self.logs, self.events, self.idempotency_keys].into_iter().flatten();
        spans.fold(DAY / 24, Duration::min)
    }
}

/// Whether an event is about money or a decision, and so never expires.
pub fn is_kept(action: Action) -> bool {
    use Action::*;
    matches!(action.entity_kind(), EntityKind::Company | EntityKind::Budget | EntityKind::Approval)
        || matches!(
            action,
            InteractionCreated
                | InteractionResolved
                | ReviewRequested
                | ReviewDecided
                | MergeRequested
                | ApprovalLinked
                | IssueMoved
                | WorkGivenUp
        )
}

words! {
    pub enum FileKind { Log, Attachment }
}

/// A file whose record is gone or expired, and of which one node has yet to remove its copy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Discard {
    pub kind: FileKind,
    /// The run's, or the attachment's.
    pub id: Uuid,
}
