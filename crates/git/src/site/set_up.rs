//! From a plan to a worktree that is ready for use.

use std::{fs, io, path::Path, path::PathBuf};

use bulldog_model::worktree::{Worktree, WorktreeState};
use bulldog_model::{delivery::Job, spool::Report};

use super::{Site, branch::Branch, branch::Target};
use crate::repository::Repo;
use crate::tree::{Tree, unfit};
use crate::{Error, Result, error::if_present, fixtures::Fixtures, submodule};

impl Site<'_> {
    /// The branch, checked out in a worktree that holds nothing of Bulldog's own doing.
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

    fn furnish(&self, repo: &Repo, tree: &Tree) -> Result<()> {
        let policy = &self.plan.policy;
        submodule::check_out(tree)?;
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
}
