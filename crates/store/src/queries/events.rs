//! The event log.

use bulldog_model::event::{EntityKind, Event};
use bulldog_model::id::{AgentId, CompanyId};
use uuid::Uuid;

use crate::{Page, Paged, Result, Tx, tx::Conditions};

#[derive(Clone, Copy, Debug, Default)]
pub struct ActivityFilter {
    /// Unset leaves out the events of runs, wakeups and notices.
    pub entity_kind: Option<EntityKind>,
    pub entity_id: Option<Uuid>,
    pub agent: Option<AgentId>,
}

impl Tx {
    pub fn last_event_seq(&self, company: CompanyId) -> Result<u64> {
        Ok(self
            .value("SELECT MAX(seq) FROM events WHERE company_id = ?1", &[&company])?
            .unwrap_or(0))
    }

    pub fn event_count(&self, company: CompanyId) -> Result<u32> {
        self.count("events WHERE company_id = ?1", &[&company])
    }

    /// Oldest first: the company's events, or those of one record.
    pub fn events_after(
        &self,
        company: CompanyId,
        entity: Option<Uuid>,
        seq: u64,
        page: Page,
    ) -> Result<Paged<Event>> {
        let mut only = in_scope(&company, &entity);
        only.with("seq > ?", &seq);
        self.page(&only.sql("seq"), &only.params, page)
    }

    /// Newest first.
    pub fn activity(
        &self,
        company: CompanyId,
        filter: &ActivityFilter,
        page: Page,
    ) -> Result<Paged<Event>> {
        let mut only = in_scope(&company, &filter.entity_id);
        match &filter.entity_kind {
            Some(kind) => only.with("entity_kind = ?", kind),
            None => only.plain("entity_kind NOT IN ('run', 'wakeup', 'notice')"),
        }
        only.with_some("agent_id = ?", &filter.agent);
        self.page(&only.sql("seq DESC"), &only.params, page)
    }
}

fn in_scope<'a>(company: &'a CompanyId, entity: &'a Option<Uuid>) -> Conditions<'a> {
    let mut only = Conditions::default();
    // Wrapping the column keeps the planner on the record's short history, off the company's.
    only.with(
        if entity.is_some() { "COALESCE(company_id, NULL) = ?" } else { "company_id = ?" },
        company,
    );
    only.with_some("entity_id = ?", entity);
    only
}
