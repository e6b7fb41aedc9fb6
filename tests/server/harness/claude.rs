//! The pinned tools: Claude Code with a mock model and its recorded transcripts, and bubblewrap.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use reqwest::blocking::Client;
use serde_json::Value;

use super::{Cli, Record, repository};

/// A shell command that prints what the real tool printed in this case.
pub fn transcript(case: &str) -> String {
    let file = repository(&format!("conformance/samples/transcripts/claude-code/{case}.jsonl"));
    format!("cat '{}'", file.display())
}

/// A scripted model on loopback. `conformance/tools/mock-model.py --help` describes the steps.
pub struct MockModel {
    url: String,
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

    /// The variables under which `claude` is the pinned tool, with a made-up key for this model.
    pub fn settings(&self) -> Vec<String> {
        vec![
            format!("PATH={}:{}", pinned_tools().display(), Cli::PATH),
            format!("ANTHROPIC_BASE_URL={}", self.url),
            "ANTHROPIC_API_KEY=sk-ant-made-up".to_owned(),
            "DISABLE_AUTOUPDATER=1".to_owned(),
            "DISABLE_TELEMETRY=1".to_owned(),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1".to_owned(),
        ]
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

fn pinned_tools() -> &'static PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| install("claude", "node_modules/.bin", "real_claude"))
}

/// The folder that holds the pinned `bwrap`.
pub fn pinned_bubblewrap() -> &'static PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| install("bubblewrap", "bubblewrap/bin", "sandbox"))
}

fn install(tool: &str, folder: &str, tests: &str) -> PathBuf {
    let status = Command::new(repository("scripts/install-tools")).arg(tool).status();
    assert!(status.unwrap().success(), "cannot install {tool}; try `--skip {tests}`");
    repository("target/tools").join(folder)
}
