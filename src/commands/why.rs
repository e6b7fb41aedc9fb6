//! `bulldog why`: the chain of causes behind an issue, an agent or a run.

use bulldog_api::wire;
use bulldog_model::id::CompanyId;
use clap::Args;

use super::Session;
use crate::client::Client;
use crate::error::{Error, Result};
use crate::terminal::{self, Style};
use crate::view;

#[derive(Args)]
pub struct Why {
    /// An issue's key, an agent's name or a run's id
    #[arg(value_name = "ISSUE|AGENT|RUN")]
    subject: String,
}

impl Why {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let (company, path) = self.locate(client)?;
        let why: wire::Why = client.get(&format!("{path}/why"))?;
        session.format.show(&why, |why| {
            for (depth, step) in why.steps.iter().enumerate() {
                match depth {
                    0 => terminal::print_in(Style::Heading, &step.summary)?,
                    _ => terminal::print(format!("  {}", step.summary))?,
                }
            }
            terminal::section("Evidence", why.evidence.join("\n"))?;
            let remedies = view::path::remedies(client, company, &why.remedies)?;
            terminal::section(view::path::REMEDIES, remedies)
        })
    }

    /// The same word could be any of the three, so each is tried.
    fn locate(&self, client: &Client) -> Result<(CompanyId, String)> {
        let name = self.subject.as_str();
        if let Ok(issue) = name.parse()
            && let Some(detail) = found(client.issue(&issue))?
        {
            return Ok((detail.issue.company_id, format!("/issues/{}", detail.issue.id)));
        }
        if let Some(agent) = found(client.agent(client.company()?.id, name))? {
            return Ok((agent.company_id, format!("/agents/{}", agent.id)));
        }
        let run = found(client.run(name))?.ok_or_else(|| {
            let hint = "see `bulldog issue list`, `bulldog agent list` or `bulldog run list`";
            Error::new(format!("no issue, agent or run is named {name:?}"), hint)
        })?;
        Ok((run.company_id, format!("/heartbeat-runs/{}", run.id)))
    }
}

fn found<T>(lookup: Result<T>) -> Result<Option<T>> {
    match lookup {
        Err(error) if error.is_missing() => Ok(None),
        other => other.map(Some),
    }
}
