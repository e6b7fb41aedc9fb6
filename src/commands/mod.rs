//! The command line. Each command's arguments are declared beside its code.

mod adapter;
mod agent;
mod ask;
mod attach;
mod backup;
mod budget;
mod company;
mod costs;
mod db;
mod decision;
mod demo;
mod doctor;
mod inbox;
mod init;
mod issue;
mod mcp;
mod node;
mod notify;
mod open;
mod package;
mod page;
mod people;
mod price;
mod project;
#[cfg(test)]
mod reference;
mod review;
mod routine;
mod run;
mod secret;
mod service;
mod shutdown;
mod skill;
mod status;
mod steer;
mod task;
mod why;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use bulldog_model::home::Home;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::client::{Client, Endpoint};
use crate::error::{Error, Explain, Result};
use crate::server::{self, file::SettingsFile};
use crate::terminal::{self, Format};

/// A control plane for teams of AI agents
#[derive(Parser)]
#[command(version, after_help = FIRST_STEPS)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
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
enum Command {
    /// Give an agent a task in this repository
    Task(task::Task),
    /// Open the board in your browser, signed in
    Open(open::Open),
    /// Talk with an agent, and print its reply
    Ask(ask::Ask),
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
    Why(why::Why),
    /// Say yes to a request, a hire or work that is with you for review
    Approve(decision::Approve),
    /// Say no to a request or a hire, or send reviewed work back
    Reject(decision::Reject),
    /// Answer an agent's question
    Answer(decision::Answer),
    /// List, read and make requests for a decision
    #[command(subcommand)]
    Approval(decision::Command),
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
    /// File issues on a schedule, or on a webhook
    #[command(subcommand)]
    Routine(routine::Command),
    /// Read and cancel runs
    #[command(subcommand)]
    Run(run::Command),
    /// List and remove the issues' worktrees
    #[command(subcommand)]
    Workspace(workspace::Command),
    /// Store secrets, and give them to agents, projects and routines
    #[command(subcommand)]
    Secret(secret::Command),
    /// Tell people what needs them, by Slack, Discord, ntfy, e-mail or a webhook
    #[command(subcommand)]
    Notify(notify::Command),
    /// Import skills, and give them to agents
    #[command(subcommand)]
    Skill(skill::Command),
    /// List the ways to run an agent, and add and test plugins
    #[command(subcommand)]
    Adapter(adapter::Command),
    /// Read and change the company: its name, working hours and limits
    #[command(subcommand)]
    Company(company::Command),
    /// Cap what is spent, in money, tokens or runs
    #[command(subcommand)]
    Budget(budget::Command),
    /// Report what was spent, by agent, project, goal, model or issue
    Costs(costs::Costs),
    /// List and set the prices from which costs are estimated
    #[command(subcommand)]
    Price(price::Command),
    /// Invite people, and change their roles
    #[command(subcommand)]
    People(people::Command),
    /// Accept an invitation
    Join(people::login::Join),
    /// Sign in with your address and password
    Login(people::login::LogIn),
    /// Sign out, and revoke the login's token
    Logout,
    /// Show as whom commands act, and in which companies
    Whoami(people::account::WhoAmI),
    /// Set your password. It is asked for, or read from stdin after the present one
    Password(people::account::Password),
    /// Make and revoke personal tokens
    #[command(subcommand)]
    Token(people::token::Command),
    /// Bring in a company from a package, such as a starter team
    Import(package::Import),
    /// Write the company to a folder, without its secrets
    Export(package::Export),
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
    /// List, drain and forget the servers that share the database
    #[command(subcommand)]
    Node(node::Command),
    /// Take a checked backup, while the server runs
    Backup(backup::Backup),
    /// Fill an empty home, or an empty database, from a backup
    Restore(backup::Restore),
    /// Move the records to PostgreSQL
    #[command(subcommand)]
    Db(db::Command),
    /// Have systemd or launchd run the server
    #[command(subcommand)]
    Service(service::Command),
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
        let ran = self.with_settings_file().and_then(|it| it.command.run(&it.globals));
        ran.map_or_else(Error::report, |()| ExitCode::SUCCESS)
    }

    /// The command line says where the file is, so it is read again with the file's defaults.
    fn with_settings_file(self) -> Result<Self> {
        let name = match self.command {
            Command::Serve(_) => "serve",
            Command::Doctor(_) => "doctor",
            Command::Backup(_) => "backup",
            Command::Restore(_) => "restore",
            Command::Db(_) => "db",
            _ => return Ok(self),
        };
        let file = SettingsFile::of(&self.globals.home()?)?;
        if file == SettingsFile::default() {
            return Ok(self);
        }
        let matches = Self::command().mut_subcommand(name, |it| file.apply(it)).get_matches();
        Ok(Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
    }
}

