//! A plugin as its author ships it: a manifest, and the program that this names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bulldog_model::{plugin::Manifest, refusal::Refusal};
use rustix::fs::{Access, access};
use serde::Deserialize;

pub const MANIFEST_FILE: &str = "bulldog-plugin.json";
const MANIFEST_MAX: u64 = 256 * 1024;

#[derive(Debug, PartialEq, Deserialize)]
pub struct Package {
    #[serde(flatten)]
    pub manifest: Manifest,
    /// Absolute, once it is read. In the file it may start at the manifest's folder.
    pub command: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("its manifest is malformed: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error(transparent)]
    Invalid(#[from] Refusal),
    #[error("its command {} is missing, or is not an executable file", .0.display())]
    NotExecutable(PathBuf),
}

impl Package {
    /// `path` is the manifest, or its folder.
    pub fn read(path: &Path) -> Result<Self, PackageError> {
        let path = if path.is_dir() { path.join(MANIFEST_FILE) } else { path.to_owned() };
        let unreadable = |source| PackageError::Unreadable { path: path.clone(), source };
        let Self { manifest, command } =
            serde_json::from_str(&text_of(&path).map_err(unreadable)?)?;
        manifest.check()?;
        let command = fs::canonicalize(&path).map_err(unreadable)?.with_file_name(command);
        if !command.is_file() || access(&command, Access::EXEC_OK).is_err() {
            return Err(PackageError::NotExecutable(command));
        }
        Ok(Self { manifest, command: command.components().collect() })
    }
}

/// Editors on Windows add a byte order mark, which may also say that the text is UTF-16.
fn text_of(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MANIFEST_MAX + 1).read_to_end(&mut bytes)? as u64 > MANIFEST_MAX {
        return Err(io::Error::other(format!("it is over {} KB", MANIFEST_MAX >> 10)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(io::Error::other("it is not UTF-8")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANIFEST: &str = r#"{
        "protocol": 1, "name": "café", "version": "1", "level": "callable", "command": "/bin/sh"
    }"#;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Package, PackageError> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(MANIFEST_FILE), bytes).unwrap();
        Package::read(folder.path())
    }

    #[test]
    fn a_manifest_reads_the_same_however_it_was_saved() {
        let windows = format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n"));
        let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [windows.as_bytes(), &wide] {
            assert_eq!(read(saved).unwrap(), read(MANIFEST).unwrap());
        }
    }

    #[test]
    fn a_bad_manifest_is_refused_with_its_fault() {
        for (from, to, fault) in [
            ("\"protocol\": 1", "\"protocol\": 2", "speaks 1"),
            ("\"version\": \"1\",", "", "missing field `version`"),
            ("callable", "clever", "clever"),
            ("/bin/sh", MANIFEST_FILE, "not an executable"),
            ("/bin/sh", ".", "not an executable"),
            ("}", "", "line 3"),
            ("}", &" ".repeat(1 << 20), "256 KB"),
        ] {
            let problem = read(MANIFEST.replace(from, to)).unwrap_err().to_string();
            assert!(problem.contains(fault), "{problem}");
        }
    }
}
