//! Following an issue, and everything below it, until nothing more will happen without a person.

mod ending;
mod story;

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::{delivery::Job, issue::IssueStatus, path::PathKind, time::Timestamp};

use self::story::Story;
use crate::client::Client;
use crate::error::{Error, Result, succeed_if};
use crate::interrupt;
use crate::terminal::{self, Format, Style};
use crate::view::{self, path::needs_somebody};

/// The pause between looks grows from the first to the second while nothing happens.
const KEEN: Duration = Duration::from_millis(50);
const IDLE: Duration = Duration::from_millis(500);

/// Follows the issue from `since` on. It succeeds if the work ends up done, or ready for review.
pub fn work(client: &Client, format: Format, issue: &wire::Issue, since: Timestamp) -> Result {
    let story = Story::new(since, format, &[Job::Agent, Job::Verify, Job::Merge, Job::Publish]);
    let (issue, runs) = follow(client, format, issue, story, |tree| !tree.moving)?;
    format.show(&issue, |issue| ending::of_work(client, issue, &runs))?;
    succeed_if(issue.status == IssueStatus::Done || view::delivery::awaits_review(&issue))
}

/// Follows a merge that has just been asked for, but not the agent to which it may go back.
pub fn merge(client: &Client, format: Format, issue: &wire::Issue) -> Result {
    let story = Story::new(issue.updated_at, format, &[Job::Merge, Job::Publish]);
    let is_over = |tree: &Tree| tree.root.delivery.is_none() || view::path::is_at_rest(&tree.root);
    let (ended, mut runs) = follow(client, format, issue, story, is_over)?;
    runs.retain(|run| run.issue_id == Some(issue.id) && run.finished_at >= Some(issue.updated_at));
    format.show(&ended, |issue| ending::of_merge(client, issue, runs.last()))?;
    succeed_if(ended.status == IssueStatus::Done)
}

/// While `watch` runs, Ctrl-C only detaches.
pub fn detachably(issue: &wire::Issue, watch: impl FnOnce() -> Result) -> Result {
    interrupt::defer()?;
    let watched = watch();
    if matches!(watched, Err(Error::Interrupted)) {
        let key = &issue.identifier;
        terminal::remark(format!(
            "\nDetached. The work on {key} goes on.\n  \
             Watch it again:  bulldog issue watch {key}\n  \
             Stop it:         bulldog stop {key}\n  \
             With its parts:  bulldog issue hold {key}"
        ));
    }
    watched
}

/// Gives the issue as it is in the end, and its story's runs, oldest first.
fn follow(
    client: &Client,
    format: Format,
    issue: &wire::Issue,
    mut story: Story,
    is_over: impl Fn(&Tree) -> bool,
) -> Result<(wire::Issue, Vec<wire::Run>)> {
    if format == Format::Text {
        terminal::print_in(Style::Heading, view::issue::heading(issue))?;
    }
    let (client, mut pause) = (client.patient(), KEEN);
    loop {
        let tree = Tree::read(&client, issue)?;
        let news = story.catch_up(&client, &tree)?;
        if is_over(&tree) && story.is_told() {
            return Ok((tree.root, story.finish()));
        }
        pause = if news { KEEN } else { (pause * 2).min(IDLE) };
        interrupt::pause(pause)?;
    }
}

struct Tree {
    root: wire::Issue,
    below: Vec<wire::Issue>,
    /// Something in it will go on without a person.
    moving: bool,
}

impl Tree {
    /// The root is read last, so that it has heard of every child that is seen to be finished.
    fn read(client: &Client, root: &wire::Issue) -> Result<Self> {
        let issues = format!("/companies/{}/issues", root.company_id);
        let mut below: Vec<wire::Issue> =
            client.all(&issues, &[("descendantOf", root.id.to_string())])?;
        below.sort_by_key(|issue| issue.issue_number);
        let tree = Self { below, root: client.get(&format!("/issues/{}", root.id))?, moving: true };
        Ok(Self { moving: tree.is_moving(client)?, ..tree })
    }

    fn issues(&self) -> impl Iterator<Item = &wire::Issue> {
        std::iter::once(&self.root).chain(&self.below)
    }

    fn is_moving(&self, client: &Client) -> Result<bool> {
        if self.root.status.is_closed() {
            return Ok(false);
        }
        for path in self.issues().filter_map(|issue| issue.next_path.as_ref()) {
            if moves(client, path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A wait moves if the end of its chain does, which may be outside the tree.
fn moves(client: &Client, path: &wire::NextPath) -> Result<bool> {
    match path.root_issue_id.filter(|_| path.kind == PathKind::Waiting) {
        Some(end) => {
            let end: wire::Issue = client.get(&format!("/issues/{end}"))?;
            Ok(!view::path::is_at_rest(&end))
        }
        None => Ok(!needs_somebody(path.kind) && !view::path::awaits_decision(path)),
    }
}
