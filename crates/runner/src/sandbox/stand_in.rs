//! Files that keep a name from being taken: only what exists can be made read-only.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{about, view::View};

/// Each file is removed by the last sandbox that needs it. After a crash, the next one does that.
#[derive(Default)]
pub struct StandIns(Vec<(PathBuf, &'static str, File)>);

impl StandIns {
    /// Makes a file read-only. If it is missing, one with this `blank` content stands in for it.
    pub fn protect_file(
        &mut self,
        view: &mut View,
        path: &Path,
        blank: &'static str,
    ) -> io::Result<()> {
        let made = File::create_new(path).and_then(|mut file| file.write_all(blank.as_bytes()));
        unless_present(made).map_err(about(path))?;
        if holds(path, blank) {
            let file = File::open(path)?;
            file.lock_shared()?;
            self.0.push((path.to_owned(), blank, file));
        }
        view.protect(path);
        Ok(())
    }
}

impl Drop for StandIns {
    fn drop(&mut self) {
        for (path, blank, file) in self.0.drain(..) {
            if file.unlock().is_ok() && file.try_lock().is_ok() && holds(&path, blank) {
                fs::remove_file(path).ok();
            }
        }
    }
}

/// Makes a folder, which is left behind, so that something can be mounted on it.
pub fn ensure_folder(path: &Path) -> io::Result<()> {
    unless_present(fs::create_dir_all(path)).map_err(about(path))
}

fn holds(path: &Path, content: &str) -> bool {
    let fits = |found: fs::Metadata| found.is_file() && found.len() == content.len() as u64;
    path.symlink_metadata().is_ok_and(fits)
        && fs::read(path).is_ok_and(|found| found == content.as_bytes())
}

fn unless_present(made: io::Result<()>) -> io::Result<()> {
    made.or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_goes_with_its_last_sandbox_and_a_real_file_stays() {
        let folder = tempfile::tempdir().unwrap();
        let [missing, real] = ["missing", "real"].map(|name| folder.path().join(name));
        fs::write(&real, "{}").unwrap();
        let [mut first, mut second] = [StandIns::default(), StandIns::default()];
        for stand_ins in [&mut first, &mut second] {
            for path in [&missing, &real] {
                stand_ins.protect_file(&mut View::default(), path, "{ }").unwrap();
            }
        }

        drop(first);
        assert!(missing.exists());
        drop(second);
        assert!(!missing.exists());
        assert_eq!(fs::read_to_string(real).unwrap(), "{}");
    }
}
