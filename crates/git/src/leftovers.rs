//! What lies uncommitted in an issue's worktree, and whose it is.
//!
//! It is the agent's work, unless it is one of the [`Fixtures`], or the worktree is on loan to
//! Bulldog for a merge or a command.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::status::{Change, Entry, Status};
use crate::{Git, Result, error::if_present, fixtures::Fixtures, tree::Tree};

const LOAN: &str = "bulldog-loan";

/// The files in conflict. With none, the step went through.
pub type Conflicts = Vec<String>;

impl Tree {
    /// Its status, without the fixtures.
    pub fn status(&self) -> Result<Status> {
        let (mut status, fixtures) = (Status::of(&self.git)?, Fixtures::of(self)?);
        status
            .entries
            .retain(|it| it.change != Change::Untracked || !fixtures.is_still_one(&it.path));
        Ok(status)
    }

    /// Brings the index that `git` uses into line with the agent's work. `git add` would not do,
    /// because it runs git inside submodules.
    pub fn stage(&self, git: &Git, entries: &[Entry]) -> Result<()> {
        let fixtures = Fixtures::of(self)?;
        let files = entries.iter().filter(|it| !it.is_repository && it.change != Change::Staged);
        let (gone, present): (Vec<_>, Vec<_>) = files.partition(|entry| {
            let is_file =
                self.path().join(&entry.path).symlink_metadata().is_ok_and(|it| !it.is_dir());
            let is_copy = entry.change == Change::Added
                && fixtures.is_copy(&entry.path)
                && !self.is_merging();
            !is_file || is_copy || self.lies_behind_a_link(&entry.path)
        });
        for (action, entries) in [("--force-remove", gone), ("--add", present)] {
            if !entries.is_empty() {
                let args = ["update-index", action, "--replace", "-z", "--stdin"];
                git.call(&args, &listed(entries))?.success()?;
            }
        }
        Ok(())
    }

    pub fn lies_behind_a_link(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
        folders.any(|folder| self.path().join(folder).is_symlink())
    }

    pub fn is_merging(&self) -> bool {
        self.record.join("MERGE_HEAD").exists()
    }

    /// Commits the agent's work, and with it a merge whose conflicts are resolved.
    pub fn commit_leftovers(&self, message: &str) -> Result<Conflicts> {
        let entries = self.status()?.entries;
        let conflicts = self.unresolved(&entries)?;
        if !conflicts.is_empty() || (entries.is_empty() && !self.is_merging()) {
            return Ok(conflicts);
        }
        self.stage(&self.git, &entries)?;
        let staged =
            ["diff-index", "--cached", "--quiet", "--ignore-submodules=dirty", "HEAD", "--"];
        if self.is_merging() || self.git.ask(&staged)?.is_none() {
            let commit = [
                "commit",
                "--quiet",
                "--allow-empty",
                "--cleanup=whitespace",
                "--message",
                message,
            ];
            self.git.with_identity()?.run(&commit)?;
        }
        Ok(Vec::new())
    }

    /// Taking the markers out of a file resolves it. A conflict that has none must be staged.
    pub fn unresolved(&self, entries: &[Entry]) -> Result<Conflicts> {
        // Markers in a file that is just as the other side has it are a part of its text.
        let differing = [
            "diff",
            "--name-only",
            "--no-renames",
            "--ignore-submodules",
            "-z",
            "MERGE_HEAD",
            "--",
        ];
        let suspects = if self.is_merging() { self.git.fields(&differing)? } else { Vec::new() };
        let suspects: HashSet<_> =
            suspects.iter().map(|it| Path::new(OsStr::from_bytes(it))).collect();
        let is_unresolved = |entry: &&Entry| {
            let text = || read_for_markers(&self.path().join(&entry.path));
            match entry.change {
                Change::Contested => true,
                Change::BothChanged => text() != Text::Plain,
                _ => suspects.contains(entry.path.as_path()) && text() == Text::Marked,
            }
        };
        Ok(entries.iter().filter(is_unresolved).map(Entry::name).collect())
    }

