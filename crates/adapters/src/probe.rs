//! Checks that an agent could run, without spending anything.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bulldog_model::failure::Failure;
use bulldog_model::{adapter::AdapterConfig, home::Home};
use rustix::fs::{Access, access};

use crate::variables::{self, Variables};
use crate::{Check, program};

/// How long a program has to answer. A tool written for Node starts slowly on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Where an agent would start, if the server had this process's environment.
pub struct Site {
    /// The program that the agent's settings name.
    pub command: Option<String>,
    /// Absent if each issue decides it.
    pub folder: Option<PathBuf>,
    pub env: Variables,
}

impl Site {
    pub(crate) fn of(config: &AdapterConfig, folder: Option<&Path>) -> Self {
        let launch = &config.launch;
        let own = launch.env.iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
        let adapter = crate::adapter(&config.options);
        Self {
            command: launch.command.clone(),
            folder: folder.map(Path::to_owned).or_else(|| launch.cwd.as_ref().map(PathBuf::from)),
            env: variables::for_agent(&*adapter, &variables::current(), own.collect()),
        }
    }

    /// Finds the agent's program, which is the `usual` one unless its settings name another.
    pub(crate) fn locate(&self, usual: Option<&str>) -> Result<PathBuf, String> {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        program::locate(self.command.as_deref().or(usual), &self.env, folder)
            .map_err(|failure| failure.message)
    }

    /// The checks of any agent that is a local program: its command and its folder.
    pub(crate) fn check_program(&self, usual: Option<&str>) -> Vec<Check> {
        let is_relative = |it: &&str| it.contains('/') && Path::new(it).is_relative();
        let relative = self.command.as_deref().filter(is_relative);
        if let (Some(command), None) = (relative, &self.folder) {
            let detail = format!("{command} is looked for in the folder of each run");
            return vec![Check::warn("command", detail), self.check_folder()];
        }
        let command = match self.locate(usual) {
            Ok(path) => Check::pass("command", path.display()),
            Err(why) => Check::fail("command", why, "install it, or set `command` to its path"),
        };
        vec![command, self.check_folder()]
    }

    fn check_folder(&self) -> Check {
        let Some(folder) = &self.folder else {
            return Check::pass("folder", "each issue's own workspace");
        };
        // The dot makes this fail for a file.
        match access(folder.join("."), Access::EXEC_OK) {
            Ok(()) => Check::pass("folder", folder.display()),
            Err(error) => {
                let detail = format!("{} cannot be used: {error}", folder.display());
                Check::fail("folder", detail, "make the folder, or name another")
            }
        }
    }
}

/// `config` has its secrets opened, and `folder` stands in for its `cwd`. It blocks.
pub fn probe(config: &AdapterConfig, folder: Option<&Path>, home: &Home) -> Vec<Check> {
    let site = Site::of(config, folder);
    let mut checks = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime.block_on(crate::adapter(&config.options).probe(&site, home)),
        Err(error) => vec![Check::fail("server", error, "try again")],
    };
    checks.extend((config.launch.sandbox == Some(true)).then(check_sandbox));
    checks
}

fn check_sandbox() -> Check {
    match bubblewrap(&variables::current()) {
        Ok(path) => Check::pass("sandbox", path.display()),
        Err(why) => Check::fail("sandbox", why, "mend that, or turn `sandbox` off"),
    }
}

/// As [`probe`], for a runtime whose secrets or plugin may not have been found.
pub fn probe_opened(runtime: &Result<AdapterConfig, Failure>, home: &Home) -> Vec<Check> {
    match runtime {
        Ok(runtime) => probe(runtime, None, home),
        Err(why) => vec![Check::fail("settings", &why.message, "change the agent's settings")],
    }
}

/// The sandbox's program. An agent's own `PATH` has no say in which that is.
pub fn bubblewrap(server: &Variables) -> Result<PathBuf, &'static str> {
    which::which_in("bwrap", server.get("PATH"), "/")
        .map_err(|_| "`bwrap` is not on the server's PATH; install bubblewrap")
}
