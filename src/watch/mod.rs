//! Following an issue, and everything below it, until nothing more will happen without a person.

mod story;

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::issue::IssueStatus;
use bulldog_model::path::PathKind;
use bulldog_model::{text, time::Timestamp};

use self::story::Story;
use crate::client::Client;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::terminal::{self, Fields, Format, Style};
use crate::view::{self, path::needs_somebody};

/// The pause between looks grows from the first to the second while nothing happens.
const KEEN: Duration = Duration::from_millis(50);
const IDLE: Duration = Duration::from_millis(500);
/// The most characters of the closing comment that are shown.
const OUTCOME_MAX: usize = 1_000;
/// How far back that comment is looked for.
const LAST_COMMENTS: u32 = 20;

/// Follows the issue from `since` on. It succeeds only if the issue ends up done.
pub fn until_at_rest(
    client: &Client,
    format: Format,
    issue: &wire::Issue,
    since: Timestamp,
) -> Result {
    if format == Format::Text {
        terminal::print_in(Style::Heading, view::issue::heading(issue))?;
    }
    let client = client.patient();
    let mut story = Story::new(since, format);
    let mut pause = KEEN;
    let issue = loop {
        let tree = Tree::read(&client, issue)?;
        let news = story.catch_up(&client, &tree)?;
        if !tree.moving && story.is_told() {
            break tree.root;
        }
        pause = if news { KEEN } else { (pause * 2).min(IDLE) };
        interrupt::pause(pause)?;
    };
    let runs = story.finish();
    format.show(&issue, |issue| print_ending(&client, issue, &runs))?;
    if issue.status == IssueStatus::Done { Ok(()) } else { Err(Error::Unsuccessful) }
}

/// Like [`until_at_rest`], but Ctrl-C only detaches.
pub fn detachably(
    client: &Client,
    format: Format,
    issue: &wire::Issue,
    since: Timestamp,
) -> Result {
    interrupt::defer()?;
    let watched = until_at_rest(client, format, issue, since);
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
        None => Ok(!needs_somebody(path.kind)),
    }
}

fn print_ending(client: &Client, issue: &wire::Issue, runs: &[wire::Run]) -> Result {
    let count = text::count(runs.len() as u64, "run");
    let (style, verdict) = match issue.status {
        IssueStatus::Done => (Style::Good, "done"),
        _ => (Style::Bad, "not done"),
    };
    terminal::print_in(style, format!("\n{} is {verdict}", issue.identifier))?;
    let fields = Fields::new()
        .with_some("Outcome", outcome(client, issue, runs)?)
        .with("Cost", format!("{} ({count})", view::run::cost(runs)))
        .with("Status", issue.status)
        .with_some("Next", issue.next_path.as_ref().map(|path| &path.summary));
    terminal::print(terminal::indent(&fields.to_string()))?;
    view::path::print_remedies(client, issue)
}

/// What was said as the issue was closed, or else the last words of its last run.
fn outcome(client: &Client, issue: &wire::Issue, runs: &[wire::Run]) -> Result<Option<String>> {
    let Some(closed_at) = issue.completed_at.or(issue.cancelled_at) else { return Ok(None) };
    let latest = client.latest_comments(issue.id, LAST_COMMENTS)?.items;
    let closing = latest.into_iter().find(|comment| comment.created_at == closed_at);
    let own = runs.iter().filter(|run| run.issue_id == Some(issue.id));
    let last_words = || own.max_by_key(|run| run.finished_at)?.final_message.clone();
    let said = closing.map(|comment| comment.body).or_else(last_words);
    Ok(said.map(|said| text::gist(&said, OUTCOME_MAX)))
}
