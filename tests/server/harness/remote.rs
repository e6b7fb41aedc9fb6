//! An agent of the `http` adapter, with one issue.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{Api, Endpoint, Issue, Record, Reply, Request, World, merged, wait_for};

pub struct RemoteAgent {
    pub endpoint: Endpoint,
    pub issue: Issue,
    board: Api,
}

/// A run, as the board and the agent know it.
pub struct RemoteRun {
    pub id: String,
    pub start: Request,
    /// The API, through the token that the agent was sent.
    pub api: Api,
    board: Api,
}

impl RemoteAgent {
    /// `settings` is given the endpoint's URL.
    #[track_caller]
    pub fn assigned(world: &World, settings: impl Fn(&str) -> Value) -> Self {
        let endpoint = Endpoint::open();
        let settings = merged(json!({"url": endpoint.url}), settings(&endpoint.url));
        let issue = world.assign_remotely("http", settings);
        Self { endpoint, issue, board: world.board.clone() }
    }

    #[track_caller]
    pub fn reporting(world: &World, settings: Value) -> Self {
        Self::assigned(world, |_| merged(json!({"mode": "reporting"}), settings.clone()))
    }

    /// Waits for a start, and leaves it unanswered.
    #[track_caller]
    pub fn next_run(&self) -> RemoteRun {
        let start = self.endpoint.next();
        let api = self.board.with_token(start.body["apiKey"].as_str().unwrap_or_default());
        RemoteRun {
            id: start.body["runId"].text().to_owned(),
            start,
            api,
            board: self.board.clone(),
        }
    }

    /// Waits until the server knows that the agent has accepted a run.
    #[track_caller]
    pub fn accept(&self) -> RemoteRun {
        let run = self.next_run();
        run.start.answer_with(202);
        run.wait_for_transcript("has accepted");
        run
    }

    /// Waits for the request to stop.
    #[track_caller]
    pub fn next_cancel(&self, run: &RemoteRun) -> Request {
        let cancel = self.endpoint.next();
        cancel.body.assert_has(json!({"type": "run.cancel", "runId": run.id}));
        cancel
    }
}

impl World {
    /// Hires an agent that has no process here, and gives it an issue.
    #[track_caller]
    pub fn assign_remotely(&self, adapter: &str, settings: Value) -> Issue {
        let name = format!("Remote {}", self.get("/agents").items().len());
        let agent = json!({"name": name, "adapterType": adapter, "adapterConfig": settings});
        self.file_with(
            "Count the stock",
            json!({"assigneeAgentId": self.post("/agents", agent)["id"]}),
        )
    }
}

impl RemoteRun {
    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        self.board.get(&format!("/heartbeat-runs/{}{route}", self.id))
    }

    #[track_caller]
    pub fn report(&self, report: Value) -> Reply {
        self.api.send("POST", &format!("/heartbeat-runs/{}/report", self.id), report)
    }

    #[track_caller]
    pub fn wait_for_transcript(&self, words: &str) {
        wait_for(words, || self.get("/transcript").to_string().contains(words).then_some(()));
    }

    #[track_caller]
    pub fn ended(&self) -> Value {
        wait_for("the run to end", || Some(self.get("")).filter(|run| run["status"] != "running"))
    }
}

/// A server that is killed when it is dropped.
pub struct Service {
    pub url: String,
    child: Child,
}

impl Service {
    /// The command prints its URL once it listens.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, child }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
