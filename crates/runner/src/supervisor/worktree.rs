//! Whether a run changed the git work tree in which it ran.

use std::ffi::OsStr;
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::{Path, PathBuf};
use std::{fs, io, process::Stdio, time::Duration};

use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::{process::Command, time::timeout};

use crate::mailbox::if_present;

const PATIENCE: Duration = Duration::from_secs(30);
/// Larger files, and those after this many bytes in all, are judged by their size and time.
const FILE_MAX: u64 = 1 << 20;
const CONTENTS_MAX: u64 = 32 << 20;

/// It takes no lock, starts no daemon, and writes nothing.
const STATUS: [&str; 9] = [
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=false",
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-renames",
    "--untracked-files=all",
    "-z",
];

pub struct WorkTree {
    cwd: PathBuf,
    home: PathBuf,
    before: io::Result<State>,
}

/// A digest of HEAD, the index and the files that differ from it. `None` outside a repository.
type State = Option<[u8; 32]>;

impl WorkTree {
    /// Bulldog's `home` may lie inside a repository, but is never a part of it.
    pub async fn survey(cwd: &Path, home: &Path) -> Self {
        let [cwd, home] = [cwd, home].map(|path| path.canonicalize().unwrap_or(path.to_owned()));
        Self { before: state(&cwd, &home).await, cwd, home }
    }

    pub async fn changed(self) -> io::Result<bool> {
        Ok(self.before? != state(&self.cwd, &self.home).await?)
    }
}

async fn state(cwd: &Path, home: &Path) -> io::Result<State> {
    let mut candidates = cwd.ancestors().take_while(|folder| *folder != home);
    let Some(root) = candidates.find(|folder| is_repository(folder)) else { return Ok(None) };
    let mut survey = Survey {
        digest: Sha256::new(),
        home: Some(home).filter(|home| home.starts_with(root)),
        repositories: vec![root.to_owned()],
        contents_left: CONTENTS_MAX,
    };
    let slow = |_| io::Error::other(format!("`git status` took over {PATIENCE:?}"));
    timeout(PATIENCE, survey.all()).await.map_err(slow)??;
    Ok(Some(survey.digest.finalize().into()))
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

struct Survey<'a> {
    digest: Sha256,
    home: Option<&'a Path>,
    /// Those still to do. Submodules and nested clones are added as they are met.
    repositories: Vec<PathBuf>,
    contents_left: u64,
}

impl Survey<'_> {
    async fn all(&mut self) -> io::Result<()> {
        while let Some(root) = self.repositories.pop() {
            self.repository(&root).await?;
        }
        Ok(())
    }

    async fn repository(&mut self, root: &Path) -> io::Result<()> {
        let mut git = Command::new("git");
        git.args(STATUS).current_dir(root).kill_on_drop(true);
        git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut git = git.spawn().map_err(|error| io::Error::other(format!("git: {error}")))?;
        if let Some(output) = git.stdout.take() {
            let mut records = BufReader::new(output).split(0);
            while let Some(record) = records.next_segment().await? {
                self.record(root, &record);
            }
        }
        match git.wait().await? {
            status if status.success() => Ok(()),
            _ => Err(io::Error::other(format!("`git status` fails in {}", root.display()))),
        }
    }

    /// See "Porcelain Format Version 2" in git-status(1).
    fn record(&mut self, root: &Path, record: &[u8]) {
        let fields_before_path = match record {
            [b'?', ..] => 1,
            [b'1', ..] => 8,
            [b'u', ..] => 10,
            head if head.starts_with(b"# branch.oid") => return self.digest.update(head),
            // Fetching, or naming a branch, is not work.
            _ => return,
        };
        let path = record.splitn(fields_before_path + 1, |byte| *byte == b' ').last();
        let path = root.join(OsStr::from_bytes(path.unwrap_or_default()));
        if self.home.is_none_or(|home| !path.starts_with(home)) {
            self.digest.update(record);
            // A file that cannot be read still counts by its name and status.
            self.contents(path).ok();
        }
    }

    fn contents(&mut self, path: PathBuf) -> io::Result<()> {
        let Some(file) = if_present(fs::symlink_metadata(&path))? else { return Ok(()) };
        self.digest.update(file.len().to_le_bytes());
        if file.is_symlink() {
            self.digest.update(fs::read_link(path)?.as_os_str().as_bytes());
        } else if file.is_dir() {
            self.repositories.extend(is_repository(&path).then_some(path));
        } else if file.is_file() && file.len() <= FILE_MAX.min(self.contents_left) {
            self.contents_left -= file.len();
            self.digest.update(fs::read(path)?);
        } else {
            self.digest.update([file.mtime(), file.mtime_nsec()].map(i64::to_le_bytes).concat());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPOSITORY: &str = "git init -q; mkdir src; echo 1 > 'src/a b'; echo out > .gitignore
        git add .; git commit -qm first";

    fn sh(folder: &Path, script: &str) {
        let git = "git() { command git -c user.name=t -c user.email=t@example.com \"$@\"; }";
        let mut sh = std::process::Command::new("sh");
        sh.args(["-ec", &format!("{git}\n{script}")]).current_dir(folder);
        assert!(sh.env("GIT_CONFIG_GLOBAL", "/dev/null").status().unwrap().success(), "{script}");
    }

    async fn changes(set_up: &str, cwd: &str, work: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        sh(root, &format!("mkdir -p home/issue\n{set_up}"));
        let tree = WorkTree::survey(&root.join(cwd), &root.join("home")).await;
        sh(root, work);
        tree.changed().await.unwrap()
    }

    #[tokio::test]
    async fn only_a_new_state_of_the_work_tree_is_a_change() {
        for (before, work, want) in [
            ("", "echo 2 > 'src/a b'", true),
            ("", "rm 'src/a b'", true),
            ("", "git commit -qm empty --allow-empty", true),
            ("echo 2 > 'src/a b'", "echo 3 > 'src/a b'", true),
            ("echo 2 > 'src/a b'", "git add src", true),
            ("mkdir new; echo 1 > new/file", "echo 2 > new/file", true),
            ("ln -s here link", "ln -sf ther link", true),
            ("git init -q inner; echo 1 > inner/file", "echo 2 > inner/file", true),
            ("echo 2 > 'src/a b'; echo 1 > new", "echo 2 > 'src/a b'; echo 1 > new", false),
            ("", "echo ignored > out; git branch another", false),
            ("", "echo log > home/log", false),
        ] {
            assert_eq!(
                changes(&format!("{REPOSITORY}\n{before}"), "src", work).await,
                want,
                "{work}"
            );
        }
    }

    #[tokio::test]
    async fn a_folder_outside_a_repository_changes_only_by_becoming_one() {
        assert!(!changes("", ".", "echo 1 > file").await);
        assert!(changes("", ".", "git init -q").await);
        assert!(!changes(REPOSITORY, "home/issue", "echo 1 > file").await);
    }

    #[tokio::test]
    async fn looking_leaves_the_index_alone() {
        let folder = tempfile::tempdir().unwrap();
        sh(folder.path(), &format!("{REPOSITORY}; touch -t 200001010000 'src/a b'"));
        let index = || fs::read(folder.path().join(".git/index")).unwrap();
        let before = index();
        assert!(
            !WorkTree::survey(folder.path(), Path::new("/none")).await.changed().await.unwrap()
        );
        assert_eq!(index(), before);
    }
}
