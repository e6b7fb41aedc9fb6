//! Next paths and their remedies.

use bulldog_api::wire;
use bulldog_model::{id::CompanyId, path::PathKind};

use crate::client::Client;
use crate::error::Result;
use crate::terminal::{self, Fields};

pub const REMEDIES: &str = "What you can do";

pub fn needs_somebody(kind: PathKind) -> bool {
    match kind {
        PathKind::Running | PathKind::Queued | PathKind::Scheduled | PathKind::Waiting => false,
        PathKind::Held | PathKind::WithPerson | PathKind::Resting | PathKind::Escalated => true,
    }
}

pub fn is_running(issue: &wire::Issue) -> bool {
    issue.next_path.as_ref().is_some_and(|path| path.kind == PathKind::Running)
}

pub fn is_at_rest(issue: &wire::Issue) -> bool {
    issue.next_path.as_ref().is_some_and(|path| needs_somebody(path.kind) || awaits_decision(path))
}

/// Any other wait is on an agent, or on the issue that the path names.
pub fn awaits_decision(path: &wire::NextPath) -> bool {
    let on_a_person = path.responsible.kind == wire::ResponsibleType::User;
    path.kind == PathKind::Waiting && on_a_person && path.root_issue_id.is_none()
}

pub fn print_remedies(client: &Client, issue: &wire::Issue) -> Result {
    let Some(path) = &issue.next_path else { return Ok(()) };
    terminal::section(REMEDIES, remedies(client, issue.company_id, &path.remedies)?)
}

/// Where the issue stands after a change, and what is left to do if it still cannot move.
pub fn print_standing(client: &Client, issue: &wire::Issue, done: &str) -> Result {
    terminal::print(format!("{done} {}", issue.standing()))?;
    if is_at_rest(issue) { print_remedies(client, issue) } else { Ok(()) }
}

/// Each remedy's purpose, and the command to copy.
pub fn remedies(client: &Client, company: CompanyId, remedies: &[wire::Remedy]) -> Result<Fields> {
    remedies.iter().try_fold(Fields::new().unwrapped(), |fields, remedy| {
        // An issue's key or an outage's id says which company is meant. An agent's name does not.
        let unique = ["/api/issues/", "/api/outages/"].iter().any(|it| remedy.path.starts_with(it));
        let flag = if unique { None } else { client.company_flag(company)? };
        Ok(fields.with(&remedy.label, remedy.command.clone() + &flag.unwrap_or_default()))
    })
}
