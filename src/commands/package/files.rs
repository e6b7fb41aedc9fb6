//! A package's folder on this machine.

use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::{fs, path::Path};

use bulldog_model::bundle::{self, File, Files};
use bulldog_model::refusal::Refusal;
use bulldog_package::{COMPANY_FILE, DEPTH_MAX, check_size, is_litter, problem};
use walkdir::WalkDir;

use crate::error::{Error, Explain, Result};
use crate::folder::CHECK_THE_PATH;

pub fn refused(refusal: Refusal) -> Error {
    Error::new(refusal.to_string(), refusal.hint(true))
}

/// A link is refused, since it could bring in any file of this machine.
pub fn read(root: &Path) -> Result<Files> {
    let failure = format!("cannot read {}", root.display());
    if !root.metadata().explain(&failure, CHECK_THE_PATH)?.is_dir() {
        let hint = format!("name the folder that holds {COMPANY_FILE}; unpack an archive first");
        return Err(Error::new(format!("{} is not a folder", root.display()), hint));
    }
    let walk = WalkDir::new(root).min_depth(1).max_depth(DEPTH_MAX + 1).into_iter();
    let (mut files, mut size) = (Files::new(), 0);
    for entry in walk.filter_entry(|it| !is_litter(&it.file_name().to_string_lossy())) {
        let entry = entry.explain(&failure, CHECK_THE_PATH)?;
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
        let refuse = |cause: &str| refused(problem(&path.to_string_lossy(), cause));
        let name = path.to_str().ok_or_else(|| refuse("its name is not UTF-8"))?;
        if entry.file_type().is_file() {
            let metadata = entry.metadata().explain(&failure, CHECK_THE_PATH)?;
            size += metadata.len() as usize;
            check_size(files.len() + 1, size).map_err(refused)?;
            let bytes =
                fs::read(entry.path()).explain(format!("cannot read {name}"), CHECK_THE_PATH)?;
            let file = File::from(bytes);
            // Some file systems call every file executable.
            let is_program = file.base64 || file.content.starts_with("#!");
            let executable = is_program && metadata.permissions().mode() & 0o100 != 0;
            files.insert(name.to_owned(), File { executable, ..file });
        } else if !entry.file_type().is_dir() {
            return Err(refuse("is a link or a device, which could lead out of the package"));
        } else if entry.depth() > DEPTH_MAX {
            return Err(refuse(&format!("is more than {DEPTH_MAX} folders deep")));
        }
    }
    Ok(files)
}

/// Files of an earlier export would bring back what has since been removed.
pub fn require_empty(root: &Path) -> Result {
    let mut entries = fs::read_dir(root).into_iter().flatten().flatten();
    if entries.any(|it| !is_litter(&it.file_name().to_string_lossy())) {
        return Err(Error::new(
            format!("{} is not empty", root.display()),
            "name a new folder, or empty this one",
        ));
    }
    Ok(())
}

pub fn write(root: &Path, files: &Files) -> Result {
    for (name, file) in files {
        let path = root.join(name);
        let failure = format!("cannot write {}", path.display());
        if !bundle::is_plain_path(name) {
            return Err(Error::new(failure, "the server sent a path that leaves the folder"));
        }
        let bytes = file.bytes().explain(&failure, "export it again")?;
        let mut new = fs::File::options();
        new.write(true).create_new(true).mode(if file.executable { 0o777 } else { 0o666 });
        let folder = fs::create_dir_all(path.parent().unwrap_or(root));
        folder
            .and_then(|()| new.open(&path)?.write_all(&bytes))
            .explain(failure, CHECK_THE_PATH)?;
    }
    Ok(())
}