impl Command {
    fn run(self, globals: &Globals) -> Result {
        match self {
            Self::Task(task) => task.run(&globals.session()?),
            Self::Open(open) => open.run(&globals.session()?),
            Self::Diff(diff) => diff.run(&globals.session()?),
            Self::Review(review) => review.run(&globals.session()?),
            Self::Merge(merge) => merge.run(&globals.session()?),
            Self::Status => status::run(&globals.session()?),
            Self::Inbox => inbox::run(&globals.session()?),
            Self::Why(why) => why.run(&globals.session()?),
            Self::Ask(ask) => ask.run(&globals.session()?),
            Self::Approve(approve) => approve.run(&globals.session()?),
            Self::Reject(reject) => reject.run(&globals.session()?),
            Self::Answer(answer) => answer.run(&globals.session()?),
            Self::Approval(command) => command.run(&globals.session()?),
            Self::Stop(stop) => stop.run(&globals.session()?),
            Self::Resume(resume) => resume.run(&globals.session()?),
            Self::Retry(retry) => retry.run(&globals.session()?),
            Self::Pause(pause) => pause.run(&globals.session()?),
            Self::Attach(attach) => attach.run(&globals.session()?),
            Self::Issue(command) => command.run(&globals.session()?),
            Self::Agent(command) => command.run(&globals.session()?),
            Self::Project(command) => command.run(&globals.session()?),
            Self::Routine(command) => command.run(&globals.session()?),
            Self::Run(command) => command.run(&globals.session()?),
            Self::Workspace(command) => command.run(&globals.session()?),
            Self::Secret(command) => command.run(&globals.session()?),
            Self::Notify(command) => command.run(&globals.session()?),
            Self::Skill(command) => command.run(&globals.session()?),
            Self::Adapter(command) => command.run(globals),
            Self::Company(command) => command.run(&globals.session()?),
            Self::Budget(command) => command.run(&globals.session()?),
            Self::Costs(costs) => costs.run(&globals.session()?),
            Self::Price(command) => command.run(&globals.session()?),
            Self::People(command) => command.run(&globals.session()?),
            Self::Join(join) => join.run(globals),
            Self::Login(login) => login.run(globals),
            Self::Logout => people::login::log_out(globals),
            Self::Whoami(whoami) => whoami.run(&globals.session()?),
            Self::Password(password) => password.run(globals),
            Self::Token(command) => command.run(&globals.session()?),
            Self::Import(import) => import.run(&globals.session()?),
            Self::Export(export) => export.run(&globals.session()?),
            Self::Mcp => mcp::serve(globals.session()?.client),
            Self::Init(init) => init.run(&globals.session()?),
            Self::Demo(demo) => demo.run(globals.format()),
            Self::Serve(serve) => serve.run(globals.home()?),
            Self::Shutdown => shutdown::run(&globals.session()?),
            Self::Node(command) => command.run(&globals.session()?),
            Self::Backup(backup) => backup.run(&globals.home()?, globals.format()),
            Self::Restore(restore) => restore.run(&globals.home()?, globals.format()),
            Self::Db(command) => command.run(&globals.home()?, globals.format()),
            Self::Service(command) => command.run(&globals.home()?, globals.format()),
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
