//! `bulldog demo`: a real server and real agents, with scripts in place of a model.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::adapter::{AdapterConfig, AdapterOptions, Launch, ProcessOptions};
use bulldog_model::{company::CompanyStatus, home::Home, run::RunStatus};
use bulldog_model::{delivery::DeliveryPolicy, worktree::WorkPolicy};
use clap::Args;

use super::{Session, project, steer};
use crate::client::{Client, Endpoint, with_jobs};
use crate::error::{Error, Explain, Result};
use crate::server::{background, presence};
use crate::terminal::{self, Format};
use crate::{interrupt, watch};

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

#[derive(Args)]
pub struct Demo {
    /// Leave the server running afterwards, to look around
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

        let played = stage.start_server().and_then(|()| stage.play(&session));
        if self.keep && matches!(played, Ok(()) | Err(Error::Unsuccessful)) {
            scratch.disable_cleanup(true);
            terminal::remark(how_to_go_on(scratch.path(), &stage.home));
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
        TEAM.iter().try_for_each(|(name, script)| fs::write(stage.script(name), script))?;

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
        let policy = WorkPolicy {
            isolated: true,
            verify_command: Some("sh test.sh".to_owned()),
            delivery: DeliveryPolicy::Automatic,
            ..WorkPolicy::default()
        };
        let greeter = wire::ProjectFields {
            execution_workspace_policy: Some(Some(policy.into())),
            name: Some("Greeter".to_owned()),
            lead_agent_id: Some(lead),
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
    steer::stop_server(&session.client, home, &server)
}

fn how_to_go_on(scratch: &Path, home: &Home) -> String {
    let [scratch, home] = [scratch, home.root()].map(|path| quoted(&path.display().to_string()));
    format!(
        "\nThe server is still running. Look around:\n  \
         export BULLDOG_HOME={home}\n  \
         bulldog issue list --all\n  \
         bulldog issue show DEM-1\n  \
         bulldog diff DEM-1\n  \
         bulldog run list\n\
         And to end it:\n  \
         bulldog shutdown --home {home} && rm -r {scratch}"
    )
}

/// As one word for a shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
