//! Opens a file that an agent can replace.

use std::{fs::File, io, path::Path};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

/// `None` if it is not there. A link could lead out of the sandbox, and a FIFO would hold the
/// supervisor up.
pub fn open(path: &Path) -> io::Result<Option<File>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    match rustix::fs::open(path, flags, Mode::empty()).map(File::from) {
        Ok(file) if file.metadata()?.is_file() => Ok(Some(file)),
        Ok(_) | Err(Errno::LOOP) => Err(io::Error::other("it is not a plain file")),
        Err(Errno::NOENT) => Ok(None),
        Err(other) => Err(other.into()),
    }
}
