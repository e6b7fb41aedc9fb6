//! Windows onto a run's transcript or log, which may be huge and still growing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;

use bulldog_model::home::RunDir;
use bulldog_model::spool::{LogLine, TranscriptEntry, TranscriptLine};
use regex::bytes::RegexBuilder;

/// The bytes of the file that one page shows.
pub const WINDOW: u64 = 96 << 10;

pub struct Spool {
    path: PathBuf,
    raw: bool,
}

#[derive(Debug, Default)]
pub struct Window {
    /// Each with the offset at which it starts.
    pub lines: Vec<(u64, TranscriptLine)>,
    pub start: u64,
    pub end: u64,
    /// Whether the file has whole lines after `end`.
    pub more: bool,
}

impl Spool {
    pub fn new(run: &RunDir, raw: bool) -> Self {
        Self { path: if raw { run.log() } else { run.transcript() }, raw }
    }

    /// A run that has not started has no files yet.
    fn open(&self) -> io::Result<Option<BufReader<File>>> {
        match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => Ok(Some(BufReader::with_capacity(64 << 10, opened?))),
        }
    }

    pub fn length(&self) -> u64 {
        self.path.metadata().map_or(0, |it| it.len())
    }

    fn parse(&self, line: &[u8]) -> Option<TranscriptLine> {
        if !self.raw {
            return serde_json::from_slice(line).ok();
        }
        let LogLine { ts, stream, chunk } = serde_json::from_slice(line).ok()?;
        Some(TranscriptLine { ts, entry: TranscriptEntry::Output { stream, text: chunk } })
    }

    /// The lines that have a part in `size` bytes from `offset`.
    pub fn window(&self, offset: u64, size: u64) -> io::Result<Window> {
        let Some(mut file) = self.open()? else { return Ok(Window::default()) };
        let offset = offset.min(self.length());
        let start = line_start(&mut file, offset)?;
        file.seek(SeekFrom::Start(start))?;
        let mut window = Window { start, end: start, ..Window::default() };
        let mut line = Vec::new();
        while next_line(&mut file, &mut line)? {
            window.more = window.end >= offset + size;
            if window.more {
                break;
            }
            window.lines.extend(self.parse(&line).map(|it| (window.end, it)));
            window.end += line.len() as u64;
        }
        Ok(window)
    }

    pub fn tail(&self, size: u64) -> io::Result<Window> {
        self.window(self.length().saturating_sub(size), size)
    }

    /// The first `limit` lines whose text has `needle` in it, in any letter case.
    pub fn find(&self, needle: &str, limit: usize) -> io::Result<Vec<(u64, TranscriptLine)>> {
        let Some(mut file) = self.open()? else { return Ok(Vec::new()) };
        let pattern = |text: &str| {
            let built = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
            built.map_err(io::Error::other)
        };
        let as_json = serde_json::to_string(needle)?;
        let (stored, typed) = (pattern(&as_json[1..as_json.len() - 1])?, pattern(needle)?);
        let (mut found, mut line, mut at) = (Vec::new(), Vec::new(), 0);
        while found.len() < limit && next_line(&mut file, &mut line)? {
            let parsed = stored.is_match(&line).then(|| self.parse(&line)).flatten();
            let matching = parsed.filter(|it| typed.is_match(words(&it.entry).as_bytes()));
            found.extend(matching.map(|it| (at, it)));
            at += line.len() as u64;
        }
        Ok(found)
    }

    /// All that was printed, as one text.
    pub fn whole(&self) -> io::Result<String> {
        let (mut text, mut line) = (String::new(), Vec::new());
        if let Some(mut file) = self.open()? {
            while next_line(&mut file, &mut line)? {
                text.extend(self.parse(&line).map(|it| words(&it.entry).to_owned()));
            }
        }
        Ok(text)
    }
}

/// What a reader would say that an entry says.
pub fn words(entry: &TranscriptEntry) -> &str {
    use TranscriptEntry::*;
    match entry {
        Text { text } | Thinking { text } | Output { text, .. } | Notice { text } => text,
        ToolCall { summary: text, .. } | ToolResult { output: text, .. } => text,
        Diff { patch, .. } => patch,
        Usage { .. } => "",
    }
}

/// False at the end, and for a line that is still being written.
fn next_line(file: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    file.read_until(b'\n', line)?;
    Ok(line.ends_with(b"\n"))
}

/// Where the line that holds `offset` starts. The supervisor bounds a line's length.
fn line_start(file: &mut (impl BufRead + Seek), offset: u64) -> io::Result<u64> {
    let (mut end, mut block) = (offset, vec![0; 16 << 10]);
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(block)?;
        if let Some(line_end) = block.iter().rposition(|byte| *byte == b'\n') {
            return Ok(start + line_end as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

#[cfg(test)]
mod tests {
    use bulldog_model::{spool::Stream, time::Timestamp};
    use proptest::prelude::*;

    use super::*;

    fn log_of(chunks: &[String], unfinished: &str) -> (tempfile::TempDir, Spool) {
        let folder = tempfile::tempdir().unwrap();
        let run = RunDir(folder.path().to_owned());
        let line = |chunk: &String| {
            let (ts, stream, chunk) = (Timestamp::from_millis(0), Stream::Stdout, chunk.clone());
            serde_json::to_string(&LogLine { ts, stream, chunk }).unwrap() + "\n"
        };
        std::fs::write(run.log(), chunks.iter().map(line).collect::<String>() + unfinished)
            .unwrap();
        (folder, Spool::new(&run, true))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn windows_join_up_and_the_tail_has_the_last_line(
            chunks in prop::collection::vec("[a€\n\"]{0,90}", 1..12),
            size in 1..400u64,
        ) {
            let (_folder, spool) = log_of(&chunks, "");
            let next = |last: &Window| last.more.then(|| spool.window(last.end, size).unwrap());
            let windows = std::iter::successors(Some(spool.window(0, size).unwrap()), next);
            let lines = windows.flat_map(|it| it.lines).map(|(_, it)| words(&it.entry).to_owned());
            prop_assert_eq!(&lines.collect::<Vec<_>>(), &chunks);
            let last = spool.tail(size).unwrap().lines.pop().unwrap().1;
            prop_assert_eq!(words(&last.entry), chunks.last().unwrap());
        }
    }

    #[test]
    fn only_what_was_printed_whole_is_found() {
        let chunks = ["plain", "Ärger \"quoted\"", "a chunk"].map(str::to_owned);
        let (_folder, spool) = log_of(&chunks, "{\"chunk\": \"plain");
        let count = |needle| spool.find(needle, 9).unwrap().len();
        assert_eq!([count("ärger \"q"), count("chunk"), count("plain"), count(".*")], [1, 1, 1, 0]);
        assert_eq!(spool.whole().unwrap(), chunks.concat());
    }
}
