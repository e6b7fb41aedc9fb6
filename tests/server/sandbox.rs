//! What the real bubblewrap lets an agent, and a project's commands, write and see.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::harness::*;

/// Shell functions that fail the script, naming the path.
const CHECKS: &str = r#"
    set -e
    fail() { echo "$*" >&2; exit 99; }
    write() { if [ -d "$1" ]; then touch "$1/probe" && rm "$1/probe"; else true >>"$1"; fi 2>/dev/null; }
    writable() { for it; do write "$it" || fail "cannot write $it"; done; }
    read_only() { for it; do [ -e "$it" ] && ! write "$it" || fail "is not read-only: $it"; done; }
    unseen() { for it; do [ ! -s "$it" ] || fail "can see $it"; done; }
    commit() { git add -A && git -c user.name=Ada -c user.email=ada@example.test commit -qm "$1"; }
"#;

struct Site {
    world: World,
    repository: PathBuf,
}

impl Site {
    fn start() -> Self {
        Self::on_path(&format!("{}:{}", pinned("bubblewrap").display(), Cli::PATH))
    }

    fn on_path(path: &str) -> Self {
        let world = World::with(&[&format!("PATH={path}")]);
        let repository = world.scratch().repository("the shop");
        Self { world, repository }
    }

    fn project(&self, policy: Value) -> Value {
        let project = json!({"name": "Shop", "workspace": {"cwd": self.repository}, "executionWorkspacePolicy": policy});
        self.world.post("/projects", project)["id"].take()
    }

    /// Gives an issue to a new sandboxed agent, whose every run is this script.
    fn assign(&self, project: &Value, script: &str, settings: Value) -> Issue {
        let env = json!({"SERVER_HOME": self.world.server.home, "CHECKOUT": self.repository});
        let usual = json!({"command": "sh", "args": ["-c", format!("{CHECKS}{script}")], "sandbox": true, "env": env});
        let agent = self
            .world
            .post("/agents", json!({"name": "Ada", "adapterConfig": merged(usual, settings)}));
        self.world.file_with("Work", json!({"assigneeAgentId": agent["id"], "projectId": project}))
    }

    /// Waits for the issue's first run to end, and gives its record.
    fn first_run(&self, issue: &Issue) -> Value {
        let run = wait_for("the run to end", || {
            let runs = self.world.get("/heartbeat-runs");
            let first =
                runs.items().iter().rfind(|run| run["contextSnapshot"]["issueId"] == issue.id);
            first.filter(|run| run["finishedAt"].is_string()).cloned()
        });
        self.world.board.get(&format!("/heartbeat-runs/{}", run["id"].text()))
    }

    #[track_caller]
    fn passes(&self, project: &Value, script: &str, settings: Value) -> Issue {
        let issue =
            self.assign(project, &format!("{script}\nbulldog issue done Checked."), settings);
        self.first_run(&issue).assert_has(json!({"status": "succeeded"}));
        issue
    }

    fn users_file(&self, path: &str) -> PathBuf {
        let file = self.world.scratch().path().join("user").join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, "the user's own").unwrap();
        file
    }
}

fn worktrees(strategy: Value) -> Value {
    let strategy = merged(json!({"type": "git_worktree"}), strategy);
    json!({"enabled": true, "defaultMode": "isolated_workspace", "workspaceStrategy": strategy})
}

#[test]
fn an_agent_writes_only_to_what_is_its_own_or_was_granted() {
    let site = Site::start();
    for file in [
        ".profile",
        ".cargo/bin/cargo",
        ".cargo/config.toml",
        ".cargo/registry/index",
        "shared/notes",
    ] {
        site.users_file(file);
    }
    let script = r#"
        writable . "$TMPDIR" "$AGENT_HOME" /tmp ~/.cargo/registry ~/shared
        read_only ~ ~/.profile ~/.cargo ~/.cargo/bin ~/.cargo/config.toml /etc /usr/bin "$SERVER_HOME"
        read_only "$(dirname "$(command -v bulldog)")" "$TMPDIR/.."
        grep -q '^CapEff:.0*$' /proc/self/status || fail "it has capabilities"
        echo remembered >"$AGENT_HOME/note"
    "#;
    let shared = site.world.scratch().path().join("user/shared");

    let issue = site.passes(&Value::Null, script, json!({"writePaths": [shared]}));

    let note = site
        .world
        .server
        .home
        .join("agents")
        .join(issue.read()["assigneeAgentId"].text())
        .join("note");
    assert_eq!(fs::read_to_string(note).unwrap(), "remembered\n");
}

