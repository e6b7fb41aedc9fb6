//! An agent whose processes record their own starts. See `agent.sh`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Api, Record, Reply, Run, merged, repository, wait_for};

/// A script that closes its issue. The first try is refused if a person's comment is unread.
pub const FINISH: &str = "bulldog issue done Finished. || bulldog issue done Finished.";

/// A script that appends these to the run's events file.
pub fn emit(events: &[Value]) -> String {
    let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
    format!("cat >>\"$BULLDOG_EVENTS_FILE\" <<'END'\n{lines}END\n")
}

pub struct Agent {
    pub id: String,
    /// Its place in the API.
    pub path: String,
    /// Its own folder, which its scripts know as `$DESK`.
    pub desk: PathBuf,
    company_path: String,
    board: Api,
    runs_met: AtomicUsize,
}

impl Agent {
    #[track_caller]
    pub(super) fn hire(board: &Api, company_path: &str, scratch: &Path, fields: Value) -> Self {
        let desk = tempfile::TempDir::with_prefix_in("desk-", scratch).unwrap().keep();
        symlink(repository("tests/server/harness/agent.sh"), desk.join("agent")).unwrap();
        symlink(format!("/proc/{}", std::process::id()), desk.join("test")).unwrap();
        let usual = json!({"adapterConfig": {"command": desk.join("agent"), "graceSec": 1}});
        let record = board.post(&format!("{company_path}/agents"), merged(usual, fields));
        let id = record["id"].text().to_owned();
        Self {
            path: format!("/agents/{id}"),
            id,
            desk,
            company_path: company_path.to_owned(),
            board: board.clone(),
            runs_met: AtomicUsize::new(0),
        }
    }

    /// From now on, its runs are this shell script and take no orders.
    pub fn follow(&self, script: &str) {
        fs::write(self.desk.join("draft"), script).unwrap();
        fs::rename(self.desk.join("draft"), self.desk.join("script")).unwrap();
    }

    /// Waits for a process of this agent that no earlier call has returned.
    #[track_caller]
    pub fn next_run(&self) -> Run {
        let nth = self.runs_met.fetch_add(1, Ordering::Relaxed);
        let start = wait_for("the agent to start", || self.lines("starts").into_iter().nth(nth));
        Run::of(&start, &self.desk, &self.id, &self.board)
    }

    /// How many processes it has had.
    pub fn starts(&self) -> usize {
        self.lines("starts").len()
    }

    /// What its scripts wrote to a file on its desk.
    pub fn lines(&self, file: &str) -> Vec<String> {
        let text = fs::read_to_string(self.desk.join(file)).unwrap_or_default();
        let whole = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        whole.map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn read(&self) -> Value {
        self.board.get(&self.path)
    }

    #[track_caller]
    pub fn edit(&self, change: Value) -> Value {
        self.board.patch(&self.path, change)
    }

    /// Such as `pause`, `resume` or `terminate`.
    #[track_caller]
    pub fn act(&self, verb: &str) -> Value {
        self.board.post(&format!("{}/{verb}", self.path), json!({}))
    }

    /// Asks for a run with no issue.
    #[track_caller]
    pub fn wake(&self) -> Reply {
        self.board.send("POST", &format!("{}/wakeup", self.path), json!({}))
    }

    /// Its runs, newest first.
    #[track_caller]
    pub fn runs(&self) -> Value {
        self.board.get_all(&format!("{}/heartbeat-runs?agentId={}", self.company_path, self.id))
    }

    /// The API, through a new key of this agent.
    #[track_caller]
    pub fn key(&self) -> Api {
        let key = self.board.post(&format!("{}/keys", self.path), json!({}));
        self.board.with_token(key["token"].text())
    }

    pub fn mention(&self) -> String {
        format!("[@colleague](agent://{})", self.id)
    }
}
