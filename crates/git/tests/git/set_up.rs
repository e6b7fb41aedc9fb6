use bulldog_git::Error;
use bulldog_model::delivery::{Job, Landing};
use bulldog_model::worktree::{Repository, WorktreeState};

use crate::bench::{Bench, CRASH, crashes, names, sh};

#[test]
fn what_set_up_leaves_is_there_and_is_never_committed() {
    let bench = Bench::new();
    bench.sh("echo key > .env; mkdir -p etc/in; echo 1 > etc/in/it; echo far > ../far; ln -s ../far link");
    let mut issue = bench.issue(1);
    issue.plan.policy.copy_files = names(&[".env", "etc", "link", "absent"]);
    issue.plan.policy.provision_command = Some("cp .env provisioned".to_owned());
    issue.work("test ! -e link; cat etc/in/it provisioned > work; git add .env");

    assert_eq!(issue.job(Job::Verify), Landing::Verified { has_changes: true });
    assert_eq!(issue.sh("git diff --name-only main; cat work .env"), "work\n1\nkey\nkey");
}

#[test]
fn an_edit_makes_work_of_what_was_provisioned_but_never_of_a_copy() {
    let bench = Bench::new();
    bench.sh("echo key > out");
    let mut issue = bench.issue(1);
    issue.plan.policy.copy_files = names(&["./out"]);
    issue.plan.policy.provision_command = Some("touch lock cache".to_owned());
    issue.plan.policy.verify_command = Some("echo more >> cache; git init -q built".to_owned());
    issue.work(": > .gitignore; echo edited >> out; echo edited > lock").job(Job::Verify);
    assert_eq!(issue.job(Job::Verify), Landing::Verified { has_changes: true });
    assert_eq!(issue.sh("git diff --name-only main; ls cache out"), ".gitignore\nlock\ncache\nout");
}

#[test]
fn another_branch_of_the_same_name_is_left_alone_even_after_a_crash() {
    let bench = Bench::new();
    let theirs =
        bench.sh("git branch work-1; git commit -qm more --allow-empty; git rev-parse work-1");
    let mut issue = bench.issue(1);
    let unheard_of = issue.worktree.clone();
    issue.plan.policy.provision_command = Some(format!("touch half; {CRASH}"));
    crashes(|| issue.set_up());
    (issue.worktree, issue.plan.policy.provision_command) = (unheard_of, None);

    assert_eq!(issue.set_up().unwrap().renamed.as_deref(), Some("work-1-2"));
    assert_eq!(
        issue.sh("git status --short --branch; git rev-parse work-1"),
        format!("## work-1-2\n{theirs}")
    );
}

#[test]
fn provisioning_that_failed_starts_again_from_the_mended_base() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.plan.policy.provision_command = Some("echo no script; test -e script".to_owned());
    assert_eq!(
        issue.set_up().err().unwrap().to_string(),
        "The provision command failed: no script"
    );
    let mended = bench.sh("touch script; git add .; git commit -qm mend; git rev-parse HEAD");
    issue.set_up().unwrap();
    assert_eq!(issue.worktree.fork_commit, Some(mended));
}

#[test]
fn a_repository_that_cannot_serve_is_the_projects_fault() {
    for (damage, base, words) in [
        ("rm -rf .git", None, "is not a git repository"),
        ("rm -rf .git; git init -q ..", None, "only a folder inside one"),
        ("rm -rf .git; git init -q", None, "has no commit yet"),
        ("git checkout -q --detach", None, "has a detached HEAD"),
        ("", Some("trunk"), "has no branch trunk"),
    ] {
        let bench = Bench::new();
        bench.sh(damage);
        let mut issue = bench.issue(1);
        issue.plan.base = base.map(str::to_owned);
        let error = issue.set_up().err().unwrap();
        assert!(matches!(&error, Error::Workspace(said) if said.contains(words)), "{error:?}");
    }
}

#[test]
fn a_damaged_worktree_fails_by_name() {
    for (damage, words) in [
        ("rm -rf \"$PWD\"", "is missing"),
        ("git switch -qc other", "is on other, not on work-1"),
        ("git switch -q --detach", "has a detached HEAD"),
        ("ln -sf \"$PWD/a b\" ../../app/.git/logs/refs/heads/work-1", "logs hold a link"),
        ("rm .git; git init -q", "its .git file"),
        ("ln -s ../../../'a b' \"$(git rev-parse --git-dir)/COMMIT_EDITMSG\"", "holds a link"),
    ] {
        let bench = Bench::new();
        let mut issue = bench.issue(1);
        let error = issue.work(damage).set_up().err().unwrap();
        let says_so = |said: &str| said.contains(words) && said.contains(&issue.worktree.path);
        assert!(matches!(&error, Error::Worktree(said) if says_so(said)), "{error:?}");
    }
}

#[test]
fn mending_makes_a_missing_worktree_again_from_its_branch() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.work("echo 2 > 'a b'; git commit -qam two; rm -rf \"$PWD\"");
    issue.worktree.state = WorktreeState::Mending;
    assert_eq!(issue.work("").sh("cat 'a b'"), "2");
    assert_eq!(issue.worktree.state, WorktreeState::Ready);
}

#[test]
fn blockers_are_merged_in_and_a_conflict_is_left_to_the_agent() {
    let bench = Bench::new();
    let mut waiter = bench.issue(9);
    for (number, work) in [(1, "echo one > 'a b'"), (2, "echo two > 'a b'"), (3, "touch three")] {
        let mut blocker = bench.issue(number);
        blocker.work(work).job(Job::Verify);
        waiter.plan.includes.push((blocker.plan.key.clone(), blocker.sh("git rev-parse HEAD")));
    }
    let notes = waiter.set_up().unwrap().notes;
    assert!(
        notes[0].contains("result of ACM-2") && notes[0].contains("conflicts in a b"),
        "{notes:?}"
    );
    assert!(notes[1].contains("result of ACM-3"), "{notes:?}");
    assert_eq!(waiter.set_up().unwrap().notes[0], notes[0]);

    waiter.sh("echo both > 'a b'; git commit -qam both");
    assert!(waiter.set_up().unwrap().notes.is_empty());
    assert_eq!(waiter.sh("cat 'a b' three"), "both");
}

#[test]
fn a_clone_that_fails_leaves_nothing_and_is_tried_again() {
    let bench = Bench::new();
    let repository =
        Repository { path: bench.path("clones/one"), remote: Some(bench.path("later.git")) };
    let mut issue = bench.issue_in(1, repository);
    let error = issue.set_up().err().unwrap();
    assert!(
        matches!(&error, Error::Workspace(said) if said.starts_with("Cannot clone")),
        "{error:?}"
    );
    assert_eq!(sh(&bench.root, "ls clones"), "one.lock");

    bench.sh("git clone -q --bare . ../later.git");
    assert_eq!(issue.work("").sh("cat 'a b'"), "1");
}
