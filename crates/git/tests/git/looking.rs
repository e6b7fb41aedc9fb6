//! Diffs and surveys, which must change nothing.

use bulldog_git::{FileStatus, Survey, diff, folder};
use bulldog_model::delivery::Job;

use crate::bench::{Bench, sh};

const EVERY_FILE: &str = "find . -type f -exec cksum {} + | sort";

#[test]
fn a_diff_shows_committed_and_uncommitted_work_and_outlasts_the_worktree() {
    let bench = Bench::new();
    bench.sh("seq 20 > long; echo x > gone; git add .; git commit -qm more");
    let mut issue = bench.issue(1);
    issue.plan.policy.provision_command = Some("touch provisioned".to_owned());
    issue.work(r"git mv long 'mövéd'; git commit -qm move; echo 2 >> 'a b'; rm gone; printf '\0' > :new; touch out");

    let before = sh(&bench.root, EVERY_FILE);
    let now = diff(&issue.worktree).unwrap();
    assert_eq!(sh(&bench.root, EVERY_FILE), before);
    let files = now.files.iter().map(|it| {
        (&*it.path, it.old_path.as_deref(), it.status, it.additions, it.deletions, it.binary)
    });
    assert_eq!(
        files.collect::<Vec<_>>(),
        [
            (":new", None, FileStatus::Added, 0, 0, true),
            ("a b", None, FileStatus::Modified, 1, 0, false),
            ("gone", None, FileStatus::Deleted, 0, 1, false),
            ("mövéd", Some("long"), FileStatus::Renamed, 0, 0, false),
        ]
    );
    assert!(now.patch.contains(" 1\n+2\n"), "{}", now.patch);

    issue.job(Job::Merge);
    issue.job(Job::CleanUp);
    issue.worktree.head_commit = Some(bench.sh("git rev-parse main"));
    assert_eq!(diff(&issue.worktree).unwrap().patch, now.patch);
}

#[test]
fn no_command_that_a_worktree_names_is_run() {
    let bench = Bench::new();
    bench.sh("git config core.hooksPath hooks");
    let mut issue = bench.issue(1);
    issue.work(
        r#"ran="touch '$PWD/../ran'"
        git init -q inner; cd inner; echo '* filter=it' > .gitattributes; git add .; git commit -qm it; cd ..
        git add inner; git commit -qm inner; touch .gitmodules
        git -C inner config filter.it.clean "$ran"; git -C inner config core.fsmonitor "$ran"
        touch -t 200001010000 inner/.gitattributes
        mkdir hooks; printf '#!/bin/sh\n%s' "$ran" > hooks/pre-commit; chmod +x hooks/pre-commit"#,
    );
    let (worktree, home) = (&issue.worktree, bench.root.join("home"));
    Survey { worktree: Some(worktree), cwd: worktree.path.as_ref(), home: &home, confined: true }
        .take()
        .unwrap();
    Survey { worktree: None, cwd: &bench.root.join("trees/1/inner"), home: &home, confined: true }
        .take()
        .unwrap();
    diff(worktree).unwrap();
    issue.job(Job::Merge);
    issue.job(Job::CleanUp);
    assert!(!bench.root.join("trees/ran").exists());
}

fn changes(set_up: &str, cwd: &str, work: &str) -> bool {
    let bench = Bench::new();
    bench.sh(&format!("mkdir -p src home/issue\n{set_up}"));
    let (cwd, home) = (bench.root.join("app").join(cwd), bench.root.join("app/home"));
    let survey = Survey { worktree: None, cwd: &cwd, home: &home, confined: false };
    let before = survey.take().unwrap();
    bench.sh(work);
    survey.take().unwrap().digest != before.digest
}

#[test]
fn only_a_new_state_of_the_work_tree_is_a_change() {
    let submodule = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib";
    for (before, work, want) in [
        ("", "echo 2 > 'a b'", true),
        ("", "rm 'a b'", true),
        ("", "git commit -qm empty --allow-empty", true),
        ("echo 2 > 'a b'", "echo 3 > 'a b'", true),
        ("echo 2 > 'a b'", "git add 'a b'", true),
        ("mkdir new; echo 1 > new/file", "echo 2 > new/file", true),
        ("ln -s here link", "ln -sf ther link", true),
        ("git init -q inner; echo 1 > inner/file", "echo 2 > inner/file", true),
        (submodule, "echo 2 > 'lib/a b'", true),
        ("echo 2 > 'a b'; echo 1 > new", "echo 2 > 'a b'; echo 1 > new", false),
        ("", "echo ignored > out; git branch another", false),
        ("", "echo log > home/log", false),
    ] {
        assert_eq!(changes(before, "src", work), want, "{work}");
    }
}

#[test]
fn a_folder_outside_a_repository_changes_only_by_becoming_one() {
    assert!(!changes("rm -rf .git", ".", "echo 1 > file"));
    assert!(changes("rm -rf .git", ".", "git init -q"));
    assert!(!changes("", "home/issue", "echo 1 > file"));
}

#[test]
fn a_survey_finds_the_worktree_of_an_agent_that_runs_elsewhere_and_leaves_it_alone() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.work("touch new; touch -t 200001010000 'a b'");
    let (before, home) = (sh(&bench.root, EVERY_FILE), bench.root.join("trees"));
    let survey =
        Survey { worktree: Some(&issue.worktree), cwd: &bench.root, home: &home, confined: false };
    let state = survey.take().unwrap().state.unwrap();
    assert_eq!(
        (state.commit, state.uncommitted),
        (issue.worktree.fork_commit, vec!["new".to_owned()])
    );
    assert_eq!(sh(&bench.root, EVERY_FILE), before);
}

#[test]
fn a_folder_says_what_is_ignored_and_what_is_uncommitted() {
    let bench = Bench::new();
    let app = bench.root.join("app");
    bench.sh("touch out new");
    assert_eq!(["out", "new"].map(|file| folder::is_ignored(&app, file).unwrap()), [true, false]);
    assert_eq!(folder::uncommitted(&app).unwrap(), ["new"]);
}
