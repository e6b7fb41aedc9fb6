//! The settings that bound automation.

use std::time::Duration;

use crate::node::Lease;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The owner's runs in a row without progress.
    pub idle_runs: u32,
    /// Runs in a row in which agents only answer each other.
    pub exchanges: u32,
    /// Runs on an issue with no person involved.
    pub unattended_runs: u32,
    /// Times that agents pass an issue on and get it back, or close and reopen it.
    pub review_rounds: u32,
    /// Links in a chain of agents delegating to agents.
    pub delegation_depth: u32,
    /// The wait before the first retry. Each further one doubles it.
    pub retry_base: Duration,
    pub retry_max: Duration,
    /// The wait that makes up for one level of priority.
    pub priority_aging: Duration,
    /// The time between two starts when a quota has been reset.
    pub resume_gap: Duration,
    /// Runs at once on this node.
    pub node_runs: u32,
    pub lease: Lease,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            idle_runs: 3,
            exchanges: 10,
            unattended_runs: 25,
            review_rounds: 5,
            delegation_depth: 8,
            retry_base: Duration::from_secs(10),
            retry_max: Duration::from_secs(3600),
            priority_aging: Duration::from_secs(600),
            resume_gap: Duration::from_secs(5),
            node_runs: 1_000,
            lease: Lease::default(),
        }
    }
}

impl Limits {
    /// The wait after `failures` failures in a row. `random` adds up to a quarter of jitter.
    pub fn back_off(&self, failures: u32, random: u16) -> Duration {
        let doubled =
            self.retry_base.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
        let wait = doubled.min(self.retry_max.max(self.retry_base));
        wait.saturating_add(wait.mul_f64(f64::from(random) / f64::from(u16::MAX) / 4.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn back_off_doubles_up_to_its_cap_with_a_quarter_of_jitter() {
        let limits = Limits::default();
        for (failures, least) in [(1, 10), (2, 20), (3, 40), (10, 3600), (u32::MAX, 3600)] {
            let least = Duration::from_secs(least);
            assert_eq!(limits.back_off(failures, 0), least);
            assert_eq!(limits.back_off(failures, u16::MAX), least + least / 4);
        }
    }
}
