//! Removing a worktree, but only if nothing is lost with it.

use std::path::Path;

use bulldog_model::delivery::{Landing, some_of};
use bulldog_model::worktree::Worktree;

use super::{Site, branch::Target};
use crate::forge::{Forge, State};
use crate::repository::{Repo, local};
use crate::status::{Entry, Status};
use crate::submodule;
use crate::{Error, Git, Result, tree::Tree};

impl Site<'_> {
    pub(super) fn clean_up(&self, worktree: &Worktree) -> Result<Landing> {
        // No folder is made before that is known, and a branch of this name may be someone else's.
        if worktree.fork_commit.is_none() {
            return Ok(Landing::Removed);
        }
        match self.remove(worktree) {
            Ok(None) => Ok(Landing::Removed),
            Ok(Some(why)) => Ok(Landing::Kept { why }),
            Err(Error::Halted) => Err(Error::Halted),
            Err(error) => {
                Ok(Landing::Kept { why: format!("it cannot be removed safely ({error})") })
            }
        }
    }

    /// Returns why it must stay, if it must.
    fn remove(&self, worktree: &Worktree) -> Result<Option<String>> {
        let (repo, path) =
            (Repo::open(&self.git, &worktree.repository)?, Path::new(&worktree.path));
        let (branch, found) = (&worktree.branch, Tree::find(&repo, path)?);
        let in_use = path.try_exists()? && !found.as_ref().is_some_and(Tree::is_unfinished);
        let tree = in_use.then(|| Tree::open(&repo, worktree)).transpose()?;
        if let Some(tree) = &tree
            && let Some(why) = self.unsaved_work(tree)?
        {
            return Ok(Some(why));
        }
        let head = repo.git.commit(&local(branch))?;
        if let Some(head) = &head
            && !self.is_merged(&repo, worktree, head)?
        {
            return Ok(Some(format!("its branch {branch} has commits that are not merged")));
        }
        if let Some(tree) = &tree
            && let Some(why) = self.tear_down(&repo, worktree, tree)?
        {
            return Ok(Some(why));
        }
        found.map(|tree| tree.remove(&repo)).transpose()?;
        if let Some(head) = &head
            && repo.checkout_of(branch)?.is_none()
        {
            repo.git.run(&["update-ref", "-d", &local(branch), head])?;
        }
        Ok(None)
    }

    fn unsaved_work(&self, tree: &Tree) -> Result<Option<String>> {
        self.reclaim(tree)?;
        let files: Vec<_> = tree.status()?.entries.iter().map(Entry::name).collect();
        if !files.is_empty() {
            return Ok(Some(format!("it has uncommitted changes to {}", some_of(&files))));
        }
        if tree.is_merging() {
            return Ok(Some("a merge is in progress in it".to_owned()));
        }
        if tree.lock_reason().is_some() {
            return Ok(Some("someone has locked it with `git worktree lock`".to_owned()));
        }
        // A submodule's commits are stored with the worktree, and would go with it.
        let unpushed =
            ["rev-list", "--max-count=1", "HEAD", "--branches", "--not", "--remotes", "--tags"];
        let has_work =
            |git: &Git| Ok(!Status::of(git)?.entries.is_empty() || !git.run(&unpushed)?.is_empty());
        let found = submodule::find(&self.git, &tree.git, has_work)?;
        Ok(found.map(|it| format!("its submodule {} has work that is not pushed", it.display())))
    }

    fn is_merged(&self, repo: &Repo, worktree: &Worktree, head: &str) -> Result<bool> {
        let target = Target::of(self.plan, worktree, repo)?;
        let parent = target.parent.as_ref().map(|parent| local(&parent.branch));
        let recorded = [worktree.merged_commit.clone(), worktree.fork_commit.clone()];
        for tip in [parent, Some(repo.base_ref(&target.base))].iter().chain(&recorded).flatten() {
            if repo.git.commit(tip)?.is_some() && repo.git.includes(tip, head)? {
                return Ok(true);
            }
        }
        if worktree.pull_request_url.is_none() {
            return Ok(false);
        }
        // A forge may squash or rebase what it merges.
        let pull_requests = Forge::of(repo)?.pull_requests(&worktree.branch)?;
        Ok(pull_requests.iter().any(|it| it.state == State::Merged && it.head == head))
    }

    /// Returns how it failed, if it did.
    fn tear_down(&self, repo: &Repo, worktree: &Worktree, tree: &Tree) -> Result<Option<String>> {
        let Some(command) = &self.plan.policy.teardown_command else { return Ok(None) };
        let head = tree.head()?;
        tree.lend()?;
        let outcome = self.run("teardown", Some(command), tree.path());
        if !matches!(outcome, Ok(None)) {
            Tree::whole(repo, worktree)?.take_back(&head)?;
        }
        Ok(outcome?.map(|setback| format!("the teardown command {}", setback.in_words())))
    }
}
