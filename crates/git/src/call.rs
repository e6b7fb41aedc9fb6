//! One call of `git` or `gh`: bounded, stoppable, and never prompting.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Error, Result};

/// The variables by which git and gh sign in to a remote, beyond the network's own.
/// A final `*` marks a prefix.
pub const CREDENTIALS: &[&str] = &[
    "GIT_SSH*",
    "GIT_ASKPASS",
    "GIT_SSL_*",
    "GIT_CONFIG_*",
    "GH_*",
    "GITHUB_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GCM_*",
    "DBUS_SESSION_BUS_ADDRESS",
];

/// Nothing that a work tree holds is run, nobody is asked for a passphrase, and no daemon starts.
const SETTINGS: [&str; 9] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "commit.gpgSign=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    "fetch.recurseSubmodules=false",
    "maintenance.auto=false",
    "gc.auto=0",
];
const MANNERS: [(&str, &str); 6] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GCM_INTERACTIVE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
    // Some refusals are read for the files that they name.
    ("LC_ALL", "C"),
];
/// Left over from a hook or an alias, these would point git at another repository.
const STRAYS: [&str; 5] =
    ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];

const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// How often a wait looks for a halt.
pub(crate) const GLANCE: Duration = Duration::from_millis(25);
/// How long a call has to tidy up after SIGTERM.
const GRACE: Duration = Duration::from_secs(5);
const OUTPUT_MAX: u64 = 256 << 20;
const COMPLAINT_MAX: u64 = 64 << 10;

/// Tells the calls on another thread to end.
#[derive(Clone, Default)]
pub struct Halt(Arc<AtomicBool>);

impl Halt {
    pub fn call(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Halted) } else { Ok(()) }
    }
}

/// Where and how git is called.
#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    options: Vec<OsString>,
    /// On top of this process's own.
    variables: BTreeMap<OsString, OsString>,
    patience: Duration,
    pub(crate) halt: Halt,
}

impl Default for Git {
    fn default() -> Self {
        Self::new([], Halt::default())
    }
}

