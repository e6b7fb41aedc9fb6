//! Nodes: the servers that share one database, and the leases by which they hold their runs.

use std::time::Duration;

use crate::{refusal::Refusal, time::Timestamp, words};

const NAME_MAX: usize = 63;
const LABELS_MAX: usize = 32;

words! {
    #[derive(Default)]
    pub enum NodeRole {
        /// Serves the API and the board, and runs no agent.
        Api,
        /// Runs agents. It serves the API, which they call, and no board.
        Worker,
        #[default] All,
    }
}

words! {
    /// `silent` is past its lease, and `gone` has been found so and has lost its runs.
    pub enum NodeStatus { Up, Draining, Silent, Gone }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub role: NodeRole,
    pub labels: Vec<String>,
    pub capacity: u32,
    /// Where the other nodes reach it.
    pub url: String,
    pub version: String,
    /// Of the key in its home, which tells it from another home with its name.
    pub key_hash: String,
    pub draining: bool,
    /// Goes up when it comes back from being gone. A run of an earlier term must not go on.
    pub term: u64,
    /// Its supervisors have their deadline. Until then nobody may take its runs.
    pub bound: bool,
    pub gone: bool,
    /// These two are by the database's clock.
    pub renewed_at: Timestamp,
    pub expires_at: Timestamp,
}

impl Node {
    pub fn takes_runs(&self) -> bool {
        self.role != NodeRole::Api && !self.draining && !self.gone
    }

    pub fn has(&self, labels: &[String]) -> bool {
        labels.iter().all(|label| self.labels.contains(label))
    }

    pub fn status(&self, now: Timestamp) -> NodeStatus {
        match self {
            Self { gone: true, .. } => NodeStatus::Gone,
            _ if self.expires_at < now => NodeStatus::Silent,
            Self { draining: true, .. } => NodeStatus::Draining,
            _ => NodeStatus::Up,
        }
    }
}

/// How long a node keeps its runs without reaching the database. Every other span follows from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lease(pub Duration);

impl Lease {
    pub const SHORTEST: Self = Self(Duration::from_secs(10));

    /// The time between renewals. It is also the longest that a lost notification delays work.
    pub fn renewal(self) -> Duration {
        (self.0 / 10).min(Duration::from_secs(5))
    }

    /// From the last renewal until its agents are asked to stop.
    pub fn stop_after(self) -> Duration {
        self.0 * 2 / 3
    }

    /// From the last renewal until its agents are killed.
    pub fn kill_after(self) -> Duration {
        self.0 * 5 / 6
    }

    /// How long a node must have reached the database itself before it finds another gone.
    pub fn probation(self) -> Duration {
        self.0 / 4
    }

    /// How long a frozen node may keep a company's lock.
    pub fn stall(self) -> Duration {
        (self.0 / 4).min(Duration::from_secs(10))
    }
}

impl Default for Lease {
    fn default() -> Self {
        Self(Duration::from_secs(120))
    }
}

/// A node's name or a label. Letter case does not count.
pub fn name(field: &'static str, typed: &str) -> Result<String, Refusal> {
    let name = typed.trim().to_ascii_lowercase();
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.len() <= NAME_MAX && name.starts_with(char::is_alphanumeric) && name.chars().all(fits) {
        return Ok(name);
    }
    let problem =
        format!("must be up to {NAME_MAX} letters and digits, with `-`, `_` or `.` inside");
    Err(Refusal::invalid(field, problem))
}

/// Sorted, and each once.
pub fn labels(field: &'static str, typed: &[String]) -> Result<Vec<String>, Refusal> {
    if typed.len() > LABELS_MAX {
        return Err(Refusal::invalid(field, format!("must be at most {LABELS_MAX} labels")));
    }
    let mut labels = typed.iter().map(|it| name(field, it)).collect::<Result<Vec<_>, _>>()?;
    labels.sort();
    labels.dedup();
    Ok(labels)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn agents_are_dead_a_second_before_any_lease_ends(seconds in 10..100_000_u64) {
            let lease = Lease(Duration::from_secs(seconds));
            prop_assert!(lease.renewal() + lease.stall() < lease.stop_after());
            prop_assert!(lease.stop_after() < lease.kill_after());
            prop_assert!(lease.kill_after() + Duration::from_secs(1) < lease.0);
        }
    }

    #[test]
    fn labels_are_the_same_however_they_are_typed() {
        let typed = [" GPU", "eu-1", "gpu"].map(str::to_owned);
        assert_eq!(labels("labels", &typed).unwrap(), ["eu-1", "gpu"]);
        for bad in ["", "..", "a/b", "é", "two words"] {
            assert!(name("name", bad).is_err(), "{bad}");
        }
    }
}
