//! Running an installed coding tool, to ask it something.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::{panic, path::PathBuf, sync::mpsc, thread};

use super::{SignIn, ToolError};
use crate::{Check, Site, coding::CodingTool, probe::PATIENCE, variables::Variables};

/// The most bytes of an answer that are read.
const ANSWER_MAX: u64 = 1 << 20;

/// A tool's program, and the variables that an agent would run it with.
#[derive(Clone)]
pub(crate) struct Installation {
    pub path: PathBuf,
    pub env: Variables,
}

impl Installation {
    pub fn find(tool: &dyn CodingTool, site: &Site) -> Result<Self, ToolError> {
        let path = site.locate(Some(tool.default_command())).map_err(ToolError::Missing)?;
        Ok(Self { path, env: site.env.clone() })
    }

    /// The first of these variables that has a value.
    pub fn first_set<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        names.iter().copied().find(|name| self.env.get(*name).is_some_and(|it| !it.is_empty()))
    }

    pub fn check(&self, tool: &dyn CodingTool) -> [Check; 2] {
        let name = tool.kind().name();
        let (version, sign_in) = thread::scope(|scope| {
            let version = scope.spawn(|| self.version());
            let sign_in = tool.sign_in(self);
            (version.join().unwrap_or_else(|why| panic::resume_unwind(why)), sign_in)
        });
        let version = match version {
            Ok(version) => Check::pass("version", format!("{name} {version}")),
            Err(error @ ToolError::Silent(_)) => Check::warn("version", error),
            Err(error) => Check::fail("version", error, format!("install {name} again")),
        };
        let sign_in = match sign_in {
            Ok(SignIn::SignedIn { account }) => {
                Check::pass("sign-in", format!("paid for by {account}"))
            }
            Ok(SignIn::SignedOut { hint }) => Check::fail("sign-in", "not signed in", hint),
            Err(error) => Check::warn("sign-in", error),
        };
        [version, sign_in]
    }

    pub fn version(&self) -> Result<String, ToolError> {
        self.ask(&["--version"], |answer| {
            let is_version = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
            answer.stdout.split_whitespace().find(is_version).map(str::to_owned)
        })
    }

    /// Runs the tool with these arguments, and has its answer `read`.
    pub fn ask<T>(
        &self,
        args: &[&str],
        read: impl FnOnce(&Answer) -> Option<T>,
    ) -> Result<T, ToolError> {
        let command = format!("{} {}", self.path.display(), args.join(" "));
        let cannot_run = |source| ToolError::CannotRun { command: command.clone(), source };
        let mut child = Command::new(std::path::absolute(&self.path).map_err(cannot_run)?)
            .args(args)
            // Not the server's folder, whose settings and hooks a tool would take up.
            .current_dir("/")
            .env_clear()
            .envs(&self.env)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let (stdout, stderr) = (listen(child.stdout.take()), listen(child.stderr.take()));
        let heard = stdout.recv_timeout(PATIENCE).ok();
        let heard = heard.and_then(|stdout| Some((stdout, stderr.recv_timeout(PATIENCE).ok()?)));
        if heard.is_none() {
            child.kill().map_err(cannot_run)?;
        }
        let code = child.wait().map_err(cannot_run)?.code();
        let (stdout, stderr) = heard.ok_or_else(|| ToolError::Silent(command.clone()))?;
        let (stdout, stderr) = (stdout.map_err(cannot_run)?, stderr.map_err(cannot_run)?);
        read(&Answer { code, stdout, stderr }).ok_or(ToolError::Unreadable(command))
    }
}

pub(crate) struct Answer {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

fn listen(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<io::Result<String>> {
    let (sender, text) = mpsc::channel();
    thread::spawn(move || pipe.map(|pipe| sender.send(io::read_to_string(pipe.take(ANSWER_MAX)))));
    text
}
