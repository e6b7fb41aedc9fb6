use bulldog_model::delivery::{Job, Landing};
use bulldog_model::worktree::Repository;

use crate::bench::{Bench, CRASH, Issue, crashes, names};

#[track_caller]
fn assert_merges(issue: &mut Issue, into: &str) -> String {
    let landing = issue.job(Job::Merge);
    let commit = issue.sh("git rev-parse HEAD");
    assert_eq!(landing, Landing::Merged { into: into.to_owned(), commit: commit.clone() });
    commit
}

#[test]
fn nothing_that_the_verify_command_does_is_kept_even_after_a_crash() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    let litter = "mkdir -p made/deep; touch made/deep/it; echo dirt > 'a b'";
    issue.plan.policy.verify_command = Some(format!("{litter}; {CRASH}"));
    crashes(|| issue.work("echo 2 > 'a b'").job(Job::Verify));
    let head = issue.sh("git rev-parse HEAD");

    issue.plan.policy.verify_command =
        Some(format!("grep 2 'a b'; {litter}; git commit -qam dirt; git switch -qc off"));
    assert_eq!(issue.job(Job::Verify), Landing::Verified { has_changes: true });
    assert_eq!(
        issue.sh("git status -sb; git rev-parse HEAD; ls"),
        format!("## work-1\n{head}\na b")
    );
    assert_eq!(issue.worktree.verified_commit, Some(head));
    assert_eq!(
        issue.sh(r#"git show "$(git for-each-ref --format='%(refname)' refs/bulldog):a b""#),
        "dirt"
    );
}

#[test]
fn work_in_another_repository_is_not_passed_off_as_verified() {
    for (work, folder) in [("git init -q inner", "inner/"), ("echo 2 > 'lib/a b'", "lib")] {
        let bench = Bench::new();
        bench.sh("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib");
        let landing = bench.issue(1).work(work).job(Job::Verify);
        assert!(
            matches!(&landing, Landing::CheckFailed { status, .. } if status.ends_with(folder)),
            "{landing:?}"
        );
    }
}

#[test]
fn every_kind_of_leftover_is_committed() {
    let bench = Bench::new();
    bench.sh("mkdir dir; touch dir/file gone; git add .; git commit -qm more");
    let mut issue = bench.issue(1);
    issue
        .work("rm -r 'a b' dir gone; mkdir 'a b'; touch 'a b/*' ./-x out; ln -s . dir")
        .job(Job::Verify);
    assert_eq!(
        issue.sh("git status -s; git ls-files; git log -1 --format='%s'"),
        "-x\n.gitignore\na b/*\ndir\nACM-1: Work"
    );
}

#[test]
fn a_conflict_is_never_committed_and_merges_once_it_is_resolved() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.work("echo mine > 'a b'");
    let theirs = bench.sh(
        "echo theirs > 'a b'; touch other; git add .; git commit -qm theirs; git rev-parse HEAD",
    );
    let conflict = Landing::Conflict { with: "main".to_owned(), files: names(&["a b"]) };
    assert_eq!(issue.job(Job::Merge), conflict);
    assert_eq!(issue.job(Job::Verify), conflict);
    assert_eq!(issue.work("git add .").job(Job::Verify), conflict);

    assert_eq!(
        issue.work("echo both > 'a b'").job(Job::Verify),
        Landing::Verified { has_changes: true }
    );
    assert_eq!(issue.worktree.fork_commit, Some(theirs));
    let commit = assert_merges(&mut issue, "main");
    assert_eq!(bench.sh("git status -s; cat 'a b'"), "both");
    assert_eq!(assert_merges(&mut issue, "main"), commit);
}

#[test]
fn the_users_uncommitted_and_ignored_files_obstruct_and_are_not_touched() {
    for (file, work) in
        [("a b", "echo 2 > 'a b'"), ("new", "touch new"), ("out", "touch out; git add -f out")]
    {
        let bench = Bench::new();
        bench.sh(&format!("git config merge.autoStash true; echo mine > '{file}'"));
        let mut issue = bench.issue(1);
        let Landing::Obstructed(obstruction) = issue.work(work).job(Job::Merge) else {
            panic!("{file}")
        };
        assert_eq!(
            (obstruction.files, bench.sh(&format!("cat '{file}'"))),
            (names(&[file]), "mine".to_owned())
        );

        let commit = bench.sh("git switch -qc aside; git rev-parse work-1");
        assert_merges(&mut issue, "main");
        assert_eq!(
            bench.sh(&format!("git rev-parse main; cat '{file}'")),
            format!("{commit}\nmine")
        );
    }
}

