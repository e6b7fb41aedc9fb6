//! Reading issues.

use bulldog_api::wire;
use bulldog_model::issue::{IssueStatus, Party};
use clap::Args;
use strum::VariantArray;

use crate::client::IssueRef;
use crate::commands::{Session, page::Paging};
use crate::error::Result;
use crate::terminal::{self, phrase};
use crate::{input, view, watch};

/// How many comments `show` includes.
const LATEST_COMMENTS: u32 = 5;

#[derive(Args)]
pub struct List {
    /// Only your own
    #[arg(long, conflicts_with = "assignee")]
    mine: bool,
    /// Only this agent's
    #[arg(long, value_name = "AGENT")]
    assignee: Option<String>,
    /// Only this project's
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only those with one of these statuses
    #[arg(long, value_delimiter = ',', value_parser = input::one_of::<IssueStatus>())]
    status: Vec<IssueStatus>,
    /// Closed ones too
    #[arg(long, conflicts_with = "status")]
    all: bool,
    /// Only those that contain these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    #[command(flatten)]
    paging: Paging,
}

impl List {
    pub fn run(self, session: &Session) -> Result {
        let company = session.client.company()?.id;
        let roster = session.client.roster(company)?;
        let mut query = vec![("status", self.statuses().join(","))];
        let open_only = !self.all && self.status.is_empty();
        let nothing = if open_only {
            "No open issue; `--all` adds closed ones."
        } else {
            "No issue matches."
        };
        if let Some(name) = self.assignee.as_deref().or(self.mine.then_some("me")) {
            query.push(match session.client.owner(company, name)?.party() {
                Party::Agent(id) => ("assigneeAgentId", id.to_string()),
                Party::Person(id) => ("assigneeUserId", id.to_string()),
            });
        }
        query.extend(self.search.map(|words| ("q", words)));
        if let Some(name) = &self.project {
            query.push(("projectId", session.client.project(company, name)?.id.to_string()));
        }
        let path = format!("/companies/{company}/issues");
        self.paging.show(session, &path, query, |issues: &[wire::Issue]| {
            view::issue::table(issues, &roster).print_or(nothing)
        })
    }

    fn statuses(&self) -> Vec<&'static str> {
        let wanted = |status: &&IssueStatus| match &self.status[..] {
            [] => self.all || !status.is_closed(),
            named => named.contains(status),
        };
        IssueStatus::VARIANTS.iter().filter(wanted).map(Into::into).collect()
    }
}

pub fn show(session: &Session, issue: &IssueRef) -> Result {
    let client = &session.client;
    session.format.show(&client.issue(issue)?, |detail| {
        let issue = &detail.issue;
        let issues = format!("/companies/{}/issues", issue.company_id);
        let mut children: Vec<wire::Issue> =
            client.all(&issues, &[("parentId", issue.id.to_string())])?;
        children.sort_by_key(|child| child.issue_number);
        let people = match issue.execution_policy {
            Some(_) => client.people(issue.company_id)?,
            None => Vec::new(),
        };
        view::issue::print(detail, &children, &client.roster(issue.company_id)?, &people)?;

        let mut latest = client.latest_comments(issue.id, LATEST_COMMENTS)?;
        latest.items.reverse();
        let title = match latest.next_offset {
            Some(_) => {
                format!("Latest comments (all: `bulldog issue comments {}`)", issue.identifier)
            }
            None => "Comments".to_owned(),
        };
        terminal::section(&title, view::issue::comments(&latest.items))?;
        if view::delivery::awaits_review(issue) && !client.endpoint().is_in_run() {
            return terminal::section(view::path::REMEDIES, view::delivery::review_commands(issue));
        }
        view::path::print_remedies(client, issue)
    })
}

pub fn comments(session: &Session, issue: &IssueRef) -> Result {
    let issue = session.client.issue(issue)?.issue;
    let path = format!("/issues/{}/comments", issue.id);
    let comments: Vec<wire::Comment> = session.client.all(&path, &[("order", "asc".to_owned())])?;
    session.format.show(&comments, |comments| {
        if comments.is_empty() {
            terminal::remark(format!("{} has no comments.", issue.identifier));
            return Ok(());
        }
        terminal::print(view::issue::comments(comments))
    })
}

pub fn watch(session: &Session, issue: &IssueRef) -> Result {
    let since = phrase::now();
    let issue = session.client.issue(issue)?.issue;
    watch::detachably(&issue, || watch::work(&session.client, session.format, &issue, since))
}
