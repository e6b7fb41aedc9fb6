//! Clean-up removes only clean, merged, idle worktrees that Bulldog made, and reports the rest.

use crate::harness::*;

fn ask_for_clean_up(world: &World, issue: &Issue) {
    let path = format!("/execution-workspaces/{}", issue.id);
    world.board.patch(&path, json!({"status": "archived"}));
}

#[test]
fn a_merged_worktree_goes_with_its_branch_and_the_users_own_stay() {
    let world = World::start();
    let (mine, project) = world.git_project(json!({"delivery": "automatic"}));
    let (side, unplugged) = (Checkout::vacant(&world), Checkout::vacant(&world));
    for (tree, branch) in [(&side, "side"), (&unplugged, "unplugged")] {
        mine.sh(&format!("git worktree add -qb {branch} '{}'", tree.path.display()));
    }
    std::fs::remove_dir_all(&unplugged.path).unwrap();
    let inventory = "git worktree list --porcelain | grep ^worktree; git branch";
    let before = mine.sh(inventory);

    let (_, issue) = project.have_done("echo Ada >notes.txt");

    assert_eq!(issue.cleaned_up(), Value::Null);
    issue.worktree().assert_has(json!({"status": "archived"}));
    assert!(!issue.checkout().path.exists());
    assert_eq!(mine.sh(inventory), before);
    issue.get("/diff")["patch"].assert_says("+Ada");
}

#[test]
fn unsaved_work_is_kept_and_reported_until_a_person_has_dealt_with_it() {
    let world = World::start();
    let (_, project) = world.git_project(json!({}));
    for (work, why) in [
        ("echo Ada >draft.txt", "draft.txt"),
        ("echo Ada >notes.txt", "notes.txt"),
        ("echo Ada >notes.txt; git commit -qam Work", "not merged"),
    ] {
        let (_, issue, run) = project.at_work("Ada");
        run.sh(work);

        issue.move_to("cancelled");

        issue.cleaned_up().assert_says(why);
        let tree = issue.checkout();
        assert_eq!(tree.sh("cat *.txt | grep Ada"), "Ada");

        tree.sh("git reset -q --hard main; git clean -qf");
        ask_for_clean_up(&world, &issue);
        assert_eq!(issue.cleaned_up(), Value::Null);
        assert!(!tree.path.exists());
    }
}

#[test]
fn a_worktree_is_not_removed_from_under_a_run() {
    let world = World::start();
    let (_, project) = world.git_project(json!({}));
    let (_, issue, run) = project.at_work("Ada");

    ask_for_clean_up(&world, &issue);

    world.let_dispatch_pass();
    assert_eq!(run.ask("cat notes.txt"), "first");
    run.finish(&issue);
    assert_eq!(issue.cleaned_up(), Value::Null);
}

#[test]
fn a_worktree_whose_teardown_fails_is_kept() {
    let world = World::start();
    let strategy = json!({"teardownCommand": "echo the database is busy; exit 1"});
    let (_, project) = world.git_project(json!({"workspaceStrategy": strategy}));

    let (_, issue) = project.have_done("");

    issue.cleaned_up().assert_says("the database is busy");
    assert!(issue.checkout().path.exists());
}
