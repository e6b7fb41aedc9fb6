//! Running the project's checks on exactly one commit.

use bulldog_model::{delivery::Landing, spool::Report};

use super::{Setback, Site, branch::Branch};
use crate::repository::{Repo, local};
use crate::{Result, tree::Tree};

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

    /// Undoes whatever the command did, even a commit or a change of branch.
    fn restore(&self, head: &str) -> Result<()> {
        let (tree, branch) = (Tree::whole(&self.repo, &self.worktree)?, &self.worktree.branch);
        tree.break_locks(&self.repo, branch)?;
        tree.git.to_the_end().run(&["symbolic-ref", "HEAD", &local(branch)])?;
        tree.take_back(head)
    }
}
