//! Cutting an issue's branch: its name, where it starts, and the mark that shows whose it is.

use bulldog_model::text;
use bulldog_model::worktree::{Worktree, WorktreeState};

use super::{Site, branch::Target};
use crate::repository::{Repo, local, on_origin};
use crate::{Result, tree::unfit};

const NAMES_TRIED: u32 = 100;

impl Site<'_> {
    /// Sees to it that the branch exists. One that has no work on it starts from its target's tip.
    pub(super) fn cut_branch(
        &self,
        repo: &Repo,
        target: &Target,
        worktree: &mut Worktree,
    ) -> Result<()> {
        let _lock = repo.lock()?;
        if worktree.moved && worktree.state == WorktreeState::Planned && take_over(repo, worktree)?
        {
            return Ok(());
        }
        if worktree.fork_commit.is_none() {
            worktree.branch = free_name(repo, worktree)?;
        }
        let (branch, tip) = (&worktree.branch, target.tip(repo)?);
        let was_in_use = worktree.fork_commit.is_some() && worktree.state != WorktreeState::Planned;
        let fork = match repo.git.commit(&local(branch))? {
            None if was_in_use => {
                return Err(unfit(worktree, &format!("is missing, and so is its branch {branch}")));
            }
            Some(now)
                if was_in_use
                    || !(repo.git.includes(&tip, &now)? || is_as_cut(repo, worktree)?)
                    || repo.checkout_of(branch)?.is_some() =>
            {
                worktree.fork_commit.clone().unwrap_or(now)
            }
            now => {
                point(repo, worktree, &tip, &now.unwrap_or_default())
                    .map_err(|error| error.of_project("Cannot make the issue's branch"))?;
                tip
            }
        };
        worktree.fork_commit = Some(fork.clone());
        self.foreman.report(target.forked(worktree, fork));
        Ok(())
    }
}

/// For an issue that comes from another node. True if its branch has been made from the pushed one.
/// What an earlier stay on this node left is kept, on a branch of another name.
fn take_over(repo: &Repo, worktree: &Worktree) -> Result<bool> {
    let branch = &worktree.branch;
    let fetch = |_| {
        repo.git.run(&["fetch", "--quiet", "origin"])?;
        let gone = || unfit(worktree, &format!("cannot be made: origin no longer has {branch}"));
        repo.git.commit(&on_origin(branch))?.ok_or_else(gone)
    };
    let pushed = worktree.pushed_commit.as_ref().map(fetch).transpose()?;
    if let Some(old) = repo.git.commit(&local(branch))?
        && is_marked(repo, branch, worktree)?
        && (Some(&old) != pushed.as_ref() || repo.checkout_of(branch)?.is_some())
    {
        let aside =
            format!("{branch}-left-{:.8}", text::digest(format!("{} {old}", worktree.path)));
        repo.git.run(&["branch", "--move", "--force", "--", branch, &aside])?;
    }
    let Some(pushed) = pushed else { return Ok(false) };
    if repo.git.commit(&local(branch))?.as_ref() != Some(&pushed) {
        point(repo, worktree, &pushed, "")
            .map_err(|error| unfit(worktree, &format!("cannot be made: {error}")))?;
    }
    Ok(true)
}

/// Goes in the branch's reflog as the branch is made, so that a crash cannot disown it.
fn mark(worktree: &Worktree) -> String {
    format!("bulldog: made for issue {}", worktree.issue_id)
}

/// Moves the branch and marks it, provided that it is at `from`. That is empty for a new one.
fn point(repo: &Repo, worktree: &Worktree, to: &str, from: &str) -> Result<()> {
    let (mark, name) = (mark(worktree), local(&worktree.branch));
    repo.git.run(&["update-ref", "--create-reflog", "-m", &mark, &name, to, from]).map(drop)
}

fn is_marked(repo: &Repo, branch: &str, worktree: &Worktree) -> Result<bool> {
    Ok(reflog(repo, branch)?.lines().any(|line| line == mark(worktree)))
}

/// Why the branch has moved, a line for each time, newest first.
fn reflog(repo: &Repo, branch: &str) -> Result<String> {
    let log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%gs"];
    repo.git.run(&[&log[..], &[&local(branch), "--"]].concat())
}

/// Nobody has moved the branch, so it holds no work even if its target has been rewritten since.
fn is_as_cut(repo: &Repo, worktree: &Worktree) -> Result<bool> {
    Ok(reflog(repo, &worktree.branch)?.lines().next() == Some(&mark(worktree)))
}

/// The wished-for name, or else the first with a number after it that is not someone else's.
fn free_name(repo: &Repo, worktree: &Worktree) -> Result<String> {
    let wish = &worktree.branch;
    for name in [wish.clone()].into_iter().chain((2..NAMES_TRIED).map(|n| format!("{wish}-{n}"))) {
        let is_free = match repo.git.commit(&local(&name))? {
            Some(_) => is_marked(repo, &name, worktree)?,
            // This also finds the branches below it, such as `name/more`.
            None => repo.git.run(&["for-each-ref", &local(&name), &on_origin(&name)])?.is_empty(),
        };
        if is_free {
            return Ok(name);
        }
    }
    Err(unfit(worktree, &format!("cannot be made: {wish} and every name after it are taken")))
}
