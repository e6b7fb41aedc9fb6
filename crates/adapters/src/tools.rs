//! Questions about an installed coding tool. None of them calls a model, and all of them block.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{panic, sync::mpsc, thread};

use bulldog_model::adapter::{AdapterConfig, AdapterKind};
use strum::VariantArray;

use crate::coding::{CodingTool, Driver};
use crate::{Check, Site, probe::PATIENCE, variables::Variables};

/// The most bytes of an answer that are read.
const ANSWER_MAX: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Missing(String),
    #[error("cannot run `{command}`: {source}")]
    CannotRun { command: String, source: io::Error },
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
    powers: String,
    installer: &'static str,
}

impl Tool {
    /// For a new agent: enough to work on several issues, and few enough for one person's account.
    pub const RUNS_AT_A_TIME: u32 = 3;

    /// What a new agent that runs it is called.
    pub fn agent_name(&self) -> &'static str {
        self.name().split(' ').next().unwrap_or_default()
    }

    /// Every coding tool that Bulldog can drive, installed or not, with default settings.
    pub fn all() -> Vec<Self> {
        let tool = |kind: &AdapterKind| Self::of(&AdapterConfig::default_for(*kind));
        AdapterKind::VARIANTS.iter().filter_map(tool).collect()
    }

    pub fn of(config: &AdapterConfig) -> Option<Self> {
        let adapter = crate::adapter(&config.options);
        let tool = &adapter.as_driver()?.tool;
        Some(Self { config: config.clone(), powers: tool.powers(), installer: tool.installer() })
    }

    pub fn kind(&self) -> AdapterKind {
        self.config.kind()
    }

    pub fn name(&self) -> &'static str {
        self.kind().name()
    }

    /// One sentence on what the agent may do.
    pub fn powers(&self) -> String {
        self.powers.clone()
    }

    /// The shell command that installs it.
    pub fn installer(&self) -> &'static str {
        self.installer
    }

    pub fn locate(&self) -> Result<PathBuf, ToolError> {
        locate_command(&self.config)
    }

    /// Other programs are named `pi` or `agent` too, and seldom answer with a version.
    pub fn is_installed(&self) -> bool {
        let is_impostor = |driver: &Driver, installation: &Installation| {
            let unreadable = || matches!(installation.version(), Err(ToolError::Unreadable(_)));
            Ok(driver.tool.has_common_name() && unreadable())
        };
        matches!(self.installed(is_impostor), Ok(false))
    }

    pub fn version(&self) -> Result<String, ToolError> {
        self.installed(|_, installation| installation.version())
    }

    pub fn sign_in(&self) -> Result<SignIn, ToolError> {
        self.installed(|driver, installation| driver.tool.sign_in(installation))
    }

    /// Opens a provider session for a person, whose terminal's other variables are kept.
    pub fn resume(&self, session: &str, cwd: &Path) -> Result<Command, ToolError> {
        self.installed(|Driver { options, tool }, installation| {
            let mut command = Command::new(&installation.path);
            command.args(tool.resume_args(session, options.model.as_deref())).current_dir(cwd);
            command.envs(self.config.launch.env.iter());
            Ok(command)
        })
    }

    fn installed<T>(
        &self,
        ask: impl FnOnce(&Driver, &Installation) -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        let adapter = crate::adapter(&self.config.options);
        let driver = adapter.as_driver().expect("a Tool is made only from a driver's settings");
        ask(driver, &Installation::find(&*driver.tool, &Site::of(&self.config, None))?)
    }
}

/// The program that an agent with these settings would start.
pub fn locate_command(config: &AdapterConfig) -> Result<PathBuf, ToolError> {
    let adapter = crate::adapter(&config.options);
    let usual = adapter.as_driver().map(|driver| driver.tool.default_command());
    Site::of(config, None).locate(usual).map_err(ToolError::Missing)
}

/// A tool's program, and the variables that an agent would run it with.
#[derive(Clone)]
pub(crate) struct Installation {
    path: PathBuf,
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

    fn version(&self) -> Result<String, ToolError> {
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
