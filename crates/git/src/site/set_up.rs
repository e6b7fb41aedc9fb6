//! From a plan to a worktree that is ready for use.

use std::{fs, io, path::Path, path::PathBuf};

use bulldog_model::worktree::{Worktree, WorktreeState};
use bulldog_model::{delivery::Job, spool::Report, text};

use super::{Site, branch::Branch, branch::Target};
use crate::leftovers::MERGE;
use crate::repository::{Repo, local, on_origin};
use crate::tree::{Tree, unfit};
use crate::{Error, Result, error::if_present, fixtures::Fixtures};

const NAMES_TRIED: u32 = 100;

impl Site<'_> {
    /// The issue's branch, checked out in a worktree that holds nothing of Bulldog's own doing.
    pub(super) fn branch(&self, worktree: &Worktree) -> Result<Branch<'_>> {
        let repo = match (self.plan.job, worktree.state) {
            // It needs nothing from the network.
            (Job::Verify, WorktreeState::Ready) => Repo::open(&self.git, &worktree.repository)?,
            _ => Repo::obtain(&self.git, &worktree.repository)?,
        };
        let target = Target::of(self.plan, worktree, &repo)?;
        let mut worktree = worktree.clone();
        if self.needs_making(&repo, &worktree)? {
            self.cut_branch(&repo, &target, &mut worktree)?;
            self.foreman
                .notice(format!("Making the worktree {} on {}", worktree.path, worktree.branch));
            self.furnish(&repo, &Tree::make(&repo, &worktree)?)?;
        }
        let tree = Tree::open(&repo, &worktree)?;
        tree.break_locks(&repo, &worktree.branch)?;
        self.reclaim(&tree)?;
        if worktree.state != WorktreeState::Ready {
            self.foreman.report(Report::Provisioned);
        }
        Ok(Branch { site: self, repo, target, worktree, tree })
    }

    /// Also clears away what an earlier attempt left unfinished.
    fn needs_making(&self, repo: &Repo, worktree: &Worktree) -> Result<bool> {
        let path = Path::new(&worktree.path);
        let is_vacant =
            if_present(fs::read_dir(path)).is_ok_and(|it| it.into_iter().flatten().count() == 0);
        let may_make = is_vacant && worktree.state != WorktreeState::Ready;
        match Tree::find(repo, path)? {
            Some(tree) if tree.is_unfinished() || may_make => tree.remove(repo).map(|()| true),
            _ if !may_make && worktree.fork_commit.is_none() => {
                Err(unfit(worktree, "cannot be made: something else is already there"))
            }
            _ => Ok(may_make),
        }
    }

    /// Sees to it that the branch exists. One that has no work on it starts from its target's tip.
    fn cut_branch(&self, repo: &Repo, target: &Target, worktree: &mut Worktree) -> Result<()> {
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
                let (mark, name, now) = (mark(worktree), local(branch), now.unwrap_or_default());
                let moved = repo.git.run(&[
                    "update-ref",
                    "--create-reflog",
                    "-m",
                    &mark,
                    &name,
                    &tip,
                    &now,
                ]);
                moved.map_err(|error| error.of_project("Cannot make the issue's branch"))?;
                tip
            }
        };
        worktree.fork_commit = Some(fork.clone());
        self.foreman.report(target.forked(worktree, fork));
        Ok(())
    }

    fn furnish(&self, repo: &Repo, tree: &Tree) -> Result<()> {
        let policy = &self.plan.policy;
        check_out_submodules(tree)?;
        let mut copies = Vec::new();
        for name in &policy.copy_files {
            let cannot =
                |error| Error::Workspace(format!("Cannot copy {name} into the worktree: {error}"));
            let path: PathBuf =
                Path::new(name).components().filter(|it| it.as_os_str() != ".").collect();
            self.copy(repo.git.folder(), tree, &path, &mut copies).map_err(cannot)?;
        }
        if let Some(setback) =
            self.run("provision", policy.provision_command.as_deref(), tree.path())?
        {
            return Err(Error::Workspace(format!("The provision command {}", setback.in_words())));
        }
        if let Some(damage) = tree.damage(repo)? {
            return Err(Error::Workspace(format!(
                "The provision command broke the worktree: {damage}"
            )));
        }
        Fixtures::of(tree)?.record(copies)?;
        tree.finish()
    }

    /// Copies a file or a folder, replaces nothing, and adds what it wrote to `copies`.
    fn copy(
        &self,
        root: &Path,
        tree: &Tree,
        path: &Path,
        copies: &mut Vec<PathBuf>,
    ) -> io::Result<()> {
        let (from, to) = (root.join(path), tree.path().join(path));
        let skip = |why| self.foreman.notice(format!("Did not copy {}: {why}", path.display()));
        match if_present(from.canonicalize())? {
            None => skip("the project's folder does not have it"),
            Some(real)
                if !real.starts_with(root.canonicalize()?) || tree.lies_behind_a_link(path) =>
            {
                skip("a link leads out of the repository");
            }
            Some(real) if real.is_dir() && !from.is_symlink() => {
                for entry in fs::read_dir(real)? {
                    self.copy(root, tree, &path.join(entry?.file_name()), copies)?;
                }
            }
            Some(real) if !real.is_file() => skip("it is not a file"),
            Some(_) if to.symlink_metadata().is_ok() => {}
            Some(real) => {
                to.parent().map(fs::create_dir_all).transpose()?;
                fs::copy(real, to)?;
                copies.push(path.to_owned());
            }
        }
        Ok(())
    }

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

/// Only where no confined program has been: a submodule's settings lie within its reach.
pub(super) fn check_out_submodules(tree: &Tree) -> Result<()> {
    if tree.path().join(".gitmodules").exists() {
        let updated = tree.git.run(&SUBMODULE_UPDATE);
        updated.map_err(|error| error.of_project("Cannot check out the submodules"))?;
    }
    Ok(())
}

pub(super) const SUBMODULE_UPDATE: [&str; 6] =
    ["submodule", "--quiet", "update", "--init", "--recursive", "--checkout"];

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
        && reflog(repo, branch)?.lines().any(|line| line == mark(worktree))
        && (Some(&old) != pushed.as_ref() || repo.checkout_of(branch)?.is_some())
    {
        let aside =
            format!("{branch}-left-{:.8}", text::digest(format!("{} {old}", worktree.path)));
        repo.git.run(&["branch", "--move", "--force", "--", branch, &aside])?;
    }
    let Some(pushed) = pushed else { return Ok(false) };
    if repo.git.commit(&local(branch))?.as_ref() != Some(&pushed) {
        let (mark, name) = (mark(worktree), local(branch));
        let made =
            repo.git.run(&["update-ref", "--create-reflog", "-m", &mark, &name, &pushed, ""]);
        made.map_err(|error| unfit(worktree, &format!("cannot be made: {error}")))?;
    }
    Ok(true)
}

/// Goes in the branch's reflog as the branch is made, so that a crash cannot disown it.
fn mark(worktree: &Worktree) -> String {
    format!("bulldog: made for issue {}", worktree.issue_id)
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
            Some(_) => reflog(repo, &name)?.lines().any(|line| line == mark(worktree)),
            // This also finds the branches below it, such as `name/more`.
            None => repo.git.run(&["for-each-ref", &local(&name), &on_origin(&name)])?.is_empty(),
        };
        if is_free {
            return Ok(name);
        }
    }
    Err(unfit(worktree, &format!("cannot be made: {wish} and every name after it are taken")))
}
