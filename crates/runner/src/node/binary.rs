//! The copy of this binary that supervisors and agents run, which an upgrade cannot change.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bulldog_model::{home::Home, text};

use crate::mailbox::if_present;

const NAME: &str = "bulldog";

pub struct Binary {
    original: PathBuf,
    /// Held open, so that it can still be copied after an upgrade has replaced it.
    contents: Mutex<File>,
    folder: PathBuf,
}

impl Binary {
    /// Writes nothing: the copy is made for the first run.
    pub fn new(original: &Path, home: &Home) -> io::Result<Self> {
        let original = original.canonicalize()?;
        let contents = File::open(&original)?;
        let build = text::digest(format!("{:?}", build(&contents.metadata()?)));
        let version = format!("{}-{}", env!("CARGO_PKG_VERSION"), text::head(&build, 12));
        Ok(Self { original, contents: Mutex::new(contents), folder: home.binaries().join(version) })
    }

    /// The directory to put on an agent's `PATH`. It holds nothing else.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The copy's path, once it exists.
    pub fn install(&self) -> io::Result<PathBuf> {
        let mut contents = self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        let path = self.folder.join(NAME);
        if path.try_exists()? {
            return Ok(path);
        }
        fs::create_dir_all(&self.folder)?;
        let draft = path.with_extension("draft");
        if_present(fs::remove_file(&draft))?;
        let own = contents.metadata()?;
        let linked = fs::hard_link(&self.original, &draft).and_then(|()| draft.metadata());
        if !linked.is_ok_and(|link| build(&link) == build(&own)) {
            if_present(fs::remove_file(&draft))?;
            let mut copy = File::create_new(&draft)?;
            contents.rewind()?;
            io::copy(&mut *contents, &mut copy)?;
            copy.set_permissions(own.permissions())?;
            copy.sync_all()?;
        }
        fs::rename(draft, &path)?;
        Ok(path)
    }

    /// Only for when no run of an earlier server is left.
    pub fn remove_other_versions(&self) -> io::Result<()> {
        let versions = self.folder.parent().map(fs::read_dir).transpose();
        for version in if_present(versions)?.flatten().into_iter().flatten() {
            let version = version?.path();
            if version != self.folder {
                fs::remove_dir_all(version)?;
            }
        }
        Ok(())
    }
}

/// Tells one build from another without reading it.
fn build(file: &Metadata) -> (u64, u64, i64, i64) {
    (file.ino(), file.len(), file.mtime(), file.mtime_nsec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upgrade_does_not_change_the_copy_of_a_running_server() {
        let folder = tempfile::tempdir().unwrap();
        let (home, path) = (Home::new(folder.path().join("home")), folder.path().join("built"));
        fs::write(&path, "old").unwrap();
        let old = Binary::new(&path, &home).unwrap();
        fs::remove_file(&path).unwrap();
        fs::write(&path, "new").unwrap();
        let new = Binary::new(&path, &home).unwrap();

        let read = |binary: &Binary| fs::read_to_string(binary.install().unwrap()).unwrap();
        assert_eq!([read(&old), read(&new)], ["old", "new"]);
        let inode = |path: PathBuf| path.metadata().unwrap().ino();
        assert_eq!(inode(new.install().unwrap()), inode(path));
        new.remove_other_versions().unwrap();
        assert_eq!((old.folder().exists(), new.folder().exists()), (false, true));
    }
}
