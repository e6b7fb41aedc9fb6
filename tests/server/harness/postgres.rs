//! A PostgreSQL server of one test's own, which it can restart.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use super::repository;

pub struct Postgres {
    pub address: String,
    script: Mutex<Child>,
}

impl Postgres {
    pub fn start() -> Self {
        let mut script = Command::new(repository("scripts/with-postgres"));
        let mut script =
            script.arg("--steered").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { address: answer(&mut script), script: Mutex::new(script) }
    }

    pub fn url(&self) -> String {
        Self::url_at(&self.address)
    }

    pub fn url_at(address: &str) -> String {
        format!("postgres://postgres@{address}/postgres")
    }

    /// The one number that a query gives.
    pub fn count(&self, sql: &str) -> i64 {
        self.connect().query_one(sql, &[]).unwrap().get(0)
    }

    pub fn execute(&self, sql: &str) {
        self.connect().batch_execute(sql).unwrap();
    }

    fn connect(&self) -> postgres::Client {
        postgres::Client::connect(&self.url(), postgres::NoTls).unwrap()
    }

    pub fn restart(&self) {
        self.order("restart");
    }

    /// From now on it takes no connection without TLS. The folder is one from `certify`.
    pub fn require_tls(&self, certificates: &Path) {
        self.order(&format!("tls {}", certificates.display()));
    }

    fn order(&self, line: &str) {
        let mut script = self.script.lock().unwrap();
        writeln!(script.stdin.as_ref().unwrap(), "{line}").unwrap();
        assert_eq!(answer(&mut script), self.address);
    }
}

fn answer(script: &mut Child) -> String {
    let line = BufReader::new(script.stdout.as_mut().unwrap()).lines().next();
    line.expect("PostgreSQL did not start").unwrap()
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes its stdin, at which it stops the server.
        let _ = self.script.get_mut().map(Child::wait);
    }
}
