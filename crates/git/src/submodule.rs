//! A work tree's submodules.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf};

use crate::{Git, Result, status::warily, tree::Tree};

pub const UPDATE: [&str; 6] =
    ["submodule", "--quiet", "update", "--init", "--recursive", "--checkout"];

/// Only where no confined program has been: a submodule's settings lie within its reach.
pub fn check_out(tree: &Tree) -> Result<()> {
    if tree.path().join(".gitmodules").exists() {
        let updated = tree.git.run(&UPDATE);
        updated.map_err(|error| error.of_project("Cannot check out the submodules"))?;
    }
    Ok(())
}

/// The submodules that are checked out directly in this work tree.
pub fn list(git: &Git) -> Result<Vec<PathBuf>> {
    if !git.folder().join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let files = git.fields(&["ls-files", "--stage", "-z"])?;
    let links = files.iter().filter(|file| file.starts_with(b"160000 "));
    let paths = links.filter_map(|link| link.splitn(2, |byte| *byte == b'\t').last());
    let folders = paths.map(|path| git.folder().join(OsStr::from_bytes(path)));
    Ok(folders.filter(|folder| !folder.is_symlink() && folder.join(".git").exists()).collect())
}

/// The first submodule, at any depth, for which `test` holds.
pub fn find(plain: &Git, of: &Git, test: impl Fn(&Git) -> Result<bool>) -> Result<Option<PathBuf>> {
    let mut folders = list(of)?;
    while let Some(folder) = folders.pop() {
        let git = warily(plain.at(&folder))?;
        if test(&git)? {
            return Ok(Some(folder));
        }
        folders.extend(list(&git)?);
    }
    Ok(None)
}
