//! The server under test: the real binary, with a home and a port that outlast its restarts.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Mutex;

use rustix::process::Signal;
use serde_json::Value;

use super::{Cli, Port, Process, database::Database, wait_for};

pub struct Server {
    pub home: PathBuf,
    pub address: String,
    /// The binary, with the server's home, database and settings.
    pub cli: Cli,
    flags: Vec<String>,
    log: PathBuf,
    child: Mutex<Option<Child>>,
    _port: Port,
    database: Option<Database>,
}

impl Server {
    /// A setting that keeps it on SQLite, whichever database the other tests use.
    pub const SQLITE: &str = "sqlite";

    /// Each setting is `NAME=value` for the environment, or a `--flag` of `serve`.
    pub fn prepare(scratch: &Path, settings: &[&str]) -> Self {
        let port = Port::reserve();
        let address = port.address();

        // The space in its name keeps every test honest about quoting.
        let home = scratch.join("bulldog home");
        let mut cli = Cli::new(scratch)
            .env("BULLDOG_HOME", home.to_str().unwrap())
            .env("BULLDOG_LISTEN", &address);
        let database = Database::from_environment().filter(|_| !settings.contains(&Self::SQLITE));
        if let Some(database) = &database {
            cli = cli.env("BULLDOG_DATABASE_URL", &database.url());
        }
        let mut flags = Vec::new();
        for setting in settings.iter().filter(|it| **it != Self::SQLITE) {
            match setting.split_once('=').filter(|_| !setting.starts_with("--")) {
                Some((name, value)) => cli = cli.env(name, value),
                None => flags.push((*setting).to_owned()),
            }
        }
        let (log, child) = (scratch.join("server.log"), Mutex::default());
        Self { home, address, cli, flags, log, child, _port: port, database }
    }

    /// Starts its process, and does not wait for it to listen.
    pub fn launch(&self) {
        let log = File::options().create(true).append(true).open(&self.log).unwrap();
        let mut command = self.cli.command(&["serve"]);
        command.args(&self.flags).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        *self.child.lock().unwrap() = Some(command.spawn().unwrap());
    }

    /// Returns its URL once it listens.
    #[track_caller]
    pub fn start(&self) -> String {
        self.launch();
        wait_for("the server to listen", || {
            assert!(self.is_running(), "the server exited as it started");
            let found = self.announcement().filter(|found| found["pid"] == self.process().pid)?;
            found["url"].as_str().map(str::to_owned)
        })
    }

    /// Runs SQL on its database, as only a test may.
    #[track_caller]
    pub fn tamper(&self, sql: &str) {
        match &self.database {
            Some(database) => database.connect().batch_execute(sql).unwrap(),
            None => {
                let file = rusqlite::Connection::open(self.home.join("bulldog.db"));
                file.unwrap().execute_batch(sql).unwrap();
            }
        }
    }

    /// The one number that a query of its database gives.
    #[track_caller]
    pub fn count(&self, sql: &str) -> i64 {
        match &self.database {
            Some(database) => database.connect().query_one(sql, &[]).unwrap().get(0),
            None => {
                let file = rusqlite::Connection::open(self.home.join("bulldog.db"));
                file.unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
            }
        }
    }

    pub fn database(&self) -> Option<&Database> {
        self.database.as_ref()
    }

    /// The API of a server that has been started, as its board.
    pub fn board(&self) -> super::Api {
        super::Api::new(&format!("http://{}", self.address)).with_token(&self.board_token())
    }

    /// What the latest server wrote about itself.
    pub fn announcement(&self) -> Option<Value> {
        serde_json::from_slice(&fs::read(self.home.join("server.json")).ok()?).ok()
    }

    pub fn board_token(&self) -> String {
        fs::read_to_string(self.home.join("board-token")).unwrap().trim().to_owned()
    }

    pub fn process(&self) -> Process {
        let pid = self.child.lock().unwrap().as_ref().expect("the server is not running").id();
        Process::of(pid.try_into().unwrap()).unwrap()
    }

    /// Kills the server alone, with SIGKILL.
    pub fn kill(&self) {
        self.process().kill();
        self.exited();
    }

    /// Asks the server to stop, with SIGTERM.
    #[track_caller]
    pub fn stop(&self) {
        self.process().signal(Signal::TERM);
        let status = self.exited();
        assert!(status.success(), "the server ended with {status}");
    }

    #[track_caller]
    pub fn exited(&self) -> ExitStatus {
        let mut child = self.child.lock().unwrap().take().unwrap();
        wait_for("the server to exit", || child.try_wait().unwrap())
    }

    pub fn is_running(&self) -> bool {
        let mut child = self.child.lock().unwrap();
        child.as_mut().is_some_and(|child| child.try_wait().unwrap().is_none())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Ok(Some(child)) = self.child.get_mut() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
