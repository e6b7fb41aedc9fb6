//! Reads a file of JSON lines while a supervisor appends to it.

use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::{fs::File, path::PathBuf};

use serde::de::DeserializeOwned;

/// The most bytes in one batch, unless its last line is longer.
pub const BATCH_MAX: u64 = 512 * 1024;

/// It holds no descriptor between reads, since there may be thousands of these.
#[derive(Clone)]
pub struct Tail {
    pub path: PathBuf,
    pub offset: u64,
}

impl Tail {
    pub fn unread(&self) -> u64 {
        self.path.metadata().map_or(0, |file| file.len().saturating_sub(self.offset))
    }

    /// Gives up all but the last `bytes` that are unread.
    pub fn skip_to_last(&mut self, bytes: u64) {
        self.offset += self.unread().saturating_sub(bytes);
    }

    /// The next whole lines, and the offset after them. A line that is not a `T` is passed over:
    /// it is the rest of one that was skipped, or a kind that this version does not know.
    pub fn batch<T: DeserializeOwned>(&self) -> io::Result<(Vec<T>, u64)> {
        let mut file = BufReader::new(File::open(&self.path)?);
        let (mut items, mut line) = (Vec::new(), Vec::new());
        let mut end = file.seek(SeekFrom::Start(self.offset))?;
        while end - self.offset < BATCH_MAX {
            line.clear();
            file.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                break;
            }
            end += line.len() as u64;
            items.extend(serde_json::from_slice(&line).ok());
        }
        Ok((items, end))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_line_is_read_once_wherever_the_writer_pauses(
            lines in prop::collection::vec("\\PC{0,8}", 0..8),
            step in 1..40_usize,
        ) {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut tail = Tail { path: file.path().to_owned(), offset: 0 };
            let text: String = lines.iter().map(|it| format!("{}\n{{}}\n", serde_json::json!(it))).collect();
            let mut read = Vec::new();
            for piece in text.as_bytes().chunks(step) {
                io::Write::write_all(&mut &file, piece).unwrap();
                let (batch, end) = tail.batch::<String>().unwrap();
                read.extend(batch);
                tail.offset = end;
            }
            prop_assert_eq!((read, tail.unread()), (lines, 0));
        }
    }
}
