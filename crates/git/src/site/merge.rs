//! Merging: the target only ever moves forward, and only to a commit that has passed the checks.

use std::path::Path;

use bulldog_model::delivery::{Landing, Obstruction};

use super::branch::Branch;
use crate::error::complaint;
use crate::leftovers::MERGE;
use crate::repository::local;
use crate::tree::{Tree, line_of};
use crate::{Error, Git, Result};

/// How often a merge starts over because its target moved while it was being verified.
const ROUNDS: u32 = 5;

impl Branch<'_> {
    pub fn merge(&mut self) -> Result<Landing> {
        if let Some(conflict) = self.commit_leftovers()? {
            return Ok(conflict);
        }
        for _ in 0..ROUNDS {
            if let Some(obstruction) = self.commit_for_parent()? {
                return Ok(Landing::Obstructed(obstruction));
            }
            if let Some(landing) = self.merge_onto(&self.target.tip(&self.repo)?)? {
                return Ok(landing);
            }
        }
        let reason = format!(
            "{} moved each of the {ROUNDS} times that the merge was verified",
            self.target.name()
        );
        Ok(Landing::Obstructed(Obstruction::new(reason)))
    }

    /// `None` if the target is no longer at `tip`.
    fn merge_onto(&mut self, tip: &str) -> Result<Option<Landing>> {
        let (into, head) = (self.target.name().to_owned(), self.tree.head()?);
        if self.repo.git.includes(tip, &head)? {
            return Ok(Some(Landing::Merged { into, commit: head }));
        }
        if let Some(conflict) = self.catch_up(tip)? {
            return Ok(Some(conflict));
        }
        let commit = self.tree.head()?;
        if let Some(failure) = self.check_once(&commit)? {
            return Ok(Some(failure));
        }
        if self.has_moved(tip)? {
            return Ok(None);
        }
        self.site.foreman.notice(format!("Advancing {into} to {commit:.12}"));
        Ok(match self.advance(tip, &commit)? {
            None => Some(Landing::Merged { into, commit }),
            Some(_) if self.has_moved(tip)? => None,
            Some(obstruction) => Some(Landing::Obstructed(obstruction)),
        })
    }

    /// `None` once the branch includes this commit of its target.
    pub fn catch_up(&mut self, tip: &str) -> Result<Option<Landing>> {
        if !self.tree.git.includes("HEAD", tip)? {
            let with = self.target.name().to_owned();
            let files = self.take_in(tip, &with)?;
            if !files.is_empty() {
                return Ok(Some(Landing::Conflict { with, files }));
            }
        }
        self.report_fork(tip.to_owned());
        Ok(None)
    }

    fn has_moved(&self, tip: &str) -> Result<bool> {
        if self.target.parent.is_none() {
            self.repo.refresh()?;
        }
        Ok(self.target.tip(&self.repo)? != tip)
    }

    /// What the parent's agent left uncommitted is a part of what the child is merged into.
    fn commit_for_parent(&self) -> Result<Option<Obstruction>> {
        let Some(parent) = &self.target.parent else { return Ok(None) };
        let tree = match Tree::open(&self.repo, parent) {
            Ok(tree) if !tree.is_unfinished() => tree,
            Ok(_) | Err(Error::Worktree(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        tree.break_locks(&self.repo, &parent.branch)?;
        self.site.reclaim(&tree)?;
        let files = tree.commit_leftovers(&format!(
            "Save the work on {} before merging {}",
            parent.branch, self.site.plan.key
        ))?;
        let reason = format!("{} has unresolved conflicts in {}", parent.branch, parent.path);
        Ok((!files.is_empty()).then_some(Obstruction { reason, files }))
    }

    /// `None` once the target is at `commit`.
    fn advance(&self, tip: &str, commit: &str) -> Result<Option<Obstruction>> {
        let (git, name) = (&self.repo.git, self.target.name());
        if self.repo.url.is_some() && self.target.parent.is_none() {
            let pushed = self.push(commit, name);
            return refusal(pushed, |said| {
                Obstruction::new(format!("origin refuses the push to {name}: {}", complaint(said)))
            });
        }
        if self.is_being_rebased(name)? {
            return Ok(Some(Obstruction::new(format!("{name} is being rebased"))));
        }
        if let Some(folder) = self.repo.checkout_of(name)? {
            return self.fast_forward(&folder, commit);
        }
        let message = format!("bulldog: merge {}", self.site.plan.key);
        let swapped = git.run(&["update-ref", "-m", &message, &local(name), commit, tip]);
        refusal(swapped, |said| {
            Obstruction::new(format!("{name} cannot be moved: {}", complaint(said)))
        })
    }

    pub fn push(&self, commit: &str, branch: &str) -> Result<String> {
        let refspec = format!("{commit}:{}", local(branch));
        self.repo.git.run(&[
            "push",
            "--quiet",
            "--no-follow-tags",
            "--no-signed",
            "origin",
            &refspec,
        ])
    }

    /// The rebase would fail at its end, or put the branch back if it were given up.
    fn is_being_rebased(&self, branch: &str) -> Result<bool> {
        let mut records = self.repo.records()?.into_iter().chain([self.repo.common.clone()]);
        let names = ["rebase-merge/head-name", "rebase-apply/head-name"];
        Ok(records
            .any(|it| names.iter().any(|name| line_of(&it.join(name)) == Some(local(branch)))))
    }

    fn fast_forward(&self, folder: &Path, commit: &str) -> Result<Option<Obstruction>> {
        let place = format!("{} is checked out in {}", self.target.name(), folder.display());
        let git = match Tree::find(&self.repo, folder)? {
            None => self.repo.git.at(folder),
            Some(tree) => {
                if let Some(damage) = tree.damage(&self.repo)? {
                    return Ok(Some(Obstruction::new(format!(
                        "{place}, which is broken: {damage}"
                    ))));
                }
                tree.make_way_for(commit)?;
                tree.git
            }
        };
        refusal(forward(&git, commit), |said| {
            let files: Vec<_> =
                said.lines().filter_map(|it| it.strip_prefix('\t')).map(str::to_owned).collect();
            let reason = match files.is_empty() {
                true => format!("{place}, where git refuses the merge: {}", complaint(said)),
                false => format!("{place}, where the merge would overwrite uncommitted files"),
            };
            Obstruction { reason, files }
        })
    }
}

fn forward(git: &Git, commit: &str) -> Result<String> {
    git.halt.check()?;
    git.to_the_end().run(&[&MERGE[..], &["--ff-only", "--no-overwrite-ignore", commit]].concat())
}

/// Turns what git said in refusing into an obstruction.
fn refusal(
    outcome: Result<String>,
    explain: impl FnOnce(&str) -> Obstruction,
) -> Result<Option<Obstruction>> {
    match outcome {
        Ok(_) => Ok(None),
        Err(Error::Call { said, .. }) => Ok(Some(explain(&said))),
        Err(error) => Err(error),
    }
}
