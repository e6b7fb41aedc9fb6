//! An operator's controls: stop, resume, retry and pause.

use bulldog_api::wire;
use bulldog_model::{company::CompanyStatus, id::OutageId};
use clap::Args;

use super::Session;
use crate::client::IssueRef;
use crate::error::{Error, Result};
use crate::view;

#[derive(Args)]
pub struct Stop {
    /// The issue
    key: IssueRef,
}

impl Stop {
    pub fn run(self, session: &Session) -> Result {
        let issue = act_on(session, &self.key, "stop")?;
        let key = &issue.identifier;
        session.format.confirm(&issue, format!("{key} is stopped until `bulldog resume {key}`."))
    }
}

#[derive(Args)]
pub struct Retry {
    /// The issue
    key: IssueRef,
}

impl Retry {
    pub fn run(self, session: &Session) -> Result {
        let issue = act_on(session, &self.key, "retry")?;
        session.format.confirm(&issue, issue.standing())
    }
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Resume {
    /// An issue that was stopped or escalated
    key: Option<IssueRef>,
    /// The whole company, after `bulldog pause --all`
    #[arg(long)]
    all: bool,
    /// All that this outage holds, now that its cause is mended
    #[arg(long, value_name = "ID")]
    outage: Option<OutageId>,
}

impl Resume {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        if let Some(key) = &self.key {
            let issue = act_on(session, key, "resume")?;
            format.show(&issue, |issue| view::path::print_standing(client, issue, "Resumed."))
        } else if let Some(outage) = self.outage {
            let lifted: wire::Outage = client.act(&format!("/outages/{outage}/lift"))?;
            format.confirm(&lifted, "Lifted. All that it held will be tried again.")
        } else {
            let company = set_company(session, CompanyStatus::Active)?;
            format.confirm(&company, format!("{} is at work again.", company.name))
        }
    }
}

#[derive(Args)]
pub struct Pause {
    /// Stop every run and start no other. For less, see `stop` and `agent pause`
    #[arg(long, required_unless_present = "one")]
    all: bool,
    /// Taken only so that the right command can be named
    #[arg(hide = true)]
    one: Option<String>,
}

impl Pause {
    pub fn run(self, session: &Session) -> Result {
        if let Some(one) = self.one {
            let command = if one.parse::<IssueRef>().is_ok() { "stop" } else { "agent pause" };
            let hint = format!("run `bulldog {command} {one}`");
            return Err(Error::new(
                "`pause --all` pauses the whole company, and nothing less",
                hint,
            ));
        }
        let company = set_company(session, CompanyStatus::Paused)?;
        let sentence = format!("{} is paused until `bulldog resume --all`.", company.name);
        session.format.confirm(&company, sentence)
    }
}

pub fn move_on(session: &Session, key: &IssueRef) -> Result {
    let (issue, said) = (
        act_on(session, key, "move")?,
        "It may now start on any node. Its unpushed work stays on the old one.",
    );
    session.format.show(&issue, |issue| view::path::print_standing(&session.client, issue, said))
}

fn act_on(session: &Session, issue: &IssueRef, verb: &str) -> Result<wire::Issue> {
    let id = session.client.issue(issue)?.issue.id;
    session.client.act(&format!("/issues/{id}/{verb}"))
}

pub fn set_company(session: &Session, status: CompanyStatus) -> Result<wire::Company> {
    let change = wire::CompanyFields { status: Some(status), ..Default::default() };
    session.client.patch(&format!("/companies/{}", session.client.company()?.id), &change)
}
