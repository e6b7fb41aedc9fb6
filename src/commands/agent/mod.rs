//! `bulldog agent`.

mod details;
mod hire;
mod instructions;
mod runtime;
mod test;

use std::path::PathBuf;

use bulldog_api::wire;
use clap::Subcommand;
use serde_json::json;

use self::details::Details;
use super::Session;
use crate::client::IssueRef;
use crate::error::Result;
use crate::terminal::{self, phrase};
use crate::view;

#[derive(Subcommand)]
pub enum Command {
    /// List agents
    List,
    /// Show an agent and its settings
    Show { name: String },
    /// Add an agent: a coding tool, a remote agent, a plugin or any command
    #[command(visible_alias = "add")]
    Create {
        name: String,
        #[command(flatten)]
        details: Details,
    },
    /// Add an agent, or propose it if it needs a person's approval
    Hire {
        name: String,
        #[command(flatten)]
        details: Details,
    },
    /// Change an agent
    Edit {
        name: String,
        /// Its new name
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        #[command(flatten)]
        details: Details,
    },
    /// Check its command, version, sign-in and folder, or its address, without spending
    Test { name: String },
    /// Print what an agent is always told, or replace it
    Instructions {
        name: String,
        /// A file, a folder with an AGENTS.md, or `-` for stdin
        #[arg(value_name = "FILE|DIR")]
        source: Option<PathBuf>,
    },
    /// Stop an agent's runs, and hold its work
    Pause { name: String },
    /// Let a paused agent go on
    Resume { name: String },
    /// Dismiss an agent for good; its work passes to its manager or to you
    Terminate { name: String },
    /// Ask for a run now
    Wake {
        name: String,
        /// The issue that the run is for
        #[arg(long, value_name = "KEY")]
        issue: Option<IssueRef>,
    },
    /// Make a key with which a program elsewhere can act as the agent
    Key { name: String },
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let company = client.company()?.id;
        let named = |name: &str| client.agent(company, name);
        let show = |agent: wire::Agent| {
            format.show(&agent, |agent| view::agent::print(agent, &client.roster(company)?))
        };
        match self {
            Self::List => format.show(&client.roster(company)?.0, |agents| {
                view::agent::table(agents).print_or("No agents; `bulldog init` finds your tools.")
            }),
            Self::Show { name } => show(named(&name)?),
            Self::Create { name, details } => {
                let new = wire::AgentFields {
                    name: Some(name),
                    ..details.fields(client, company, None)?
                };
                show(client.post(&format!("/companies/{company}/agents"), &new)?)
            }
            Self::Hire { name, details } => hire::run(session, company, name, details),
            Self::Edit { name, rename, details } => {
                let agent = named(&name)?;
                let change = details.fields(client, company, Some(&agent))?;
                let change = wire::AgentFields { name: rename, ..change };
                show(client.patch(&format!("/agents/{}", agent.id), &change)?)
            }
            Self::Test { name } => test::run(session, &named(&name)?),
            Self::Instructions { name, source: None } => {
                instructions::show(session, &named(&name)?)
            }
            Self::Instructions { name, source: Some(source) } => {
                instructions::replace(session, &named(&name)?, &source)
            }
            Self::Pause { name } => act(session, &named(&name)?, "pause"),
            Self::Resume { name } => act(session, &named(&name)?, "resume"),
            Self::Terminate { name } => terminate(session, &named(&name)?),
            Self::Wake { name, issue } => wake(session, &named(&name)?, issue),
            Self::Key { name } => {
                let key: wire::CreatedKey =
                    client.act(&format!("/agents/{}/keys", named(&name)?.id))?;
                terminal::remark("This is shown only once. Give it as PAPERCLIP_API_KEY.");
                format.confirm(&key, key.token.as_deref().unwrap_or_default())
            }
        }
    }
}

fn terminate(session: &Session, agent: &wire::Agent) -> Result {
    let routines = || session.client.routines(agent.company_id);
    let mut own = routines()?;
    own.retain(|it| it.assignee_agent_id == Some(agent.id));
    act(session, agent, "terminate")?;
    for left in routines()?.iter().filter(|it| it.assignee_agent_id.is_none()) {
        if own.iter().any(|it| it.id == left.id) {
            terminal::remark(format!(
                "The routine {:?} is paused until it has an agent.",
                left.title
            ));
        }
    }
    Ok(())
}

fn act(session: &Session, agent: &wire::Agent, verb: &str) -> Result {
    let agent: wire::Agent = session.client.act(&format!("/agents/{}/{verb}", agent.id))?;
    session.format.confirm(&agent, format!("{} is {}.", agent.config.name, agent.status))?;
    if agent.pause_reason == Some(wire::PauseReason::Budget) {
        terminal::remark(format!("Its budget is spent: see `bulldog why {}`.", agent.url_key));
    }
    Ok(())
}

fn wake(session: &Session, agent: &wire::Agent, issue: Option<IssueRef>) -> Result {
    let issue = issue.map(|issue| session.client.issue(&issue)).transpose()?;
    let payload =
        issue.map(|it| [("issueId".to_owned(), json!(it.issue.id))].into_iter().collect());
    let request = wire::NewWakeup { payload: Some(payload), ..Default::default() };
    let woken = session.client.post(&format!("/agents/{}/wakeup", agent.id), &request)?;
    let sentence = match &woken {
        wire::Woken::Run(run) => format!("Run {} is queued.", run.id.short()),
        wire::Woken::NoRun(none) => format!("No run is queued: {}.", phrase::spoken(&none.reason)),
    };
    session.format.confirm(&woken, sentence)
}
