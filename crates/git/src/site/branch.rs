//! An issue's branch, and the work of others that it takes in.

use bulldog_model::delivery::{Landing, Plan, some_of};
use bulldog_model::spool::Report;
use bulldog_model::worktree::{Worktree, WorktreeState};

use super::Site;
use crate::leftovers::Conflicts;
use crate::repository::{Repo, local};
use crate::tree::{Tree, line_of, unfit};
use crate::{Error, Result, submodule};

/// The branch that an issue's own starts from and is merged into.
pub struct Target {
    /// The project's base, which is the target unless there is a parent.
    pub base: String,
    pub parent: Option<Worktree>,
}

impl Target {
    pub fn of(plan: &Plan, worktree: &Worktree, repo: &Repo) -> Result<Self> {
        let has_branch =
            |it: &Worktree| it.fork_commit.is_some() && it.state != WorktreeState::Removed;
        let parent = plan.parent.clone().filter(has_branch);
        let known = [&worktree.base, parent.as_ref().map_or(&None, |it| &it.base), &plan.base];
        let base = known.into_iter().find_map(Clone::clone);
        Ok(Self { base: base.map_or_else(|| repo.default_branch(), Ok)?, parent })
    }

    pub fn name(&self) -> &str {
        self.parent.as_ref().map_or(&self.base, |parent| &parent.branch)
    }

    pub fn tip(&self, repo: &Repo) -> Result<String> {
        let Some(Worktree { branch, .. }) = &self.parent else { return repo.base_tip(&self.base) };
        let missing = || Error::Worktree(format!("The parent's branch {branch} is missing"));
        repo.git.commit(&local(branch))?.ok_or_else(missing)
    }

    pub fn forked(&self, worktree: &Worktree, commit: String) -> Report {
        Report::Forked { branch: worktree.branch.clone(), base: self.base.clone(), commit }
    }
}

pub struct Branch<'a> {
    pub site: &'a Site<'a>,
    pub repo: Repo,
    pub target: Target,
    pub worktree: Worktree,
    pub tree: Tree,
}

impl Branch<'_> {
    /// Returns what the agent must be told: a merge to finish, and those that wait behind it.
    pub fn take_in_blockers(&mut self) -> Result<Vec<String>> {
        let mut notes = Vec::from_iter(self.merge_in_progress()?);
        for (key, commit) in &self.site.plan.includes {
            if self.repo.git.commit(commit)?.is_none() {
                let problem =
                    format!("needs the result of {key}, but the repository has no commit {commit}");
                return Err(unfit(&self.worktree, &problem));
            }
            if self.tree.git.includes("HEAD", commit)? {
                continue;
            }
            if !notes.is_empty() || self.commit_leftovers()?.is_some() {
                notes.push(format!(
                    "Once no conflict is left, take in the result of {key}: `git merge {commit}`."
                ));
            } else if self.take_in(commit, &format!("the result of {key}"))?.is_empty() {
                let fork = self.merge_base()?;
                self.report_fork(fork);
            } else {
                notes.extend(self.merge_in_progress()?);
            }
        }
        Ok(notes)
    }

    fn merge_in_progress(&self) -> Result<Option<String>> {
        if !self.tree.is_merging() {
            return Ok(None);
        }
        let files = self.tree.unresolved(&self.tree.status()?.entries)?;
        let rest = match files.is_empty() {
            true => "Commit it.".to_owned(),
            false => format!(
                "Resolve the conflicts in {}, keeping the work of both sides. Then `git add` those files and commit.",
                some_of(&files)
            ),
        };
        let subject = line_of(&self.tree.record.join("MERGE_MSG")).unwrap_or_default();
        let subject = subject.lines().next().unwrap_or_default();
        Ok(Some(format!(
            "A merge is in progress in {} (\"{subject}\"). {rest}",
            self.worktree.path
        )))
    }

    /// `None` once all of the agent's work is committed.
    pub fn commit_leftovers(&self) -> Result<Option<Landing>> {
        let Plan { key, title, .. } = self.site.plan;
        let files = self.tree.commit_leftovers(&format!("{key}: {title}"))?;
        if files.is_empty() {
            return Ok(None);
        }
        let merging = self.tree.git.commit("MERGE_HEAD")?;
        let blocker = self.site.plan.includes.iter().find(|(_, it)| Some(it) == merging.as_ref());
        let with = blocker.map_or(self.target.name().to_owned(), |(key, _)| key.to_string());
        Ok(Some(Landing::Conflict { with, files }))
    }

    pub fn take_in(&self, commit: &str, what: &str) -> Result<Conflicts> {
        self.site
            .foreman
            .notice(format!("Merging {what} ({commit:.12}) into {}", self.worktree.branch));
        let conflicts =
            self.tree.take_in(commit, &format!("Merge {what} into {}", self.worktree.branch))?;
        if conflicts.is_empty() {
            self.update_submodules()?;
        }
        Ok(conflicts)
    }

    fn update_submodules(&self) -> Result<()> {
        if !self.site.foreman.confines() {
            return submodule::check_out(&self.tree);
        }
        let command = format!("git {}", submodule::UPDATE.join(" "));
        let command = self.tree.path().join(".gitmodules").exists().then_some(command.as_str());
        match self.site.run("submodule", command, self.tree.path())? {
            Some(setback) => Err(unfit(
                &self.worktree,
                &format!("has stale submodules: git {}", setback.in_words()),
            )),
            None => Ok(()),
        }
    }

    /// The last commit of the target that the branch has taken in.
    pub fn merge_base(&self) -> Result<String> {
        let found = self.tree.git.ask(&["merge-base", "HEAD", &self.target.tip(&self.repo)?])?;
        found.ok_or_else(|| {
            unfit(&self.worktree, &format!("shares no history with {}", self.target.name()))
        })
    }

    pub fn report_fork(&mut self, commit: String) {
        if self.worktree.fork_commit.as_ref() != Some(&commit) {
            self.worktree.fork_commit = Some(commit.clone());
            self.site.foreman.report(self.target.forked(&self.worktree, commit));
        }
    }
}
