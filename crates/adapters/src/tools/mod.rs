//! Questions about an installed coding tool. None of them calls a model, and all of them block.

mod installation;

use std::path::{Path, PathBuf};
use std::{io, process::Command};

use bulldog_model::adapter::{AdapterConfig, AdapterKind};
use strum::VariantArray;

use crate::{Site, coding::Driver, probe::PATIENCE};
pub(crate) use installation::Installation;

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
