//! Scripts that a test puts in the server's way: programs on its `PATH`, and pauses in commands.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::{Cli, Process, Scratch, World, repository, wait_for};

/// A program that the server finds before the system's own.
pub struct StandIn {
    program: PathBuf,
    folder: Scratch,
}

impl StandIn {
    pub fn new(name: &str, script: &str) -> Self {
        let folder = Scratch::new();
        let stand_in = Self { program: folder.path().join(name), folder };
        symlink(repository("tests/server/harness/stand-in.sh"), &stand_in.program).unwrap();
        stand_in.follow(script);
        stand_in
    }

    /// See `gh.sh`.
    pub fn gh() -> Self {
        Self::new("gh", include_str!("gh.sh"))
    }

    pub fn follow(&self, script: &str) {
        fs::write(self.file("draft"), script).unwrap();
        fs::rename(self.file("draft"), self.file("sh")).unwrap();
    }

    /// The file that its script knows as `$0.extension`.
    pub fn file(&self, extension: &str) -> PathBuf {
        self.program.with_extension(extension)
    }

    /// For [`World::with`].
    pub fn setting(&self) -> String {
        format!("PATH={}:{}", self.folder.path().display(), Cli::PATH)
    }
}

/// A point at which any shell script waits, until the test releases it for good.
pub struct Pause(PathBuf);

impl Pause {
    pub fn new(world: &World) -> Self {
        Self(tempfile::TempDir::with_prefix_in("pause-", world.scratch().path()).unwrap().keep())
    }

    pub fn script(&self) -> String {
        let (at, test) = (self.0.display(), std::process::id());
        // No script outlives a test that was killed.
        let waiting = format!("[ ! -e '{at}/released' ] && [ -e /proc/{test} ]");
        format!("echo $$ >>'{at}/arrivals'; while {waiting}; do sleep 0.05; done")
    }

    /// Waits for the first shell to get there.
    #[track_caller]
    pub fn reached(&self) -> Process {
        let first = wait_for("a script to pause", || self.arrivals().into_iter().next());
        Process::of(first).unwrap()
    }

    pub fn arrivals(&self) -> Vec<i32> {
        let pids = fs::read_to_string(self.0.join("arrivals")).unwrap_or_default();
        pids.lines().map(|pid| pid.parse().unwrap()).collect()
    }

    pub fn release(&self) {
        fs::write(self.0.join("released"), "").unwrap();
    }
}
