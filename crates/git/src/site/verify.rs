//! Running the project's checks on exactly one commit.

use bulldog_model::{delivery::Landing, spool::Report};

use super::{Setback, Site, branch::Branch};
use crate::repository::{Repo, local};
use crate::status::{Change, Status};
use crate::submodule;
use crate::{Git, Result, fixtures::Fixtures, tree::Tree};

impl From<Setback> for Landing {
    fn from(Setback { status, tail }: Setback) -> Self {
        Self::CheckFailed { status, tail }
    }
}

impl Site<'_> {
    /// The folder is the user's, so nothing in it is committed or cleaned.
    pub(super) fn verify_shared_folder(&self) -> Result<Landing> {
        let (repository, policy) = (&self.plan.repository, &self.plan.policy);
        if repository.remote.is_some() {
            Repo::obtain(&self.git, repository)?;
        }
        let setback =
            self.run("verify", policy.verify_command.as_deref(), repository.path.as_ref())?;
        Ok(setback.map_or(Landing::Verified { has_changes: false }, Landing::from))
    }
}

impl Branch<'_> {
    pub fn verify(&mut self) -> Result<Landing> {
        if let Some(conflict) = self.commit_leftovers()? {
            return Ok(conflict);
        }
        let (head, fork) = (self.tree.head()?, self.merge_base()?);
        let has_changes =
            self.tree.git.ask(&["diff-tree", "--quiet", "-r", &fork, &head])?.is_none();
        if has_changes {
            self.report_fork(fork);
        }
        Ok(self.check(&head)?.unwrap_or(Landing::Verified { has_changes }))
    }

    /// `None` if the commit passes, or has passed before.
    pub fn check_once(&mut self, head: &str) -> Result<Option<Landing>> {
        match self.worktree.verified_commit.as_deref() == Some(head) {
            true => Ok(None),
            false => self.check(head),
        }
    }

    fn check(&mut self, head: &str) -> Result<Option<Landing>> {
        if let Some(folder) = self.work_outside_the_commit()? {
            let status = format!("was not run, because the commit lacks the work in {folder}");
            let tail = format!(
                "{folder} is a git repository of its own. If it is a submodule, commit and push there and `git add` it, or run `git submodule update`. If not, remove its .git, or ignore it."
            );
            return Ok(Some(Landing::CheckFailed { status, tail }));
        }
        let Some(command) = &self.site.plan.policy.verify_command else { return Ok(None) };
        self.tree.lend()?;
        let outcome = self.site.run("verify", Some(command), self.tree.path());
        self.restore(head)?;
        if let Some(setback) = outcome? {
            return Ok(Some(setback.into()));
        }
        self.worktree.verified_commit = Some(head.to_owned());
        self.site.foreman.report(Report::Verified { commit: head.to_owned() });
        Ok(None)
    }

    /// A submodule or a nested repository, whose files the checks would see and a merge would not.
    fn work_outside_the_commit(&self) -> Result<Option<String>> {
        if let Some(entry) = self.tree.status()?.entries.iter().find(|it| it.is_repository) {
            return Ok(Some(entry.name()));
        }
        // Untracked files there may well be from the last build.
        let is_edited = |git: &Git| {
            Ok(Status::of(git)?.entries.iter().any(|it| it.change != Change::Untracked))
        };
        let found = submodule::find(&self.site.git, &self.tree.git, is_edited)?;
        Ok(found.map(|folder| folder.display().to_string()))
    }

    /// Undoes whatever the command did, even a commit or a change of branch.
    fn restore(&self, head: &str) -> Result<()> {
        let (tree, branch) = (Tree::whole(&self.repo, &self.worktree)?, &self.worktree.branch);
        let tree = Tree { git: tree.git.to_the_end(), ..tree };
        tree.break_locks(&self.repo, branch)?;
        tree.git.run(&["symbolic-ref", "HEAD", &local(branch)])?;
        tree.take_back(head)?;
        // What it did to the fixtures cannot be undone, and is not the agent's work.
        Fixtures::of(&tree)?.record(Vec::new())
    }
}
