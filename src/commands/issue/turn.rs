//! The commands with which an agent says what happens next. People may use them too.

use bulldog_api::wire;
use bulldog_model::id::IssueId;
use bulldog_model::{comment::link_mentions, issue::Priority, text};
use clap::Args;
use serde::Serialize;

use super::subject::{self, KeyAndText};
use super::title_and_description;
use crate::client::{Client, IssueRef};
use crate::commands::{Session, workspace};
use crate::error::{Error, Result};
use crate::input::{self, Text};
use crate::terminal::{self, phrase};
use crate::view;

const WOKEN: &str = "end your turn; you will be woken";

/// Answers with `done`, and tells a run what to do now.
fn answer(session: &Session, record: &impl Serialize, done: String, next: String) -> Result {
    let in_run = session.client.endpoint().is_in_run();
    session.format.confirm(record, if in_run { format!("{done} {next}") } else { done })
}

/// Answers a command that has made its caller wait for something.
pub fn wait_to_be_woken(session: &Session, record: &impl Serialize, done: String) -> Result {
    answer(session, record, done, format!("Now {WOKEN}."))
}

#[derive(Args)]
pub struct Comment {
    #[command(flatten)]
    words: KeyAndText,
    /// Stop the live run, and resume it with this comment
    #[arg(long)]
    interrupt: bool,
    /// Reopen the issue if it is closed
    #[arg(long)]
    reopen: bool,
}

impl Comment {
    pub fn run(self, session: &Session) -> Result {
        let (issue, text) = self.words.read()?;
        let issue = session.client.issue(&issue)?.issue;
        let key = &issue.identifier;
        let body = text.or(self.reopen.then(|| "Reopened.".to_owned())).ok_or_else(|| {
            Error::new("the comment has no text", format!("run `bulldog issue comment {key} TEXT`"))
        })?;
        let roster = session.client.roster(issue.company_id)?;
        let agents: Vec<_> = roster.0.iter().map(|it| (it.url_key.as_str(), it.id)).collect();
        let new = wire::NewComment {
            body: link_mentions(&body, &agents),
            reopen: self.reopen,
            interrupt: self.interrupt,
            ..Default::default()
        };
        let comment: wire::Comment =
            session.client.post(&format!("/issues/{}/comments", issue.id), &new)?;
        let interrupted = self.interrupt && view::path::is_running(&issue);
        let also = if interrupted { ", and interrupted its run" } else { "" };
        session.format.confirm(&comment, format!("Commented on {key}{also}."))?;
        if issue.status.is_closed() && !self.reopen {
            terminal::remark(format!("It stays {}; `--reopen` reopens it.", issue.status));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Done {
    #[command(flatten)]
    words: KeyAndText,
}

impl Done {
    pub fn run(self, session: &Session) -> Result {
        let (issue, comment) = self.words.read()?;
        let before = session.client.issue(&issue)?.issue;
        let path = format!("/issues/{}/done", before.id);
        let issue: wire::Issue =
            session.client.post(&path, &wire::Done { comment: Some(comment) }).map_err(unread)?;
        let key = &issue.identifier;
        if issue.execution_state.as_ref().is_some_and(|it| it.current_participant.is_some()) {
            let done = format!("{key} goes on to its next reviewer.");
            return answer(session, &issue, done, "Now end your turn.".to_owned());
        }
        if issue.delivery.is_some() {
            let next = "Now end your turn; you are woken if its checks fail.";
            return answer(session, &issue, format!("{key} is handed in."), next.to_owned());
        }
        session.format.confirm(&issue, issue.standing())?;
        workspace::remark_if_unmerged(&issue);
        Ok(())
    }
}

/// Puts the comments into the refusal, since the server now takes them for read.
fn unread(error: Error) -> Error {
    let Some(refusal) = error.refusal("unread_comments") else { return error };
    let comments = view::issue::comments(refusal.unread_comments());
    Error::new(format!("{}\n\n{comments}\n", refusal.error), refusal.hint.clone())
}

#[derive(Args)]
#[command(override_usage = "bulldog issue assign [KEY] <AGENT> [TEXT]")]
pub struct Assign {
    /// The issue [default: the one for which this run was woken]
    key: Text,
    /// The new owner; `me` is you
    #[arg(allow_hyphen_values = true)]
    agent: Option<Text>,
    /// Why, and what they need to know; `-` reads it from stdin
    #[arg(allow_hyphen_values = true)]
    text: Option<Text>,
}

impl Assign {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        // An agent's name, such as `ada-2`, can have the form of a key.
        let names_agent = is_colleague(client, self.key.as_typed())?;
        let words = [Some(self.key), self.agent, self.text];
        let (issue, [name, why]) =
            subject::split(words, |first| subject::is_key(first) && !names_agent)?;
        let issue = client.issue(&issue)?.issue;
        let name = name.as_ref().map_or("", Text::as_typed);

        let owner = client.owner(issue.company_id, name)?;
        let change = wire::IssuePatch::hand_over(&issue, owner.party(), input::read_optional(why)?);
        let issue = client.change_issue(issue.id, &change)?;
        session
            .format
            .confirm(&issue, format!("{} is now with {}.", issue.identifier, owner.name()))
    }
}

fn is_colleague(client: &Client, name: &str) -> Result<bool> {
    let Some(me) = client.own_agent()? else { return Ok(false) };
    Ok(client.roster(me.company_id)?.find(name).is_ok())
}

#[derive(Args)]
#[command(override_usage = "bulldog issue delegate [KEY] <TITLE> --to <AGENT> [OPTIONS]")]
pub struct Delegate {
    /// The parent issue [default: the one for which this run was woken]
    #[arg(allow_hyphen_values = true)]
    key: Text,
    /// The part, in a line
    #[arg(allow_hyphen_values = true)]
    title: Option<Text>,
    /// Who does it
    #[arg(long, value_name = "AGENT")]
    to: String,
    /// All that they need to know; `-` reads it from stdin
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<Text>,
    /// Do not start it before these issues are done
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    after: Vec<IssueRef>,
    /// How urgent it is [default: as its parent]
    #[arg(long, value_parser = input::one_of::<Priority>())]
    priority: Option<Priority>,
}

impl Delegate {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let (parent, [title]) = subject::split([Some(self.key), self.title], subject::is_key)?;
        let parent = client.issue(&parent)?.issue;
        let agent = client.agent(parent.company_id, &self.to)?;
        let (title, description) = title_and_description(
            input::read_optional(title)?.unwrap_or_default(),
            input::read_optional(self.description)?,
        )?;
        let mut new =
            wire::NewChild::delegated(&parent, title, agent.id, client.issue_ids(&self.after)?);
        new.description = Some(description);
        new.priority = self.priority.or(new.priority);
        let child: wire::Issue = client.post(&format!("/issues/{}/children", parent.id), &new)?;
        let done = format!("{} is with {}.", child.identifier, agent.config.name);
        answer(session, &child, done, format!("After the last part, {WOKEN}."))
    }
}

#[derive(Args)]
pub struct Ask {
    #[command(flatten)]
    words: KeyAndText,
    /// An answer to choose from; repeat it for each. The person can still give another
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    option: Vec<String>,
    /// Let several options be chosen
    #[arg(long, requires = "option")]
    several: bool,
}

impl Ask {
    pub fn run(self, session: &Session) -> Result {
        let (issue, question) = self.words.read()?;
        let hint = "run `bulldog issue ask 'your question'`";
        let question = question.ok_or_else(|| Error::new("nothing was asked", hint))?;
        let issue = session.client.issue(&issue)?.issue;
        let new = wire::NewInteraction::question(question, &self.option, self.several);
        let asked: wire::Interaction =
            session.client.post(&format!("/issues/{}/interactions", issue.id), &new)?;
        wait_to_be_woken(session, &asked, format!("{} waits for an answer.", issue.identifier))
    }
}

#[derive(Args)]
pub struct Block {
    #[command(flatten)]
    words: KeyAndText,
    /// Wait for these issues, and not for a person
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    on: Vec<IssueRef>,
}

impl Block {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let (issue, comment) = self.words.read()?;
        let id = client.issue(&issue)?.issue.id;
        let (issue, awaited) = if self.on.is_empty() {
            (ask_a_person(client, id, comment)?, "a person".to_owned())
        } else {
            let blockers = wire::NewBlockers { issue_ids: client.issue_ids(&self.on)?, comment };
            let keys: Vec<_> = self.on.iter().map(ToString::to_string).collect();
            (client.post(&format!("/issues/{id}/blockers"), &blockers)?, keys.join(", "))
        };
        let done = format!("{} waits for {awaited}.", issue.identifier);
        wait_to_be_woken(session, &issue, done)
    }
}

