//! A project on a real git repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{Agent, Cli, FINISH, Issue, Record, Run, World, merged};

/// A git folder, as the person who owns it uses it.
pub struct Checkout {
    pub path: PathBuf,
}

impl Checkout {
    /// An empty folder. The space in its name keeps every test honest about quoting.
    pub fn vacant(world: &World) -> Self {
        let folder = tempfile::TempDir::with_prefix_in("my app ", world.scratch().path());
        Self { path: folder.unwrap().keep() }
    }

    /// One commit on `main`, with `notes.txt` and `other.txt`.
    pub fn new(world: &World) -> Self {
        let checkout = Self::vacant(world);
        checkout.sh(
            "git init -qb main; git config user.name Me; git config user.email me@example.test",
        );
        checkout.commit("echo first >notes.txt; echo other >other.txt; echo .env >.gitignore");
        checkout
    }

    pub fn at(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned() }
    }

    /// Gives it a bare repository as its `origin`, and returns that.
    pub fn publish(&self, world: &World) -> Self {
        let origin = Self::vacant(world);
        origin.sh("git init -qb main --bare");
        self.sh(&format!("git remote add origin '{}'; git push -qu origin main", origin.url()));
        origin
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path.display())
    }

    /// Runs a script that must succeed, and gives its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).current_dir(&self.path).env_clear().env("PATH", Cli::PATH);
        let output = sh.env("GIT_OPTIONAL_LOCKS", "0").output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    /// Commits what a script changes, and gives that commit.
    #[track_caller]
    pub fn commit(&self, script: &str) -> String {
        self.sh(&format!("{script}\ngit add -A; git commit -qm Mine; git rev-parse HEAD"))
    }

    #[track_caller]
    pub fn tip(&self, branch: &str) -> String {
        self.sh(&format!("git rev-parse '{branch}'"))
    }

    #[track_caller]
    pub fn show(&self, commit: &str, file: &str) -> String {
        self.sh(&format!("git show '{commit}:{file}'"))
    }

    /// Every commit that `main` has pointed to, newest first.
    pub fn reflog(&self) -> Vec<String> {
        self.sh("git reflog --format=%H main").lines().map(str::to_owned).collect()
    }

    /// All that the person would notice changing: the branch, the index, the stash and the files.
    pub fn state(&self) -> String {
        self.sh("git status --porcelain=v2 --branch --show-stash --ignored; git diff HEAD")
    }
}

pub struct Project<'a> {
    pub id: String,
    /// Its place in the API.
    pub path: String,
    world: &'a World,
}

impl World {
    /// A new repository, and a project that gives each of its issues a worktree there.
    #[track_caller]
    pub fn git_project(&self, policy: Value) -> (Checkout, Project<'_>) {
        let checkout = Checkout::new(self);
        let project = self.project_on(json!({"cwd": checkout.path}), policy);
        (checkout, project)
    }

    #[track_caller]
    pub fn project_on(&self, workspace: Value, policy: Value) -> Project<'_> {
        let name = format!("App {}", uuid::Uuid::new_v4());
        let record = self.post("/projects", json!({"name": name, "workspace": workspace}));
        let id = record["id"].text().to_owned();
        let project = Project { path: format!("/projects/{id}"), id, world: self };
        project.set_policy(policy);
        project
    }

    /// Writes the git settings of the user who runs the server.
    pub fn configure_git(&self, settings: &str) {
        fs::write(self.scratch().folder("user").join(".gitconfig"), settings).unwrap();
    }
}

impl Project<'_> {
    #[track_caller]
    pub fn set_policy(&self, policy: Value) {
        let usual = json!({
            "enabled": true,
            "defaultMode": "isolated_workspace",
            "workspaceStrategy": {"type": "git_worktree"},
        });
        self.world
            .board
            .patch(&self.path, json!({"executionWorkspacePolicy": merged(usual, policy)}));
    }

    #[track_caller]
    pub fn assign(&self, agent: &Agent) -> Issue {
        self.assign_with(agent, json!({}))
    }

    #[track_caller]
    pub fn assign_with(&self, agent: &Agent, fields: Value) -> Issue {
        let usual = json!({"projectId": self.id, "assigneeAgentId": agent.id});
        self.world.file_with("Fix the notes", merged(usual, fields))
    }

    /// A new agent, a new issue of its own, and the live run that holds that issue.
    #[track_caller]
    pub fn at_work(&self, name: &str) -> (Agent, Issue, Run) {
        let agent = self.world.hire(name);
        let issue = self.assign(&agent);
        let run = agent.next_run();
        (agent, issue, run)
    }

    /// A new issue, whose agent runs this script and declares it done each time that it is woken.
    #[track_caller]
    pub fn have_done(&self, script: &str) -> (Agent, Issue) {
        let agent = self.world.hire_script("Ada", &format!("{script}\n{FINISH}"));
        let issue = self.assign(&agent);
        (agent, issue)
    }
}
