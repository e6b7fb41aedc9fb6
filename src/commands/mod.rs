//! The command line. Each command's arguments are declared beside its code.

mod adapter;
mod agent;
mod attach;
mod attention;
mod demo;
mod doctor;
mod init;
mod issue;
mod mcp;
mod page;
mod price;
mod project;
mod review;
mod run;
mod secret;
mod skill;
mod steer;
mod task;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use bulldog_model::home::Home;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::client::{Client, Endpoint};
use crate::error::{Error, Explain, Result};
use crate::server;
use crate::terminal::{self, Format};

/// A control plane for teams of AI agents
#[derive(Parser)]
#[command(version, after_help = FIRST_STEPS)]
pub struct Cli {
    #[command(subcommand)]
    command: Entry,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Globals {
    /// The server's home [default: ~/.bulldog]
    #[arg(long, global = true, env = "BULLDOG_HOME", value_name = "DIR")]
    home: Option<PathBuf>,

    /// The company to act on, if there are several
    #[arg(long, global = true, env = "BULLDOG_COMPANY", value_name = "NAME")]
    company: Option<String>,

    /// Print the answer as JSON
    #[arg(long, global = true)]
    json: bool,
}

const FIRST_STEPS: &str = "\
To see it work, with no key:  bulldog demo
In a repository of your own:  bulldog task \"Fix the failing test\" --watch";

#[derive(Subcommand)]
enum Entry {
    #[command(flatten)]
    Command(Box<Command>),
    /// Look after one run. Only the server starts this
    #[command(hide = true)]
    Supervise { run_dir: PathBuf },
}

#[derive(Subcommand)]
enum Command {
    /// Give an agent a task in this repository
    Task(task::Task),
    /// Show what an issue has changed
    Diff(review::Diff),
    /// Send an issue's work back to its agent, with comments
    Review(review::Review),
    /// Verify an issue's work on top of its base, and merge it
    Merge(review::Merge),
    /// Show the company on one screen
    Status,
    /// List what needs a person, with a remedy for each cause
    Inbox,
    /// Explain the state of an issue, an agent or a run
    Why(attention::Why),
    /// Stop an issue's run, and hold the issue
    Stop(steer::Stop),
    /// Let an issue, the company, or the work that an outage held go on
    Resume(steer::Resume),
    /// Run an issue's owner now
    Retry(steer::Retry),
    /// Pause the whole company
    Pause(steer::Pause),
    /// Take an issue over, in its agent's own session
    Attach(attach::Attach),
    /// Read and change issues
    #[command(subcommand)]
    Issue(issue::Command),
    /// Read and change agents
    #[command(subcommand)]
    Agent(agent::Command),
    /// Read and change projects
    #[command(subcommand)]
    Project(project::Command),
    /// Read and cancel runs
    #[command(subcommand)]
    Run(run::Command),
    /// List and remove the issues' worktrees
    #[command(subcommand)]
    Workspace(workspace::Command),
    /// Store secrets, and give them to agents and projects
    #[command(subcommand)]
    Secret(secret::Command),
    /// Import skills, and give them to agents
    #[command(subcommand)]
    Skill(skill::Command),
    /// List the ways to run an agent, and add and test plugins
    #[command(subcommand)]
    Adapter(adapter::Command),
    /// List and set the prices from which costs are estimated
    #[command(subcommand)]
    Price(price::Command),
    /// Serve Bulldog's MCP tools on stdin and stdout, to an assistant that starts this command
    Mcp,
    /// Set up a company, a project for this repository, and agents for your coding tools
    Init(init::Init),
    /// Watch script agents work together, with no key and in a throwaway home
    Demo(demo::Demo),
    /// Run the server in the foreground
    Serve(server::Serve),
    /// Stop the server; agents keep running
    Shutdown,
    /// Audit the invariants, and check tools, sign-in, git and disk
    Doctor(doctor::Doctor),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// What a command that talks to a server works with.
struct Session {
    client: Client,
    format: Format,
}

impl Cli {
    pub fn run(self) -> ExitCode {
        match self.command {
            Entry::Supervise { run_dir } => bulldog_runner::supervise(&run_dir),
            Entry::Command(command) => {
                command.run(&self.globals).map_or_else(Error::report, |()| ExitCode::SUCCESS)
            }
        }
    }
}

impl Command {
    fn run(self, globals: &Globals) -> Result {
        match self {
            Self::Task(task) => task.run(&globals.session()?),
            Self::Diff(diff) => diff.run(&globals.session()?),
            Self::Review(review) => review.run(&globals.session()?),
            Self::Merge(merge) => merge.run(&globals.session()?),
            Self::Status => attention::status(&globals.session()?),
            Self::Inbox => attention::inbox(&globals.session()?),
            Self::Why(why) => why.run(&globals.session()?),
            Self::Stop(stop) => stop.run(&globals.session()?),
            Self::Resume(resume) => resume.run(&globals.session()?),
            Self::Retry(retry) => retry.run(&globals.session()?),
            Self::Pause(pause) => pause.run(&globals.session()?),
            Self::Attach(attach) => attach.run(&globals.session()?),
            Self::Issue(command) => command.run(&globals.session()?),
            Self::Agent(command) => command.run(&globals.session()?),
            Self::Project(command) => command.run(&globals.session()?),
            Self::Run(command) => command.run(&globals.session()?),
            Self::Workspace(command) => command.run(&globals.session()?),
            Self::Secret(command) => command.run(&globals.session()?),
            Self::Skill(command) => command.run(&globals.session()?),
            Self::Adapter(command) => command.run(globals),
            Self::Price(command) => command.run(&globals.session()?),
            Self::Mcp => mcp::serve(globals.session()?.client),
            Self::Init(init) => init.run(&globals.session()?),
            Self::Demo(demo) => demo.run(globals.format()),
            Self::Serve(serve) => serve.run(globals.home()?),
            Self::Shutdown => steer::shutdown(&globals.session()?),
            Self::Doctor(doctor) => doctor.run(&globals.session()?),
            Self::Completions { shell } => completions(shell),
        }
    }
}

impl Globals {
    fn home(&self) -> Result<Home> {
        let hint = "name a folder with `--home` or BULLDOG_HOME";
        let usual = || Some(std::env::home_dir()?.join(".bulldog"));
        let root = self.home.clone().or_else(usual);
        let root = root.ok_or_else(|| Error::new("this user has no home directory", hint))?;
        Ok(Home::new(std::path::absolute(root).explain("cannot find the home", hint)?))
    }

    fn format(&self) -> Format {
        if self.json { Format::Json } else { Format::Text }
    }

    fn session(&self) -> Result<Session> {
        let endpoint = Endpoint::from_environment(|| self.home())?;
        Ok(Session {
            client: Client::new(endpoint, self.company.clone().filter(|name| !name.is_empty()))?,
            format: self.format(),
        })
    }
}

fn completions(shell: clap_complete::Shell) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "bulldog", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_are_consistent() {
        Cli::command().debug_assert();
    }
}
