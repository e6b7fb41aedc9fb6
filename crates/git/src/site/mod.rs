//! Carrying out a [`Plan`]: setting up an issue's workspace, and the jobs that deliver its work.
//!
//! Each step starts from what the repository says, so any of them may be killed and repeated.

mod branch;
mod clean_up;
mod cut;
mod merge;
mod publish;
mod set_up;
mod shared_folder;
mod verify;

use std::path::Path;

use bulldog_model::delivery::{Job, Landing, Obstruction, Plan};
use bulldog_model::spool::Report;

use crate::{Error, Git, Result, tree::Tree};

/// What a site needs from the supervisor.
pub trait Foreman {
    fn report(&self, report: Report);

    /// Adds a remark to the run's transcript.
    fn notice(&self, text: String);

    /// Runs one of the project's shell commands. `None` means that it succeeded.
    fn run(&self, command: &str, cwd: &Path) -> Result<Option<Setback>>;

    /// Whether those commands, and the agent, run in a sandbox.
    fn confines(&self) -> bool;
}

/// How one of the project's commands failed.
pub struct Setback {
    /// Such as "exited with code 1".
    pub status: String,
    /// The end of its output.
    pub tail: String,
}

impl Setback {
    /// Completes "The command …".
    fn in_words(&self) -> String {
        match self.tail.lines().rfind(|line| !line.trim().is_empty()) {
            Some(last) => format!("{}: {}", self.status, bulldog_model::text::gist(last, 300)),
            None => self.status.clone(),
        }
    }
}

/// What has come to light since the agent's briefing was written.
pub struct Handover {
    /// The branch's name, if the planned one was someone else's.
    pub renamed: Option<String>,
    /// Paragraphs to add to the briefing.
    pub notes: Vec<String>,
}

pub struct Site<'a> {
    pub plan: &'a Plan,
    pub git: Git,
    pub foreman: &'a dyn Foreman,
}

impl Site<'_> {
    /// Makes the workspace ready for an agent.
    pub fn set_up(&self) -> Result<Handover> {
        let Some(worktree) = &self.plan.worktree else {
            return Ok(Handover { renamed: None, notes: self.set_up_shared_folder()? });
        };
        let mut branch = self.branch(worktree)?;
        let mut notes = branch.take_in_blockers()?;
        let renamed = Some(branch.worktree.branch).filter(|name| *name != worktree.branch);
        notes.extend(
            renamed.iter().map(|name| {
                format!("Your branch is {name}, because {} was taken.", worktree.branch)
            }),
        );
        Ok(Handover { renamed, notes })
    }

    /// Does the plan's job. `None` for an agent's turn, which is not one.
    pub fn carry_out(&self) -> Result<Option<Landing>> {
        let Plan { job, key, worktree, .. } = self.plan;
        let landing = match (job, worktree) {
            (Job::Agent, _) => return Ok(None),
            (Job::Verify, Some(worktree)) => self.branch(worktree)?.verify(),
            (Job::Merge, Some(worktree)) => self.branch(worktree).and_then(|mut it| it.merge()),
            (Job::Publish, Some(worktree)) => self.branch(worktree).and_then(|mut it| it.publish()),
            (Job::CleanUp, Some(worktree)) => self.clean_up(worktree),
            (Job::Verify, None) => self.verify_shared_folder(),
            (Job::Merge | Job::Publish | Job::CleanUp, None) => {
                Err(Error::Worktree(format!("{key} has no worktree")))
            }
        };
        match landing {
            Err(Error::Unreachable(why)) if *job != Job::Verify => {
                Ok(Some(Landing::Obstructed(Obstruction::new(why))))
            }
            landing => landing.map(Some),
        }
    }

    fn reclaim(&self, tree: &Tree) -> Result<()> {
        if let Some(saved) = tree.reclaim()? {
            let path = tree.path().display();
            self.foreman.notice(format!(
                "Undid what an interrupted run left in {path}, and saved it as {saved}"
            ));
        }
        Ok(())
    }

    /// `what` is the command's name in the policy.
    fn run(&self, what: &str, command: Option<&str>, cwd: &Path) -> Result<Option<Setback>> {
        let Some(command) = command else { return Ok(None) };
        self.foreman.notice(format!("Running the {what} command: {command}"));
        self.foreman.run(command, cwd)
    }
}
