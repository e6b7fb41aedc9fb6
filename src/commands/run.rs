//! `bulldog run`.

use std::time::Duration;

use bulldog_api::wire;
use clap::{Args, Subcommand};

use super::{Session, page::Paging};
use crate::client::{IssueRef, with_jobs};
use crate::error::Result;
use crate::interrupt;
use crate::terminal::{self, Format, phrase};
use crate::view::{self, transcript::Detail};

const FOLLOW_EVERY: Duration = Duration::from_millis(200);

#[derive(Subcommand)]
pub enum Command {
    /// List runs, newest first
    List(List),
    /// Show a run's outcome, evidence and cost
    Show(Named),
    /// Print what a run said and did
    Logs {
        #[command(flatten)]
        named: Named,
        /// Go on until the run ends
        #[arg(long, short)]
        follow: bool,
    },
    /// Print the prompt that a run was given
    Briefing(Named),
    /// Stop a run, and hold its issue
    Cancel(Named),
}

#[derive(Args)]
pub struct Named {
    /// A run's id, or an issue's key for its agent's latest run
    run: String,
}

#[derive(Args)]
pub struct List {
    /// Only this issue's
    key: Option<IssueRef>,
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    paging: Paging,
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        match self {
            Self::List(list) => list.run(session),
            Self::Show(named) => format.show(&client.run(&named.run)?, view::run::print),
            Self::Logs { named, follow } => logs(session, &client.run(&named.run)?, follow),
            Self::Briefing(named) => briefing(session, &named.run),
            Self::Cancel(named) => {
                let path = format!("/heartbeat-runs/{}/cancel", client.run(&named.run)?.id);
                let run: wire::Run = client.act(&path)?;
                let (title, outcome) = (view::run::title(&run), view::run::outcome(&run));
                format.confirm(&run, format!("{title}: {outcome}"))
            }
        }
    }
}

impl List {
    fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let mut query = vec![with_jobs()];
        let company = match &self.key {
            Some(key) => {
                let issue = client.issue(key)?.issue;
                query.push(("issueId", issue.id.to_string()));
                issue.company_id
            }
            None => client.company()?.id,
        };
        if let Some(name) = &self.agent {
            query.push(("agentId", client.agent(company, name)?.id.to_string()));
        }
        let path = format!("/companies/{company}/heartbeat-runs");
        self.paging.show(session, &path, query, |runs| view::run::table(runs).print_or("No runs."))
    }
}

fn briefing(session: &Session, name: &str) -> Result {
    let run = session.client.run(name)?;
    let briefing: wire::Briefing =
        session.client.get(&format!("/heartbeat-runs/{}/briefing", run.id))?;
    if let (Ok(IssueRef::Key(_)), Some(ended)) = (name.parse(), run.finished_at) {
        terminal::remark(format!(
            "This was given to run {}, which ended {}. The next run gets a new one.",
            run.id.short(),
            phrase::ago(ended)
        ));
    }
    session.format.confirm(&briefing, briefing.text.trim_end())
}

fn logs(session: &Session, run: &wire::Run, follow: bool) -> Result {
    let client = if follow { session.client.patient() } else { session.client.clone() };
    let mut offset = 0;
    loop {
        let page = client.transcript(run.id, offset)?;
        page.entries.iter().try_for_each(|line| match session.format {
            Format::Text => view::transcript::print(&line.entry, Detail::Whole),
            Format::Json => terminal::print_json_line(line),
        })?;
        let caught_up = page.next_offset == offset;
        if page.finished || (caught_up && !follow) {
            break;
        }
        if caught_up {
            interrupt::pause(FOLLOW_EVERY)?;
        }
        offset = page.next_offset;
    }
    let run = client.run(&run.id.to_string())?;
    terminal::remark(format!("{}: {}", view::run::title(&run), view::run::ending(&run)));
    Ok(())
}