impl Git {
    pub fn new(variables: impl IntoIterator<Item = (String, String)>, halt: Halt) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        let (folder, options) = (PathBuf::from("/"), Vec::new());
        let git =
            Self { folder, options, variables: variables.collect(), patience: PATIENCE, halt };
        SETTINGS.into_iter().fold(git, Self::setting)
    }

    pub(crate) fn at(&self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().to_owned(), ..self.clone() }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn option(mut self, option: impl Into<OsString>) -> Self {
        self.options.push(option.into());
        self
    }

    pub(crate) fn setting(self, setting: &str) -> Self {
        self.option("-c").option(setting)
    }

    pub(crate) fn variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.into(), value.as_ref().to_owned());
        self
    }

    pub(crate) fn within(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// For a change that would leave a checkout half done if a halt cut it short.
    pub(crate) fn to_the_end(&self) -> Self {
        Self { halt: Halt::default(), ..self.clone() }
    }

    /// What git printed, less the last newline.
    pub(crate) fn run(&self, args: &[&str]) -> Result<String> {
        self.call(args, &[])?.success()?.text()
    }

    /// The same, for a question that git answers with exit code 1 for "no" or "none".
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        match self.call(args, &[])? {
            answer if answer.status.code() == Some(1) => Ok(None),
            answer => answer.success()?.text().map(Some),
        }
    }

    /// The fields that git printed with `-z`.
    pub(crate) fn fields(&self, args: &[&str]) -> Result<Vec<Vec<u8>>> {
        let bytes = self.call(args, &[])?.success()?.whole()?;
        Ok(bytes.split(|byte| *byte == 0).filter(|it| !it.is_empty()).map(Vec::from).collect())
    }

    pub(crate) fn call(&self, args: &[&str], input: &[u8]) -> Result<Answer> {
        self.start("git", &self.options, args, input)
    }

    pub(crate) fn gh(&self, args: &[&str]) -> Result<String> {
        self.start("gh", &[], args, &[])?.success()?.text()
    }

    /// Output goes to files, because a helper that git leaves running would hold a pipe open.
    fn start(
        &self,
        name: &str,
        options: &[OsString],
        args: &[&str],
        input: &[u8],
    ) -> Result<Answer> {
        self.halt.check()?;
        let call = format!("{name} {}", args.first().unwrap_or(&""));
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(name);
        command.args(options).args(args).current_dir(&self.folder);
        STRAYS.iter().fold(&mut command, Command::env_remove).envs(MANNERS).envs(&self.variables);
        command.stdin(reading(input)?).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let child = command.spawn().map_err(|error| {
            Error::Workspace(format!("Cannot run {name} in {}: {error}", self.folder.display()))
        })?;
        match self.wait(child)? {
            Some(status) => Ok(Answer { call, status, stdout, stderr }),
            None => {
                self.halt.check()?;
                Err(Error::Call { call, said: format!("it took over {:?}", self.patience) })
            }
        }
    }

    /// `None` if it had to be ended.
    fn wait(&self, mut child: Child) -> io::Result<Option<ExitStatus>> {
        let (pid, deadline) = (Pid::from_child(&child), Instant::now() + self.patience);
        let (tell, exited) = mpsc::channel();
        std::thread::Builder::new().spawn(move || tell.send(child.wait()))?;
        while self.halt.check().is_ok() && Instant::now() < deadline {
            if let Ok(status) = exited.recv_timeout(GLANCE) {
                return status.map(Some);
            }
        }
        for signal in [Signal::TERM, Signal::KILL] {
            kill_process(pid, signal).ok();
            if exited.recv_timeout(GRACE).is_ok() {
                break;
            }
        }
        Ok(None)
    }
}

fn reading(input: &[u8]) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file.into())
}

pub(crate) struct Answer {
    call: String,
    status: ExitStatus,
    stdout: File,
    stderr: File,
}

impl Answer {
    pub fn success(self) -> Result<Self> {
        if self.status.success() {
            return Ok(self);
        }
        let said = match head(&self.stderr, COMPLAINT_MAX)? {
            bytes if bytes.is_empty() => self.status.to_string(),
            bytes => String::from_utf8_lossy(&bytes).into_owned(),
        };
        Err(Error::Call { call: self.call, said })
    }

    /// The first `max` bytes of the output, and whether there are more.
    pub fn head(&self, max: u64) -> io::Result<(Vec<u8>, bool)> {
        Ok((head(&self.stdout, max)?, self.stdout.metadata()?.len() > max))
    }

    fn whole(self) -> Result<Vec<u8>> {
        match self.head(OUTPUT_MAX)? {
            (bytes, false) => Ok(bytes),
            _ => Err(Error::Call { call: self.call, said: "it printed too much".to_owned() }),
        }
    }

    fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.whole()?).trim_end_matches('\n').to_owned())
    }
}

fn head(mut file: &File, max: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(max).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{diff, survey};

    #[test]
    fn a_call_that_takes_too_long_is_ended() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());

        // Nobody writes to the pipe.
        let hasty = Git::default().within(Duration::from_millis(50));
        let error = hasty.run(&["hash-object", pipe.to_str().unwrap()]).unwrap_err();

        assert!(error.to_string().contains("it took over 50ms"), "{error}");
    }

    #[test]
    fn the_manual_states_each_patience() {
        for row in [
            format!("before and after a run | {} seconds |", survey::PATIENCE.as_secs()),
            format!("git for a diff | {} seconds |", diff::PATIENCE.as_secs()),
            format!("other call of git | {} minutes |", PATIENCE.as_secs() / 60),
        ] {
            assert!(include_str!("../../../docs/limits.md").contains(&row), "{row}");
        }
    }
}
