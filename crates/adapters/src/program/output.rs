//! A program's stdout and stderr.

use std::time::Duration;

use bulldog_model::spool::Stream;
use tokio::{io::AsyncReadExt, net::unix::pipe, time::timeout};

use super::Listener;
use crate::Host;

const READ_SIZE: usize = 32 * 1024;
/// How long to wait for the end of output that a process outside the run was handed.
const DRAIN: Duration = Duration::from_millis(500);

/// Carries both output streams through the host to a listener.
pub struct Output<'a> {
    host: &'a dyn Host,
    stdout: Tap,
    stderr: Tap,
    /// The end of stderr.
    recent_errors: String,
}

impl<'a> Output<'a> {
    pub fn new(host: &'a dyn Host, stdout: pipe::Receiver, stderr: pipe::Receiver) -> Self {
        let tap = |pipe| Tap { pipe, open: true, buffer: Vec::with_capacity(READ_SIZE) };
        Self { host, stdout: tap(stdout), stderr: tap(stderr), recent_errors: String::new() }
    }

    pub fn is_open(&self) -> bool {
        self.stdout.open || self.stderr.open
    }

    pub async fn read(&mut self, listener: &mut dyn Listener) {
        let (stdout_open, stderr_open) = (self.stdout.open, self.stderr.open);
        let (stream, bytes) = tokio::select! {
            bytes = self.stdout.read(), if stdout_open => (Stream::Stdout, bytes),
            bytes = self.stderr.read(), if stderr_open => (Stream::Stderr, bytes),
            else => return,
        };
        let text = self.host.output(stream, bytes);
        self.pass_on(stream, &text, listener);
    }

    /// Reads what is left, and returns the end of stderr.
    pub async fn finish(mut self, listener: &mut dyn Listener) -> String {
        let rest = async {
            while self.is_open() {
                self.read(listener).await;
            }
        };
        timeout(DRAIN, rest).await.ok();
        for stream in [Stream::Stdout, Stream::Stderr] {
            self.pass_on(stream, &self.host.close(stream), listener);
        }
        self.recent_errors
    }

    fn pass_on(&mut self, stream: Stream, text: &str, listener: &mut dyn Listener) {
        if text.is_empty() {
            return;
        }
        if stream == Stream::Stderr {
            let recent = &mut self.recent_errors;
            recent.push_str(text);
            recent.drain(..recent.ceil_char_boundary(recent.len().saturating_sub(READ_SIZE)));
        }
        listener.hear(stream, text);
    }
}

struct Tap {
    pipe: pipe::Receiver,
    open: bool,
    buffer: Vec<u8>,
}

impl Tap {
    async fn read(&mut self) -> &[u8] {
        self.buffer.clear();
        self.open = matches!(self.pipe.read_buf(&mut self.buffer).await, Ok(1..));
        &self.buffer
    }
}
