//! The boundary between Bulldog and an agent's runtime.
//!
//! An [`Adapter`] runs inside its run's supervisor, which it knows as a [`Host`]. It knows no
//! database, and nothing that it returns changes an issue by itself.

mod claude;
mod coding;
mod context;
mod host;
mod process;
mod program;
pub mod tools;
pub mod variables;

use std::path::PathBuf;

use async_trait::async_trait;
use bulldog_model::adapter::AdapterOptions;
use bulldog_model::failure::Failure;
use bulldog_model::spool::{Ending, Exit};

pub use context::{KitFiles, RunContext};
pub use host::{Child, Host, Program};
use variables::Variables;

#[async_trait(?Send)]
pub trait Adapter {
    fn level(&self) -> Level;

    /// The server's variables that its agents need beyond [`variables::BASIC`], given the agent's
    /// `own`. A name that ends in `*` is a prefix.
    fn passes_on(&self, server: &Variables, own: &Variables) -> Vec<&'static str>;

    /// Where its tool must write, even in a sandbox, given the agent's environment.
    fn state(&self, env: &Variables) -> Option<ToolState>;

    /// Runs one cycle of the agent, and stops it gracefully once [`Host::stopping`] resolves.
    /// An error means that the agent never started.
    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure>;
}

/// How much an adapter can know about a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Only that the agent was called.
    Callable,
    /// Also whether it is running, and how it ended.
    ReportsStatus,
    /// Also what it did, what it consumed, and its session.
    Instrumented,
}

/// The folder in which a tool keeps its sessions, beside settings that it also obeys when its user
/// runs it. Whatever is there already, and is not named as writable, is taken for a setting.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolState {
    pub folder: PathBuf,
    pub writable: &'static [&'static str],
    /// Folders of scripts that the tool writes for itself, and must not share with other sessions.
    pub private: &'static [&'static str],
    /// Settings that must not be made if they are missing, each with content that means nothing.
    pub settings_files: &'static [(&'static str, &'static str)],
    pub settings_folders: &'static [&'static str],
}

/// How a cycle ended. Usage and the session are reported as they become known, and are not here.
#[derive(Clone, Debug, PartialEq)]
pub struct Conclusion {
    /// `Stopped` if the host's stop cut the work short, whatever the host's reason was.
    pub ending: Ending,
    pub exit: Exit,
    pub briefed: bool,
    pub final_message: Option<String>,
    pub permission_denials: Vec<String>,
}

impl Conclusion {
    /// The end of a cycle whose agent was not heard from.
    pub fn unheard(ending: Ending) -> Self {
        Self {
            ending,
            exit: Exit::default(),
            briefed: false,
            final_message: None,
            permission_denials: Vec::new(),
        }
    }
}

/// The adapter that these settings are for.
pub fn adapter(options: &AdapterOptions) -> Box<dyn Adapter + '_> {
    match options {
        AdapterOptions::Process(options) => Box::new(process::Process(options)),
        AdapterOptions::ClaudeLocal(options) => {
            Box::new(coding::Driver(Box::new(claude::Claude(options.clone()))))
        }
    }
}

/// Property tests try the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