#[test]
fn an_agent_sees_neither_the_servers_home_nor_other_processes_nor_credentials() {
    let site = Site::start();
    let (_, _, neighbour) = site.world.at_work("Grace");
    site.world.post("/secrets", json!({"name": "key", "value": "makes the key file"}));
    for file in [".ssh/id_ed25519", ".netrc", ".config/gh/hosts.yml", ".aws/config"] {
        site.users_file(file);
    }
    let script = r#"
        cd "$SERVER_HOME"
        [ "$(echo *)" = "agents bin runs workspaces" ] || fail "the home shows" *
        [ "$(echo runs/*/*)" = "runs/$PAPERCLIP_RUN_ID/kit runs/$PAPERCLIP_RUN_ID/tmp" ] || fail runs/*/*
        [ "$(echo agents/* workspaces/*)" = "agents/$PAPERCLIP_AGENT_ID workspaces/$PAPERCLIP_TASK_ID" ]
        unseen ~/.ssh/id_ed25519 ~/.netrc ~/.config/gh/hosts.yml
        grep -q own ~/.aws/config
        set -- /proc/[0-9]*
        [ "$*" = "/proc/1 /proc/2" ] || fail "it sees $*"
        ! grep -qF "$PAPERCLIP_API_KEY" /proc/1/cmdline || fail "the token is in the arguments"
    "#;
    let (scratch, home) = (site.world.scratch().path(), &site.world.server.home);

    site.passes(
        &Value::Null,
        script,
        json!({"readPaths": [scratch.join("user/.aws"), scratch, home]}),
    );

    assert!(neighbour.process().is_alive());
}

#[test]
fn it_commits_in_a_worktree_and_touches_no_setting_and_no_other_worktree() {
    let site = Site::start();
    let trees = site.world.scratch().folder("user/trees");
    let project = site.project(worktrees(json!({"worktreeParentDir": trees})));
    let first = site.assign(&project, "echo mine >first.txt; exec sleep 600", json!({}));
    let others = wait_for("the first agent's file", || {
        let folder = PathBuf::from(first.read()["currentExecutionWorkspace"]["cwd"].as_str()?);
        Some(folder.join("first.txt")).filter(|file| file.exists())
    });
    let script = r#"
        echo work >second.txt; commit Second
        own=$(git rev-parse --git-dir) shared=$CHECKOUT/.git
        read_only .git "$own/commondir" "$own/gitdir" "$own/config.worktree"
        read_only "$shared" "$shared/config" "$shared/hooks" "$shared/index" "$shared/objects/info"
        ! mv .git moved 2>/dev/null || fail "it moved .git"
        unseen "$OTHERS"
        [ "$(git branch --show-current)" = "$PAPERCLIP_WORKSPACE_BRANCH" ]
        [ "$PAPERCLIP_WORKSPACE_STRATEGY $PAPERCLIP_WORKSPACE_WORKTREE_PATH" = "git_worktree $PWD" ]
    "#;

    let second = site.passes(&project, script, json!({"env": {"OTHERS": others}}));

    let git = &site.first_run(&second)["git"];
    assert_ne!(git["endCommit"].text(), git["startCommit"].text());
}

#[test]
fn it_commits_in_a_plain_checkout_and_cannot_point_git_elsewhere() {
    let site = Site::start();
    let script = r#"
        echo work >file.txt; commit Plain
        read_only .git/config .git/hooks .git/info .git/commondir .git/config.worktree .git/worktrees
        ! mv .git moved 2>/dev/null || fail "it moved .git"
    "#;

    site.passes(&site.project(Value::Null), script, json!({}));

    let git = site.repository.join(".git");
    assert!(fs::read_to_string(git.join("logs/HEAD")).unwrap().contains("commit: Plain"));
    assert!(!git.join("commondir").exists() && !git.join("config.worktree").exists());
}

#[test]
fn a_coding_tool_keeps_its_sessions_but_cannot_change_its_settings() {
    let site = Site::start();
    for file in
        [".claude.json", ".claude/.credentials.json", ".claude/projects/old", ".claude/status.sh"]
    {
        site.users_file(file);
    }
    let script = r#"
        cd ~/.claude
        writable . .credentials.json projects shell-snapshots
        read_only ~/.claude.json settings.json CLAUDE.md status.sh hooks plugins skills
        touch shell-snapshots/mine
        bulldog issue done Checked.
    "#;
    let tool = site.users_file("tool");
    fs::write(&tool, format!("#!/bin/sh{CHECKS}{script}")).unwrap();
    fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();
    let settings = json!({"command": tool, "sandbox": true});
    let agent = json!({"name": "Claude", "adapterType": "claude_local", "adapterConfig": settings});
    let agent = site.world.post("/agents", agent);

    let issue = site.world.file_with("Work", json!({"assigneeAgentId": agent["id"]}));

    site.first_run(&issue).assert_has(json!({"exitCode": 0}));
    let state = tool.with_file_name(".claude");
    assert!(!state.join("settings.json").exists() && !state.join("shell-snapshots/mine").exists());
}

#[test]
fn provision_verify_and_teardown_are_confined_too() {
    let site = Site::start();
    let (home, trace) = (site.world.server.home.display(), site.users_file("shared/trace"));
    let command = |name: &str| {
        let confined = format!("[ ! -e '{home}/board-token' ] && ! touch ~/escaped");
        format!("{confined} && [ -z \"$PAPERCLIP_API_KEY\" ] && printf ' {name}' >>~/shared/trace")
    };
    let commands =
        json!({"provisionCommand": command("provision"), "teardownCommand": command("teardown")});
    let delivery = json!({"verifyCommand": command("verify"), "delivery": "automatic"});
    let project = site.project(merged(worktrees(commands), delivery));

    let issue =
        site.passes(&project, "echo work >file.txt", json!({"writePaths": [trace.parent()]}));

    issue.wait_until_done();
    let traced = || json!(fs::read_to_string(&trace).unwrap());
    wait_until("the teardown", || traced().text().ends_with("teardown"));
    traced().assert_says("provision verify");
    assert!(site.repository.join("file.txt").exists());
}

#[test]
fn a_sandbox_that_cannot_work_fails_the_run_by_name_and_nothing_runs() {
    in_each_case(&["not on the server's PATH", "no namespaces here", "/no/such/folder"], |cause| {
        let programs = Scratch::new();
        let (mut settings, bwrap) = (json!({"command": "/bin/sh"}), programs.path().join("bwrap"));
        match cause {
            "no namespaces here" => {
                fs::write(&bwrap, format!("#!/bin/sh\necho '{cause}' >&2; exit 1")).unwrap();
                fs::set_permissions(&bwrap, fs::Permissions::from_mode(0o755)).unwrap();
            }
            "/no/such/folder" => {
                std::os::unix::fs::symlink(pinned("bubblewrap").join("bwrap"), &bwrap).unwrap();
                settings["writePaths"] = json!([cause]);
            }
            _ => {}
        }
        let site = Site::on_path(programs.path().to_str().unwrap());

        let run = site.first_run(&site.assign(&Value::Null, ": >~/ran", settings));

        run.assert_has(json!({"status": "failed", "failureKind": "configuration"}));
        run["error"].assert_says("sandbox").assert_says(cause);
        assert!(!site.world.scratch().path().join("user/ran").exists());
    });
}

#[test]
fn an_exit_code_is_the_agents_own_and_what_it_left_running_is_ended() {
    let site = Site::start();
    let issue = site.assign(&Value::Null, "setsid sleep 600 & exit 7", json!({}));

    site.first_run(&issue).assert_has(json!({"status": "failed", "exitCode": 7}));

    issue.post("/stop", json!({}));
    site.world.wait_for_agents_to_be_gone();
}

#[test]
fn a_stop_reaches_the_agent_which_has_time_to_clean_up() {
    let site = Site::start();
    let script =
        "trap 'sleep 1; echo tidied >tidied; exit 3' TERM; setsid sleep 600 & : >ready; wait";
    let issue = site.assign(&site.project(Value::Null), script, json!({"graceSec": 60}));
    wait_until("the agent to be ready", || site.repository.join("ready").exists());

    issue.post("/stop", json!({}));

    site.first_run(&issue).assert_has(json!({"status": "cancelled", "exitCode": 3}));
    assert!(site.repository.join("tidied").exists());
    site.world.wait_for_agents_to_be_gone();
}
