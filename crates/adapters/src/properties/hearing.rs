//! Plays output through a follower to a host that has one secret, and keeps what it is told.

use std::{cell::RefCell, future::pending, io, time::Duration};

use async_trait::async_trait;
use bulldog_model::spool::{Ending, Exit, Report, Stream, TranscriptEntry};
use bulldog_model::{callback::Callback, environment::MASK, usage::Reading};
use rustix::process::Signal;

use crate::coding::{Follower, Reader, Turn};
use crate::program::{Finish, Listener};
use crate::{Child, Conclusion, Host, Program};

pub const SECRET: &str = "hunter2-key";

pub fn mask(text: &str) -> String {
    text.replace(SECRET, MASK)
}

#[derive(Debug, PartialEq)]
pub struct Hearing {
    pub entries: Vec<TranscriptEntry>,
    pub reports: Vec<Report>,
    pub conclusion: Conclusion,
}

impl Hearing {
    /// The output's length chooses what it cannot say: the exit code, and whether the run resumes.
    pub fn of(reader: &mut dyn Reader, output: &str, size: usize) -> Self {
        let (host, output) = (Recorder::default(), mask(output));
        let turn = Turn::new("The tool", output.len().is_multiple_of(2));
        let mut follower = Follower::new(&host, reader, turn);
        let mut rest = output.as_str();
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.ceil_char_boundary(size));
            follower.hear(Stream::Stdout, piece);
            rest = later;
        }
        let code = [None, Some(0), Some(1), Some(42), Some(173)][output.len() % 5];
        let stderr = output.lines().next_back().unwrap_or_default().to_owned();
        let exit = Exit { code, signal: None };
        let mut conclusion = follower.conclude(Finish { exit, interrupted: false, stderr });
        if let Ending::Failed(failure) = &mut conclusion.ending {
            // Some are counted from now.
            failure.retry_at = None;
        }
        Self { entries: host.entries.take(), reports: host.reports.take(), conclusion }
    }

    /// The one that is booked.
    pub fn reading(&self) -> Option<&Reading> {
        self.reports.iter().rev().find_map(|report| match report {
            Report::Usage(reading) => Some(reading),
            _ => None,
        })
    }
}

/// What reaches the host of these reports.
#[cfg(test)]
pub fn told(reports: impl IntoIterator<Item = Report>) -> Vec<Report> {
    let host = Recorder::default();
    reports.into_iter().for_each(|it| crate::news::News::Report(it).tell(&host));
    host.reports.take()
}

/// It has no program, and never stops.
#[derive(Default)]
struct Recorder {
    entries: RefCell<Vec<TranscriptEntry>>,
    reports: RefCell<Vec<Report>>,
}

#[async_trait(?Send)]
impl Host for Recorder {
    fn output(&self, _stream: Stream, bytes: &[u8]) -> String {
        mask(&String::from_utf8_lossy(bytes))
    }

    fn close(&self, _stream: Stream) -> String {
        String::new()
    }

    fn mask(&self, text: &str) -> String {
        mask(text)
    }

    fn heard(&self) {}

    fn transcribe(&self, entry: TranscriptEntry) {
        self.entries.borrow_mut().push(entry);
    }

    fn report(&self, report: Report) {
        self.reports.borrow_mut().push(report);
    }

    fn spawn(&self, _program: &Program) -> io::Result<Child> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn invoked(&self, _target: &str) {}

    async fn callback(&self, _after: u64) -> Callback {
        pending().await
    }

    fn signal(&self, _signal: Signal) -> bool {
        false
    }

    async fn stopping(&self) {
        pending().await
    }

    fn stop(&self) {}

    fn grace(&self) -> Duration {
        Duration::ZERO
    }
}
