//! The boundary between Bulldog and an agent's runtime.
//!
//! An [`Adapter`] runs inside its run's supervisor, which it knows as a [`Host`]. It knows no
//! database, and nothing that it returns changes an issue by itself.

mod acp;
mod check;
mod claude;
mod codex;
mod coding;
mod context;
mod cursor;
mod events;
mod gemini;
mod host;
mod http;
mod news;
mod openclaw;
mod opencode;
mod pi;
mod plain_file;
pub mod plugin;
mod probe;
mod process;
mod program;
#[cfg(any(test, feature = "fuzz"))]
pub mod properties;
mod remote;
mod supports;
mod threads;
pub mod tools;
mod transcript;
mod trial;
pub mod variables;

use std::path::PathBuf;

use async_trait::async_trait;
use bulldog_model::adapter::AdapterOptions;
use bulldog_model::spool::{Ending, Exit};
use bulldog_model::{failure::Failure, home::Home};

pub use check::{Check, CheckStatus};
use coding::{Driver, drive};
pub use context::{KitFiles, RunContext};
pub use host::{Child, Host, Program};
pub use http::StatusReport;
pub use probe::{PATIENCE as PROBE_PATIENCE, Site, bubblewrap, probe, probe_opened};
pub use remote::Remote;
pub use supports::{Feature, supports};
pub use threads::side_by_side;
use variables::Variables;

#[async_trait(?Send)]
pub trait Adapter {
    /// The server's variables that its agents need beyond [`variables::BASIC`], given the agent's
    /// `own`. A name that ends in `*` is a prefix.
    fn passes_on(&self, _server: &Variables, _own: &Variables) -> Vec<&'static str> {
        Vec::new()
    }

    /// Where its tool must write, even in a sandbox, given the agent's environment.
    fn state(&self, _env: &Variables) -> Vec<ToolState> {
        Vec::new()
    }

    /// Itself, if it is the driver of a coding tool.
    fn as_driver(&self) -> Option<&Driver<'_>> {
        None
    }

    /// Checks that the agent could run, and spends nothing. It may block.
    async fn probe(&self, site: &Site, home: &Home) -> Vec<Check>;

    /// Runs one cycle of the agent, and stops it gracefully once [`Host::stopping`] resolves.
    /// An error means that the agent never started.
    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure>;
}

/// The folder in which a tool keeps its sessions, beside settings that it also obeys when its user
/// runs it. Whatever is there already, and is not named as writable, is taken for a setting.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolState {
    pub folder: PathBuf,
    /// A name that starts with `*` is a suffix.
    pub writable: &'static [&'static str],
    /// Folders of scripts that the tool writes for itself, and must not share with other sessions.
    pub private: &'static [&'static str],
    /// Settings that must not be made if they are missing, each with content that means nothing.
    pub settings_files: &'static [(&'static str, &'static str)],
    pub settings_folders: &'static [&'static str],
}

impl ToolState {
    pub fn is_writable(&self, name: &str) -> bool {
        let fits = |it: &&str| it.strip_prefix('*').map_or(name == *it, |end| name.ends_with(end));
        self.writable.iter().any(fits)
    }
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
        AdapterOptions::ClaudeLocal(shared, own) => drive(shared, claude::Claude(own)),
        AdapterOptions::CodexLocal(shared, own) => drive(shared, codex::Codex(own)),
        AdapterOptions::GeminiLocal(shared) => drive(shared, gemini::Gemini),
        AdapterOptions::OpencodeLocal(shared, own) => {
            drive(shared, opencode::Opencode(shared, own))
        }
        AdapterOptions::PiLocal(shared, own) => drive(shared, pi::Pi(shared, own)),
        AdapterOptions::Acp(options) => Box::new(acp::Acp(options)),
        AdapterOptions::Http(options) => Box::new(http::Http(options)),
        AdapterOptions::OpenclawGateway(options) => Box::new(openclaw::Openclaw(options)),
        AdapterOptions::Plugin(options) => Box::new(plugin::Plugin(options)),
        AdapterOptions::Cursor(shared, own) => drive(shared, cursor::Cursor(own)),
    }
}

/// Property tests try the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
