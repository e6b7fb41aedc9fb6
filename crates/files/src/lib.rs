//! Logs, attachments and diffs, wherever in the cluster they are: in this node's home, in the
//! bucket, or on another node.
//!
//! Nothing here asks who the caller is. Read the record first, as that caller.

mod attachment;
mod bucket;
mod diff;
mod output;
mod peer;
mod upkeep;

use std::{io, sync::Arc};

use bulldog_control::Control;
use tokio::sync::Mutex;

pub use self::bucket::Bucket;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Control(#[from] bulldog_control::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the bucket failed: {0}")]
    Bucket(#[from] object_store::Error),
    /// The rest are fit to show to a caller.
    #[error("it is on the node {0}, which cannot be reached")]
    Unreachable(String),
    #[error("its file is on no node that is up")]
    Missing,
    #[error("{0}")]
    NoDiff(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone)]
pub struct Files(Arc<Inner>);

struct Inner {
    control: Control,
    bucket: Option<Bucket>,
    peers: peer::Client,
    /// One is held while a run's mirror is added to.
    turns: [Mutex<()>; 32],
}

impl Files {
    /// `key` is this node's own, by which the others know it.
    pub fn new(control: Control, key: String, bucket: Option<Bucket>) -> Self {
        let (peers, turns) = (peer::Client::new(key), Default::default());
        Self(Arc::new(Inner { control, bucket, peers, turns }))
    }

    fn control(&self) -> &Control {
        &self.0.control
    }

    fn home(&self) -> &bulldog_model::home::Home {
        &self.control().config().home
    }
}

/// Keeps work on files off the threads that answer requests.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
