//! `bulldog demo`: a real server and real agents, with scripts in place of a model.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::{process::Command, time::Duration};

use bulldog_api::wire;
use bulldog_model::adapter::{AdapterConfig, AdapterOptions, Launch, ProcessOptions};
use bulldog_model::{
    company::CompanyStatus, goal::GoalStatus, home::Home, path::PathKind, run::RunStatus,
};
use bulldog_model::{delivery::DeliveryPolicy, worktree::WorkPolicy};
use bulldog_model::{goal::GoalLevel, project::ProjectStatus};
use clap::Args;

use super::{Session, open, project, shutdown, steer};
use crate::client::{Client, Endpoint, with_jobs};
use crate::error::{Error, Explain, Result};
use crate::server::{background, presence};
use crate::terminal::{self, Format};
use crate::{interrupt, watch};

const GOAL: &str = "Greet everyone, in their own language";
const TASK: &str = "Add a script that greets people";
/// The first is given the task.
const TEAM: [(&str, &str); 4] = [
    ("Planner", include_str!("../../examples/demo/planner.sh")),
    ("Tester", include_str!("../../examples/demo/tester.sh")),
    ("Coder", include_str!("../../examples/demo/coder.sh")),
    ("Writer", include_str!("../../examples/demo/writer.sh")),
];
const FILES: [(&str, &str); 2] =
    [("README.md", "# Greeter\n"), ("test.sh", include_str!("../../examples/demo/test.sh"))];
/// What a kept demo goes on with.
const ENCORE: [(&str, &str); 2] = [
    ("furnish", include_str!("../../examples/demo/furnish.sh")),
    ("crew", include_str!("../../examples/demo/crew.sh")),
];

#[derive(Args)]
pub struct Demo {
    /// Leave the server running afterwards, with something on every page of its board
    #[arg(long)]
    keep: bool,
}

impl Demo {
    pub fn run(self, format: Format) -> Result {
        interrupt::defer()?;
        let hint = "check that git is installed and that TMPDIR can be written";
        let mut scratch = tempfile::TempDir::with_prefix("bulldog-demo-")
            .explain("cannot set up the demo", hint)?;
        let stage = Stage::build(scratch.path()).explain("cannot set up the demo", hint)?;
        let client = Client::new(Endpoint::board(stage.home.clone()), None)?;
        let session = Session { client, format };

        let mut played = stage.start_server().and_then(|()| stage.play(&session));
        if self.keep {
            played = played.and_then(|()| stage.furnish(&session.client));
        }
        if self.keep && matches!(played, Ok(()) | Err(Error::Unsuccessful)) {
            scratch.disable_cleanup(true);
            let board = open::link(&session.client, None)?.link;
            terminal::remark(how_to_go_on(scratch.path(), &stage.home, &board));
            return played;
        }
        played.and(strike(&session, &stage.home))?;
        terminal::remark(
            "\nNow in a repository of your own: bulldog task \"Fix the failing test\" --watch",
        );
        Ok(())
    }
}

struct Stage {
    home: Home,
    repository: PathBuf,
    scripts: PathBuf,
}

impl Stage {
    fn build(scratch: &Path) -> io::Result<Self> {
        let scratch = scratch.canonicalize()?;
        let (repository, scripts) = (scratch.join("greeter"), scratch.join("agents"));
        let stage = Self { home: Home::new(scratch.join("home")), repository, scripts };
        fs::create_dir(&stage.scripts)?;
        for (name, script) in TEAM.iter().chain(&ENCORE) {
            fs::write(stage.script(name), script)?;
        }

        fs::create_dir(&stage.repository)?;
        FILES.iter().try_for_each(|(name, text)| fs::write(stage.repository.join(name), text))?;
        bulldog_git::folder::found(&stage.repository, "Start the project")
            .map_err(io::Error::other)?;
        Ok(stage)
    }

    fn script(&self, agent: &str) -> PathBuf {
        self.scripts.join(agent.to_lowercase()).with_extension("sh")
    }

    /// The user's own settings, and above all their database, are none of the demo's business.
    fn start_server(&self) -> Result {
        let mut serve = background::command(&self.home)?;
        let names = std::env::vars_os().map(|(name, _)| name);
        for setting in names.filter(|name| name.as_encoded_bytes().starts_with(b"BULLDOG_")) {
            serve.env_remove(setting);
        }
        serve
            .args(["--listen", "127.0.0.1:0"])
            .env("BULLDOG_RETRY_BASE", "200ms")
            .env("HOME", &self.scripts)
            .env_remove("XDG_CONFIG_HOME");
        let url = background::start(&self.home, serve)?.url;
        terminal::remark(format!(
            "Four shell scripts stand in for agents, on a throwaway server at {url}.\n"
        ));
        Ok(())
    }

