//! Backups. Each is a folder, which gets its name only once it has been checked.

mod contents;
mod restore;
mod schedule;

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{io, time::SystemTime};

use bulldog_control::copy;
use bulldog_model::{home::Home, time::Timestamp};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

pub use self::{restore::restore, schedule::Schedule};
use crate::error::{Error, Explain, Result};
use crate::server::{presence, records::Records};

const MANIFEST: &str = "backup.json";
const RECORDS: &str = "records.db";
/// Begins the name of a backup that is not finished.
const DRAFT: &str = ".unfinished-";
const CHECK_THE_FOLDER: &str =
    "check the folder's permissions and free space, or choose another with `--backup-dir`";

#[derive(Args)]
pub struct Destination {
    /// The folder that holds the backups [default: backups in the home]
    #[arg(long, env = "BULLDOG_BACKUP_DIR", value_name = "DIR")]
    backup_dir: Option<PathBuf>,
}

impl Destination {
    pub fn folder(&self, home: &Home) -> Folder {
        Folder(self.backup_dir.clone().unwrap_or_else(|| home.root().join("backups")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Occasion {
    Manual,
    Scheduled,
    Upgrade,
}

/// Later versions read this too, so fields are only ever added, with defaults.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub taken_at: Timestamp,
    pub occasion: Occasion,
    pub format: u32,
    /// The node whose files it has.
    pub node: String,
    pub rows: u64,
    pub records_sha256: String,
    pub attachments: u64,
    /// Those that are in the bucket or on another node, and so not in the backup.
    pub attachments_elsewhere: u64,
    /// Those that no longer match their checksums. They are in the backup as they were found.
    pub attachments_damaged: u64,
    pub home: PathBuf,
}

#[derive(Clone, Debug, Serialize)]
pub struct Backup {
    pub path: PathBuf,
    #[serde(flatten)]
    pub manifest: Manifest,
}

impl Backup {
    pub fn read(path: &Path) -> io::Result<Self> {
        let manifest = serde_json::from_slice(&fs::read(path.join(MANIFEST))?)?;
        Ok(Self { path: path.to_owned(), manifest })
    }
}

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    /// The good ones, oldest first.
    pub fn list(&self) -> io::Result<Vec<Backup>> {
        let finished = self.entries()?.into_iter().filter(|path| !is_draft(path));
        let mut backups: Vec<_> = finished.filter_map(|path| Backup::read(&path).ok()).collect();
        backups.sort_by_key(|backup| backup.manifest.taken_at);
        Ok(backups)
    }

    fn entries(&self) -> io::Result<Vec<PathBuf>> {
        match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?.map(|entry| Ok(entry?.path())).collect(),
        }
    }

    /// A server may be at work meanwhile.
    pub fn take(&self, records: &Records, occasion: Occasion) -> Result<Backup> {
        let format = records.format()?;
        if format == 0 {
            return Err(Error::new("there are no records to back up", records.hint()));
        }
        let failure = format!("cannot back up to {}", self.0.display());
        let taken = self.write(records, occasion, format).explain(failure, CHECK_THE_FOLDER)?;
        fs::remove_file(trouble_file(&records.home)).ok();
        Ok(taken)
    }

    fn write(&self, records: &Records, occasion: Occasion, format: u32) -> io::Result<Backup> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        self.clear_drafts();
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let draft =
            tempfile::Builder::new().prefix(DRAFT).permissions(private).tempdir_in(&self.0)?;
        let (turn, file) = (File::open(&draft)?, draft.path().join(RECORDS));
        turn.lock()?;
        let (home, copy) = (&records.home, Home::new(draft.path().to_owned()));
        // A file that the snapshot names was there before it, or else is there after it.
        contents::carry_attachments(home, &copy)?;
        let taken_at = Timestamp::from(SystemTime::now());
        let rows = copy::dump(&records.location, &file).map_err(io::Error::other)?;
        contents::carry_attachments(home, &copy)?;
        contents::carry_logs(home, &copy)?;
        let found = contents::check_attachments(&copy, &file)?;
        let manifest = Manifest {
            taken_at,
            occasion,
            format,
            node: records.node.clone(),
            rows,
            records_sha256: contents::sha256(&file)?,
            attachments: found.whole,
            attachments_elsewhere: found.absent,
            attachments_damaged: found.damaged,
            home: home.root().to_owned(),
        };
        fs::write(draft.path().join(MANIFEST), serde_json::to_vec_pretty(&manifest)?)?;
        contents::sync(draft.path())?;
        let path =
            self.0.join(format!("{}-{occasion}", taken_at.moment().strftime("%Y%m%dT%H%M%S%.3fZ")));
        fs::rename(&draft, &path)?;
        File::open(&self.0)?.sync_all()?;
        Ok(Backup { path, manifest })
    }

    /// Removes what backups that were killed have left. A live one holds a lock on its folder.
    fn clear_drafts(&self) {
        for draft in self.entries().unwrap_or_default().into_iter().filter(|path| is_draft(path)) {
            let has_begun = fs::read_dir(&draft).is_ok_and(|mut files| files.next().is_some());
            if has_begun && File::open(&draft).is_ok_and(|folder| folder.try_lock().is_ok()) {
                fs::remove_dir_all(draft).ok();
            }
        }
    }
}

fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT))
}

/// Why the last scheduled backup failed, unless a good one has followed.
pub fn trouble(home: &Home) -> Option<String> {
    fs::read_to_string(trouble_file(home)).ok()
}

fn note_trouble(home: &Home, why: &str) {
    presence::replace(&trouble_file(home), why.as_bytes()).ok();
}

fn trouble_file(home: &Home) -> PathBuf {
    home.root().join("backup-failed")
}
