//! A run's directory, as the place where the server and a supervisor reach each other.
//!
//! Every message is a file. Two FIFOs only say "look again", so nothing is lost while either side
//! is away. They are not sockets, because a socket's path must be short.
//!
//! The server locks `supervisor.log` and opens the bell, and hands them to a supervisor with its orders.
//! They are its stderr and stdout until it has written the result, so both show that the run is alive.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use bulldog_model::{callback::Callback, home::Home, home::RunDir, id::RunId, spool::RunResult};
use rustix::fs::{Mode, OFlags};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{io::AsyncReadExt, net::unix::pipe, time::timeout};

use crate::{lineage::Lineage, os};

const LOCK: &str = "supervisor.log";
/// Rung by the supervisor when it has spooled something.
const BELL: &str = "bell";
/// Rung by the server when it has left a message.
const KNOCKER: &str = "knocker";
const STOP: &str = "stop";
/// The newest of a remote agent's callbacks.
const CALLBACK: &str = "callback.json";
const LINEAGE: &str = "lineage.json";
const RESULT: &str = "result.json";

#[derive(Clone, Debug)]
pub struct Mailbox(pub RunDir);

impl Mailbox {
    pub fn root(&self) -> &Path {
        &self.0.0
    }

    /// JSON lines of [`bulldog_model::spool::Report`].
    pub fn reports(&self) -> PathBuf {
        self.file("reports.jsonl")
    }

    /// The agent's temporary directory.
    pub fn scratch(&self) -> PathBuf {
        self.file("tmp")
    }

    /// The agent's skills and instructions.
    pub fn kit(&self) -> PathBuf {
        self.file("kit")
    }

    /// Makes the directory and the bell, unless they are there.
    pub fn open(&self) -> io::Result<()> {
        make_private(self.root()).and_then(|()| self.make_fifo(BELL))
    }

    /// Makes the rest of what a run starts with. The kit is empty.
    pub fn furnish(&self) -> io::Result<()> {
        if_present(fs::remove_dir_all(self.kit()))?;
        [self.kit(), self.scratch()].iter().try_for_each(|folder| make_private(folder))?;
        self.make_fifo(KNOCKER)
    }

    /// Removes what only a live run needs.
    pub fn close(&self) -> io::Result<()> {
        for name in [BELL, KNOCKER, STOP, CALLBACK] {
            if_present(fs::remove_file(self.file(name)))?;
        }
        if_present(fs::remove_dir_all(self.kit()))?;
        if_present(fs::remove_dir_all(self.scratch())).map(drop)
    }

