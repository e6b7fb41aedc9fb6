//! The clock and the dice, which a simulation replaces.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

use bulldog_model::time::Timestamp;
use bulldog_store::Tx;
use uuid::Uuid;

pub trait World: Send + Sync + 'static {
    fn now(&self) -> Timestamp;

    /// The one clock by which all nodes judge leases.
    fn shared_now(&self, _tx: &Tx) -> bulldog_store::Result<Timestamp> {
        Ok(self.now())
    }

    /// Later ids sort after earlier ones.
    fn new_id(&self) -> Uuid;
    /// Fit for tokens.
    fn random(&self) -> [u8; 24];
}

/// Its clock follows the database's, so that nodes agree on what is due.
#[derive(Default)]
pub struct RealWorld {
    /// In milliseconds, how far that is ahead of the machine's.
    lead: AtomicI64,
}

impl World for RealWorld {
    fn now(&self) -> Timestamp {
        let own = Timestamp::from(SystemTime::now());
        Timestamp::from_millis(own.millis() + self.lead.load(Ordering::Relaxed))
    }

    fn shared_now(&self, tx: &Tx) -> bulldog_store::Result<Timestamp> {
        let (lead, asked) = (self.lead.load(Ordering::Relaxed), self.now());
        let Some(told) = tx.clock()? else { return Ok(asked) };
        // An answer from between the asking and now shows no error, however long it took.
        let error = told.millis() - told.min(self.now()).max(asked).millis();
        let _ =
            self.lead.compare_exchange(lead, lead + error, Ordering::Relaxed, Ordering::Relaxed);
        Ok(told)
    }

    fn new_id(&self) -> Uuid {
        Uuid::now_v7()
    }

    fn random(&self) -> [u8; 24] {
        rand::random()
    }
}
