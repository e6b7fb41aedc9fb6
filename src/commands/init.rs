//! `bulldog init`: whatever is missing of a server, a company, a project and agents.

use std::fs::File;

use bulldog_api::wire;
use bulldog_model::{agent::Role, home::Home, id::CompanyId};
use bulldog_runner::tools::{SignIn, Tool};
use clap::Args;
use serde::Serialize;

use super::{Session, project};
use crate::client::Client;
use crate::error::{Error, Explain, Result};
use crate::repository::Here;
use crate::server::{background, presence};
use crate::{terminal, view};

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
    /// What was done and found, a sentence each.
    #[serde(skip)]
    account: Vec<String>,
}

impl Init {
    pub fn run(self, session: &Session) -> Result {
        let home = own_home(&session.client)?;
        background::ensure(home)?;
        let setup = set_up(&session.client, home, &Here::find()?, self.name)?;
        session.format.confirm(&setup, setup.account.join("\n"))?;
        terminal::remark(if setup.agents.is_empty() {
            format!("There is no agent yet: {}.", get_an_agent())
        } else {
            "Next: bulldog task \"Fix the failing test\" --watch".to_owned()
        });
        Ok(())
    }
}

/// The project of this folder, after an `init` if there is none or nobody to work in it.
pub fn when_needed(session: &Session, here: &Here) -> Result<wire::Project> {
    let client = &session.client;
    let home = own_home(client)?;
    background::ensure(home)?;
    if let Some(company) = client.any_company()?
        && let Some(project) = client.project_at(company.id, here)?
        && !client.roster(company.id)?.0.is_empty()
    {
        return Ok(project);
    }
    let setup = set_up(client, home, here, None)?;
    terminal::remark(setup.account.join("\n") + "\n");
    Ok(setup.project)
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
            "file work with `bulldog issue create`, or a part of yours with `bulldog issue delegate`",
        )
    })
}

fn set_up(client: &Client, home: &Home, here: &Here, name: Option<String>) -> Result<Setup> {
    let _turn = take_turn(home)?;
    let folder_name = here.root().file_name().unwrap_or("Main".as_ref()).display().to_string();
    let mut account = Vec::new();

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
    account
        .push(format!("Company  {}, with issues such as {}-1", company.name, company.issue_prefix));

    let project = match client.project_at(company.id, here)? {
        Some(project) => project,
        None => create_project(client, company.id, folder_name, here)?,
    };
    let folder = view::project::folder(&project).unwrap_or_default();
    account.push(format!("Project  {}, worked on in {folder}", project.name));
    if !here.is_repository() {
        account.push(
            "         It is no git repository, so edits do not count as progress.".to_owned(),
        );
    }

    let mut agents = client.roster(company.id)?.0;
    for tool in Tool::all().iter().filter(|tool| tool.locate().is_ok()) {
        if !agents.iter().any(|agent| agent.config.adapter_type == tool.kind()) {
            agents.push(hire(client, company.id, tool)?);
        }
    }
    account.extend(agents.iter().flat_map(introduce));
    Ok(Setup { company, project, agents, account })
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
    let new = wire::ProjectFields { name: Some(name), workspace, ..Default::default() };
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

/// What a coding tool's agent may do, and who pays for it.
fn introduce(agent: &wire::Agent) -> Vec<String> {
    let Some(tool) = view::agent::tool(agent) else { return Vec::new() };
    let version = tool.version().map(|version| format!(" {version}")).unwrap_or_default();
    let payer = match tool.sign_in() {
        Ok(SignIn::SignedIn { account }) => format!("It is paid for by {account}."),
        Ok(SignIn::SignedOut { hint }) => format!("It is not signed in: {hint}."),
        Err(error) => format!("Which account pays is not known: {error}."),
    };
    vec![
        format!("Agent    {}, which runs {}{version}", agent.config.name, tool.name()),
        format!("         {}", tool.powers()),
        format!("         {payer}"),
    ]
}