    /// `None` while a supervisor has the run.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        let file = File::options().create(true).append(true).open(self.file(LOCK))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn is_supervised(&self) -> io::Result<bool> {
        Ok(matches!(if_present(self.try_lock())?, Some(None)))
    }

    /// The last thing that a supervisor said about its own trouble.
    pub fn last_words(&self) -> Option<String> {
        fs::read_to_string(self.file(LOCK)).ok()?.lines().next_back().map(str::to_owned)
    }

    /// The bell's two ends. Its reader finds the end once every copy of the writer is closed.
    pub fn bell(&self) -> io::Result<(Chime, File)> {
        let reader = self.open_fifo(BELL, OFlags::RDONLY)?;
        let writer = self.open_fifo(BELL, OFlags::WRONLY)?;
        Ok((Chime(pipe::Receiver::from_file(reader)?), writer))
    }

    /// Open for writing too, so that it never ends when a server goes away.
    pub fn knocker(&self) -> io::Result<Chime> {
        Ok(Chime(pipe::Receiver::from_file(self.open_fifo(KNOCKER, OFlags::RDWR)?)?))
    }

    pub fn ask_to_stop(&self) -> io::Result<()> {
        let written = make_private(self.root()).and_then(|()| File::create(self.file(STOP)));
        self.knock();
        written.map(drop)
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.file(STOP).exists()
    }

    pub fn write_callback(&self, callback: &Callback) -> io::Result<()> {
        write_whole(&self.file(CALLBACK), callback).inspect(|()| self.knock())
    }

    pub fn callback(&self) -> io::Result<Option<Callback>> {
        self.read(CALLBACK)
    }

    /// A supervisor writes its lineage before it starts the agent.
    pub fn may_have_started(&self) -> io::Result<bool> {
        self.file(LINEAGE).try_exists()
    }

    /// It appends, because ext4 sends a file to the disk at once if it replaces another.
    pub fn write_lineage(&self, lineage: &Lineage) -> io::Result<()> {
        let line = format!("\n{}", serde_json::to_string(lineage)?);
        File::options()
            .create(true)
            .append(true)
            .open(self.file(LINEAGE))?
            .write_all(line.as_bytes())
    }

    /// The last one that was written whole.
    pub fn lineage(&self) -> io::Result<Option<Lineage>> {
        let bytes = if_present(fs::read(self.file(LINEAGE)))?.unwrap_or_default();
        Ok(bytes.rsplit(|byte| *byte == b'\n').find_map(|line| serde_json::from_slice(line).ok()))
    }

    pub fn write_result(&self, result: &RunResult) -> io::Result<()> {
        write_whole(&self.file(RESULT), result)
    }

    pub fn result(&self) -> io::Result<Option<RunResult>> {
        self.read(RESULT)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// If nobody is listening yet, the supervisor finds the message when it starts.
    fn knock(&self) {
        if let Ok(mut knocker) = self.open_fifo(KNOCKER, OFlags::WRONLY) {
            knocker.write_all(b".").ok();
        }
    }

    fn make_fifo(&self, name: &str) -> io::Result<()> {
        let fifo = self.file(name);
        if fifo.try_exists()? { Ok(()) } else { os::make_fifo(&fifo) }
    }

    fn open_fifo(&self, name: &str, access: OFlags) -> io::Result<File> {
        let flags = access | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::open(self.file(name), flags, Mode::empty())?.into())
    }

    /// A file that a power cut has torn says no more than a missing one.
    fn read<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        let bytes = if_present(fs::read(self.file(name)))?;
        let torn = |error: &_| tracing::warn!("cannot read {}: {error}", self.file(name).display());
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).inspect_err(torn).ok()))
    }
}

/// The directories of a home's runs whose supervisors are alive.
pub fn live_runs(home: &Home) -> io::Result<Vec<PathBuf>> {
    runs_where(home, |it| Ok(it.file(BELL).exists() && it.try_lock()?.is_none()))
}

/// The runs whose directories are ready for an agent that has not started.
pub fn unstarted_runs(home: &Home) -> io::Result<Vec<RunId>> {
    let folders = runs_where(home, |it| Ok(it.file(BELL).exists() && !it.may_have_started()?))?;
    Ok(folders.iter().filter_map(|it| it.file_name()?.to_str()?.parse().ok()).collect())
}

fn runs_where(home: &Home, holds: fn(&Mailbox) -> io::Result<bool>) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for run in if_present(fs::read_dir(home.runs()))?.into_iter().flatten() {
        let mailbox = Mailbox(RunDir(run?.path()));
        if holds(&mailbox)? {
            found.push(mailbox.0.0);
        }
    }
    Ok(found)
}

/// Tells the server, if there is one, to look at the spool. A full bell has been rung already.
pub fn ring_bell() {
    rustix::io::write(io::stdout(), b".").ok();
}

/// The listening end of a FIFO.
pub struct Chime(pipe::Receiver);

impl Chime {
    /// Waits for a ring. False once nobody is left who could ring.
    pub async fn rung(&mut self) -> bool {
        let mut rings = [0; 512];
        loop {
            if let Ok(read) = timeout(os::FIFO_RECHECK, self.0.read(&mut rings)).await {
                return matches!(read, Ok(1..));
            }
            if let Ok(count) = rustix::io::read(&self.0, &mut rings) {
                return count > 0;
            }
        }
    }
}

