//! Delivery by pull request. Each look asks the forge first, so none is opened twice.

use bulldog_model::delivery::{Landing, Obstruction, Plan};

use super::branch::Branch;
use crate::forge::{Forge, PullRequest, State};
use crate::{Error, Result, repository::on_origin};

impl Branch<'_> {
    pub fn publish(&mut self) -> Result<Landing> {
        if let Some(conflict) = self.commit_leftovers()? {
            return Ok(conflict);
        }
        match self.offer() {
            // Agents can go on working while a person signs in to gh, or the forge comes back.
            Err(error @ (Error::Call { .. } | Error::Workspace(_))) => {
                Ok(Landing::Obstructed(Obstruction::new(error.to_string())))
            }
            other => other,
        }
    }

    fn offer(&mut self) -> Result<Landing> {
        let (forge, merging) = (Forge::of(&self.repo)?, self.site.plan.merge_pull_request);
        let open = match self.pull_request(&forge, &self.tree.head()?)? {
            Some(over) if over.state != State::Open => return self.outcome(over),
            open => open,
        };
        if merging && let Some(conflict) = self.catch_up(&self.origins_base()?)? {
            return Ok(conflict);
        }
        let head = self.tree.head()?;
        if let Some(failure) = self.check_once(&head)? {
            return Ok(failure);
        }
        let url = match open {
            Some(open) => self.update(open, &head)?,
            None => self.open(&forge, &head)?,
        };
        if merging {
            forge.merge(&url, &head)?;
            // A merge queue only takes it in.
            if let Some(now) = self.pull_request(&forge, &head)? {
                return self.outcome(now);
            }
        }
        Ok(Landing::Published { url })
    }

    /// The forge merges into its own base, which may be ahead of the user's.
    fn origins_base(&self) -> Result<String> {
        self.fetch()?;
        self.repo.git.run(&["rev-parse", "--verify", &on_origin(&self.target.base)])
    }

    fn update(&self, open: PullRequest, head: &str) -> Result<String> {
        if open.head != head {
            self.fetch()?;
            if self.has_more_than(&open, head)? {
                self.push(head, &self.worktree.branch)?;
            }
        }
        Ok(open.url)
    }

    fn open(&self, forge: &Forge, head: &str) -> Result<String> {
        let (Plan { key, title, policy, .. }, branch) = (self.site.plan, &self.worktree.branch);
        self.site.foreman.notice(format!("Pushing {branch} and opening a pull request"));
        self.push(head, branch)?;
        let checks = if policy.verify_command.is_some() {
            format!(" The project's checks passed on {head}.")
        } else {
            String::new()
        };
        let body = format!("Opened by Bulldog for {key}.{checks}");
        forge.open(branch, &self.target.base, &format!("{key}: {title:.200}"), &body)
    }

    /// The open one, or else one that was closed or merged with all of this work in it.
    fn pull_request(&self, forge: &Forge, head: &str) -> Result<Option<PullRequest>> {
        let mut all = forge.pull_requests(&self.worktree.branch)?;
        all.sort_by_key(|it| it.state != State::Open);
        for it in all {
            let is_known = self.worktree.pull_request_url.as_ref() == Some(&it.url);
            if it.state == State::Open
                || it.head == head
                || is_known && !self.has_more_than(&it, head)?
            {
                return Ok(Some(it));
            }
        }
        Ok(None)
    }

    /// A commit that the repository does not have is someone's addition to the pull request.
    fn has_more_than(&self, pull_request: &PullRequest, head: &str) -> Result<bool> {
        let git = &self.repo.git;
        Ok(git.commit(&pull_request.head)?.is_some() && !git.includes(&pull_request.head, head)?)
    }

    fn outcome(
        &self,
        PullRequest { url, state, head, merge_commit, .. }: PullRequest,
    ) -> Result<Landing> {
        Ok(match state {
            State::Open => Landing::Published { url },
            State::Closed => Landing::Obstructed(Obstruction::new(format!(
                "the pull request {url} was closed without being merged"
            ))),
            State::Merged => {
                // The issues that waited for this one start from that commit.
                self.fetch()?;
                let commit = merge_commit.map_or(head, |commit| commit.oid);
                Landing::Merged { into: self.target.base.clone(), commit }
            }
        })
    }

    fn fetch(&self) -> Result<()> {
        let _lock = self.repo.lock()?;
        self.repo.git.run(&["fetch", "--quiet", "origin"]).map(drop)
    }
}
