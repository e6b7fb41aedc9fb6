//! The server's side: claiming runs for this node, and seeing each one through to its end.

mod attendant;
mod binary;
mod dispatcher;
mod environment;
mod kit;
mod launch;
mod relay;
mod retry;
mod survival;
mod tail;

use std::{io, sync::Arc};

use bulldog_adapters::variables::{self, Variables};
use bulldog_control::Control;
use bulldog_model::home::Home;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::task::JoinSet;

use crate::os;
use binary::Binary;

#[derive(Clone, Debug)]
pub struct RunnerConfig {
    /// The origin at which agents reach this server.
    pub api_url: String,
}

/// Dispatches runs until it is dropped. Agents then run on, for the next server to adopt.
pub struct Runner {
    _tasks: JoinSet<()>,
}

impl Runner {
    /// Call it inside a tokio runtime, in a binary whose `supervise` command is [`crate::supervise`].
    pub fn start(control: Control, config: RunnerConfig) -> io::Result<Self> {
        let node = Arc::new(Node {
            binary: Binary::new(&std::env::current_exe()?, &control.config().home)?,
            variables: variables::current(),
            open_files: raise_open_files(),
            api_url: config.api_url,
            control,
        });
        Ok(Self { _tasks: dispatcher::start(node) })
    }
}

/// What all of this server's runs share.
struct Node {
    control: Control,
    api_url: String,
    binary: Binary,
    /// The server's whole environment.
    variables: Variables,
    /// The limit that the server was started with.
    open_files: Option<u64>,
}

impl Node {
    fn home(&self) -> &Home {
        &self.control.config().home
    }
}

/// Each live run takes a descriptor, and a common limit is 1,024. Returns the limit as it was.
fn raise_open_files() -> Option<u64> {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(os::OPEN_FILES);
    let raised = Rlimit { current: current.map(|current| current.max(wanted)), maximum };
    if let Err(error) = setrlimit(Resource::Nofile, raised) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
    current
}

/// Keeps work on files and processes off the threads that answer requests.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
