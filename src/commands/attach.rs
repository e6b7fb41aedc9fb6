//! `bulldog attach`: a person takes an issue over, in the session that its agent left.

use std::io::{self, IsTerminal};
use std::path::Path;

use bulldog_api::wire;
use bulldog_model::adapter::AdapterConfig;
use bulldog_runner::tools::Tool;
use clap::Args;

use super::Session;
use crate::client::IssueRef;
use crate::error::{Error, Explain, Result, succeed_if};
use crate::{interrupt, terminal};

#[derive(Args)]
pub struct Attach {
    /// The issue
    key: IssueRef,
}

impl Attach {
    pub fn run(self, session: &Session) -> Result {
        let issue = session.client.issue(&self.key)?.issue;
        let key = &issue.identifier;
        if !io::stdin().is_terminal() {
            let hint = format!("run it in one; `bulldog stop {key}` only holds the issue");
            return Err(Error::new("an agent's session needs a terminal", hint));
        }
        if issue.execution_run_id.is_some() {
            terminal::remark(format!("Stopping the run on {key}."));
        }
        let path = format!("/issues/{}/takeover", issue.id);
        let takeover: wire::Takeover = session.client.act(&path)?;

        let opened = open(&takeover);
        terminal::remark(if takeover.issue.status.is_closed() {
            format!(
                "{key} is still closed. To reopen it: bulldog issue comment {key} TEXT --reopen"
            )
        } else {
            format!(
                "{key} stays with you, and no agent works on it.\n  \
                 Hand it back:  bulldog resume {key}\n  \
                 Or finish it:  bulldog issue done {key}"
            )
        });
        opened
    }
}

fn open(takeover: &wire::Takeover) -> Result {
    let Some(cwd) = &takeover.cwd else {
        terminal::remark("Its agent works on another machine, so there is nothing to open here.");
        return Ok(());
    };
    let (config, _) = AdapterConfig::read(takeover.adapter_type, &takeover.adapter_config)
        .explain("cannot read the agent's settings", "use the same version as the server")?;
    let (Some(tool), Some(session)) = (Tool::of(&config), &takeover.session_id) else {
        terminal::remark(format!("There is no session to open. Its folder is {cwd}."));
        return Ok(());
    };
    terminal::remark(format!("Opening the {} session in {cwd}.", tool.name()));
    let (failure, hint) = ("cannot open the session", "see `bulldog doctor`");
    let mut command = tool.resume(session, Path::new(cwd)).explain(failure, hint)?;
    interrupt::leave_to_child()?;
    succeed_if(command.status().explain(failure, hint)?.success())
}
