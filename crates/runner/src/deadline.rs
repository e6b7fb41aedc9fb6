//! The node's lease, as its supervisors see it: one file that the server rewrites at each renewal.
//!
//! A supervisor may be older than its server, so fields are only ever added, with defaults.

use std::{fs, io, path::Path, time::Duration};

use bulldog_model::node::Lease;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use crate::{mailbox::write_whole, os};

/// The shortest lease leaves more than this between the kill and its own end.
const GLANCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deadline {
    pub term: u64,
    /// Absent on a node that is alone.
    pub limits: Option<Limits>,
}

/// In [`os::uptime`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub stop_at: Duration,
    pub kill_at: Duration,
}

impl Limits {
    /// `asked` is from before the renewal was sent, and so before the database began the lease.
    pub fn from(asked: Duration, lease: Lease) -> Self {
        Self { stop_at: asked + lease.stop_after(), kill_at: asked + lease.kill_after() }
    }
}

impl Deadline {
    pub fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub fn write(&self, file: &Path) -> io::Result<()> {
        write_whole(file, self)
    }

    /// How long a run of this term has until `limit`. `None` is for ever.
    pub fn left(
        &self,
        term: u64,
        limit: fn(Limits) -> Duration,
        now: Duration,
    ) -> Option<Duration> {
        if self.term > term {
            return Some(Duration::ZERO);
        }
        self.limits.map(|limits| limit(limits).saturating_sub(now))
    }
}

/// Resolves when a run of this term reaches `limit`. It holds no timer for long, since timers
/// stand still while the machine sleeps.
pub async fn reached(file: &Path, term: u64, limit: fn(Limits) -> Duration) {
    let mut known = None;
    loop {
        known = Deadline::read(file).or(known);
        match known.and_then(|it| it.left(term, limit, os::uptime())) {
            Some(Duration::ZERO) => return,
            left => sleep(left.map_or(GLANCE, |left| left.min(GLANCE))).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renewal_in_a_later_term_does_not_save_an_earlier_run() {
        let (now, lease) = (Duration::from_secs(1_000), Lease(Duration::from_secs(60)));
        let left = |term, limits| Deadline { term, limits }.left(7, |it| it.stop_at, now);
        assert_eq!(left(7, None), None);
        assert_eq!(left(7, Some(Limits::from(now, lease))), Some(Duration::from_secs(40)));
        assert_eq!(left(7, Some(Limits::from(now - lease.0, lease))), Some(Duration::ZERO));
        assert_eq!(left(8, Some(Limits::from(now, lease))), Some(Duration::ZERO));
        assert_eq!(left(8, None), Some(Duration::ZERO));
    }
}
