//! The files that go with the records. A backup keeps them as a home does.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use bulldog_control::copy;
use bulldog_model::home::Home;
use sha2::{Digest, Sha256};

pub fn carry_attachments(from: &Home, to: &Home) -> io::Result<()> {
    for id in ids(from.attachments())? {
        carry(&from.attachment(id.into()), &to.attachment(id.into()))?;
    }
    Ok(())
}

pub fn carry_logs(from: &Home, to: &Home) -> io::Result<()> {
    for id in ids(from.runs())? {
        let (from, to) = (from.run(id.into()), to.run(id.into()));
        carry(&from.log(), &to.log())?;
        carry(&from.transcript(), &to.transcript())?;
    }
    Ok(())
}

fn ids(folder: PathBuf) -> io::Result<Vec<uuid::Uuid>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => {
            let names =
                entries?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
            Ok(names.iter().filter_map(|name| name.to_str()?.parse().ok()).collect())
        }
    }
}

/// These files only ever grow, so on one disk a link is as good as a copy.
fn carry(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(length) = from.metadata().map(|file| file.len()) else { return Ok(()) };
    if to.metadata().is_ok_and(|carried| carried.len() >= length) {
        return Ok(());
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    let copy = |error: io::Error| match error.kind() {
        // Copying onto a link would empty the original.
        ErrorKind::AlreadyExists => fs::remove_file(to).and_then(|()| fs::copy(from, to)),
        _ => fs::copy(from, to),
    };
    match fs::hard_link(from, to).or_else(|error| copy(error).map(drop)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        carried => carried,
    }
}

/// How the records' attachments stand.
#[derive(Default)]
pub struct Found {
    pub whole: u64,
    pub absent: u64,
    pub damaged: u64,
}

pub fn check_attachments(files: &Home, records: &Path) -> io::Result<Found> {
    let mut found = Found::default();
    for (id, wanted) in copy::attachments(records).map_err(io::Error::other)? {
        match sha256(&files.attachment(id.into())) {
            Ok(digest) if digest == wanted => found.whole += 1,
            Ok(_) => found.damaged += 1,
            Err(error) if error.kind() == ErrorKind::NotFound => found.absent += 1,
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}

pub fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut digest, mut block) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut block)? {
            0 => return Ok(hex::encode(digest.finalize())),
            length => digest.update(&block[..length]),
        }
    }
}

pub fn sync(folder: &Path) -> io::Result<()> {
    walkdir::WalkDir::new(folder).into_iter().try_for_each(|it| File::open(it?.path())?.sync_all())
}
