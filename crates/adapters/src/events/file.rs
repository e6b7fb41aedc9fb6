//! Reads a script's events file while it grows.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use crate::plain_file;

const FILE_MAX: u64 = 32 << 20;

pub(crate) struct EventsFile {
    path: PathBuf,
    /// How many bytes have been given out.
    offset: u64,
}

impl EventsFile {
    pub fn at(path: PathBuf) -> Self {
        Self { path, offset: 0 }
    }

    /// The lines that are new. One with no newline waits for the `last` call, so that neither a
    /// character nor a secret is ever cut in two.
    pub fn read(&mut self, last: bool) -> io::Result<String> {
        let Some(mut file) = plain_file::open(&self.path)? else { return Ok(String::new()) };
        let length = file.metadata()?.len();
        if length > FILE_MAX {
            return Err(io::Error::other(format!("it is over {} MB", FILE_MAX >> 20)));
        } else if length < self.offset {
            return Err(io::Error::other("it was overwritten, and must only be appended to"));
        }
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.take(length - self.offset).read_to_end(&mut bytes)?;
        if !last {
            bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1));
        }
        self.offset += bytes.len() as u64;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, fs::File, io::Write, os::unix::fs::symlink};

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_link_a_rewritten_file_and_a_huge_one_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let [plain, link] = ["plain", "link"].map(|name| folder.path().join(name));
        let mut events = EventsFile::at(plain.clone());
        assert_eq!(events.read(false).unwrap(), "");
        fs::write(&plain, "one\ntwo\n").unwrap();
        symlink(&plain, &link).unwrap();
        assert_eq!(events.read(false).unwrap(), "one\ntwo\n");

        let refusal = |events: &mut EventsFile| events.read(false).unwrap_err().to_string();
        assert!(refusal(&mut EventsFile::at(link)).contains("plain file"));
        let file = File::create(&plain).unwrap();
        assert!(refusal(&mut events).contains("overwritten"));
        file.set_len(FILE_MAX + 1).unwrap();
        assert!(refusal(&mut events).contains("32 MB"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_whole_lines_are_read_however_they_were_written(
            text in "[aé€\n]{0,16}",
            size in 1..8_usize,
        ) {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            let (mut events, mut read) = (EventsFile::at(file.path().to_owned()), String::new());
            for bytes in text.as_bytes().chunks(size) {
                file.write_all(bytes).unwrap();
                read += &events.read(false).unwrap();
                prop_assert!(read.is_empty() || read.ends_with('\n'));
            }
            prop_assert_eq!(read + &events.read(true).unwrap(), text);
        }
    }
}
