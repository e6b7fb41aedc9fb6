//! What a supervisor does for the adapter inside it.

use std::{io, path::PathBuf, process::ExitStatus, time::Duration};

use async_trait::async_trait;
use bulldog_model::spool::{Report, Stream, TranscriptEntry};
use rustix::process::Signal;
use tokio::{net::unix::pipe, sync::oneshot};

#[async_trait(?Send)]
pub trait Host {
    /// Logs the agent's output, and returns it as text with secrets masked. An adapter builds its
    /// entries from that text alone. Bytes that may be the start of a character or of a secret
    /// come with a later call.
    fn output(&self, stream: Stream, bytes: &[u8]) -> String;

    /// Ends a stream, and returns what [`Self::output`] was still holding back.
    fn close(&self, stream: Stream) -> String;

    fn transcribe(&self, entry: TranscriptEntry);

    fn report(&self, report: Report);

    /// Starts the run's program, in the context's directory and with its environment.
    fn spawn(&self, program: &Program) -> io::Result<Child>;

    /// Signals the program's process group. False if the program has already exited.
    fn signal(&self, signal: Signal) -> bool;

    /// Resolves once the run must stop. After [`Self::grace`], the host kills what is left.
    async fn stopping(&self);

    /// Begins that same stop, for a reason of the adapter's own.
    fn stop(&self);

    fn grace(&self) -> Duration;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub path: PathBuf,
    pub args: Vec<String>,
}

pub struct Child {
    pub stdin: pipe::Sender,
    pub stdout: pipe::Receiver,
    pub stderr: pipe::Receiver,
    /// Sent once the program and everything that it started are gone.
    pub exit: oneshot::Receiver<ExitStatus>,
}
