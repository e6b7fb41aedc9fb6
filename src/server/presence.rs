//! How a server marks its home, and how others find it there.
//!
//! A lock says whether a server is alive, and an announcement says where it listens. The lock is a
//! POSIX record lock: asking about it does not take it, and no child process inherits it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::net::SocketAddr;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use bulldog_model::home::Home;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, fcntl_getlk};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Explain, Result};

pub const CHECK_THE_HOME: &str = "check its permissions, or choose another home with `--home`";
/// How long a server may take from locking its home to listening, or from being asked to exit.
const PATIENCE: Duration = Duration::from_secs(60);
pub const GLANCE: Duration = Duration::from_millis(5);

/// What a server writes about itself. It stays behind, so that the next one can carry on alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Announcement {
    pub pid: u32,
    pub url: String,
    /// Its records are in PostgreSQL, and not in the home.
    #[serde(default)]
    pub postgres: bool,
}

impl Announcement {
    pub fn last(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(announcement(home)).ok()?).ok()
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.url.strip_prefix("http://")?.parse().ok()
    }
}

pub enum Presence {
    Absent,
    Starting { pid: u32 },
    Listening(Announcement),
}

impl Presence {
    pub fn of(home: &Home) -> Result<Self> {
        let failure = format!("cannot read {}", lock(home).display());
        let file = match File::open(lock(home)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::Absent),
            opened => opened.explain(&failure, CHECK_THE_HOME)?,
        };
        let holder = fcntl_getlk(&file, &Flock::from(FlockType::WriteLock));
        let Some(holder) = holder.explain(failure, CHECK_THE_HOME)? else {
            return Ok(Self::Absent);
        };
        // A holder in another container has no pid here.
        let pid = holder.pid.map(|pid| pid.as_raw_pid().cast_unsigned());
        Ok(match Announcement::last(home) {
            Some(last) if pid.is_none_or(|pid| pid == last.pid) => Self::Listening(last),
            _ => Self::Starting { pid: pid.unwrap_or_default() },
        })
    }
}

/// The home's server, if it has one. One that is starting is waited for.
pub fn find(home: &Home) -> Result<Option<Announcement>> {
    let began = Instant::now();
    loop {
        match Presence::of(home)? {
            Presence::Absent => return Ok(None),
            Presence::Listening(server) => return Ok(Some(server)),
            Presence::Starting { pid } if began.elapsed() > PATIENCE => {
                return Err(stuck(pid, "starting"));
            }
            Presence::Starting { .. } => sleep(GLANCE),
        }
    }
}

pub fn wait_for_exit(home: &Home, pid: u32) -> Result {
    let began = Instant::now();
    while matches!(Presence::of(home)?, Presence::Listening(server) if server.pid == pid) {
        if began.elapsed() > PATIENCE {
            return Err(stuck(pid, "stopping"));
        }
        sleep(GLANCE);
    }
    Ok(())
}

fn stuck(pid: u32, phase: &str) -> Error {
    let hint = format!("read its log, or end it with `kill -9 {pid}`; agents keep running");
    Error::new(format!("the server (pid {pid}) is still {phase}"), hint)
}

/// The right to serve a home. While it is held, this process must not ask for the home's
/// [`Presence`]: closing any descriptor of the lock file gives the lock up.
pub struct Tenancy {
    home: Home,
    lock: File,
}

impl Tenancy {
    pub fn take(home: &Home) -> Result<Self> {
        create(home)?;
        let failure = format!("cannot lock {}", lock(home).display());
        let file = private_file(&lock(home)).explain(&failure, CHECK_THE_HOME)?;
        loop {
            match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
                Err(Errno::AGAIN | Errno::ACCESS) => {}
                locked => break locked.explain(failure, CHECK_THE_HOME)?,
            }
            if let Some(Announcement { pid, url, .. }) = find(home)? {
                let root = home.root().display();
                return Err(Error::new(
                    format!("a server is already running on {root} (pid {pid}, {url})"),
                    "use that one, stop it with `bulldog shutdown`, or choose another `--home`",
                ));
            }
        }
        Ok(Self { home: home.clone(), lock: file })
    }

    /// The store's threads may still be writing, so the next server must wait for the exit.
    pub fn keep_until_exit(self) {
        std::mem::forget(self.lock);
    }

    pub fn announce(&self, server: &Announcement) -> Result {
        let path = announcement(&self.home);
        let json = serde_json::to_vec(server).map_err(io::Error::from);
        let written = json.and_then(|json| replace(&path, &json));
        written.explain(format!("cannot write {}", path.display()), CHECK_THE_HOME)
    }
}

/// Makes the home if it is not there, readable by its owner alone.
pub fn create(home: &Home) -> Result {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(home.root());
    made.explain(format!("cannot create {}", home.root().display()), CHECK_THE_HOME)
}

pub fn board_token(home: &Home) -> Result<String> {
    let path = home.board_token();
    let token = fs::read_to_string(&path);
    Ok(token.explain(format!("cannot read {}", path.display()), CHECK_THE_HOME)?.trim().to_owned())
}

/// Opens a file for appending, and creates it for its owner alone.
pub fn private_file(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(0o600).open(path)
}

/// A reader sees the old contents or the new, never a part. The file is its owner's alone.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(contents)?;
    Ok(draft.persist(path).map(drop)?)
}

fn lock(home: &Home) -> PathBuf {
    home.root().join("server.lock")
}

fn announcement(home: &Home) -> PathBuf {
    home.root().join("server.json")
}
