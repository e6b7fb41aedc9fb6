//! `bulldog approval`.

use bulldog_api::wire;
use bulldog_model::id::ApprovalId;
use clap::Subcommand;

use super::Name;
use crate::client::{Client, IssueRef};
use crate::commands::{Session, issue, page::Paging};
use crate::error::{Error, Result};
use crate::input::{self, Text};
use crate::view;

#[derive(Subcommand)]
pub enum Command {
    /// List the approvals, hires, questions and reviews that wait for a person
    List {
        /// Also those that have been decided, newest first
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show all that a request asks, and how it was decided
    Show {
        #[arg(value_name = "ID|KEY")]
        name: Name,
    },
    /// Ask a person for a yes or no; the issue waits for it
    Request {
        /// What is to be done in one line, and why in further ones; `-` reads it from stdin
        #[arg(allow_hyphen_values = true)]
        text: Text,
        /// The issue that waits [default: the one for which this run was woken]
        #[arg(long, value_name = "KEY")]
        issue: Option<IssueRef>,
    },
    /// Make a request again, after a revision was asked for
    Resubmit {
        #[arg(value_name = "ID")]
        name: Name,
        /// The revised request; `-` reads it from stdin
        #[arg(allow_hyphen_values = true)]
        text: Option<Text>,
    },
    /// Leave a note on an approval, which wakes nobody
    Comment {
        #[arg(value_name = "ID")]
        name: Name,
        #[arg(allow_hyphen_values = true)]
        text: Text,
    },
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        match self {
            Self::List { all, paging } => {
                let path = format!("/companies/{}/decisions", client.company()?.id);
                paging.show(session, &path, vec![("all", all.to_string())], |requests| {
                    view::decision::table(requests).print_or("Nothing waits for a decision.")
                })
            }
            Self::Show { name } => {
                let found = name.find(client)?;
                let comments = |id| client.all(&format!("/approvals/{id}/comments"), &[]);
                let comments = found.approval().map(comments).transpose()?.unwrap_or_default();
                format.show(&found.request, |request| view::decision::print(request, &comments))
            }
            Self::Request { text, issue } => request(session, &text.read()?, issue),
            Self::Resubmit { name, text } => {
                let path = format!("/approvals/{}/resubmit", approval(client, &name)?);
                let again = wire::Resubmission::in_words(input::read_optional(text)?.as_deref());
                waits(session, &client.post(&path, &again)?)
            }
            Self::Comment { name, text } => {
                let path = format!("/approvals/{}/comments", approval(client, &name)?);
                let comment: wire::ApprovalComment =
                    client.post(&path, &wire::Message { body: text.read()? })?;
                format.confirm(&comment, format!("Commented on {}.", comment.approval_id.short()))
            }
        }
    }
}

fn approval(client: &Client, name: &Name) -> Result<ApprovalId> {
    let found = name.find(client)?;
    found.approval().ok_or_else(|| {
        let message =
            format!("{} is a {}, not an approval", found.request.name, found.request.kind);
        Error::new(message, "comment on its issue, with `bulldog issue comment KEY TEXT`")
    })
}

fn request(session: &Session, text: &str, issue: Option<IssueRef>) -> Result {
    let client = &session.client;
    let issue =
        issue.or_else(|| issue::own_issue().ok()).map(|it| client.issue(&it)).transpose()?;
    let company = match &issue {
        Some(it) => it.issue.company_id,
        None => client.company()?.id,
    };
    let new = wire::NewApproval::in_words(text, issue.map(|it| it.issue.id));
    if new.payload.is_empty() {
        return Err(Error::new("the request is blank", "say what is to be approved"));
    }
    waits(session, &client.post(&format!("/companies/{company}/approvals"), &new)?)
}

fn waits(session: &Session, approval: &wire::Approval) -> Result {
    let done = format!("The request {} waits for a person.", approval.id.short());
    issue::wait_to_be_woken(session, approval, done)
}
