//! A package's files as a `.tar.gz`.

use std::io::{self, Read};

use bulldog_model::bundle::{File, Files};
use bulldog_package::{BYTES_MAX, check_size, is_litter, problem};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};

use crate::failure::{Failure, Result};

pub fn pack(top: &str, files: &Files, seconds: u64) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, file) in files {
        let (bytes, mut header) = (file.bytes().map_err(io::Error::other)?, tar::Header::new_gnu());
        header.set_size(bytes.len() as u64);
        header.set_mode(if file.executable { 0o755 } else { 0o644 });
        header.set_mtime(seconds);
        archive.append_data(&mut header, format!("{top}/{path}"), &bytes[..])?;
    }
    archive.into_inner()?.finish()
}

pub fn unpack(archive: &[u8]) -> Result<Files> {
    let unreadable =
        |why: io::Error| Failure::bad(format!("The archive cannot be read as .tar.gz: {why}."));
    // Headers and long names count too, so that no archive unpacks without end.
    let mut archive = tar::Archive::new(GzDecoder::new(archive).take(4 * BYTES_MAX as u64));
    let (mut files, mut size) = (Files::new(), 0_usize);
    for entry in archive.entries().map_err(unreadable)? {
        let mut entry = entry.map_err(unreadable)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() || path.split('/').any(is_litter) {
            continue;
        } else if !kind.is_file() {
            return Err(problem(
                &path,
                "is a link or a device, which could lead out of the package",
            )
            .into());
        }
        size = size.saturating_add(entry.size().try_into().unwrap_or(usize::MAX));
        check_size(files.len() + 1, size)?;
        let (mut bytes, executable) =
            (Vec::new(), entry.header().mode().map_err(unreadable)? & 0o100 != 0);
        entry.read_to_end(&mut bytes).map_err(unreadable)?;
        files.insert(path, File { executable, ..File::from(bytes) });
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_gives_back_what_was_packed_and_anything_else_is_refused() {
        let program = File { executable: true, ..File::from(vec![0, 159, 255]) };
        let long = format!("skills/{}/é.md", "a".repeat(120));
        let files = Files::from([(long.clone(), File::text("é".into())), ("run".into(), program)]);
        let with_top = files.iter().map(|(path, it)| (format!("acme/{path}"), it.clone()));
        assert_eq!(unpack(&pack("acme", &files, 0).unwrap()).unwrap(), with_top.collect());
        assert!(unpack(b"PK not a tarball").unwrap_err().in_words().contains(".tar.gz"));
    }
}
