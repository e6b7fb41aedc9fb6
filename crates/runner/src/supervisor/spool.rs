//! Everything that a supervisor writes down while its agent runs.

use std::{cell::Cell, cell::RefCell, io};

use bulldog_adapters::variables::{self, Variables};
use bulldog_model::spool::{LogLine, Output, Report, Stream, TranscriptEntry, TranscriptLine};
use bulldog_model::text;
use bulldog_model::usage::{Micros, Reading};
use tokio::time::Instant;

use super::journal::Capped;
use super::mask::{Secrets, Sieve};
use super::{now, reports::Reports};
use crate::mailbox::{Mailbox, ring_bell};

/// The most bytes of the log, and of the transcript, before the cut.
const FILE_MAX: u64 = 32 << 20;
/// The most bytes of each stream, and characters of the final message, in the run's record.
const TAIL_MAX: usize = 8 * 1024;
const FINAL_MESSAGE_MAX: usize = 100_000;

pub struct Spool {
    secrets: Secrets,
    stdout: RefCell<Channel>,
    stderr: RefCell<Channel>,
    log: RefCell<Capped<LogLine>>,
    transcript: RefCell<Capped<TranscriptLine>>,
    pub reports: Reports,
    last_output: Cell<Option<Instant>>,
}

#[derive(Default)]
struct Channel {
    sieve: Sieve,
    tail: String,
}

impl Spool {
    /// `bound` are the values of the run's secrets.
    pub fn create(mailbox: &Mailbox, env: &Variables, bound: &[String]) -> io::Result<Self> {
        let secrets = variables::secrets(env).chain(bound.iter().map(String::as_str));
        Ok(Self {
            secrets: Secrets::new(secrets)?,
            stdout: RefCell::default(),
            stderr: RefCell::default(),
            log: RefCell::new(Capped::create(&mailbox.0.log(), FILE_MAX)?),
            transcript: RefCell::new(Capped::create(&mailbox.0.transcript(), FILE_MAX)?),
            reports: Reports::create(&mailbox.reports())?,
            last_output: Cell::default(),
        })
    }

    /// Returns the text that it logged.
    pub fn output(&self, stream: Stream, bytes: &[u8], last: bool) -> String {
        self.heard();
        let mut channel = match stream {
            Stream::Stdout => self.stdout.borrow_mut(),
            Stream::Stderr => self.stderr.borrow_mut(),
        };
        let chunk = channel.sieve.push(&self.secrets, bytes, last);
        if !chunk.is_empty() {
            keep_tail(&mut channel.tail, &chunk);
            self.log.borrow_mut().append(LogLine { ts: now(), stream, chunk: chunk.clone() });
            ring_bell();
        }
        chunk
    }

    /// For text that is to be kept and did not come through [`Self::output`].
    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(text)
    }

    pub fn heard(&self) {
        self.last_output.set(Some(Instant::now()));
    }

    pub fn last_output(&self) -> Option<Instant> {
        self.last_output.get()
    }

    pub fn transcribe(&self, entry: TranscriptEntry) {
        self.transcript.borrow_mut().append(TranscriptLine { ts: now(), entry });
    }

    pub fn notice(&self, text: String) {
        self.transcribe(TranscriptEntry::Notice { text: self.mask(&text) });
    }

    pub fn report(&self, report: &Report) {
        if let Report::Usage(Reading { usage, .. }) = report {
            self.transcribe(TranscriptEntry::Usage {
                input_tokens: usage.input_tokens,
                cached_input_tokens: usage.cached_input_tokens,
                output_tokens: usage.output_tokens,
                cost_usd: usage.cost.map(Micros::dollars),
            });
        }
        self.reports.add(report);
    }

    pub fn invoked(&self, pid: Option<u32>, command: &str) {
        let command = text::gist(&self.mask(command), text::LINE_MAX);
        self.report(&Report::Invoked { at: now(), pid, command });
    }

    pub fn finish(self, final_message: Option<String>, permission_denials: Vec<String>) -> Output {
        self.reports.flush();
        self.log.into_inner().finish();
        self.transcript.into_inner().finish();
        let within_limit = |message: String| match text::head(&message, FINAL_MESSAGE_MAX) {
            whole if whole.len() == message.len() => message,
            head => format!("{head}\n[Cut here. The rest is in the run's log.]"),
        };
        Output {
            final_message: final_message.map(within_limit),
            stdout_tail: self.stdout.into_inner().tail,
            stderr_tail: self.stderr.into_inner().tail,
            permission_denials,
        }
    }
}

pub fn keep_tail(tail: &mut String, more: &str) {
    tail.push_str(more);
    tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_MAX)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_is_bounded_and_starts_on_a_character() {
        let mut tail = String::new();
        keep_tail(&mut tail, &"€".repeat(TAIL_MAX));
        keep_tail(&mut tail, "end");
        assert_eq!(tail, "€".repeat((TAIL_MAX - 3) / 3) + "end");
    }

    #[test]
    fn a_file_is_cut_once_it_has_reached_its_cap() {
        let line = |chunk: String| LogLine { ts: now(), stream: Stream::Stdout, chunk };
        let framing = serde_json::to_string(&line(String::new())).unwrap().len() + 1;
        for (size, is_cut) in [(FILE_MAX - 1, false), (FILE_MAX, true)] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("log");
            let mut log = Capped::create(&path, FILE_MAX).unwrap();
            log.append(line("x".repeat(size as usize - framing)));
            log.append(line("more".to_owned()));

            let stored = std::fs::read_to_string(path).unwrap();
            let (first, rest) = stored.split_at(size as usize);
            assert!(first.ends_with('\n'));
            assert_eq!([rest.contains("cut here"), rest.contains("more")], [is_cut, !is_cut]);
        }
        let row = format!("| The log, and the transcript | {} MiB each |", FILE_MAX >> 20);
        assert!(include_str!("../../../../docs/limits.md").contains(&row));
    }
}
