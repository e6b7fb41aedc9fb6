//! A run whose process has started. A test acts as its agent, and gives its process orders.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Api, Issue, Process, Record, Reply, in_seconds, transcript, wait_for, wait_until};

pub struct Run {
    pub id: String,
    /// Its place in the API.
    pub path: String,
    /// The API, through the run's own token.
    pub api: Api,
    process: Option<Process>,
    agent_id: String,
    board: Api,
    seat: PathBuf,
    orders: AtomicUsize,
}

/// What the board sees and does.
impl Run {
    /// `start` is the line that the process wrote.
    pub(super) fn of(start: &str, desk: &Path, agent_id: &str, board: &Api) -> Self {
        let [id, pid, token] = start.split(' ').collect::<Vec<_>>().try_into().unwrap();
        Self {
            id: id.to_owned(),
            path: format!("/heartbeat-runs/{id}"),
            api: board.with_token(token),
            process: Process::of(pid.parse().unwrap()),
            agent_id: agent_id.to_owned(),
            board: board.clone(),
            seat: desk.join(id),
            orders: AtomicUsize::new(0),
        }
    }

    #[track_caller]
    pub fn read(&self) -> Value {
        self.board.get(&self.path)
    }

    #[track_caller]
    pub fn context(&self) -> Value {
        self.read()["contextSnapshot"].take()
    }

    /// Why it was woken, oldest first.
    #[track_caller]
    pub fn reasons(&self) -> Vec<Value> {
        self.context()["paperclipWake"]["reasons"].items().to_vec()
    }

    /// The comments that it was woken with, oldest first.
    #[track_caller]
    pub fn comments(&self) -> Vec<Value> {
        self.context()["paperclipWake"]["comments"].each("body")
    }

    #[track_caller]
    pub fn briefing(&self) -> Value {
        self.board.get(&format!("{}/briefing", self.path))["text"].take()
    }

    /// What Bulldog has recorded about it.
    #[track_caller]
    pub fn history(&self) -> Value {
        self.board.get_all(&format!("{}/events", self.path))
    }

    /// One stream of its stored output.
    #[track_caller]
    pub fn log(&self, stream: &str) -> String {
        let (mut content, mut offset) = (String::new(), Some(0));
        while let Some(at) = offset {
            let page = self.board.get(&format!("{}/log?offset={at}", self.path));
            content += page["content"].text();
            offset = page["nextOffset"].as_u64().filter(|next| *next > at);
        }
        // A live run's last line may be half written.
        let whole = content.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let lines = whole.map(|line| serde_json::from_str::<Value>(line).unwrap());
        let chosen = lines.filter(|line| line["stream"] == stream);
        chosen.map(|line| line["chunk"].text().to_owned()).collect()
    }

    #[track_caller]
    pub fn cancel(&self) {
        self.board.post(&format!("{}/cancel", self.path), json!({}));
    }

    /// Waits for it to end, and gives its record.
    #[track_caller]
    pub fn ended(&self) -> Value {
        wait_for("the run to end", || Some(self.read()).filter(|run| run["status"] != "running"))
    }
}

/// What the agent does through the API.
impl Run {
    #[track_caller]
    pub fn check_out(&self, issue: &Issue) -> Reply {
        let open = ["backlog", "todo", "in_progress", "in_review", "blocked"];
        let body = json!({"agentId": self.agent_id, "expectedStatuses": open});
        self.api.send("POST", &format!("{}/checkout", issue.path), body)
    }

    #[track_caller]
    pub fn comment(&self, issue: &Issue, body: &str) -> Reply {
        self.api.send("POST", &format!("{}/comments", issue.path), json!({"body": body}))
    }

    #[track_caller]
    pub fn edit(&self, issue: &Issue, change: Value) -> Reply {
        self.api.send("PATCH", &issue.path, change)
    }

    #[track_caller]
    pub fn delegate(&self, parent: &Issue, fields: Value) -> Issue {
        Issue::of(&self.api.post(&format!("{}/children", parent.path), fields), &self.board)
    }

    /// Asks to be woken in an hour, which gives the issue a path.
    #[track_caller]
    pub fn check_back_later(&self, issue: &Issue) {
        let monitor = json!({"nextCheckAt": in_seconds(3600)});
        self.edit(issue, json!({"executionPolicy": {"monitor": monitor}})).ok();
    }

    /// Closes the issue and exits.
    #[track_caller]
    pub fn finish(&self, issue: &Issue) -> Value {
        self.edit(issue, json!({"status": "done"})).ok();
        self.exit(0)
    }
}

/// What its process does.
impl Run {
    #[track_caller]
    pub fn process(&self) -> &Process {
        self.process.as_ref().expect("the process had already gone")
    }

    /// What it was given on its standard input.
    pub fn stdin(&self) -> String {
        fs::read_to_string(self.seat.join("stdin")).unwrap()
    }

    /// Has it start on a shell script. Gives the file that appears when the script is through.
    pub fn begin(&self, script: &str) -> PathBuf {
        let nth = self.orders.fetch_add(1, Ordering::Relaxed);
        fs::write(self.seat.join("draft"), script).unwrap();
        fs::rename(self.seat.join("draft"), self.seat.join(format!("order-{nth}"))).unwrap();
        // Opened for reading too, so that it does not block when the process is gone.
        let bell = File::options().read(true).write(true).open(self.seat.join("bell"));
        bell.unwrap().write_all(b"\n").unwrap();
        self.seat.join(format!("done-{nth}"))
    }

    /// Has it run a shell script, whose output is the run's.
    #[track_caller]
    pub fn sh(&self, script: &str) {
        let done = self.begin(script);
        wait_until(script, || done.exists());
    }

    /// Has it run a shell script, and gives the output.
    #[track_caller]
    pub fn ask(&self, script: &str) -> String {
        self.sh(&format!("{{\n{script}\n}} >\"$SEAT/answer\" 2>&1"));
        fs::read_to_string(self.seat.join("answer")).unwrap().trim_end().to_owned()
    }

    /// Has it start a command in the background, and gives that process.
    #[track_caller]
    pub fn spawn(&self, command: &str) -> Process {
        self.sh(&format!("{command} &"));
        Process::of(self.ask("echo $!").parse().unwrap()).unwrap()
    }

    #[track_caller]
    pub fn ignore_stops(&self) {
        self.sh("trap '' INT TERM");
    }

    /// Has it append these to its events file.
    #[track_caller]
    pub fn emit(&self, events: &[Value]) {
        self.sh(&super::emit(events));
    }

    /// Has it print a recorded transcript of Claude Code.
    #[track_caller]
    pub fn replay(&self, case: &str) {
        self.sh(&transcript(case));
    }

    /// Has it exit, and gives the run's final record.
    #[track_caller]
    pub fn exit(&self, code: u8) -> Value {
        self.begin(&format!("exit {code}"));
        self.ended()
    }
}
