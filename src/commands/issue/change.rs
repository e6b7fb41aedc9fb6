//! Filing and editing issues.

use bulldog_api::wire;
use bulldog_model::hold::TreeHoldMode;
use bulldog_model::issue::{IssueStatus, Priority};
use clap::{ArgGroup, Args};

use super::stages::Stages;
use super::subject::{Key, KeyAndText};
use super::title_and_description;
use crate::client::{IssueRef, Owner};
use crate::commands::{Session, workspace};
use crate::error::{Error, Result};
use crate::input::{self, Text};
use crate::repository::Here;
use crate::terminal;
use crate::view::{self, path::is_running};

/// What both `create` and `edit` can set.
#[derive(Args)]
struct Details {
    /// All that its owner needs to know; `-` reads it from stdin
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<Text>,
    /// Where it stands
    #[arg(long, value_parser = input::one_of::<IssueStatus>())]
    status: Option<IssueStatus>,
    /// How urgent it is
    #[arg(long, value_parser = input::one_of::<Priority>())]
    priority: Option<Priority>,
    /// The project, in whose folder it is worked on
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The issue of which it is a part
    #[arg(long, value_name = "KEY")]
    parent: Option<IssueRef>,
    #[command(flatten)]
    stages: Stages,
}

#[derive(Args)]
pub struct Create {
    /// The issue, in a line
    title: Text,
    /// Who does it; `me` is you. Without this it goes to the backlog
    #[arg(long, visible_alias = "to", value_name = "AGENT")]
    assignee: Option<String>,
    /// Do not start it before these issues are done
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    after: Vec<IssueRef>,
    #[command(flatten)]
    details: Details,
}

impl Create {
    pub fn run(self, session: &Session) -> Result {
        let (client, details) = (&session.client, self.details);
        let parent = details.parent.map(|parent| client.issue(&parent)).transpose()?;
        let parent = parent.map(|parent| parent.issue);
        let company = match &parent {
            Some(parent) => parent.company_id,
            None => client.company()?.id,
        };
        let project_id = match (&details.project, &parent) {
            (Some(name), _) => Some(client.project(company, name)?.id),
            (None, Some(parent)) => parent.project_id,
            (None, None) => client.project_at(company, &Here::find()?)?.map(|project| project.id),
        };
        let assignee = self.assignee.map(|name| client.owner(company, &name)).transpose()?;
        let description = input::read_optional(details.description)?;
        let (title, description) = title_and_description(self.title.read()?, description)?;
        let new = wire::NewIssue {
            title: Some(title),
            description: Some(description),
            status: details.status,
            priority: details.priority,
            assignee_agent_id: assignee.as_ref().map(Owner::agent),
            assignee_user_id: assignee.as_ref().map(Owner::user),
            project_id: project_id.map(Some),
            parent_id: parent.map(|parent| Some(parent.id)),
            blocked_by_issue_ids: Some(client.issue_ids(&self.after)?),
            execution_policy: details.stages.policy(client, company)?.map(Some),
            ..Default::default()
        };
        let issue: wire::Issue = client.post(&format!("/companies/{company}/issues"), &new)?;
        session.format.confirm(&issue, view::issue::heading(&issue))
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true)
    .args(["title", "description", "status", "priority", "project", "parent", "unassign",
        "reviewer", "approver", "no_review"]))]
pub struct Edit {
    #[command(flatten)]
    key: Key,
    /// Its new title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    details: Details,
    /// Take it from its owner
    #[arg(long)]
    unassign: bool,
    /// Remove its review stages
    #[arg(long, conflicts_with_all = ["reviewer", "approver"])]
    no_review: bool,
}

