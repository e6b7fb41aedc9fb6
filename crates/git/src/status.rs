//! How a work tree differs from its commit. See "Porcelain Format Version 2" in git-status(1).

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf};

use crate::{Git, Result};

/// It does not enter submodules, whose settings are the work tree's to write.
const STATUS: [&str; 8] = [
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=dirty",
    "-z",
];

pub struct Status {
    /// Absent in a repository with no commit.
    pub commit: Option<String>,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub path: PathBuf,
    pub change: Change,
    /// A submodule, or a repository that lies untracked in this one.
    pub is_repository: bool,
    /// All that git says of it.
    pub record: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Untracked,
    /// New, and in the index.
    Added,
    /// The index has it as the work tree does.
    Staged,
    Unstaged,
    /// Both sides changed its contents, so git has marked the lines if it is text.
    BothChanged,
    /// Any other conflict.
    Contested,
}

impl Status {
    pub fn of(git: &Git) -> Result<Self> {
        let records = git.fields(&STATUS)?;
        let commit = records.iter().find_map(|record| record.strip_prefix(b"# branch.oid "));
        let commit = commit.filter(|commit| *commit != b"(initial)");
        Ok(Self {
            commit: commit.map(|commit| String::from_utf8_lossy(commit).into_owned()),
            entries: records.into_iter().filter_map(Entry::parse).collect(),
        })
    }
}

impl Entry {
    fn parse(record: Vec<u8>) -> Option<Self> {
        let (change, fields_before_path) = match record[..] {
            [b'?', ..] => (Change::Untracked, 1),
            [b'1', _, b'A', ..] => (Change::Added, 8),
            [b'1', _, _, b'.', ..] => (Change::Staged, 8),
            [b'1', ..] => (Change::Unstaged, 8),
            [b'u', _, b'U', b'U', ..] | [b'u', _, b'A', b'A', ..] => (Change::BothChanged, 10),
            [b'u', ..] => (Change::Contested, 10),
            _ => return None,
        };
        let path = record.splitn(fields_before_path + 1, |byte| *byte == b' ').last()?;
        let is_repository = match change {
            Change::Untracked => path.ends_with(b"/"),
            _ => record.get(5) == Some(&b'S'),
        };
        Some(Self { path: OsStr::from_bytes(path).into(), change, is_repository, record })
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }
}

/// For looking at a repository whose settings an agent may have written. They could name a
/// filter, or a remote to fetch missing objects from, and either would run a command.
pub fn warily(git: Git) -> Result<Git> {
    const NOTHING: &str = "BULLDOG_NOTHING";
    let settings = git.fields(&["config", "--list", "--name-only", "-z"])?;
    let filters = settings.iter().filter(|name| name.starts_with(b"filter."));
    let folder = git.folder().to_owned();
    let git = git.variable("GIT_WORK_TREE", folder).variable("GIT_ALLOW_PROTOCOL", "none");
    Ok(filters.fold(git.variable(NOTHING, ""), |git, name| {
        let option = [b"--config-env=", &name[..], b"=", NOTHING.as_bytes()].concat();
        git.option(OsStr::from_bytes(&option))
    }))
}
