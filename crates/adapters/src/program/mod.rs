//! Running a local program for one cycle: input in, output out, and a polite stop.

mod input;
mod output;

use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::{pin::pin, process::ExitStatus};

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Exit, Stream};
use bulldog_model::text;
use rustix::{io::Errno, process::Signal};
use tokio::time::{Instant, sleep_until};

use crate::{Child, Host, Program, variables::Variables};
pub(crate) use input::{Input, Speaker};
use output::Output;

const COMPLAINT_MAX: usize = 200;

/// Makes sense of a program's output.
pub(crate) trait Listener {
    fn hear(&mut self, stream: Stream, text: &str);

    /// Tells the program on its stdin to stop. False if it is to be signalled instead.
    fn ask_to_stop(&mut self) -> bool {
        false
    }

    /// When to call [`Self::poll`], for a program that also reports in some other way.
    fn poll_at(&self) -> Option<Instant> {
        None
    }

    fn poll(&mut self) {}

    /// When to stop the program, which has nothing left to do, if it has not exited by then.
    fn overdue_at(&self) -> Option<Instant> {
        None
    }
}

pub(crate) struct Finish {
    pub exit: Exit,
    /// The host's stop reached the program while it was still at work.
    pub interrupted: bool,
    /// The end of its stderr.
    pub stderr: String,
}

impl Finish {
    /// The failure of a program that ended like this. `subject` starts the sentence.
    pub fn crash(&self, subject: &str) -> Failure {
        let how = match (self.exit.code, &self.exit.signal) {
            (Some(code), _) => format!("exited with code {code}"),
            (None, Some(signal)) => format!("was killed by {signal}"),
            (None, None) => "ended".to_owned(),
        };
        let why = self.complaint().map(|line| format!(": {line}")).unwrap_or_default();
        Failure::new(FailureKind::Crash, format!("{subject} {how}{why}"))
    }

    /// Its last words on stderr.
    pub fn complaint(&self) -> Option<String> {
        let plain = anstream::adapter::strip_str(&self.stderr).to_string();
        let lines = plain.lines().filter(|line| !line.trim().is_empty());
        let last_two = lines.rev().take(2).map(|line| text::gist(line, COMPLAINT_MAX));
        last_two.reduce(|later, earlier| format!("{earlier} {later}"))
    }
}

/// Finds a command as a shell with these variables would, in `cwd`.
pub(crate) fn locate(
    command: Option<&str>,
    env: &Variables,
    cwd: &Path,
) -> Result<PathBuf, Failure> {
    let unusable = |message| Failure::new(FailureKind::Configuration, message);
    let command = command.ok_or_else(|| unusable("The agent has no `command`".to_owned()))?;
    which::which_in(command, env.get("PATH"), cwd).map_err(|_| {
        let problem = if command.contains('/') { "is missing" } else { "is not on PATH" };
        unusable(format!("The command `{command}` {problem}, or is not executable"))
    })
}

pub(crate) async fn run(
    host: &dyn Host,
    program: &Program,
    input: Input,
    polite_stop: Signal,
    listener: &mut dyn Listener,
) -> Result<Finish, Failure> {
    let Child { stdin, stdout, stderr, mut exit } =
        host.spawn(program).map_err(|error| cannot_start(program, &error))?;
    let mut feed = pin!(input.feed(stdin));
    let mut output = Output::new(host, stdout, stderr);
    let (mut fed, mut stopping, mut interrupted) = (false, false, false);
    let status = loop {
        let overdue_at = listener.overdue_at().filter(|_| !stopping);
        let poll_at = listener.poll_at();
        tokio::select! {
            status = &mut exit => break status.ok(),
            () = &mut feed, if !fed => fed = true,
            () = output.read(listener), if output.is_open() => {}
            () = sleep_until(poll_at.unwrap_or_else(Instant::now)), if poll_at.is_some() => {
                listener.poll();
            }
            () = host.stopping(), if !stopping => {
                stopping = true;
                interrupted = listener.ask_to_stop() || host.signal(polite_stop);
            }
            () = sleep_until(overdue_at.unwrap_or_else(Instant::now)), if overdue_at.is_some() => {
                stopping = true;
                host.stop();
                host.signal(polite_stop);
            }
        }
    };
    let stderr = output.finish(listener).await;
    Ok(Finish { exit: status.map(exit_of).unwrap_or_default(), interrupted, stderr })
}

fn cannot_start(program: &Program, error: &io::Error) -> Failure {
    let passing = [Errno::AGAIN, Errno::NOMEM, Errno::NFILE, Errno::NOSPC, Errno::TXTBSY];
    let kind = match Errno::from_io_error(error) {
        Some(errno) if passing.contains(&errno) => FailureKind::Transient,
        _ => FailureKind::Configuration,
    };
    // The file itself was found a moment ago.
    let hint = if error.kind() == ErrorKind::NotFound { "; check its #! line" } else { "" };
    Failure::new(kind, format!("Cannot start `{}`: {error}{hint}", program.path.display()))
}

fn exit_of(status: ExitStatus) -> Exit {
    let name = |number| match signal_hook::low_level::signal_name(number) {
        Some(name) => name.to_owned(),
        None => format!("signal {number}"),
    };
    Exit { code: status.code(), signal: status.signal().map(name) }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt};

    use super::*;

    #[test]
    fn a_command_is_found_on_the_agents_path_or_named_in_a_failure() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        for (name, mode) in [("tool", 0o755), ("notes", 0o644)] {
            fs::write(folder.join(name), "").unwrap();
            fs::set_permissions(folder.join(name), fs::Permissions::from_mode(mode)).unwrap();
        }
        let env = Variables::from([("PATH".to_owned(), folder.display().to_string())]);
        for command in ["tool", "./tool"] {
            assert_eq!(locate(Some(command), &env, folder).unwrap(), folder.join("tool"));
        }
        for command in ["notes", "./notes", "sh", "/no/such/tool"] {
            let failure = locate(Some(command), &env, folder).unwrap_err();
            assert_eq!(failure.kind, FailureKind::Configuration);
            assert!(failure.message.contains(command), "{}", failure.message);
        }
    }
}
