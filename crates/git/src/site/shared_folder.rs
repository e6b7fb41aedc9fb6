//! Setting up for an issue that has no worktree, and is worked on in the project's folder.

use super::Site;
use crate::repository::{Repo, local, on_origin};
use crate::{Result, leftovers::MERGE};

impl Site<'_> {
    /// The user's own folder is left just as it is. Bulldog's clone follows its base.
    pub(super) fn set_up_shared_folder(&self) -> Result<Vec<String>> {
        let repository = &self.plan.repository;
        if repository.remote.is_some() {
            self.follow_base(&Repo::obtain(&self.git, repository)?)?;
        }
        let git = self.git.at(&repository.path);
        let lacking = self
            .plan
            .includes
            .iter()
            .filter(|(_, it)| matches!(git.includes("HEAD", it), Ok(false)));
        let note = |(key, commit): &_| {
            format!(
                "The result of {key} is the commit {commit}, which this folder does not include."
            )
        };
        Ok(lacking.map(note).collect())
    }

    fn follow_base(&self, repo: &Repo) -> Result<()> {
        let base = self.plan.base.clone().map_or_else(|| repo.default_branch(), Ok)?;
        let (tip, git) = (repo.base_tip(&base)?, repo.git.to_the_end());
        if git.commit(&local(&base))?.is_none() {
            let switched =
                git.run(&["switch", "--quiet", "--create", &base, "--track", &on_origin(&base)]);
            switched.map_err(|error| error.of_project(&format!("Cannot check out {base}")))?;
        } else if git.current_branch()?.as_ref() == Some(&base)
            && let Err(error) = git.run(&[&MERGE[..], &["--ff-only", &tip]].concat())
        {
            self.foreman.notice(format!("The clone is left behind origin/{base}: {error}"));
        }
        Ok(())
    }
}
