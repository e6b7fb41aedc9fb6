//! `bulldog init`: whatever is missing of a server, a company, a project and agents.

mod found;
mod report;

use std::fs::File;

use bulldog_api::wire;
use bulldog_model::budget::{BudgetScope, Quantity};
use bulldog_model::worktree::WorkPolicy;
use bulldog_model::{agent::Role, home::Home, id::CompanyId, project::ProjectStatus};
use bulldog_runner::sandbox;
use bulldog_runner::tools::Tool;
use clap::Args;
use serde::Serialize;

use self::found::Found;
use super::{Session, budget, project};
use crate::client::Client;
use crate::error::{Error, Explain, Result};
use crate::repository::Here;
use crate::server::background::{self, Ensured};
use crate::server::presence;
use crate::terminal;

#[derive(Args, Default)]
pub struct Init {
    /// The name of the company, if one has to be made [default: this folder's]
    #[arg(long)]
    name: Option<String>,
    /// The command that work must pass [default: what the repository's files suggest]
    #[arg(long, value_name = "CMD")]
    verify: Option<String>,
    /// Take an agent's word that its work is done
    #[arg(long, conflicts_with = "verify")]
    no_verify: bool,
    /// The most that the company may consume in a month: dollars, "50M tokens" or "200 runs"
    #[arg(long, value_name = "AMOUNT")]
    budget: Option<Quantity>,
}

#[derive(Serialize)]
struct Setup {
    company: wire::Company,
    /// Those of the company as a whole.
    budgets: Vec<wire::Budget>,
    project: wire::Project,
    agents: Vec<wire::Agent>,
    #[serde(skip)]
    tools: Vec<Found>,
    #[serde(skip)]
    in_repository: bool,
    /// Why the agents that were made just now have no sandbox.
    #[serde(skip)]
    no_sandbox_because: Option<String>,
}

impl Init {
    pub fn run(self, session: &Session) -> Result {
        let home = own_home(&session.client)?;
        let server = background::ensure(home)?;
        let setup = set_up(&session.client, home, &Here::find()?, &self)?;
        session.format.show(&setup, |setup| terminal::print(setup.to_string()))?;
        qualify(server, &setup);
        terminal::remark(if setup.agents.is_empty() {
            format!("There is no agent yet: {}.", get_an_agent())
        } else {
            "Next: bulldog task \"Fix the failing test\" --watch".to_owned()
        });
        Ok(())
    }

    fn apply(&self, mut policy: WorkPolicy) -> WorkPolicy {
        if self.no_verify || self.verify.is_some() {
            policy.verify_command = self.verify.clone();
        }
        policy
    }
}

/// The project of this folder, after an `init` if there is none or nobody to work in it.
pub fn when_needed(client: &Client, here: &Here) -> Result<wire::Project> {
    let is_logged_in = client.endpoint().own_home().is_none() && !client.endpoint().has_key();
    if is_logged_in && let Some(project) = project_here(client, here)? {
        return Ok(project);
    }
    let home = own_home(client)?;
    let server = background::ensure(home)?;
    match project_here(client, here)? {
        Some(project) if !client.roster(project.company_id)?.0.is_empty() => return Ok(project),
        None if !here.is_repository() => {
            return Err(Error::new(
                format!("{} is neither a git repository nor a project", here.root().display()),
                "`cd` to a repository, or make this folder a project with `bulldog init`",
            ));
        }
        _ => {}
    }
    let setup = set_up(client, home, here, &Init::default())?;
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
    let mut tools: Vec<_> = Tool::all().iter().map(Tool::name).collect();
    let last = tools.pop().unwrap_or_default();
    format!(
        "install {} or {last}, sign in and run `bulldog init`; \
         or add a script with `bulldog agent create`",
        tools.join(", ")
    )
}

fn own_home(client: &Client) -> Result<&Home> {
    client.endpoint().own_home().ok_or_else(|| {
        Error::new(
            "this sets up the server of one's own home, but you are logged in, or PAPERCLIP_API_URL or _KEY is set",
            "file work with `bulldog issue create`, or with `bulldog issue delegate`",
        )
    })
}

