//! Removing what has expired.

use bulldog_model::id::{CompanyId, RunId};
use bulldog_model::retention::Discard;
use bulldog_model::{event::Event, run::Run, time::Timestamp};

use crate::{Result, Tx};

/// How far retention has gone through a company's events.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Horizon {
    pub through: u64,
    pub removed: u64,
}

impl Tx {
    pub fn horizon(&self, company: CompanyId) -> Result<Horizon> {
        let sql = "SELECT through, removed FROM event_horizons WHERE company_id = ?1";
        let mut found = self.rows(sql, &[&company], |row| {
            Ok(Horizon { through: row.take()?, removed: row.take()? })
        })?;
        Ok(found.pop().unwrap_or_default())
    }

    pub fn set_horizon(&self, company: CompanyId, horizon: Horizon) -> Result<()> {
        self.execute(
            "INSERT INTO event_horizons (company_id, through, removed) VALUES (?1, ?2, ?3)
             ON CONFLICT (company_id) DO UPDATE SET through = ?2, removed = ?3",
            &[&company, &horizon.through, &horizon.removed],
        )
    }

    pub fn delete_event(&self, event: &Event) -> Result<()> {
        let sql = "DELETE FROM events WHERE company_id = ?1 AND seq = ?2";
        self.execute(sql, &[&event.company_id, &event.seq])
    }

    pub fn runs_with_logs_from_before(
        &self,
        company: CompanyId,
        moment: Timestamp,
        limit: u32,
    ) -> Result<Vec<Run>> {
        let rest = "WHERE company_id = ?1 AND log_kept_since < ?2 LIMIT ?3";
        self.select(rest, &[&company, &moment, &limit])
    }

    pub fn delete_brief(&self, run: RunId) -> Result<()> {
        self.execute("DELETE FROM run_briefs WHERE run_id = ?1", &[&run])
    }

    /// Any node may have a copy, so each is told.
    pub fn discard(&self, Discard { kind, id }: Discard) -> Result<()> {
        self.execute(
            "INSERT INTO discards (node, id, kind) SELECT name, ?1, ?2 FROM nodes WHERE TRUE
             ON CONFLICT DO NOTHING",
            &[&id, &kind],
        )
    }

    pub fn discards_for(&self, node: &str, limit: u32) -> Result<Vec<Discard>> {
        let sql = "SELECT kind, id FROM discards WHERE node = ?1 LIMIT ?2";
        self.rows(sql, &[&node, &limit], |row| Ok(Discard { kind: row.take()?, id: row.take()? }))
    }

    pub fn delete_discard(&self, node: &str, discard: Discard) -> Result<()> {
        self.execute("DELETE FROM discards WHERE node = ?1 AND id = ?2", &[&node, &discard.id])
    }
}
