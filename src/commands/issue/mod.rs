//! `bulldog issue`, for people and for agents alike.

mod change;
mod document;
mod read;
mod stages;
mod subject;
mod title;
mod turn;

use clap::Subcommand;

use self::subject::Key;
pub(super) use self::{stages::Stages, subject::own_issue};
pub(super) use self::{title::title_and_description, turn::wait_to_be_woken};
use super::Session;
use crate::error::Result;

#[derive(Subcommand)]
pub enum Command {
    /// List open issues
    List(read::List),
    /// Show an issue, with its latest comments
    Show(Key),
    /// Show all of an issue's comments
    Comments(Key),
    /// Follow the work on an issue, and exit 0 only if it is done or ready for review
    Watch(Key),
    /// File an issue
    Create(change::Create),
    /// Change an issue's text, status, priority or place
    Edit(change::Edit),
    /// Leave a comment; `@name` in it wakes that agent
    Comment(turn::Comment),
    /// Finish an issue, saying what was done
    Done(turn::Done),
    /// Hand over a whole issue
    Assign(turn::Assign),
    /// Give a part of an issue to an agent, as a child that the issue then waits for
    Delegate(turn::Delegate),
    /// Ask a person a question, and wait for the answer
    Ask(turn::Ask),
    /// Wait for a person to do something, or for other issues
    Block(turn::Block),
    /// Let an issue go on without one of its blockers
    Unblock(change::Unblock),
    /// Wait for something outside, and be woken to check on it
    Wait(turn::Wait),
    /// List, read or write an issue's documents
    Document(document::Document),
    /// Close an issue without finishing it
    Cancel(change::Cancel),
    /// Stop an issue and everything below it
    Hold(change::Hold),
    /// Release the hold on an issue
    Unhold(change::Unhold),
    /// Let an issue that waits for a node start on another, without its unpushed work
    Move(Key),
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        match self {
            Self::List(list) => list.run(session),
            Self::Show(key) => read::show(session, &key.issue()?),
            Self::Comments(key) => read::comments(session, &key.issue()?),
            Self::Watch(key) => read::watch(session, &key.issue()?),
            Self::Create(create) => create.run(session),
            Self::Edit(edit) => edit.run(session),
            Self::Comment(comment) => comment.run(session),
            Self::Done(done) => done.run(session),
            Self::Assign(assign) => assign.run(session),
            Self::Delegate(delegate) => delegate.run(session),
            Self::Ask(ask) => ask.run(session),
            Self::Block(block) => block.run(session),
            Self::Unblock(unblock) => unblock.run(session),
            Self::Wait(wait) => wait.run(session),
            Self::Document(document) => document.run(session),
            Self::Cancel(cancel) => cancel.run(session),
            Self::Hold(hold) => hold.run(session),
            Self::Unhold(unhold) => unhold.run(session),
            Self::Move(key) => super::steer::move_on(session, &key.issue()?),
        }
    }
}