fn set_up(client: &Client, home: &Home, here: &Here, wishes: &Init) -> Result<Setup> {
    let _turn = take_turn(home)?;
    let project = match project_here(client, here)? {
        Some(project) => adjust(client, project, wishes)?,
        None => create_project(client, home, here, wishes)?,
    };
    wishes.budget.map(|cap| budget::set_monthly(client, project.company_id, cap)).transpose()?;
    let mut budgets = budget::list(client, project.company_id, false)?;
    budgets.retain(|it| it.scope_type == BudgetScope::Company);
    let company = client.get(&format!("/companies/{}", project.company_id))?;

    let mut agents = client.roster(project.company_id)?.0;
    let tools = Found::all();
    let wanted: Vec<_> = tools.iter().filter(|it| it.needs_an_agent(&agents)).collect();
    let no_sandbox_because = if wanted.is_empty() { None } else { sandbox::trial(home).err() };
    for Found { tool, .. } in wanted {
        agents.push(hire(client, project.company_id, tool, no_sandbox_because.is_none())?);
    }
    let in_repository = here.is_repository();
    Ok(Setup { company, budgets, project, agents, tools, in_repository, no_sandbox_because })
}

fn project_here(client: &Client, here: &Here) -> Result<Option<wire::Project>> {
    client.any_company()?.map_or(Ok(None), |company| client.project_at(company.id, here))
}

/// Two first tasks at once must not make two companies.
fn take_turn(home: &Home) -> Result<File> {
    let path = home.root().join("init.lock");
    let locked = presence::private_file(&path).and_then(|file| file.lock().map(|()| file));
    locked.explain(format!("cannot lock {}", path.display()), "check its permissions")
}

fn adjust(client: &Client, project: wire::Project, wishes: &Init) -> Result<wire::Project> {
    let policy = wishes.apply(project.policy());
    if policy == project.policy() {
        return Ok(project);
    }
    let execution_workspace_policy = Some(Some(policy.into()));
    let change = wire::ProjectFields { execution_workspace_policy, ..Default::default() };
    client.patch(&format!("/projects/{}", project.id), &change)
}

/// Also makes the company if there is none, but only for a folder that will do.
fn create_project(
    client: &Client,
    home: &Home,
    here: &Here,
    wishes: &Init,
) -> Result<wire::Project> {
    let root = here.root();
    let cwd = root.to_str().ok_or_else(|| {
        Error::new(format!("the path of {} is not UTF-8", root.display()), "rename it")
    })?;
    if home.worktrees().canonicalize().is_ok_and(|worktrees| root.starts_with(worktrees)) {
        return Err(Error::new(
            format!("{cwd} is an issue's worktree"),
            "`cd` to your own checkout",
        ));
    }
    let policy = wishes.apply(here.usual_policy()?);
    let name = root.file_name().unwrap_or("Main".as_ref()).display().to_string();
    let company = match client.any_company()? {
        Some(company) => company,
        None => {
            let name = wishes.name.clone().or(Some(name.clone()));
            client.post("/companies", &wire::CompanyFields { name, ..Default::default() })?
        }
    };
    let new = wire::ProjectFields {
        name: Some(name),
        workspace: Some(project::workspace(cwd.to_owned())),
        status: Some(ProjectStatus::InProgress),
        execution_workspace_policy: Some(Some(policy.into())),
        ..Default::default()
    };
    client.post(&format!("/companies/{}/projects", company.id), &new)
}

fn hire(client: &Client, company: CompanyId, tool: &Tool, sandbox: bool) -> Result<wire::Agent> {
    let name = tool.agent_name().to_owned();
    let heartbeat =
        wire::Heartbeat { max_concurrent_runs: Some(Tool::RUNS_AT_A_TIME), ..Default::default() };
    let new = wire::AgentFields {
        name: Some(name),
        role: Some(Role::Engineer),
        adapter_type: Some(tool.kind().to_string()),
        adapter_config: Some([("sandbox".to_owned(), sandbox.into())].into_iter().collect()),
        runtime_config: Some(wire::RuntimeConfig {
            heartbeat: Some(heartbeat),
            ..Default::default()
        }),
        ..Default::default()
    };
    client.post(&format!("/companies/{company}/agents"), &new)
}
