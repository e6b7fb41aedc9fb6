//! Mail servers and a webhook's receiver that are other people's code.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::{Scratch, pinned, repository, wait_for};

pub struct Receivers {
    ports: Value,
    child: Child,
    scratch: Scratch,
}

impl Receivers {
    pub const SECRET: &str = "whsec_bWFkZSB1cCBmb3IgdGhlIHRlc3Qgb25seQ==";
    /// That of the user `ada`.
    pub const PASSWORD: &str = "p@ss:w/ord %41";

    pub fn start() -> Self {
        let scratch = Scratch::new();
        let mut python = Command::new(pinned("receivers").join("python"));
        python.arg(repository("tests/server/harness/receivers.py")).arg(scratch.path());
        python.args([Self::SECRET, Self::PASSWORD]).env_clear();
        let mut child = python.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let ports = serde_json::from_str(&line.expect("the receivers' ports").unwrap()).unwrap();
        Self { ports, child, scratch }
    }

    /// The setting with which a server trusts their certificate.
    pub fn trust(&self) -> String {
        format!("SSL_CERT_FILE={}", self.scratch.path().join("ca.pem").display())
    }

    /// `via` is `webhook`, `plain`, `tls` or `starttls`.
    pub fn address(&self, via: &str) -> String {
        format!("127.0.0.1:{}", self.ports[via])
    }

    /// The first message that it accepted.
    #[track_caller]
    pub fn first(&self, via: &str) -> Value {
        wait_for(&format!("a message by {via}"), || {
            let all = std::fs::read_to_string(self.scratch.path().join("received")).ok()?;
            let mut all = all.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            all.find(|message| message["via"] == via)
        })
    }
}

impl Drop for Receivers {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Writes `server.pem` and `server.key` for loopback, and `client.pem`, by which to trust them.
pub fn certify(folder: std::path::PathBuf) -> std::path::PathBuf {
    let mut trustme = Command::new(pinned("receivers").join("python"));
    assert!(
        trustme
            .args(["-m", "trustme", "--quiet", "--dir"])
            .arg(&folder)
            .status()
            .unwrap()
            .success()
    );
    folder
}
