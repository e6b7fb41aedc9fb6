//! The server's side: claiming runs for this node, and seeing each one through to its end.

mod attendant;
mod binary;
mod dispatcher;
mod environment;
mod groundwork;
mod kit;
mod launch;
mod lease;
mod relay;
mod reserve;
mod retry;
mod survival;
mod tail;

use std::{io, path::PathBuf, sync::Arc};

use bulldog_adapters::variables::{self, Variables};
use bulldog_control::Control;
use bulldog_files::Files;
use bulldog_model::home::Home;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::task::JoinSet;

use crate::os;
use binary::Binary;
use reserve::Reserve;

#[derive(Clone)]
pub struct RunnerConfig {
    /// The origin at which agents reach this server.
    pub api_url: String,
    pub files: Files,
    /// Runs are traced, so agents are told their place in the trace.
    pub traces: bool,
}

/// Dispatches runs until it is dropped. Agents then run on, for the next server to adopt.
pub struct Runner {
    node: Arc<Node>,
    lease: JoinSet<bulldog_control::Error>,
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
            files: config.files,
            traces: config.traces,
            lease: lease::Standing::default(),
            reserve: Reserve::default(),
            control,
        });
        let mut tasks = dispatcher::start(Arc::clone(&node));
        tasks.spawn(lease::look_around(Arc::clone(&node)));
        tasks.spawn(reserve::refresh(Arc::clone(&node)));
        Ok(Self {
            lease: JoinSet::from_iter([lease::keep(Arc::clone(&node))]),
            node,
            _tasks: tasks,
        })
    }

    /// Resolves if this node may no longer use the database, and says why.
    pub async fn ousted(&mut self) -> bulldog_control::Error {
        match self.lease.join_next().await {
            Some(Ok(why)) => why,
            Some(Err(_)) | None => bulldog_control::StoreError::Panicked.into(),
        }
    }

    /// Gives the path of a copy of this program that an upgrade cannot change. The call blocks.
    pub fn program(&self) -> impl Fn() -> io::Result<PathBuf> + Send + Sync + use<> {
        let node = Arc::clone(&self.node);
        move || node.binary.install()
    }
}

/// What all of this server's runs share.
struct Node {
    control: Control,
    files: Files,
    lease: lease::Standing,
    traces: bool,
    api_url: String,
    binary: Binary,
    reserve: Reserve,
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

/// Each live run takes two descriptors, and a common limit is 1,024. Returns the limit as it was.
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
