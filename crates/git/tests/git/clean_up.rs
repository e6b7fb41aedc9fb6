use bulldog_model::delivery::{Job, Landing};

use crate::bench::{Bench, sh};

#[test]
fn a_worktree_with_anything_to_lose_is_kept() {
    for (work, teardown, words) in [
        ("touch notes", None, "uncommitted changes to notes"),
        ("git commit -qm mine --allow-empty", None, "not merged"),
        ("git commit -qm mine --allow-empty; rm -rf \"$PWD\"", None, "not merged"),
        ("git switch -q --detach", None, "detached HEAD"),
        ("git worktree lock .", None, "locked"),
        ("touch lib/notes", None, "submodule"),
        ("", Some("echo busy; false"), "the teardown command failed: busy"),
    ] {
        let bench = Bench::new();
        bench.sh("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib");
        let mut issue = bench.issue(1);
        issue.plan.policy.teardown_command = teardown.map(str::to_owned);
        let landing = issue.work(work).job(Job::CleanUp);
        assert!(matches!(&landing, Landing::Kept { why } if why.contains(words)), "{landing:?}");
        bench.sh("git rev-parse --verify work-1");
    }
}

#[test]
fn a_merged_worktree_goes_with_its_branch_and_removing_it_again_is_harmless() {
    let bench = Bench::new();
    let mut issue = bench.issue(1);
    issue.plan.policy.provision_command = Some("touch provisioned".to_owned());
    issue.plan.policy.teardown_command = Some("echo once >> ../torn; touch litter".to_owned());
    issue.work("touch mine out").job(Job::Merge);
    assert_eq!(
        [issue.job(Job::CleanUp), issue.job(Job::CleanUp)],
        [Landing::Removed, Landing::Removed]
    );
    assert_eq!(
        bench.sh("git branch; ls ../trees .git/worktrees/ | grep -v :; cat ../trees/torn"),
        "* main\ntorn\n\nonce"
    );
}

#[test]
fn a_folder_that_bulldog_did_not_make_is_neither_used_nor_removed() {
    let bench = Bench::new();
    bench.sh("git worktree add -q ../trees/1 -b work-1");
    let mut issue = bench.issue(1);
    assert!(issue.set_up().err().unwrap().to_string().contains("something else is already there"));
    issue.job(Job::CleanUp);
    assert_eq!(sh(&bench.root, "cd trees/1; git branch --show-current"), "work-1");
}
