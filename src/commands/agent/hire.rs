//! `bulldog agent hire`.

use bulldog_api::wire;
use bulldog_model::id::CompanyId;

use super::details::Details;
use crate::commands::{Session, issue};
use crate::error::Result;

/// An agent's hire reports to it and, if nothing else is said, runs the same coding tool.
pub fn run(session: &Session, company: CompanyId, name: String, mut details: Details) -> Result {
    let client = &session.client;
    let hirer = client.own_agent()?;
    let tool = hirer.as_ref().map(|it| it.config.adapter_type).filter(|it| it.is_coding_tool());
    if let Some(tool) = tool {
        details.runtime.default_to(tool);
    }
    let fields = details.fields(client, company, None)?;
    let waiting = issue::own_issue().ok().map(|own| client.issue_ids(&[own])).transpose()?;
    let new = wire::AgentFields {
        name: Some(name),
        reports_to: fields.reports_to.or(hirer.map(|it| Some(it.id))),
        source_issue_ids: waiting,
        ..fields
    };
    let hired: wire::Hired = client.post(&format!("/companies/{company}/agent-hires"), &new)?;
    let (name, key) = (&hired.agent.config.name, &hired.agent.url_key);
    match hired.approval.as_ref().map(|it| it.id.short()) {
        Some(id) => {
            let done = format!("{name} starts once a person approves the request {id}.");
            issue::wait_to_be_woken(session, &hired, done)
        }
        None => session.format.confirm(&hired, format!("{name} is hired, and goes by {key}.")),
    }
}
