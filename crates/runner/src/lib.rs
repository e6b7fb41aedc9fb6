//! Dispatches, supervises and finalizes Bulldog's runs.

mod binary;
mod lineage;
mod mailbox;
mod orders;
mod os;
mod supervisor;

pub use bulldog_adapters::tools;
pub use supervisor::supervise;

/// Property tests try the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