/// A reader finds all of the message or none.
pub fn write_whole(file: &Path, message: &impl Serialize) -> io::Result<()> {
    let draft = file.with_extension("draft");
    fs::write(&draft, serde_json::to_vec(message)?)?;
    fs::rename(draft, file)
}

/// Makes a directory that only this user can enter, and any missing parents.
pub fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
pub mod tests {
    use std::process::{Command, Stdio};

    use tempfile::TempDir;

    use super::*;

    /// Its path has a space, and is too long for a socket.
    pub fn mailbox() -> (Mailbox, TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let mailbox = Mailbox(RunDir(folder.path().join("a long name ".repeat(12))));
        mailbox.open().and_then(|()| mailbox.furnish()).unwrap();
        (mailbox, folder)
    }

    #[test]
    fn the_last_whole_lineage_counts_even_in_a_file_of_an_earlier_version() {
        let (mailbox, _folder) = mailbox();
        let lineage = |run: u8| Lineage::found(format!("{run:032}").parse().unwrap()).unwrap();
        let text = |lineage: &Lineage| serde_json::to_string(lineage).unwrap();
        let stored = || mailbox.lineage().unwrap().as_ref().map(text);
        assert_eq!(stored(), None);

        write_whole(&mailbox.file(LINEAGE), &lineage(1)).unwrap();
        assert_eq!(stored(), Some(text(&lineage(1))));
        mailbox.write_lineage(&lineage(2)).unwrap();
        assert_eq!(stored(), Some(text(&lineage(2))));

        let file = File::options().write(true).open(mailbox.file(LINEAGE)).unwrap();
        file.set_len(file.metadata().unwrap().len() - 1).unwrap();
        assert_eq!(stored(), Some(text(&lineage(1))));
        mailbox.write_lineage(&lineage(3)).unwrap();
        assert_eq!(stored(), Some(text(&lineage(3))));
    }

    #[test]
    fn a_second_attempt_gets_an_empty_kit() {
        let (mailbox, _folder) = mailbox();
        fs::write(mailbox.kit().join("stale"), "").unwrap();
        mailbox.open().and_then(|()| mailbox.furnish()).unwrap();
        assert_eq!(fs::read_dir(mailbox.kit()).unwrap().count(), 0);
    }

    #[tokio::test]
    async fn a_later_server_hears_a_supervisor_and_its_death() {
        let (mailbox, _folder) = mailbox();
        let (lock, (first_server, bell)) = (mailbox.try_lock().unwrap(), mailbox.bell().unwrap());
        let mut supervisor = Command::new("cat")
            .stdin(Stdio::piped())
            .stdout(bell)
            .stderr(lock.unwrap())
            .spawn()
            .unwrap();
        drop(first_server);

        let (mut chime, _) = mailbox.bell().unwrap();
        assert!(mailbox.try_lock().unwrap().is_none());
        supervisor.stdin.as_ref().unwrap().write_all(b".").unwrap();
        assert!(chime.rung().await);
        supervisor.kill().unwrap();
        assert!(!chime.rung().await);
        supervisor.wait().unwrap();
    }

    #[tokio::test]
    async fn a_bell_that_nobody_holds_ends_at_once() {
        let (mailbox, _folder) = mailbox();
        let (mut chime, _) = mailbox.bell().unwrap();
        assert!(!chime.rung().await);
    }

    #[tokio::test]
    async fn a_stop_arrives_whether_or_not_the_supervisor_is_listening_yet() {
        let (mailbox, _folder) = mailbox();
        assert!(!mailbox.is_asked_to_stop());
        mailbox.ask_to_stop().unwrap();
        assert!(mailbox.is_asked_to_stop());
        let mut knocker = mailbox.knocker().unwrap();
        mailbox.ask_to_stop().unwrap();
        assert!(knocker.rung().await);
    }
}
