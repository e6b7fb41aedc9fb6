//! A folder on this machine, read as the files of a skill or of an agent's instructions.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bulldog_model::bundle::{self, BYTES_MAX, FILES_MAX, File, Files};
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Explain, Result};
use crate::terminal;

pub const CHECK_THE_PATH: &str = "check the path, and its permissions";

/// All that is in the folder, apart from git's own files. Links are not followed.
pub fn entries(root: &Path, depth: usize) -> impl Iterator<Item = Result<DirEntry>> {
    let walk = WalkDir::new(root).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
    let failure = format!("cannot read {}", root.display());
    walk.filter_entry(|entry| entry.file_name() != ".git")
        .map(move |entry| entry.explain(&failure, CHECK_THE_PATH))
}

/// Links are left out, since one could bring in any file of this machine.
pub fn read(root: &Path) -> Result<Files> {
    let (mut files, mut size) = (Files::new(), 0);
    for entry in entries(root, usize::MAX) {
        let entry = entry?;
        let path = entry.path();
        let name = path.strip_prefix(root).unwrap_or(path).to_str().ok_or_else(|| {
            Error::new(format!("the name of {} is not UTF-8", path.display()), "rename it")
        })?;
        if entry.file_type().is_file() {
            let file = read_file(path)?;
            size += file.content.len();
            files.insert(name.to_owned(), file);
        } else if !entry.file_type().is_dir() {
            terminal::remark(format!("{name} is left out, since it is not a plain file."));
        }
        if files.len() > FILES_MAX || size > BYTES_MAX {
            return Err(too_much(root));
        }
    }
    bundle::check(&files).explain(format!("cannot use {}", root.display()), "rename that file")?;
    Ok(files)
}

pub fn read_file(path: &Path) -> Result<File> {
    let failure = format!("cannot read {}", path.display());
    let metadata = path.metadata().explain(&failure, CHECK_THE_PATH)?;
    if metadata.len() > BYTES_MAX as u64 {
        return Err(too_much(path));
    }
    let bytes = fs::read(path).explain(failure, CHECK_THE_PATH)?;
    Ok(File { executable: metadata.permissions().mode() & 0o100 != 0, ..File::from(bytes) })
}

fn too_much(path: &Path) -> Error {
    let limit = format!("{FILES_MAX} files or {} MB", BYTES_MAX >> 20);
    Error::new(
        format!("{} holds more than {limit}", path.display()),
        "keep only what an agent needs",
    )
}
