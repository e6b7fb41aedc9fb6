//! The binary, as a person at a terminal runs it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::wait_for;

/// It starts with an empty environment, apart from the system's `PATH` and a scratch `HOME`.
#[derive(Clone)]
pub struct Cli {
    program: PathBuf,
    variables: BTreeMap<String, String>,
    folder: PathBuf,
}

/// How a command ended.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Cli {
    /// Leaves out the folders where a developer keeps coding tools that are signed in.
    pub const PATH: &str = "/usr/bin:/bin";

    pub fn new(scratch: &Path) -> Self {
        let user = scratch.join("user");
        fs::create_dir_all(&user).unwrap();
        let program = env!("CARGO_BIN_EXE_bulldog").into();
        Self { program, variables: BTreeMap::new(), folder: user.clone() }
            .env("PATH", Self::PATH)
            .env("HOME", user.to_str().unwrap())
    }

    pub fn env(&self, name: &str, value: &str) -> Self {
        let mut cli = self.clone();
        cli.variables.insert(name.to_owned(), value.to_owned());
        cli
    }

    /// Another program, in the same surroundings.
    pub fn running(&self, program: PathBuf) -> Self {
        Self { program, ..self.clone() }
    }

    pub fn within(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args).env_clear().envs(&self.variables).current_dir(&self.folder);
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Finished {
        self.run_on(args, "")
    }

    /// With this text on stdin.
    #[track_caller]
    pub fn run_on(&self, args: &[&str], input: &str) -> Finished {
        // Files rather than pipes, which a command that hangs would hold open for ever.
        let [stdin, stdout, stderr] = [(); 3].map(|()| tempfile::NamedTempFile::new().unwrap());
        fs::write(&stdin, input).unwrap();
        let mut command = self.command(args);
        command.stdin(stdin.reopen().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let status = wait_for(&format!("{args:?} to exit"), || child.try_wait().unwrap());
        let [stdout, stderr] = [stdout, stderr].map(|file| fs::read_to_string(file).unwrap());
        Finished { code: status.code(), stdout, stderr }
    }
}

impl Finished {
    /// Requires exit 0, and gives stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Requires an error exit, and gives stderr.
    #[track_caller]
    pub fn failed(self) -> String {
        assert!(self.code.is_some_and(|code| code != 0), "expected a failure: {self:#?}");
        self.stderr
    }
}