impl Edit {
    pub fn run(self, session: &Session) -> Result {
        let (client, details) = (&session.client, self.details);
        let issue = client.issue(&self.key.issue()?)?.issue;
        let project = details.project.map(|name| client.project(issue.company_id, &name));
        let parent = details.parent.map(|parent| client.issue(&parent));
        let no_stages = self.no_review.then(|| wire::ExecutionPolicy::with_stages(Vec::new()));
        let policy = details.stages.policy(client, issue.company_id)?.or(no_stages);
        let reworded = self.title.is_some() || details.description.is_some();
        let change = wire::IssuePatch {
            title: self.title,
            description: input::read_optional(details.description)?.map(Some),
            status: details.status,
            priority: details.priority,
            project_id: project.transpose()?.map(|project| Some(project.id)),
            parent_id: parent.transpose()?.map(|parent| Some(parent.issue.id)),
            assignee_agent_id: self.unassign.then_some(None),
            assignee_user_id: self.unassign.then_some(None),
            execution_policy: policy.map(Some),
            ..Default::default()
        };
        let issue = client.change_issue(issue.id, &change)?;
        confirm(session, &issue, "Changed")?;
        workspace::remark_if_unmerged(&issue);
        if reworded && is_running(&issue) && !client.endpoint().is_in_run() {
            terminal::remark(format!(
                "The live run will not see this. To tell it: bulldog issue comment {} TEXT --interrupt",
                issue.identifier
            ));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Cancel {
    #[command(flatten)]
    words: KeyAndText,
}

impl Cancel {
    pub fn run(self, session: &Session) -> Result {
        let (issue, comment) = self.words.read()?;
        let status = Some(IssueStatus::Cancelled);
        let change = wire::IssuePatch { status, comment, ..Default::default() };
        let issue = session.client.change_issue(session.client.issue(&issue)?.issue.id, &change)?;
        session.format.confirm(&issue, issue.standing())
    }
}

#[derive(Args)]
pub struct Unblock {
    #[command(flatten)]
    key: Key,
    /// The blocker to drop
    #[arg(long, value_name = "KEY")]
    from: IssueRef,
}

impl Unblock {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let (issue, blocker) = (client.issue(&self.key.issue()?)?, client.issue(&self.from)?);
        let path = format!("/issues/{}/blockers/{}", issue.issue.id, blocker.issue.id);
        confirm(session, &client.delete(&path)?, &format!("Dropped {}", blocker.issue.identifier))
    }
}

#[derive(Args)]
pub struct Hold {
    /// The issue
    key: IssueRef,
    /// Why
    reason: Option<String>,
}

impl Hold {
    pub fn run(self, session: &Session) -> Result {
        let issue = session.client.issue(&self.key)?.issue;
        let new = wire::NewTreeHold { mode: wire::TreeControl::Pause, reason: self.reason };
        let held: wire::TreeHeld =
            session.client.post(&format!("/issues/{}/tree-holds", issue.id), &new)?;
        let key = &issue.identifier;
        let sentence = format!("{key} and its parts are held until `bulldog issue unhold {key}`.");
        session.format.confirm(&held, sentence)
    }
}

#[derive(Args)]
pub struct Unhold {
    /// The issue
    key: IssueRef,
}

impl Unhold {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let issue = client.issue(&self.key)?.issue;
        let path = format!("/issues/{}/tree-holds", issue.id);
        let mut holds: Vec<wire::TreeHold> = client.all(&path, &[])?;
        holds.retain(|hold| hold.mode == TreeHoldMode::Pause && hold.released_at.is_none());
        if holds.is_empty() {
            let key = &issue.identifier;
            let message = format!("{key} has no hold of its own");
            return Err(Error::new(message, format!("see `bulldog why {key}`")));
        }
        for hold in holds {
            client.act::<wire::TreeHold>(&format!("{path}/{}/release", hold.id))?;
        }
        confirm(session, &client.issue(&self.key)?.issue, "Released")
    }
}

fn confirm(session: &Session, issue: &wire::Issue, done: &str) -> Result {
    session.format.confirm(issue, format!("{done}. {}", issue.standing()))
}
