//! A company, as its board sees it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, Api, Issue, Record, Run, merged};

pub struct Company {
    pub id: String,
    /// Its place in the API.
    pub path: String,
    board: Api,
    scratch: PathBuf,
}

impl Company {
    #[track_caller]
    pub(super) fn found(name: &str, board: &Api, scratch: &Path) -> Self {
        let id = board.post("/companies", json!({"name": name}))["id"].text().to_owned();
        let path = format!("/companies/{id}");
        Self { id, path, board: board.clone(), scratch: scratch.to_owned() }
    }

    /// An agent whose every run waits for the test's orders.
    #[track_caller]
    pub fn hire(&self, name: &str) -> Agent {
        self.hire_with(name, json!({}))
    }

    #[track_caller]
    pub fn hire_with(&self, name: &str, fields: Value) -> Agent {
        let fields = merged(json!({"name": name}), fields);
        Agent::hire(&self.board, &self.path, &self.scratch, fields)
    }

    /// An agent that has one run at a time.
    #[track_caller]
    pub fn hire_one_slot(&self, name: &str) -> Agent {
        self.hire_with(name, json!({"runtimeConfig": {"heartbeat": {"maxConcurrentRuns": 1}}}))
    }

    /// An agent whose runs, once told to [`Run::ignore_stops`], last until the test ends them.
    #[track_caller]
    pub fn hire_slow_to_stop(&self, name: &str) -> Agent {
        self.hire_with(name, json!({"adapterConfig": {"graceSec": 600}}))
    }

    /// An agent whose every run is this shell script.
    #[track_caller]
    pub fn hire_script(&self, name: &str, script: &str) -> Agent {
        let agent = self.hire(name);
        agent.follow(script);
        agent
    }

    /// A steered agent that the server takes for Claude Code.
    #[track_caller]
    pub fn hire_stand_in(&self, name: &str) -> Agent {
        self.hire_with(name, json!({"adapterType": "claude_local"}))
    }

    /// An issue that is ready for anyone to take.
    #[track_caller]
    pub fn file(&self, title: &str) -> Issue {
        self.file_with(title, json!({"status": "todo"}))
    }

    #[track_caller]
    pub fn file_with(&self, title: &str, fields: Value) -> Issue {
        let record = self.post("/issues", merged(json!({"title": title}), fields));
        Issue::of(&record, &self.board)
    }

    #[track_caller]
    pub fn assign(&self, title: &str, agent: &Agent) -> Issue {
        self.file_with(title, json!({"assigneeAgentId": agent.id}))
    }

    /// A new agent, a new issue of its own, and the live run that holds that issue.
    #[track_caller]
    pub fn at_work(&self, name: &str) -> (Agent, Issue, Run) {
        let agent = self.hire(name);
        let issue = self.assign(&format!("{name}'s task"), &agent);
        let run = agent.next_run();
        (agent, issue, run)
    }

    /// A project that works in this folder. Gives its id.
    #[track_caller]
    pub fn project(&self, name: &str, folder: &Path) -> String {
        let project = self.post("/projects", json!({"name": name, "workspace": {"cwd": folder}}));
        project["id"].text().to_owned()
    }

    /// A budget of so many dollars. Gives its id.
    #[track_caller]
    pub fn cap(&self, scope: &str, id: &str, dollars: f64) -> String {
        let budget = json!({"scopeType": scope, "scopeId": id, "amount": dollars});
        self.post("/budgets", budget)["id"].text().to_owned()
    }

    /// Books a cost, as of now.
    #[track_caller]
    pub fn spend(&self, agent: &Agent, cents: u32, fields: Value) {
        let event = json!({
            "agentId": agent.id, "provider": "acme", "model": "m", "costCents": cents,
            "occurredAt": super::in_seconds(60),
        });
        self.post("/cost-events", merged(event, fields));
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
    pub fn edit(&self, change: Value) {
        self.board.patch(&self.path, change);
    }

    /// Applies one of the remedies that a path or an attention row offers.
    #[track_caller]
    pub fn apply(&self, offer: &Value, action: &str) {
        let remedy = offer["remedies"].items().iter().find(|remedy| remedy["action"] == action);
        let Some(remedy) = remedy else { panic!("no {action} among the remedies of {offer:#}") };
        let path = remedy["path"].text().strip_prefix("/api").unwrap();
        self.board.send(remedy["method"].text(), path, remedy["body"].clone()).ok();
    }
}
