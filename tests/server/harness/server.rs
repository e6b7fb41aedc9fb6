//! The server under test: the real binary, with a home and a port that outlast its restarts.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Mutex;

use rustix::process::Signal;
use serde_json::Value;
use tokio::net::TcpSocket;

use super::{Cli, Process, database::Database, wait_for};

pub struct Server {
    pub home: PathBuf,
    pub address: String,
    /// The binary, with the server's home, database and settings.
    pub cli: Cli,
    flags: Vec<String>,
    log: PathBuf,
    child: Mutex<Option<Child>>,
    /// Bound but not listening. The server can share the port, and the kernel gives it to nobody
    /// else while the server is down.
    _reservation: TcpSocket,
    _database: Option<Database>,
}

impl Server {
    /// Each setting is `NAME=value` for the environment, or a `--flag` of `serve`.
    pub fn prepare(scratch: &Path, settings: &[&str]) -> Self {
        let reservation = TcpSocket::new_v4().unwrap();
        reservation.set_reuseaddr(true).unwrap();
        reservation.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = reservation.local_addr().unwrap().to_string();

        // The space in its name keeps every test honest about quoting.
        let home = scratch.join("bulldog home");
        let mut cli = Cli::new(scratch)
            .env("BULLDOG_HOME", home.to_str().unwrap())
            .env("BULLDOG_LISTEN", &address);
        let database = Database::from_environment();
        if let Some(database) = &database {
            cli = cli.env("BULLDOG_DATABASE_URL", &database.url());
        }
        let mut flags = Vec::new();
        for setting in settings {
            match setting.split_once('=').filter(|_| !setting.starts_with("--")) {
                Some((name, value)) => cli = cli.env(name, value),
                None => flags.push((*setting).to_owned()),
            }
        }
        let (log, child) = (scratch.join("server.log"), Mutex::default());
        Self {
            home,
            address,
            cli,
            flags,
            log,
            child,
            _reservation: reservation,
            _database: database,
        }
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
