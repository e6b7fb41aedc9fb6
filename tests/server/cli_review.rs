//! From `init` to `merge`, as a person goes through it in their own repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::*;

fn sh(folder: &Path, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(folder).env_clear().env("PATH", Cli::PATH);
    shell.envs([
        ("EMAIL", "you@example.test"),
        ("GIT_AUTHOR_NAME", "You"),
        ("GIT_COMMITTER_NAME", "You"),
    ]);
    assert!(shell.status().unwrap().success(), "{script}");
}

/// A repository after `init`, whose one agent runs `script` and says that it is done.
fn shop(world: &World, script: &str) -> (PathBuf, Cli) {
    world.hire_script("Ada", &format!("{script}; bulldog issue done 'All there.'"));
    let folder = world.scratch().repository("shop");
    let cli = world.cli().within(&folder);
    cli.run(&["init", "--verify", "test ! -e broken"]).ok();
    (folder, cli)
}

#[test]
fn init_proposes_what_the_repository_needs_and_can_be_told_otherwise() {
    let world = World::start();
    let folder = world.scratch().repository("shop");
    sh(
        &folder,
        r#"echo '{"scripts": {"test": "jest"}}' >package.json; touch package-lock.json .env"#,
    );
    fs::write(folder.join(".gitignore"), ".env\n").unwrap();
    let cli = world.cli().within(&folder);
    let policy = || world.get("/projects").only()["executionWorkspacePolicy"].clone();

    let said = cli.run(&["init"]).ok();
    assert!(said.contains("npm test") && said.contains("--no-verify"), "{said}");
    let strategy =
        json!({"type": "git_worktree", "provisionCommand": "npm ci", "copyFiles": [".env"]});
    policy().assert_has(
        json!({"delivery": "review", "verifyCommand": "npm test", "workspaceStrategy": strategy}),
    );

    cli.run(&["init", "--no-verify"]).ok();
    cli.run(&["init"]).ok();
    cli.run(&["project", "edit", "shop", "--delivery", "automatic"]).ok();
    policy().assert_has(
        json!({"delivery": "automatic", "verifyCommand": null, "workspaceStrategy": strategy}),
    );

    cli.run(&["project", "edit", "shop", "--worktrees", "false", "--copy", "", "--provision", ""])
        .ok();
    assert_eq!(policy(), Value::Null);
}

#[test]
fn init_says_why_a_repository_cannot_be_branched_from() {
    let world = World::start();
    for (folder, script, cause) in [
        (world.scratch().folder("new"), "git init -q", "no commit"),
        (world.scratch().repository("old"), "git checkout -q --detach", "detached HEAD"),
    ] {
        sh(&folder, script);
        let said = world.cli().within(&folder).run(&["init"]).failed();
        assert!(said.contains(cause), "{said}");
    }
    assert_eq!(world.get("/projects"), json!([]));
}

#[test]
fn verified_work_is_read_sent_back_and_merged() {
    let world = World::start();
    let (folder, cli) = shop(&world, r"printf 'a \033[31mline\r\n' >>notes.txt");

    let story = cli.run(&["task", "Take notes", "--watch"]).ok();
    for words in
        ["ACM-1 (verify)", "is verified", "All there.", "bulldog diff ACM-1", "bulldog merge ACM-1"]
    {
        assert!(story.contains(words), "no {words:?} in {story}");
    }
    assert!(!folder.join("notes.txt").exists());
    assert!(cli.run(&["diff", "acm-1"]).ok().ends_with("+a \x1b[31mline\r\n"));
    assert!(cli.run(&["run", "show", "acm-1"]).ok().contains("notes.txt"));
    assert!(cli.run(&["workspace", "clean", "acm-1"]).failed().contains("not idle"));

    cli.run(&["review", "acm-1", "--line", "notes.txt:1=Say that a == b"]).ok();
    cli.run(&["issue", "watch", "acm-1"]).ok();
    assert!(
        cli.run(&["issue", "comments", "acm-1"]).ok().contains("`notes.txt:1`: Say that a == b")
    );
    assert!(cli.run(&["diff", "acm-1", "--stat"]).ok().contains("1 file, +2 -0"));

    assert!(cli.run(&["merge", "acm-1"]).ok().contains("merged into main"));
    assert_eq!(fs::read_to_string(folder.join("notes.txt")).unwrap().lines().count(), 2);
    cli.run(&["workspace", "clean", "acm-1"]).ok();
    assert_eq!(cli.run(&["workspace", "list"]).ok(), "");
    assert!(cli.run(&["merge", "acm-1"]).ok().contains("merged already"));
}

#[test]
fn a_merge_that_does_not_go_through_says_why_and_fails() {
    in_each_case(&["obstruction", "conflict", "check"], |case| {
        let world = World::start();
        let (folder, cli) = shop(&world, "echo theirs >README.md");
        cli.run(&["task", "Reword it", "--watch"]).ok();
        let (script, cause) = match case {
            "obstruction" => ("echo mine >README.md", "README.md"),
            "conflict" => {
                ("echo mine >README.md; git commit -qam Mine", "conflicts with main in README.md")
            }
            _ => ("touch broken; git add .; git commit -qm Break", "verify command exited"),
        };
        sh(&folder, script);
        let before = fs::read(folder.join("README.md")).unwrap();

        let merge = cli.run(&["merge", "acm-1"]);
        assert_eq!(merge.code, Some(1), "{merge:#?}");
        let (_, ending) = merge.stdout.split_once("ACM-1 is not merged").unwrap();
        assert!(ending.contains(cause), "{ending}");
        assert_eq!(fs::read(folder.join("README.md")).unwrap(), before);
    });
}

#[test]
fn uncommitted_changes_are_warned_of_unless_the_task_is_done_here() {
    let world = World::start();
    let (folder, cli) = shop(&world, "cp draft.txt copy.txt || true");
    fs::write(folder.join("draft.txt"), "Mine").unwrap();

    let apart = cli.run(&["task", "Copy it", "--watch"]);
    assert!(apart.stderr.contains("draft.txt") && apart.stderr.contains("--here"), "{apart:#?}");
    assert!(!folder.join("copy.txt").exists());

    let here = cli.run(&["task", "Copy it", "--here", "--watch"]);
    assert!(here.stderr.is_empty() && here.stdout.contains("ACM-2 is done"), "{here:#?}");
    assert!(folder.join("copy.txt").exists());
}

#[test]
fn doctor_misses_a_sandbox_or_gh_only_where_one_is_needed() {
    let world = World::start();
    let (_, cli) = shop(&world, "true");
    let bare = cli.env("PATH", world.scratch().folder("no tools").to_str().unwrap());
    let failures = || {
        let report = bare.run(&["doctor"]).stdout;
        let failed = |name: &str| report.contains(&format!("FAIL  {name} "));
        (failed("sandbox"), failed("gh"))
    };
    assert_eq!(failures(), (false, false));

    cli.run(&["agent", "edit", "ada", "--sandbox"]).ok();
    cli.run(&["project", "edit", "shop", "--delivery", "pull_request"]).ok();
    assert_eq!(failures(), (true, true));
}