    /// Merges a commit into a worktree whose work is committed. A conflict is left in progress.
    pub fn take_in(&self, commit: &str, message: &str) -> Result<Conflicts> {
        let git = self.git.with_identity()?.to_the_end();
        // In a sandbox git cannot delete this after a rebase or a pick, and it would stop the merge.
        if_present(fs::remove_file(self.record.join("CHERRY_PICK_HEAD")))?;
        self.make_way_for(commit)?;
        self.lend()?;
        let merged = git.run(&[&MERGE[..], &["--ff", "--message", message, commit]].concat());
        let entries = Status::of(&git)?.entries;
        let in_conflict =
            |it: &&Entry| matches!(it.change, Change::BothChanged | Change::Contested);
        let conflicts: Vec<_> = entries.iter().filter(in_conflict).map(Entry::name).collect();
        if conflicts.is_empty()
            && let Err(error) = merged
        {
            self.take_back("HEAD")?;
            return Err(error);
        }
        fs::remove_file(self.record.join(LOAN))?;
        Ok(conflicts)
    }

    /// A fixture gives way to a committed file of its name.
    pub fn make_way_for(&self, commit: &str) -> Result<()> {
        let fixtures = Fixtures::of(self)?;
        let new = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "HEAD", commit];
        for path in self.git.fields(&new)? {
            let path = Path::new(OsStr::from_bytes(&path));
            if fixtures.is_still_one(path) && !self.lies_behind_a_link(path) {
                if_present(fs::remove_file(self.path().join(path)))?;
            }
        }
        Ok(())
    }

    /// Marks a worktree whose work is committed as about to be dirtied by Bulldog.
    pub fn lend(&self) -> Result<()> {
        Ok(self.note(LOAN, b"")?)
    }

    /// Ends the loan of a run that was killed, if there is one. A person may have been at work
    /// since, so it first saves what is uncommitted, and returns the ref that has it.
    pub fn reclaim(&self) -> Result<Option<String>> {
        if !self.record.join(LOAN).exists() {
            return Ok(None);
        }
        let entries = self.status()?.entries;
        let saved = (!entries.is_empty()).then(|| self.save(&entries)).transpose()?;
        self.take_back("HEAD")?;
        Ok(saved)
    }

    fn save(&self, entries: &[Entry]) -> Result<String> {
        self.stage(&self.git, entries)?;
        let (files, message) = (self.git.run(&["write-tree"])?, "Found after an interrupted run");
        let commit =
            self.git.with_identity()?.run(&["commit-tree", "-p", "HEAD", "-m", message, &files])?;
        let name = format!("refs/bulldog/saved/{commit:.12}");
        self.git.run(&["update-ref", &name, &commit])?;
        Ok(name)
    }

    /// Ends a loan, and puts the files back as `commit` has them.
    pub fn take_back(&self, commit: &str) -> Result<()> {
        let (git, fixtures) = (self.git.to_the_end(), Fixtures::of(self)?);
        git.run(&["reset", "--quiet", "--hard", commit, "--"])?;
        let is_litter = |it: &Entry| {
            it.change == Change::Untracked && !it.is_repository && !fixtures.lists(&it.path)
        };
        for litter in Status::of(&git)?.entries.into_iter().filter(is_litter) {
            if_present(fs::remove_file(self.path().join(&litter.path)))?;
            // Each goes only if that left it empty.
            let mut folders = litter.path.ancestors().skip(1);
            folders.try_for_each(|folder| fs::remove_dir(self.path().join(folder))).ok();
        }
        if_present(fs::remove_file(self.record.join(LOAN)))?;
        Ok(())
    }
}

/// A plain merge, whatever the user's settings prefer.
pub const MERGE: [&str; 8] = [
    "merge",
    "--quiet",
    "--commit",
    "--no-edit",
    "--no-stat",
    "--no-squash",
    "--no-autostash",
    "--no-verify-signatures",
];

fn listed<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<u8> {
    entries.into_iter().flat_map(|it| [it.path.as_os_str().as_bytes(), b"\0"].concat()).collect()
}

#[derive(PartialEq)]
enum Text {
    Plain,
    Marked,
    /// Binary, a link, or gone.
    None,
}

fn read_for_markers(path: &Path) -> Text {
    let is_file = path.symlink_metadata().is_ok_and(|it| it.is_file());
    let Some(Ok(file)) = is_file.then(|| File::open(path)) else { return Text::None };
    for line in BufReader::new(file).split(b'\n') {
        match line {
            Ok(line) if line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ") => {
                return Text::Marked;
            }
            Ok(line) if !line.contains(&0) => {}
            _ => return Text::None,
        }
    }
    Text::Plain
}
