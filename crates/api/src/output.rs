//! Reading a run's log and transcript in pieces, while its supervisor may be appending to them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use bulldog_model::spool::TranscriptLine;

use crate::error::{ApiError, Result};

/// The most bytes in one character.
const CHARACTER_MAX: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub offset: u64,
    pub limit: usize,
}

#[derive(Debug)]
pub struct Piece<T> {
    pub content: T,
    /// Where the next piece starts.
    pub end: u64,
    /// Whether there is a next piece already.
    pub more: bool,
}

pub fn log(path: &Path, range: Range) -> Result<Piece<String>> {
    Ok(match open(path)? {
        Some(file) => characters(file, range)?,
        None => Piece { content: String::new(), end: range.offset, more: false },
    })
}

pub fn transcript(path: &Path, range: Range) -> Result<Piece<Vec<TranscriptLine>>> {
    let Some(file) = open(path)? else {
        return Ok(Piece { content: Vec::new(), end: range.offset, more: false });
    };
    let Piece { content, end, more } = lines(file, range)?;
    // One bad line must not hide everything after it.
    let warn = |cause: &_| tracing::warn!("skipped a line of {}: {cause}", path.display());
    let entry = |line: Vec<u8>| serde_json::from_slice(&line).inspect_err(warn).ok();
    Ok(Piece { content: content.into_iter().filter_map(entry).collect(), end, more })
}

/// A run that has not started has no files yet.
fn open(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// Stops at the end of the file, since a seek far past it is an error.
fn seek(file: &mut impl Seek, offset: u64) -> io::Result<u64> {
    let length = file.seek(SeekFrom::End(0))?;
    file.seek(SeekFrom::Start(offset.min(length)))
}

/// The whole characters that fit in the range, and at least one, so that a reader always advances.
fn characters(mut file: impl Read + Seek, range: Range) -> io::Result<Piece<String>> {
    let start = seek(&mut file, range.offset)?;
    let mut bytes = Vec::new();
    // With room for a torn character before the range, and for a whole one after it.
    file.take((range.limit + 3 * CHARACTER_MAX) as u64).read_to_end(&mut bytes)?;
    let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
    let torn = bytes.iter().take_while(is_continuation).count();
    let text = bytes[torn..].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let cut = text.floor_char_boundary(range.limit).max(text.ceil_char_boundary(1));
    let end = start + (torn + cut) as u64;
    Ok(Piece { content: text[..cut].to_owned(), end, more: cut < text.len() })
}

/// The whole lines that fit in the range, and at least one. The supervisor bounds their length.
fn lines(mut file: impl Read + Seek, range: Range) -> Result<Piece<Vec<Vec<u8>>>> {
    seek(&mut file, range.offset.saturating_sub(1))?;
    let mut file = BufReader::new(file);
    if range.offset > 0 && file.by_ref().bytes().next().transpose()? != Some(b'\n') {
        return Err(ApiError::malformed(
            "offset",
            "must be 0 or the `nextOffset` of an earlier reply",
        ));
    }
    let (mut content, mut length) = (Vec::new(), 0);
    loop {
        let mut line = Vec::new();
        file.read_until(b'\n', &mut line)?;
        let whole = line.ends_with(b"\n");
        if !whole || (length > 0 && length + line.len() > range.limit) {
            return Ok(Piece { content, end: range.offset + length as u64, more: whole });
        }
        length += line.len();
        content.push(line);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::prelude::*;

    use super::*;

    fn all_pieces<T>(limit: usize, read: impl Fn(Range) -> Piece<T>) -> Vec<T> {
        let first = read(Range { offset: 0, limit });
        let next = |last: &Piece<T>| last.more.then(|| read(Range { offset: last.end, limit }));
        std::iter::successors(Some(first), next).map(|piece| piece.content).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn pieces_of_a_log_join_up_exactly(log in "[aé€🐕\n]{0,60}", limit in 1..12usize) {
            let pieces = all_pieces(limit, |range| characters(Cursor::new(&log), range).unwrap());
            prop_assert!(pieces.iter().all(|it| it.len() <= limit || it.chars().count() == 1));
            prop_assert_eq!(pieces.concat(), log);
        }

        #[test]
        fn any_offset_gives_whole_characters(log in "[aé€🐕]{0,20}", offset in 0..90usize) {
            let range = Range { offset: offset as u64, limit: 100 };
            let piece = characters(Cursor::new(&log), range).unwrap();
            prop_assert_eq!(piece.content, &log[log.ceil_char_boundary(offset)..]);
        }

        #[test]
        fn a_transcript_comes_in_whole_lines(
            whole in "([a-c]{0,9}\n){0,12}",
            unfinished in "[a-c]{0,3}",
            limit in 1..25usize,
        ) {
            let file = whole.clone() + &unfinished;
            let pieces = all_pieces(limit, |range| lines(Cursor::new(&file), range).unwrap());
            prop_assert!(pieces.iter().all(|it| it.len() <= 1 || it.concat().len() <= limit));
            prop_assert_eq!(pieces.concat().concat(), whole.as_bytes());
        }
    }

    #[test]
    fn a_character_that_is_half_written_is_left_for_the_next_read() {
        let piece = characters(Cursor::new(&"a€".as_bytes()[..3]), Range { offset: 0, limit: 9 });
        let Piece { content, end, more } = piece.unwrap();
        assert_eq!((content.as_str(), end, more), ("a", 1, false));
    }

    #[test]
    fn an_offset_that_starts_no_line_is_refused() {
        for offset in [1, 4, u64::MAX] {
            let refused = lines(Cursor::new("ab\n"), Range { offset, limit: 9 });
            assert!(matches!(refused, Err(ApiError::Malformed(_))), "{offset}");
        }
    }
}
