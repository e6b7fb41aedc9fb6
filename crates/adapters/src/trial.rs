//! A program that is started outside any run, to be asked something or put to the test.

use std::process::{ExitStatus, Stdio};
use std::{collections::VecDeque, io, path::Path};

use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use crate::Program;
use crate::coding::lines::{LINE_MAX, Line, Lines};

/// Dropping it kills the program's process group.
pub(crate) struct Trial {
    child: Child,
    group: Option<Pid>,
    stdout: BufReader<ChildStdout>,
    lines: Lines,
    unread: VecDeque<Line>,
}

impl Trial {
    /// The program's variables are its whole environment.
    pub fn start(program: &Program, cwd: &Path, stderr: Stdio) -> io::Result<Self> {
        let mut command = Command::new(&program.path);
        command.args(&program.args).current_dir(cwd).env_clear().envs(&program.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).process_group(0);
        let mut child = command.spawn()?;
        let stdout = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { child, group, stdout, lines: Lines::default(), unread: VecDeque::new() })
    }

    /// A program that does not listen shows that in its answer.
    pub async fn say(&mut self, message: &impl Serialize) {
        if let Some((stdin, line)) =
            self.child.stdin.as_mut().zip(serde_json::to_string(message).ok())
        {
            stdin.write_all((line + "\n").as_bytes()).await.ok();
        }
    }

    pub fn hang_up(&mut self) {
        self.child.stdin = None;
    }

    /// `None` at the end of stdout.
    pub async fn hear(&mut self) -> Option<Line> {
        while self.unread.is_empty() {
            let (mut bytes, mut bounded) = (Vec::new(), (&mut self.stdout).take(LINE_MAX as u64));
            if !matches!(bounded.read_until(b'\n', &mut bytes).await, Ok(1..)) {
                return self.lines.push("\n").pop();
            }
            self.unread.extend(self.lines.push(&String::from_utf8_lossy(&bytes)));
        }
        self.unread.pop_front()
    }

    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.group.map(|group| kill_process_group(group, Signal::KILL));
    }
}
