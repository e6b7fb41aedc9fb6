//! Files of JSON lines that the server reads while they grow.

use std::{collections::VecDeque, fs::File, io, io::Write, path::Path, time::SystemTime};

use bulldog_model::spool::{LogLine, Stream, TranscriptEntry, TranscriptLine};
use serde::Serialize;

use super::now;

/// How much of the end is kept past the cap.
const ENDING_MAX: usize = 256 * 1024;
/// About what a line weighs with no text in it.
const LINE_WEIGHT: usize = 64;

pub struct Journal {
    file: File,
    length: u64,
    failing: bool,
}

impl Journal {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::options().create_new(true).append(true).open(path)?;
        Ok(Self { file, length: 0, failing: false })
    }

    /// A full disk costs the line, and neither the run nor the lines after it.
    pub fn append(&mut self, line: &impl Serialize) {
        if let Err(error) = self.write(line) {
            self.file.set_len(self.length).ok();
            if !std::mem::replace(&mut self.failing, true) {
                writeln!(io::stderr(), "cannot write to the spool: {error}").ok();
            }
        }
    }

    fn write(&mut self, line: &impl Serialize) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        self.file.write_all(&bytes)?;
        self.length += bytes.len() as u64;
        Ok(())
    }
}

pub trait Line: Serialize {
    /// A line in Bulldog's own voice.
    fn remark(text: String) -> Self;

    fn text_length(&self) -> usize;
}

/// A journal that keeps the beginning and the end of what it is given, and marks the cut.
pub struct Capped<L> {
    journal: Journal,
    cap: u64,
    /// The newest lines past the cap.
    ending: VecDeque<L>,
    ending_weight: usize,
    left_out: u64,
}

impl<L: Line> Capped<L> {
    pub fn create(path: &Path, cap: u64) -> io::Result<Self> {
        let journal = Journal::create(path)?;
        Ok(Self { journal, cap, ending: VecDeque::new(), ending_weight: 0, left_out: 0 })
    }

    pub fn append(&mut self, line: L) {
        if self.journal.length < self.cap {
            return self.journal.append(&line);
        }
        if self.ending.is_empty() {
            let cut =
                "The output is cut here, at its size limit. Its end follows when the run ends";
            self.journal.append(&L::remark(cut.to_owned()));
        }
        while self.ending_weight > ENDING_MAX
            && let Some(oldest) = self.ending.pop_front()
        {
            self.ending_weight -= LINE_WEIGHT + oldest.text_length();
            self.left_out += oldest.text_length() as u64;
        }
        self.ending_weight += LINE_WEIGHT + line.text_length();
        self.ending.push_back(line);
        // Readers take this for the time of the last output.
        self.journal.file.set_modified(SystemTime::now()).ok();
    }

    pub fn finish(mut self) {
        if self.left_out > 0 {
            self.journal.append(&L::remark(format!("{} bytes were left out", self.left_out)));
        }
        self.ending.iter().for_each(|line| self.journal.append(line));
    }
}

impl Line for LogLine {
    fn remark(text: String) -> Self {
        Self { ts: now(), stream: Stream::Stderr, chunk: format!("\n[bulldog] {text}\n") }
    }

    fn text_length(&self) -> usize {
        self.chunk.len()
    }
}

impl Line for TranscriptLine {
    fn remark(text: String) -> Self {
        Self { ts: now(), entry: TranscriptEntry::Notice { text } }
    }

    fn text_length(&self) -> usize {
        match &self.entry {
            TranscriptEntry::Text { text }
            | TranscriptEntry::Thinking { text }
            | TranscriptEntry::Output { text, .. }
            | TranscriptEntry::Notice { text }
            | TranscriptEntry::Diff { patch: text, .. }
            | TranscriptEntry::ToolResult { output: text, .. } => text.len(),
            TranscriptEntry::ToolCall { input, .. } => input.to_string().len(),
            TranscriptEntry::Usage { .. } => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_flood_keeps_its_beginning_and_its_end_with_the_cut_marked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut log = Capped::create(&path, 10_000).unwrap();
        let mut print = |chunk| log.append(LogLine { ts: now(), stream: Stream::Stdout, chunk });
        print("first".to_owned());
        (0..10_000).for_each(|_| print("x".repeat(1_000)));
        print("last".to_owned());
        log.finish();

        let stored = std::fs::read_to_string(path).unwrap();
        assert!(stored.len() < 2 * ENDING_MAX);
        let lines = stored.lines().map(|line| serde_json::from_str::<LogLine>(line).unwrap().chunk);
        let (flood, rest): (Vec<_>, Vec<_>) = lines.partition(|chunk| chunk.starts_with('x'));
        let left_out = format!("{} bytes were left out", (10_000 - flood.len()) * 1_000);
        let [first, cut, count, last] = rest.try_into().unwrap();
        assert_eq!((first.as_str(), last.as_str()), ("first", "last"));
        assert!(cut.contains("cut here") && count.contains(&left_out), "{cut} {count}");
    }

    #[test]
    fn the_end_holds_256_kib_before_its_last_line() {
        for (lines, is_whole) in [(256, true), (257, false)] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("log");
            let mut log = Capped::create(&path, 0).unwrap();
            for _ in 0..=lines {
                let chunk = "x".repeat(1024 - LINE_WEIGHT);
                log.append(LogLine { ts: now(), stream: Stream::Stdout, chunk });
            }
            log.finish();

            let stored = std::fs::read_to_string(path).unwrap();
            assert_eq!(stored.lines().filter(|line| line.contains("xxx")).count(), 257);
            assert_eq!(!stored.contains("960 bytes were left out"), is_whole);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, ..crate::seeded() })]

        #[test]
        fn every_byte_is_kept_in_order_or_counted(
            pieces in prop::collection::vec(("[a€\n\"\\x00]{1,4}", 1..6_000_usize), 0..40),
            cap in 0..20_000_u64,
        ) {
            let chunks: Vec<_> = pieces.iter().map(|(text, times)| text.repeat(*times)).collect();
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("log");
            let mut log = Capped::create(&path, cap).unwrap();
            for chunk in chunks.clone() {
                log.append(LogLine { ts: now(), stream: Stream::Stdout, chunk });
            }
            log.finish();

            let stored = std::fs::read_to_string(path).unwrap();
            let lines = stored.lines().map(|it| serde_json::from_str::<LogLine>(it).unwrap());
            let (kept, remarks): (Vec<_>, Vec<_>) = lines.partition(|it| it.stream == Stream::Stdout);
            let kept: Vec<_> = kept.into_iter().map(|it| it.chunk).collect();
            let head = kept.iter().zip(&chunks).take_while(|(one, other)| one == other).count();
            prop_assert!(chunks.ends_with(&kept[head..]));
            let left_out = chunks.concat().len() - kept.concat().len();
            let count = format!(" {left_out} bytes were left out");
            prop_assert_eq!(remarks.iter().any(|it| it.chunk.contains(&count)), left_out > 0);
        }
    }
}
