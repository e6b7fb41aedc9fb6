//! `bulldog init`: whatever is missing of a server, a company, a project and agents.

use std::{fmt, fs::File};

use bulldog_api::wire;
use bulldog_model::{agent::Role, home::Home, id::CompanyId, project::ProjectStatus};
use bulldog_runner::tools::{SignIn, Tool};
use clap::Args;
use serde::Serialize;

use super::{Session, project};
use crate::client::Client;
use crate::error::{Error, Explain, Result};
use crate::repository::Here;
use crate::server::background::{self, Ensured};
use crate::server::presence;
use crate::terminal::{self, Fields};
use crate::view;

/// Enough to work in several projects, and few enough for one person's account.
const RUNS_AT_A_TIME: u32 = 3;

#[derive(Args)]
pub struct Init {
    /// The name of the company, if one has to be made [default: this folder's]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Serialize)]
struct Setup {
    company: wire::Company,
    project: wire::Project,
    agents: Vec<wire::Agent>,
    #[serde(skip)]
    in_repository: bool,
}

impl Init {
    pub fn run(self, session: &Session) -> Result {
        let home = own_home(&session.client)?;
        let server = background::ensure(home)?;
        let setup = set_up(&session.client, home, &Here::find()?, self.name)?;
        session.format.show(&setup, |setup| terminal::print(setup.to_string()))?;
        qualify(server, &setup);
        terminal::remark(if setup.agents.is_empty() {
            format!("There is no agent yet: {}.", get_an_agent())
        } else {
            "Next: bulldog task \"Fix the failing test\" --watch".to_owned()
        });
        Ok(())
    }
}

/// The project of this folder, after an `init` if there is none or nobody to work in it.
pub fn when_needed(client: &Client, here: &Here) -> Result<wire::Project> {
    let home = own_home(client)?;
    let server = background::ensure(home)?;
    let company = client.any_company()?;
    match company.map(|company| client.project_at(company.id, here)).transpose()?.flatten() {
        Some(project) if !client.roster(project.company_id)?.0.is_empty() => return Ok(project),
        None if !here.is_repository() => {
            return Err(Error::new(
                format!("{} is neither a git repository nor a project", here.root().display()),
                "`cd` to a repository, or make this folder a project with `bulldog init`",
            ));
        }
        _ => {}
    }
    let setup = set_up(client, home, here, None)?;
    terminal::remark(setup.to_string());
    qualify(server, &setup);
    terminal::remark("");
    Ok(setup.project)
}

/// The sign-in was read in this shell, and an older server may have had another.
fn qualify(server: Ensured, setup: &Setup) {
    let signs_in = setup.agents.iter().any(|agent| agent.config.adapter_type.is_coding_tool());
    if signs_in && server == Ensured::AlreadyRunning {
        terminal::remark(
            "Agents get the variables of the shell that started the server. \
             If yours have changed since, run `bulldog shutdown` and `bulldog init`.",
        );
    }
}

pub fn get_an_agent() -> String {
    let tools: Vec<_> = Tool::all().iter().map(Tool::name).collect();
    format!(
        "install {} and run `bulldog init`, or add a script with `bulldog agent create`",
        tools.join(" or ")
    )
}

fn own_home(client: &Client) -> Result<&Home> {
    client.endpoint().own_home().ok_or_else(|| {
        Error::new(
            "this sets up the server of one's own home, but PAPERCLIP_API_URL or _KEY is set",
            "file work with `bulldog issue create`, or with `bulldog issue delegate`",
        )
    })
}

fn set_up(client: &Client, home: &Home, here: &Here, name: Option<String>) -> Result<Setup> {
    let _turn = take_turn(home)?;
    let folder_name = here.root().file_name().unwrap_or("Main".as_ref()).display().to_string();

    let company = match client.any_company()? {
        Some(company) => company,
        None => {
            let name = name.unwrap_or_else(|| folder_name.clone());
            client.post(
                "/companies",
                &wire::CompanyFields { name: Some(name), ..Default::default() },
            )?
        }
    };

    let project = match client.project_at(company.id, here)? {
        Some(project) => project,
        None => create_project(client, company.id, folder_name, here)?,
    };

    let mut agents = client.roster(company.id)?.0;
    for tool in Tool::all().iter().filter(|tool| tool.locate().is_ok()) {
        if !agents.iter().any(|agent| agent.config.adapter_type == tool.kind()) {
            agents.push(hire(client, company.id, tool)?);
        }
    }
    Ok(Setup { company, project, agents, in_repository: here.is_repository() })
}

/// Two first tasks at once must not make two companies.
fn take_turn(home: &Home) -> Result<File> {
    let path = home.root().join("init.lock");
    let locked = presence::private_file(&path).and_then(|file| file.lock().map(|()| file));
    locked.explain(format!("cannot lock {}", path.display()), "check its permissions")
}

fn create_project(
    client: &Client,
    company: CompanyId,
    name: String,
    here: &Here,
) -> Result<wire::Project> {
    let cwd = here.root().to_str().ok_or_else(|| {
        Error::new(format!("the path of {} is not UTF-8", here.root().display()), "rename it")
    })?;
    let workspace = Some(project::workspace(cwd.to_owned()));
    let new = wire::ProjectFields {
        name: Some(name),
        workspace,
        status: Some(ProjectStatus::InProgress),
        ..Default::default()
    };
    client.post(&format!("/companies/{company}/projects"), &new)
}

fn hire(client: &Client, company: CompanyId, tool: &Tool) -> Result<wire::Agent> {
    let name = tool.name().split(' ').next().unwrap_or(tool.name()).to_owned();
    let heartbeat =
        wire::Heartbeat { max_concurrent_runs: Some(RUNS_AT_A_TIME), ..Default::default() };
    let new = wire::AgentFields {
        name: Some(name),
        role: Some(Role::Engineer),
        adapter_type: Some(tool.kind().to_string()),
        runtime_config: Some(wire::RuntimeConfig { heartbeat: Some(heartbeat), on_success: None }),
        ..Default::default()
    };
    client.post(&format!("/companies/{company}/agents"), &new)
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { company, project, agents, in_repository } = self;
        let folder = view::project::folder(project).unwrap_or_default();
        let no_git = "It is no git repository, so edits there do not count as progress.";
        let fields = Fields::new()
            .with(
                "Company",
                format!("{}, with issues such as {}-1", company.name, company.issue_prefix),
            )
            .with("Project", format!("{}, worked on in {folder}", project.name))
            .with_some("", (!in_repository).then_some(no_git));
        let introduced = |fields: Fields, agent| fields.with_some("Agent", introduction(agent));
        agents.iter().fold(fields, introduced).fmt(f)
    }
}

/// What a coding tool's agent may do, and who pays for it.
fn introduction(agent: &wire::Agent) -> Option<String> {
    let settings = view::agent::settings(agent)?;
    let tool = Tool::of(&settings)?;
    // The API masks an agent's own variables, so the tool cannot be asked as it would be run.
    let payer = match settings.launch.env.is_empty().then(|| tool.sign_in()) {
        Some(Ok(SignIn::SignedIn { account })) => format!("It is paid for by {account}."),
        Some(Ok(SignIn::SignedOut { hint })) => format!("It is not signed in: {hint}."),
        Some(Err(error)) => format!("Which account pays is not known: {error}."),
        None => "Its own variables may decide which account pays.".to_owned(),
    };
    Some(format!("{}, which runs {}\n{}\n{payer}", agent.config.name, tool.name(), tool.powers()))
}
