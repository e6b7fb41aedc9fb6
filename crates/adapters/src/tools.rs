//! Questions about an installed coding tool. None of them calls a model, and all of them block.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{sync::mpsc, thread, time::Duration};

use bulldog_model::adapter::{AdapterConfig, AdapterKind, AdapterOptions, Launch};

use crate::variables::{self, Variables};
use crate::{claude::Claude, coding::CodingTool, program};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Missing(String),
    #[error("cannot run `{command}`: {source}")]
    CannotRun { command: String, source: std::io::Error },
    #[error("`{0}` did not answer within {seconds} seconds", seconds = PATIENCE.as_secs())]
    Silent(String),
    #[error("`{0}` gave an answer that Bulldog cannot read")]
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SignIn {
    /// `account` is who pays, as a phrase.
    SignedIn {
        account: String,
    },
    SignedOut {
        hint: String,
    },
}

/// A coding tool as an agent would run it, if the server had this process's environment.
pub struct Tool {
    config: AdapterConfig,
    tool: Box<dyn CodingTool>,
}

impl Tool {
    /// Every coding tool that Bulldog can drive, installed or not, with default settings.
    pub fn all() -> Vec<Self> {
        let tool = |options| Self::of(&AdapterConfig { launch: Launch::default(), options });
        [AdapterOptions::ClaudeLocal(Default::default())].into_iter().filter_map(tool).collect()
    }

    pub fn of(config: &AdapterConfig) -> Option<Self> {
        let tool = match &config.options {
            AdapterOptions::Process(_) => return None,
            AdapterOptions::ClaudeLocal(options) => Box::new(Claude(options.clone())),
        };
        Some(Self { config: config.clone(), tool })
    }

    pub fn kind(&self) -> AdapterKind {
        self.config.kind()
    }

    pub fn name(&self) -> &'static str {
        self.tool.name()
    }

    /// One sentence on what the agent may do.
    pub fn powers(&self) -> String {
        self.tool.powers()
    }

    pub fn locate(&self) -> Result<PathBuf, ToolError> {
        locate_command(&self.config)
    }

    pub fn version(&self) -> Result<String, ToolError> {
        self.ask(&["--version"], |answer| {
            let is_version = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
            answer.split_whitespace().find(is_version).map(str::to_owned)
        })
    }

    pub fn sign_in(&self) -> Result<SignIn, ToolError> {
        self.ask(self.tool.sign_in_args(), |answer| self.tool.read_sign_in(answer))
    }

    /// Opens a provider session for a person, whose terminal's other variables are kept.
    pub fn resume(&self, session: &str, cwd: &Path) -> Result<Command, ToolError> {
        let mut command = Command::new(self.locate()?);
        command.args(self.tool.resume_args(session)).current_dir(cwd);
        command.envs(self.config.launch.env.iter());
        Ok(command)
    }

    fn ask<T>(&self, args: &[&str], read: impl Fn(&str) -> Option<T>) -> Result<T, ToolError> {
        let path = self.locate()?;
        let command = format!("{} {}", path.display(), args.join(" "));
        let cannot_run = |source| ToolError::CannotRun { command: command.clone(), source };
        let mut child = Command::new(path)
            .args(args)
            .env_clear()
            .envs(environment(&self.config))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(cannot_run)?;
        let (sender, answer) = mpsc::channel();
        let stdout = child.stdout.take();
        thread::spawn(move || stdout.map(|pipe| sender.send(std::io::read_to_string(pipe))));
        let answer = answer.recv_timeout(PATIENCE);
        if answer.is_err() {
            child.kill().map_err(cannot_run)?;
        }
        child.wait().map_err(cannot_run)?;
        let answer = answer.map_err(|_| ToolError::Silent(command.clone()))?.map_err(cannot_run)?;
        read(&answer).ok_or(ToolError::Unreadable(command))
    }
}

/// The program that an agent with these settings would start.
pub fn locate_command(config: &AdapterConfig) -> Result<PathBuf, ToolError> {
    let default = Tool::of(config).map(|it| it.tool.default_command());
    let cwd = Path::new(config.launch.cwd.as_deref().unwrap_or("."));
    program::locate(config.launch.command.as_deref().or(default), &environment(config), cwd)
        .map_err(|failure| ToolError::Missing(failure.message))
}

fn environment(config: &AdapterConfig) -> Variables {
    let own = config.launch.env.iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
    variables::for_agent(&*crate::adapter(&config.options), &variables::current(), own.collect())
}
