//! `bulldog workspace`: the issues' worktrees.

use std::time::{Duration, Instant};

use bulldog_api::wire::{self, ExecutionWorkspace, ExecutionWorkspaceStatus::Archived};
use bulldog_model::{delivery::Job, issue::IssueStatus};
use clap::Subcommand;

use super::Session;
use crate::client::IssueRef;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::terminal::{self, Table};

/// How long a clean-up is waited for. It goes on after that.
const PATIENCE: Duration = Duration::from_secs(60);
const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Subcommand)]
pub enum Command {
    /// List the issues' worktrees
    List {
        /// Removed ones too
        #[arg(long)]
        all: bool,
    },
    /// Remove an issue's worktree, if it is clean, merged and idle
    Clean { key: IssueRef },
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        match self {
            Self::List { all } => list(session, all),
            Self::Clean { key } => clean(session, &session.client.issue(&key)?.issue),
        }
    }
}

pub fn of(issue: &wire::Issue) -> Result<&ExecutionWorkspace> {
    issue.current_execution_workspace.as_ref().ok_or_else(|| {
        let hint =
            "either it has not started, or it is worked on in place, where `git diff` shows it";
        Error::new(format!("{} has no worktree", issue.identifier), hint)
    })
}

/// Closing an issue by hand merges nothing, which is easy to miss.
pub fn remark_if_unmerged(issue: &wire::Issue) {
    let unmerged =
        |tree: &ExecutionWorkspace| tree.status != Archived && tree.merged_commit.is_none();
    if issue.status == IssueStatus::Done
        && issue.current_execution_workspace.as_ref().is_some_and(unmerged)
    {
        let key = &issue.identifier;
        terminal::remark(format!("Its branch is not merged. `bulldog merge {key}` does that."));
    }
}

fn list(session: &Session, all: bool) -> Result {
    let client = &session.client;
    let path = format!("/companies/{}/execution-workspaces", client.company()?.id);
    let mut trees: Vec<ExecutionWorkspace> = client.all(&path, &[])?;
    trees.retain(|tree| all || tree.status != Archived);
    let row = |tree: &ExecutionWorkspace| {
        let issue: wire::Issue = client.get(&format!("/issues/{}", tree.source_issue_id))?;
        let folder = match (tree.status, tree.ready) {
            (Archived, _) => "removed".to_owned(),
            (_, true) => tree.cwd.clone(),
            (_, false) => format!("{} (not ready)", tree.cwd),
        };
        Ok([
            issue.identifier.to_string(),
            issue.status.to_string(),
            tree.branch_name.clone(),
            folder,
            tree.kept_because.clone().unwrap_or_default(),
        ])
    };
    session.format.show(&trees, |trees| {
        let rows: Vec<_> = trees.iter().map(row).collect::<Result<_>>()?;
        Table::new(["ISSUE", "STATUS", "BRANCH", "FOLDER", "KEPT BECAUSE"], rows)
            .print_or("No worktrees.")
    })
}

fn clean(session: &Session, issue: &wire::Issue) -> Result {
    let (client, key) = (&session.client, &issue.identifier);
    let path = format!("/execution-workspaces/{}", of(issue)?.id);
    client.patch::<ExecutionWorkspace>(
        &path,
        &wire::ExecutionWorkspacePatch { status: Some(Archived) },
    )?;

    let is_cleaning = |run: &wire::Run| run.job == Job::CleanUp && !run.status.is_terminal();
    let began = Instant::now();
    while began.elapsed() < PATIENCE && client.runs_of(issue)?.iter().any(is_cleaning) {
        interrupt::pause(LOOK_EVERY)?;
    }

    let tree: ExecutionWorkspace = client.get(&path)?;
    if tree.status == Archived {
        return session.format.confirm(&tree, format!("The worktree of {key} is removed."));
    }
    Err(match tree.kept_because.filter(|_| !tree.clean_up_due) {
        Some(why) => Error::new(
            format!("the worktree of {key} is kept, because {why}"),
            format!(
                "see `bulldog diff {key}`; to discard it, run `git worktree remove --force` on {}",
                tree.cwd
            ),
        ),
        None => Error::new(
            format!("the worktree of {key} is not idle"),
            format!("Bulldog tries once it is; see `bulldog why {key}`"),
        ),
    })
}
