//! An issue, as the board sees it.

use serde_json::{Value, json};

use super::{Agent, Api, Checkout, Record, wait_for, wait_until};

pub struct Issue {
    pub id: String,
    /// Such as `ACM-1`.
    pub key: String,
    /// Its place in the API.
    pub path: String,
    board: Api,
}

impl Issue {
    pub fn of(record: &Value, board: &Api) -> Self {
        let id = record["id"].text().to_owned();
        let key = record["identifier"].text().to_owned();
        Self { path: format!("/issues/{id}"), id, key, board: board.clone() }
    }

    #[track_caller]
    pub fn read(&self) -> Value {
        self.board.get(&self.path)
    }

    #[track_caller]
    pub fn next_path(&self) -> Value {
        self.read()["nextPath"].take()
    }

    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        self.board.get(&format!("{}{route}", self.path))
    }

    #[track_caller]
    pub fn post(&self, route: &str, body: Value) -> Value {
        self.board.post(&format!("{}{route}", self.path), body)
    }

    #[track_caller]
    pub fn edit(&self, change: Value) -> Value {
        self.board.patch(&self.path, change)
    }

    #[track_caller]
    pub fn move_to(&self, status: &str) {
        self.edit(json!({"status": status}));
    }

    #[track_caller]
    pub fn give_to(&self, agent: &Agent) {
        self.edit(json!({"assigneeAgentId": agent.id}));
    }

    #[track_caller]
    pub fn comment(&self, body: &str) -> Value {
        self.post("/comments", json!({"body": body}))
    }

    /// The text of its comments, oldest first.
    #[track_caller]
    pub fn comments(&self) -> Vec<Value> {
        self.board.get_all(&format!("{}/comments?order=asc", self.path)).each("body")
    }

    /// How many times its history has this action.
    #[track_caller]
    pub fn times(&self, action: &str) -> usize {
        let history = self.board.get_all(&format!("{}/activity", self.path));
        history.items().iter().filter(|entry| entry["action"] == action).count()
    }

    /// Waits until its next path is of this kind, and gives that path.
    #[track_caller]
    pub fn wait_for_path(&self, kind: &str) -> Value {
        let what = format!("{} to be {kind}", self.key);
        wait_for(&what, || Some(self.next_path()).filter(|path| path["kind"] == kind))
    }

    /// Waits for its nth run, counted from zero, to end. Gives that run's record.
    #[track_caller]
    pub fn ended(&self, nth: usize) -> Value {
        let run = wait_for("the run to end", || {
            let runs = self.get("/runs");
            runs.items().iter().rev().nth(nth).filter(|run| run["finishedAt"].is_string()).cloned()
        });
        self.board.get(&format!("/heartbeat-runs/{}", run["id"].text()))
    }

    /// Waits until it is done and its last run has gone.
    #[track_caller]
    pub fn wait_until_done(&self) {
        let done = |it: &Value| it["status"] == "done" && it["executionRunId"].is_null();
        wait_for(&format!("{} to be done", self.key), || Some(self.read()).filter(done));
    }
}

/// Its worktree and its delivery.
impl Issue {
    #[track_caller]
    pub fn worktree(&self) -> Value {
        self.board.get(&format!("/execution-workspaces/{}", self.id))
    }

    #[track_caller]
    pub fn branch(&self) -> String {
        self.worktree()["branchName"].text().to_owned()
    }

    #[track_caller]
    pub fn checkout(&self) -> Checkout {
        Checkout::at(self.worktree()["cwd"].text())
    }

    /// Its runs that did this job, newest first.
    #[track_caller]
    pub fn jobs(&self, job: &str) -> Value {
        let runs = self.get("/runs?jobs=true");
        runs.items().iter().filter(|run| run["job"] == job).cloned().collect()
    }

    /// Waits until it is a person's turn to merge it or to clear the way, and gives its delivery.
    #[track_caller]
    pub fn wait_for_merger(&self) -> Value {
        let waits = |it: &Value| it["nextPath"]["kind"] == "with_person";
        let mut issue = wait_for("a person's turn", || Some(self.read()).filter(waits));
        issue.assert_has(json!({"status": "in_review"}));
        issue["delivery"].take()
    }

    #[track_caller]
    pub fn merge(&self) {
        self.post("/merge", json!({}));
    }

    /// Waits for a clean-up. Gives why the worktree was kept, or null if it was removed.
    #[track_caller]
    pub fn cleaned_up(&self) -> Value {
        wait_until("a clean-up", || {
            let states = self.jobs("clean_up").each("status");
            states.first().is_some_and(|it| it != "queued" && it != "running")
        });
        self.worktree()["keptBecause"].take()
    }
}