    fn play(&self, session: &Session) -> Result {
        let client = &session.client;
        let demo = wire::CompanyFields { name: Some("Demo".to_owned()), ..Default::default() };
        let company =
            format!("/companies/{}", client.post::<wire::Company>("/companies", &demo)?.id);
        let hire =
            |(name, _): &(&str, _)| client.post(&format!("{company}/agents"), &self.agent(name));
        let team: Vec<wire::Agent> = TEAM.iter().map(hire).collect::<Result<_>>()?;
        let lead = team.first().map(|planner| planner.id);
        let goal = wire::GoalFields {
            title: Some(GOAL.to_owned()),
            status: Some(GoalStatus::Active),
            level: Some(GoalLevel::Company),
            ..Default::default()
        };
        let goal: wire::Goal = client.post(&format!("{company}/goals"), &goal)?;
        let policy = WorkPolicy {
            isolated: true,
            verify_command: Some("sh test.sh".to_owned()),
            delivery: DeliveryPolicy::Automatic,
            ..WorkPolicy::default()
        };
        let greeter = wire::ProjectFields {
            execution_workspace_policy: Some(Some(policy.into())),
            name: Some("Greeter".to_owned()),
            status: Some(ProjectStatus::InProgress),
            lead_agent_id: Some(lead),
            goal_ids: Some(vec![goal.id]),
            workspace: Some(project::workspace(self.repository.display().to_string())),
            ..Default::default()
        };
        let greeter: wire::Project = client.post(&format!("{company}/projects"), &greeter)?;
        let task = wire::NewIssue {
            title: Some(TASK.to_owned()),
            project_id: Some(Some(greeter.id)),
            assignee_agent_id: Some(lead),
            ..Default::default()
        };
        let task: wire::Issue = client.post(&format!("{company}/issues"), &task)?;
        watch::work(client, session.format, &task, task.created_at)
    }

    /// Returns once the change, the question and the failure are waiting for a person.
    fn furnish(&self, client: &Client) -> Result {
        let hint = "run `bulldog demo` without `--keep`";
        let failed = "cannot furnish the demo";
        let binary = std::env::current_exe().explain(failed, hint)?;
        let output = Command::new("sh")
            .args([self.script("furnish"), binary, self.script("crew")])
            .current_dir(&self.scripts)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("BULLDOG_HOME", self.home.root())
            .output()
            .explain(failed, hint)?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::new(format!("{failed}: {}", said.trim()), hint));
        }
        let issues = format!("/companies/{}/issues", client.company()?.id);
        let is_moving = |issue: &&wire::Issue| {
            use PathKind::{Queued, Running, Scheduled};
            issue
                .next_path
                .as_ref()
                .is_some_and(|it| matches!(it.kind, Running | Queued | Scheduled))
        };
        // One agent is meant to be found at work.
        while client.all(&issues, &[])?.iter().filter(is_moving).count() > 1 {
            interrupt::pause(Duration::from_millis(100))?;
        }
        Ok(())
    }

    fn agent(&self, name: &str) -> wire::AgentFields {
        let launch = Launch { command: Some("sh".to_owned()), ..Launch::default() };
        let args = vec![self.script(name).display().to_string()];
        let config =
            AdapterConfig { launch, options: AdapterOptions::Process(ProcessOptions { args }) };
        wire::AgentFields {
            name: Some(name.to_owned()),
            adapter_config: Some(config.settings()),
            ..Default::default()
        }
    }
}

/// Agents outlive their server, so they are stopped first.
fn strike(session: &Session, home: &Home) -> Result {
    let Some(server) = presence::find(home)? else { return Ok(()) };
    if session.client.any_company()?.is_some() {
        let company = steer::set_company(session, CompanyStatus::Paused)?;
        let live = format!("/companies/{}/live-runs", company.id);
        let running = |run: &wire::Run| run.status == RunStatus::Running;
        while session.client.all(&live, &[with_jobs()])?.iter().any(running) {
            interrupt::pause(Duration::from_millis(20))?;
        }
    }
    shutdown::stop_server(&session.client, home, &server)
}

fn how_to_go_on(scratch: &Path, home: &Home, board: &str) -> String {
    let [scratch, home] = [scratch, home.root()].map(|path| quoted(&path.display().to_string()));
    format!(
        "\nThe server is still running, and more agents have left a change, a question and a failure \
         for you.\nIts board is at\n  {board}\n\
         Or look around here:\n  \
         export BULLDOG_HOME={home}\n  \
         bulldog inbox\n  \
         bulldog diff DEM-1\n  \
         bulldog open\n\
         And to end it:\n  \
         bulldog pause --all --home {home} && bulldog shutdown --home {home} && rm -r {scratch}"
    )
}

/// As one word for a shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
