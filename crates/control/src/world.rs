//! The clock and the dice, which a simulation replaces.

use std::time::SystemTime;

use bulldog_model::time::Timestamp;
use uuid::Uuid;

pub trait World: Send + Sync + 'static {
    fn now(&self) -> Timestamp;
    /// Later ids sort after earlier ones.
    fn new_id(&self) -> Uuid;
    /// Fit for tokens.
    fn random(&self) -> [u8; 24];
}

pub struct RealWorld;

impl World for RealWorld {
    fn now(&self) -> Timestamp {
        SystemTime::now().into()
    }

    fn new_id(&self) -> Uuid {
        Uuid::now_v7()
    }

    fn random(&self) -> [u8; 24] {
        rand::random()
    }
}