#[test]
fn a_target_that_moves_during_the_checks_is_taken_in_and_checked_again() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    let once = "test -e late || { cd ../../app; touch late; git add .; git commit -qm late; }";
    issue.plan.policy.verify_command = Some(once.to_owned());
    let commit = assert_merges(issue.work("touch mine"), "main");
    assert_eq!(issue.worktree.verified_commit, Some(commit));
    assert_eq!(bench.sh("ls"), "a b\nlate\nmine");
}

#[test]
fn work_that_fails_only_once_it_is_up_to_date_is_not_merged() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.plan.policy.verify_command = Some("echo checking; test ! -e theirs".to_owned());
    issue.work("touch mine").job(Job::Verify);
    let tip = bench.sh("touch theirs; git add .; git commit -qm theirs; git rev-parse main");
    let failure =
        Landing::CheckFailed { status: "failed".to_owned(), tail: "checking\n".to_owned() };
    assert_eq!((issue.job(Job::Merge), bench.sh("git rev-parse main")), (failure, tip));
}

#[test]
fn a_branch_that_is_being_rebased_is_not_moved() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.work("touch mine");
    bench.sh("git rebase --root --exec false || true");
    assert_eq!(issue.job(Job::Merge).in_words(), "main is being rebased");
}

#[test]
fn a_child_starts_from_its_parent_and_merges_into_what_the_parent_left() {
    let bench = Bench::new();
    let (mut parent, mut child) = (bench.issue(1), bench.issue(2));
    parent.work("touch plan; git add .; git commit -qm plan; touch draft");
    child.plan.parent = Some(parent.worktree.clone());
    assert_merges(child.work("cp plan part"), "work-1");
    assert_eq!(parent.sh("git status -s; ls"), "a b\ndraft\npart\nplan");
    assert_eq!(bench.sh("ls"), "a b");
}

#[test]
fn a_repository_from_a_url_is_merged_by_a_push() {
    let bench = Bench::new();
    bench.sh("git clone -q --bare . ../origin.git");
    let repository =
        Repository { path: bench.path("clone"), remote: Some(bench.path("origin.git")) };
    let mut issue = bench.issue_in(1, repository);
    issue.work("touch mine");
    bench.sh("git commit -qm more --allow-empty; git push -q ../origin.git main");
    bench.sh("printf '#!/bin/sh\necho protected; exit 1' > ../origin.git/hooks/update; chmod +x ../origin.git/hooks/update");
    assert!(issue.job(Job::Merge).in_words().contains("protected"));

    bench.sh("rm ../origin.git/hooks/update; mv ../origin.git ../away");
    assert!(issue.job(Job::Merge).in_words().starts_with("Cannot fetch"));

    bench.sh("mv ../away ../origin.git");
    let commit = assert_merges(&mut issue, "main");
    assert_eq!(bench.sh("git -C ../origin.git rev-parse main"), commit);
}

#[test]
fn a_submodule_follows_the_base_and_is_not_put_back_by_a_later_commit() {
    let bench = Bench::new();
    bench.sh("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib");
    let mut issue = bench.issue(1);
    issue.plan.policy.verify_command = Some("test -e lib/newer".to_owned());
    issue.work("cp 'lib/a b' mine");
    bench.sh("cd ../lib; touch newer; git add .; git commit -qm newer; cd ../app; git -C lib pull -q; git commit -qam newer");
    assert_merges(&mut issue, "main");
    assert_eq!(issue.sh("git status -s"), "");
}

#[test]
fn a_cherry_pick_that_git_could_not_close_does_not_stop_the_merge() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.work("touch mine; git add .; git commit -qm mine; git update-ref CHERRY_PICK_HEAD HEAD");
    bench.sh("git commit -qm more --allow-empty");
    assert_merges(&mut issue, "main");
}
