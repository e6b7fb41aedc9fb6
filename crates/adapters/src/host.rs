//! What a supervisor does for the adapter inside it.

use std::{io, path::PathBuf, process::ExitStatus, time::Duration};

use async_trait::async_trait;
use bulldog_model::callback::Callback;
use bulldog_model::spool::{Report, Stream, TranscriptEntry};
use rustix::process::Signal;
use tokio::{net::unix::pipe, sync::oneshot};

use crate::variables::Variables;

#[async_trait(?Send)]
pub trait Host {
    /// Logs the agent's output, and returns it as text with secrets masked. An adapter builds its
    /// entries from that text alone. Bytes that may be the start of a character or of a secret
    /// come with a later call.
    fn output(&self, stream: Stream, bytes: &[u8]) -> String;

    /// Ends a stream, and returns what [`Self::output`] was still holding back.
    fn close(&self, stream: Stream) -> String;

    /// Masks the secrets in a whole text that did not come through [`Self::output`].
    fn mask(&self, text: &str) -> String;

    /// Counts a sign of life that is not output against the limit on silence.
    fn heard(&self);

    fn transcribe(&self, entry: TranscriptEntry);

    fn report(&self, report: Report);

    /// Starts the run's program, in the context's directory and with its environment.
    fn spawn(&self, program: &Program) -> io::Result<Child>;

    /// Records that an agent with no process here is being called, at `target`.
    fn invoked(&self, target: &str);

    /// Waits for a remote agent's callback with a higher number than `after`.
    async fn callback(&self, after: u64) -> Callback;

    /// Signals the program's process group. False if the program has already exited.
    fn signal(&self, signal: Signal) -> bool;

    /// Resolves once the run must stop. After [`Self::grace`], the host kills what is left.
    async fn stopping(&self);

    /// Begins that same stop, for a reason of the adapter's own.
    fn stop(&self);

    fn grace(&self) -> Duration;
}

/// Its variables may be secret, so it has no `Debug`.
#[derive(Clone, PartialEq)]
pub struct Program {
    pub path: PathBuf,
    pub args: Vec<String>,
    /// Set on top of the run's environment.
    pub env: Variables,
}

impl Program {
    pub fn new(path: PathBuf, args: Vec<String>) -> Self {
        Self { path, args, env: Variables::new() }
    }
}

pub struct Child {
    pub stdin: pipe::Sender,
    pub stdout: pipe::Receiver,
    pub stderr: pipe::Receiver,
    /// Sent once the program and everything that it started are gone.
    pub exit: oneshot::Receiver<ExitStatus>,
}
