//! One scenario's server, board and company. Its end is checked as strictly as its story.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use super::{Api, Cli, Company, Process, Record, server::Server, wait_until};

/// It stands for its first company, so `world.hire("Ada")` hires there.
pub struct World {
    pub server: Server,
    pub board: Api,
    company: Company,
    scratch: Scratch,
}

impl World {
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// Each setting is `NAME=value` for the server's environment, or a `--flag` of `serve`.
    #[track_caller]
    pub fn with(settings: &[&str]) -> Self {
        let scratch = Scratch::new();
        let server = Server::prepare(scratch.path(), settings);
        let board = Api::new(&server.start()).with_token(&server.board_token());
        let company = Company::found("Acme", &board, scratch.path());
        Self { server, board, company, scratch }
    }

    pub fn found(&self, name: &str) -> Company {
        Company::found(name, &self.board, self.scratch.path())
    }

    /// The CLI, on this server's home.
    pub fn cli(&self) -> &Cli {
        &self.server.cli
    }

    pub fn anonymous(&self) -> Api {
        Api::new(&self.board.url)
    }

    /// Those that are free too.
    pub fn supervisors(&self) -> Vec<Process> {
        Process::under(self.scratch.path()).into_iter().filter(Process::is_supervisor).collect()
    }

    pub fn supervisor_of(&self, run: &str) -> Option<Process> {
        let lock = Path::new(run).join("supervisor.log");
        self.supervisors()
            .into_iter()
            .find(|it| it.open_files().iter().any(|it| it.ends_with(&lock)))
    }

    pub fn wait_for_agents_to_be_gone(&self) {
        let is_own = |it: &Process| it.is_supervisor() || *it == self.server.process();
        wait_until("only Bulldog's own processes to be left", || {
            Process::under(self.scratch.path()).iter().all(is_own)
        });
    }

    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    #[track_caller]
    pub fn crash_and_restart(&self) {
        self.server.kill();
        self.server.start();
    }

    /// Returns once a run queued after everything so far has come and gone, so that a run which
    /// has not started by then is one that the server chose not to start.
    #[track_caller]
    pub fn let_dispatch_pass(&self) {
        let bystander = self.found("Bystanders").hire_script("Bystander", "exit 0");
        bystander.wake().ok();
        bystander.next_run().ended();
    }

    #[track_caller]
    pub fn audit(&self) {
        self.board.get("/audit").assert_has(json!({"findings": [], "repaired": 0}));
    }

    /// Pauses every company, and waits for its runs to end.
    pub fn wind_down(&self) {
        if !self.server.is_running() {
            self.server.start();
        }
        self.audit();
        for company in self.board.get_all("/companies").each("id") {
            let path = format!("/companies/{}", company.text());
            self.board.patch(&path, json!({"status": "paused"}));
            wait_until("a paused company's runs to end", || {
                let live = self.board.get_all(&format!("{path}/live-runs"));
                !live.each("status").contains(&json!("running"))
            });
        }
        self.audit();
    }

    fn check_the_ending(&self) {
        self.wind_down();
        self.server.stop();
        wait_until("every process to end", || Process::under(self.scratch.path()).is_empty());

        let overlaps = fs::read_to_string(self.scratch.path().join("overlaps")).ok();
        assert_eq!(overlaps, None, "these runs started while another process had their issue");
        assert!(!self.server.log().contains("panicked"), "the server panicked");
    }
}

impl Deref for World {
    type Target = Company;

    fn deref(&self) -> &Company {
        &self.company
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.check_the_ending();
        }
    }
}

/// A test's own folder. Whatever still runs in it is killed when it goes.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        let parent = std::env::temp_dir().canonicalize().unwrap();
        Self(TempDir::with_prefix_in("bulldog-test-", parent).unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        let folder = self.path().join(name);
        fs::create_dir_all(&folder).unwrap();
        folder
    }

    /// A git repository with one commit.
    pub fn repository(&self, name: &str) -> PathBuf {
        let folder = self.folder(name);
        fs::write(folder.join("README.md"), "A small repository.\n").unwrap();
        let script = "git init -q -b main && git add . && \
                      git -c user.name=Tester -c user.email=tester@example.test commit -qm Start";
        let mut git = Command::new("sh");
        git.args(["-c", script]).current_dir(&folder).env_clear().env("PATH", Cli::PATH);
        assert!(git.status().unwrap().success());
        folder
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let left = Process::under(self.path());
        if std::thread::panicking() {
            let log = fs::read_to_string(self.path().join("server.log")).unwrap_or_default();
            let last: Vec<_> = log.lines().rev().take(30).collect();
            last.iter().rev().for_each(|line| eprintln!("server: {line}"));
            left.iter().for_each(|it| eprintln!("still running: {:.200}", it.command_line()));
        }
        left.iter().for_each(Process::kill);
    }
}
