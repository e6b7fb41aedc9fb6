//! What stands in for a model: a scripted server, and recordings of Claude Code.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use reqwest::blocking::Client;
use serde_json::Value;

use super::{Record, repository};

/// A shell command that prints what the real tool printed in this case.
pub fn transcript(case: &str) -> String {
    let file = repository(&format!("conformance/samples/transcripts/claude-code/{case}.jsonl"));
    format!("cat '{}'", file.display())
}

/// A scripted model on loopback. `conformance/tools/mock-model.py --help` describes the steps.
pub struct MockModel {
    pub url: String,
    child: Child,
    client: Client,
}

impl MockModel {
    pub fn start() -> Self {
        let mut python = Command::new("python3");
        python.arg(repository("conformance/tools/mock-model.py")).stdout(Stdio::piped());
        let mut child = python.spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, child, client: super::api::client() }
    }

    /// Sets the model's next replies, and forgets what it was asked.
    pub fn will(&self, steps: Value) {
        let reply = self.client.post(format!("{}/_script", self.url)).json(&steps).send().unwrap();
        assert!(reply.status().is_success(), "{}", reply.text().unwrap());
    }

    /// The requests that took a step, oldest first.
    pub fn requests(&self) -> Vec<Value> {
        let reply = self.client.get(format!("{}/_requests", self.url)).send().unwrap();
        let all: Value = reply.json().unwrap();
        all.items().iter().filter(|request| !request["step"].is_null()).cloned().collect()
    }
}

impl Drop for MockModel {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
