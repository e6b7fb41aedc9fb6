//! Dispatches, supervises and finalizes Bulldog's runs.
//!
//! Two kinds of process run this code: the server (`node`), and a detached supervisor for each live run
//! (`supervisor`). The server sends `orders` down a `line`. After that they meet only in the run's `mailbox`.

mod deadline;
mod line;
mod lineage;
mod mailbox;
mod node;
mod orders;
mod os;
pub mod sandbox;
mod supervisor;

pub use bulldog_adapters::tools;
pub use mailbox::live_runs;
pub use node::{Runner, RunnerConfig};
pub use supervisor::supervise;

/// Property tests try the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
