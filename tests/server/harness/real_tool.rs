//! A pinned tool at work for a server, with a scratch home, a made-up key and a mock model.

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};

use super::{Cli, Issue, MockModel, Process, Record, World, merged, repository, wait_for};

/// How to run one tool against the mock, and what can be expected of it.
pub struct RealTool {
    /// Its name in `scripts/install-tools`.
    pub package: &'static str,
    pub adapter: &'static str,
    /// The agent's `adapterConfig`.
    pub settings: Value,
    /// `NAME=value` for the server's environment.
    pub env: Vec<String>,
    /// The user's own files, by their path in the home.
    pub files: Vec<(&'static str, String)>,
    /// The folders of the home without which it no longer knows a session.
    pub sessions: &'static [&'static str],
    /// More settings, under which it can tell a spent quota from a rate limit.
    pub subscription: Value,
    /// The folder of a plugin to add first.
    pub plugin: Option<PathBuf>,
    pub cost_basis: &'static str,
    pub has_usage_when_stopped: bool,
    /// More input for its shell tool, so that it waits for a command that takes long.
    pub long_command: Value,
}

impl RealTool {
    pub fn new(package: &'static str, adapter: &'static str) -> Self {
        Self {
            package,
            adapter,
            settings: json!({}),
            env: Vec::new(),
            files: Vec::new(),
            sessions: &[],
            subscription: json!({}),
            plugin: None,
            cost_basis: "reported",
            has_usage_when_stopped: true,
            long_command: json!({}),
        }
    }

    /// Its variables, with a `PATH` on which it and these other pinned tools are found.
    pub fn server_settings(&self, others: &[&str]) -> Vec<String> {
        let tools = [&[self.package, "node"], others].concat();
        let path: String = tools.iter().map(|it| format!("{}:", pinned(it).display())).collect();
        [vec![format!("PATH={path}{}", Cli::PATH)], self.env.clone()].concat()
    }
}

/// A server whose user has the tool, and a repository to work in.
pub struct Team {
    pub world: World,
    pub model: MockModel,
    pub tool: RealTool,
    pub repository: PathBuf,
    /// The user's.
    pub home: PathBuf,
}

impl Team {
    /// `describe` is given the address of the model.
    pub fn start(describe: impl Fn(&str) -> RealTool) -> Self {
        Self::with(describe, &[])
    }

    pub fn with_bubblewrap(describe: impl Fn(&str) -> RealTool) -> Self {
        Self::with(describe, &["bubblewrap"])
    }

    fn with(describe: impl Fn(&str) -> RealTool, others: &[&str]) -> Self {
        let model = MockModel::start();
        let tool = describe(&model.url);
        let settings = tool.server_settings(others);
        let world = World::with(&settings.iter().map(String::as_str).collect::<Vec<_>>());
        let (repository, home) =
            (world.scratch().repository("shop"), world.scratch().folder("user"));
        for (name, content) in &tool.files {
            fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
            fs::write(home.join(name), content).unwrap();
        }
        if let Some(plugin) = &tool.plugin {
            world.cli().run(&["adapter", "add", plugin.to_str().unwrap()]).ok();
        }
        Self { world, model, tool, repository, home }
    }

    /// Hires the tool, with these fields on top of its usual ones.
    pub fn hire(&self, fields: Value) -> Value {
        let RealTool { adapter, settings, .. } = &self.tool;
        let usual = json!({"name": "Ada", "adapterType": adapter, "adapterConfig": settings});
        self.world.post("/agents", merged(usual, fields))
    }

    /// Gives the agent an issue in the repository.
    pub fn give(&self, title: &str, agent: &Value) -> Issue {
        let project = self.world.project("Shop", &self.repository);
        self.world.file_with(title, json!({"assigneeAgentId": agent["id"], "projectId": project}))
    }

    pub fn give_in_worktree(&self, title: &str, agent: &Value) -> Issue {
        let project = self.world.post("/projects", json!({
            "name": "Shop", "workspace": {"cwd": self.repository},
            "executionWorkspacePolicy": {
                "enabled": true, "defaultMode": "isolated_workspace", "workspaceStrategy": {"type": "git_worktree"},
            },
        }));
        self.world
            .file_with(title, json!({"assigneeAgentId": agent["id"], "projectId": project["id"]}))
    }

    /// Hires the tool with these settings, and gives it an issue.
    pub fn assign(&self, title: &str, settings: Value) -> Issue {
        self.give(title, &self.hire(json!({"adapterConfig": settings})))
    }

    /// Gives an issue whose run waits for a process. Once that is killed, the model goes on `then`.
    pub fn in_mid_command(&self, then: Value) -> (Issue, Process) {
        let watch = "tail -f README.md & echo $! > pid.tmp; mv pid.tmp pid; wait";
        self.model.will(
            [&[json!({"shell": watch, "input": self.tool.long_command})], then.items()]
                .concat()
                .into(),
        );
        let issue = self.assign("Watch the file", json!({}));
        let pid = wait_for("the command", || fs::read_to_string(self.repository.join("pid")).ok());
        (issue, Process::of(pid.trim().parse().unwrap()).unwrap())
    }

    pub fn forget_sessions(&self) {
        self.tool.sessions.iter().for_each(|it| fs::remove_dir_all(self.home.join(it)).unwrap());
    }

    /// The last request to the model, which holds the whole conversation.
    pub fn heard(&self) -> Value {
        self.model.requests().last().unwrap()["body"].clone()
    }

    /// Waits for the nth run, counted from zero, to end. Gives its record.
    pub fn ended(&self, nth: usize) -> Value {
        let run = wait_for("the run to end", || {
            let runs = self.world.get("/heartbeat-runs");
            runs.items().iter().rev().nth(nth).filter(|run| run["finishedAt"].is_string()).cloned()
        });
        self.world.board.get(&format!("/heartbeat-runs/{}", run["id"].text()))
    }

    /// A run's transcript entries of one kind.
    pub fn entries(&self, run: &Value, kind: &str) -> Value {
        let page =
            self.world.board.get(&format!("/heartbeat-runs/{}/transcript", run["id"].text()));
        page["entries"].items().iter().filter(|entry| entry["kind"] == kind).cloned().collect()
    }
}

/// The folder that holds the programs of a tool in `scripts/install-tools`, once it is installed.
pub fn pinned(tool: &str) -> PathBuf {
    // The suite of the other database may want the same tool at the same time.
    let turn = fs::File::open(repository("scripts/install-tools")).unwrap();
    turn.lock().unwrap();
    let status = Command::new(repository("scripts/install-tools")).arg(tool).status();
    assert!(status.unwrap().success(), "cannot install {tool}");
    let folder = repository("target/tools").join(tool);
    let from_npm = folder.join("node_modules/.bin");
    if from_npm.exists() { from_npm } else { folder.join("bin") }
}
