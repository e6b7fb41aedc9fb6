//! A repository, and issues whose plans are kept up to date as the server would.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bulldog_git::{Foreman, Git, Halt, Handover, Result, Setback, Site};
use bulldog_model::delivery::{Job, Landing, Plan};
use bulldog_model::worktree::{Repository, WorkPolicy, Worktree, WorktreeState};
use bulldog_model::{id::IssueKey, spool::Report};
use tempfile::TempDir;

const NO_SETTINGS: [(&str, &str); 2] =
    [("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")];

fn try_sh(folder: &Path, script: &str) -> Output {
    let git = "git() { command git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always \"$@\"; }";
    let mut sh = Command::new("sh");
    sh.args(["-ec", &format!("{git}\n{script}")])
        .current_dir(folder)
        .envs(NO_SETTINGS)
        .output()
        .unwrap()
}

#[track_caller]
pub fn sh(folder: &Path, script: &str) -> String {
    let output = try_sh(folder, script);
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

pub struct Bench {
    pub root: PathBuf,
    _folder: TempDir,
}

impl Bench {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("a bench ").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        sh(
            &root,
            "git init -qb main app; cd app; echo 1 > 'a b'; echo out > .gitignore; git add .; git commit -qm first",
        );
        Self { root, _folder: folder }
    }

    /// Runs a script in the user's checkout.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        sh(&self.root.join("app"), script)
    }

    pub fn path(&self, name: &str) -> String {
        self.root.join(name).display().to_string()
    }

    pub fn issue(&self, number: u32) -> Issue {
        self.issue_in(number, Repository { path: self.path("app"), remote: None })
    }

    pub fn issue_in(&self, number: u32, repository: Repository) -> Issue {
        let (id, now) = (format!("{number:032x}"), std::time::SystemTime::now().into());
        let worktree = Worktree {
            issue_id: id.parse().unwrap(),
            company_id: id.parse().unwrap(),
            project_id: id.parse().unwrap(),
            repository: repository.clone(),
            path: self.path(&format!("trees/{number}")),
            branch: format!("work-{number}"),
            base: None,
            state: WorktreeState::Planned,
            fork_commit: None,
            head_commit: None,
            pushed_commit: None,
            moved: false,
            verified_commit: None,
            merged_commit: None,
            pull_request_url: None,
            clean_up_due: false,
            kept_because: None,
            created_at: now,
            updated_at: now,
        };
        let plan = Plan {
            job: Job::Agent,
            key: IssueKey::new("ACM", number as _),
            title: "Work".to_owned(),
            repository,
            policy: WorkPolicy::default(),
            base: None,
            worktree: None,
            parent: None,
            includes: Vec::new(),
            merge_pull_request: false,
        };
        Issue { plan, worktree }
    }
}

pub struct Issue {
    pub plan: Plan,
    pub worktree: Worktree,
}

impl Issue {
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        sh(self.worktree.path.as_ref(), script)
    }

    pub fn set_up(&mut self) -> Result<Handover> {
        self.on_site(Job::Agent, |site| site.set_up())
    }

    /// An agent's turn.
    #[track_caller]
    pub fn work(&mut self, script: &str) -> &mut Self {
        self.set_up().unwrap();
        self.sh(script);
        self
    }

    #[track_caller]
    pub fn job(&mut self, job: Job) -> Landing {
        self.on_site(job, |site| site.carry_out()).unwrap().unwrap()
    }

    pub fn on_site<T>(&mut self, job: Job, work: impl FnOnce(&Site) -> T) -> T {
        let plan = Plan { job, worktree: Some(self.worktree.clone()), ..self.plan.clone() };
        let submodules = [("GIT_ALLOW_PROTOCOL", "file")];
        let variables = NO_SETTINGS
            .into_iter()
            .chain(submodules)
            .map(|(name, value)| (name.into(), value.into()));
        let foreman = Clerk(RefCell::new(&mut self.worktree));
        work(&Site { plan: &plan, git: Git::new(variables, Halt::default()), foreman: &foreman })
    }
}

struct Clerk<'a>(RefCell<&'a mut Worktree>);

/// A command that ends like this takes its supervisor down with it.
pub const CRASH: &str = "exit 99";

impl Foreman for Clerk<'_> {
    fn report(&self, report: Report) {
        let tree = &mut **self.0.borrow_mut();
        match report {
            Report::Provisioned => tree.state = WorktreeState::Ready,
            Report::Verified { commit } => tree.verified_commit = Some(commit),
            Report::Forked { branch, base, commit } => {
                (tree.branch, tree.base, tree.fork_commit) = (branch, Some(base), Some(commit));
            }
            other => panic!("a site has no business reporting {other:?}"),
        }
    }

    fn notice(&self, _text: String) {}

    fn run(&self, command: &str, cwd: &Path) -> Result<Option<Setback>> {
        let Output { status, stdout, .. } = try_sh(cwd, command);
        assert_ne!(status.code(), Some(99), "the supervisor crashes, as it was meant to");
        let tail = String::from_utf8(stdout).unwrap();
        Ok((!status.success()).then(|| Setback { status: "failed".to_owned(), tail }))
    }

    fn confines(&self) -> bool {
        false
    }
}

pub fn crashes<T>(work: impl FnOnce() -> T) {
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err());
}

pub fn names(files: &[&str]) -> Vec<String> {
    files.iter().map(ToString::to_string).collect()
}
