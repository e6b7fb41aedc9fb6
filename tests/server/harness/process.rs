//! Processes, as `/proc` shows them.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, kill_process};

/// A pid with its start time, so that a reused pid is never taken for the same process.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub pid: i32,
    started: String,
}

const STATE: usize = 0;
const PARENT: usize = 1;
const START_TIME: usize = 19;

impl Process {
    pub fn of(pid: i32) -> Option<Self> {
        Some(Self { pid, started: stat(pid)?.swap_remove(START_TIME) })
    }

    /// The live processes whose command line or environment names a test's own folder.
    pub fn under(folder: &Path) -> Vec<Self> {
        let folder = folder.to_str().unwrap();
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let all = entries.filter_map(|entry| Self::of(entry.file_name().to_str()?.parse().ok()?));
        all.filter(|it| ["cmdline", "environ"].iter().any(|file| it.read(file).contains(folder)))
            .collect()
    }

    pub fn is_alive(&self) -> bool {
        self.stat().is_some_and(|fields| fields[STATE] != "Z")
    }

    /// Dead and reaped.
    pub fn is_gone(&self) -> bool {
        self.stat().is_none()
    }

    pub fn parent(&self) -> Self {
        Self::of(self.stat().unwrap()[PARENT].parse().unwrap()).unwrap()
    }

    pub fn command_line(&self) -> String {
        self.read("cmdline").replace('\0', " ")
    }

    pub fn is_supervisor(&self) -> bool {
        self.command_line().contains(" supervise ")
    }

    /// What its descriptors lead to, in no order.
    pub fn open_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(format!("/proc/{}/fd", self.pid)).into_iter().flatten();
        entries.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok()).collect()
    }

    /// The most memory that it has held so far.
    pub fn peak_megabytes(&self) -> u64 {
        self.megabytes("VmHWM:")
    }

    /// The memory that no file backs.
    pub fn own_megabytes(&self) -> u64 {
        self.megabytes("RssAnon:")
    }

    fn megabytes(&self, label: &str) -> u64 {
        let status = self.read("status");
        let line = status.lines().find_map(|line| line.strip_prefix(label)).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
    }

    pub fn megabytes_read(&self) -> u64 {
        let counts = self.read("io");
        counts
            .lines()
            .find_map(|it| it.strip_prefix("rchar: "))
            .map_or(0, |it| it.parse::<u64>().unwrap() >> 20)
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    pub fn signal(&self, signal: Signal) {
        if self.is_alive() {
            // It may exit by itself in between.
            let _ = kill_process(Pid::from_raw(self.pid).unwrap(), signal);
        }
    }

    fn stat(&self) -> Option<Vec<String>> {
        stat(self.pid).filter(|fields| fields[START_TIME] == self.started)
    }

    fn read(&self, file: &str) -> String {
        let bytes = fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// The fields that follow the command's name.
fn stat(pid: i32) -> Option<Vec<String>> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(line.rsplit_once(')')?.1.split_whitespace().map(str::to_owned).collect())
}