fn ask_a_person(client: &Client, issue: IssueId, question: Option<String>) -> Result<wire::Issue> {
    let question = question.ok_or_else(|| {
        let hint = "run `bulldog issue block \"your question\"`, or name an issue with `--on KEY`";
        Error::new("nothing was named to wait for", hint)
    })?;
    let asker = client.own_agent()?.map(|me| me.id);
    client.change_issue(issue, &wire::IssuePatch::ask_a_person(asker, question))
}

#[derive(Args)]
#[command(override_usage = "bulldog issue wait [KEY] <TIME> [TEXT]")]
pub struct Wait {
    /// The issue [default: the one for which this run was woken]
    key: Text,
    /// How long, such as 30m or 2h, or until when, such as 2026-03-01T09:00Z
    #[arg(allow_hyphen_values = true)]
    time: Option<Text>,
    /// What to check then; `-` reads it from stdin
    #[arg(allow_hyphen_values = true)]
    text: Option<Text>,
}

impl Wait {
    pub fn run(self, session: &Session) -> Result {
        let words = [Some(self.key), self.time, self.text];
        let (issue, [time, notes]) = subject::split(words, subject::is_key)?;
        let time = time.as_ref().map_or("", Text::as_typed);
        let due = wire::Monitor::due_at(time, phrase::now()).ok_or_else(|| {
            let hint = format!("give {}", wire::Monitor::TIME_FORMS);
            Error::new(format!("{:?} is not a time to come", text::gist(time, 60)), hint)
        })?;
        let issue = session.client.issue(&issue)?.issue;
        let change = wire::IssuePatch::wait_until(&issue, due, input::read_optional(notes)?);
        let issue = session.client.change_issue(issue.id, &change)?;
        let done = format!("{} waits until {}.", issue.identifier, due.in_words());
        wait_to_be_woken(session, &issue, done)
    }
}
