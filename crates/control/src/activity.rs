//! Reading the event log.

use bulldog_model::{event::Event, id::RunId};

use crate::{ActivityFilter, Page, Paged, Query, Result};

/// Newest first.
pub fn list(q: &Query<'_>, filter: &ActivityFilter, page: Page) -> Result<Paged<Event>> {
    Ok(q.tx.activity(q.company.id, filter, page)?)
}

/// Where a live stream that wants no history starts.
pub fn last_seq(q: &Query<'_>) -> Result<u64> {
    Ok(q.tx.last_event_seq(q.company.id)?)
}

/// The company's events after number `seq`, oldest first.
pub fn after(q: &Query<'_>, seq: u64, page: Page) -> Result<Paged<Event>> {
    Ok(q.tx.events_after(q.company.id, None, seq, page)?)
}

/// One run's events after number `seq`, oldest first. Each has a `message` in its details.
pub fn of_run(q: &Query<'_>, run: RunId, seq: u64, page: Page) -> Result<Paged<Event>> {
    Ok(q.tx.events_after(q.company.id, Some(run.0), seq, page)?)
}
