//! Each issue works in a worktree of its own, which starts from the right work and keeps its own.

use std::fs;

use crate::harness::*;

fn shared() -> Value {
    json!({"executionWorkspaceSettings": {"mode": "shared_workspace"}})
}

#[track_caller]
fn last_failure(agent: &Agent) -> Value {
    let runs = agent.runs();
    runs.items().iter().find(|run| run["status"] == "failed").unwrap()["error"].clone()
}

#[test]
fn issues_with_one_title_edit_one_file_without_touching_each_other_or_the_user() {
    let world = World::start();
    let (mine, project) = world.git_project(json!({}));
    mine.sh("echo unsaved >notes.txt; echo staged >other.txt; git add other.txt; echo new >draft");
    let before = mine.state();

    let workers = ["Ada", "Bob"].map(|name| (name, project.at_work(name)));
    for (name, (_, _, run)) in &workers {
        run.sh(&format!("echo {name} >>notes.txt; git commit -qam Work"));
    }

    for (name, (_, issue, run)) in &workers {
        assert_eq!(run.ask("pwd"), issue.worktree()["cwd"]);
        assert!(!issue.checkout().path.starts_with(&mine.path));
        run.finish(issue);
        issue.wait_until_done();
        assert_eq!(issue.branch(), format!("{}-fix-the-notes", issue.key));
        assert_eq!(mine.show(&issue.branch(), "notes.txt"), format!("first\n{name}"));
    }
    assert_eq!(mine.state(), before);
}

#[test]
fn issues_that_ask_for_the_users_own_folder_take_turns_in_it() {
    let world = World::start();
    let (mine, project) = world.git_project(json!({"delivery": "automatic"}));
    let (ada, bob) = (world.hire("Ada"), world.hire("Bob"));
    let first = project.assign_with(&ada, shared());
    let run = ada.next_run();
    let second = project.assign_with(&bob, shared());

    // An issue with a worktree does not have to wait for the folder.
    project.at_work("Cy");
    second.next_path().assert_has(json!({"kind": "queued"}));
    assert_eq!(bob.starts(), 0);
    run.sh("echo Ada >>notes.txt");
    run.finish(&first);

    assert_eq!(bob.next_run().ask("pwd"), mine.path.to_str().unwrap());
    first.read().assert_has(json!({"status": "done", "currentExecutionWorkspace": null}));
    assert_eq!(mine.sh("git status --short"), " M notes.txt");
}

#[test]
fn a_retry_finds_all_that_a_failed_run_left_and_each_run_records_it() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let (mine, project) = world.git_project(json!({}));
    let (ada, _, first) = project.at_work("Ada");

    first.sh(
        "echo saved >notes.txt; git commit -qam Half; echo edit >other.txt; echo new >'a draft'",
    );
    let half = first.ask("git rev-parse HEAD");
    let failed = first.exit(1);

    failed["git"].assert_has(json!({
        "startCommit": mine.tip("main"),
        "endCommit": half,
        "uncommittedCount": 2,
    }));
    failed["git"]["uncommitted"].assert_says("a draft").assert_says("other.txt");
    let retry = ada.next_run();
    assert_eq!(retry.ask("cat notes.txt other.txt 'a draft'"), "saved\nedit\nnew");
    retry.exit(0)["git"].assert_has(json!({"startCommit": half, "endCommit": half}));
}

#[test]
fn a_worktree_is_furnished_once_and_torn_down_and_its_furniture_is_not_committed() {
    let world = World::start();
    let diary = world.scratch().path().join("diary");
    let note = |word| format!("echo {word} $(cat .env) >>'{}'", diary.display());
    let strategy = json!({
        "copyFiles": [".env"],
        "provisionCommand": format!("{}; echo built >cache", note("up")),
        "teardownCommand": note("down"),
    });
    let (mine, project) =
        world.git_project(json!({"delivery": "automatic", "workspaceStrategy": strategy}));
    mine.sh("echo PORT=1 >.env");

    let (ada, issue, first) = project.at_work("Ada");
    assert_eq!(first.ask("cat .env cache"), "PORT=1\nbuilt");
    first.sh("echo new >new.txt");
    first.exit(0);
    ada.next_run().finish(&issue);

    assert_eq!(issue.cleaned_up(), Value::Null);
    assert_eq!(fs::read_to_string(&diary).unwrap(), "up PORT=1\ndown PORT=1\n");
    assert_eq!(mine.sh("git diff --name-only main@{1} main"), "new.txt");
}

#[test]
fn a_child_starts_from_its_parents_branch_and_merges_into_it_without_a_person() {
    let world = World::start();
    let (mine, project) = world.git_project(json!({"delivery": "review"}));
    let (ada, parent, run) = project.at_work("Ada");
    let (bob, start) = (world.hire("Bob"), mine.tip("main"));
    run.sh("echo plan >plan.txt; git add .; git commit -qm Plan; echo unsaved >>notes.txt");

    let child = run.delegate(&parent, json!({"title": "A part", "assigneeAgentId": bob.id}));
    run.exit(0);
    let part = bob.next_run();
    assert_eq!(part.ask("cat plan.txt; echo part >part.txt"), "plan");
    part.finish(&child);

    child.wait_until_done();
    let again = ada.next_run();
    assert_eq!(again.ask("cat part.txt notes.txt"), "part\nfirst\nunsaved");
    again.finish(&parent);
    parent.wait_for_merger();
    assert_eq!(mine.tip("main"), start);
    parent.merge();
    parent.wait_until_done();
    assert_eq!(mine.sh("cat plan.txt part.txt"), "plan\npart");
}

#[test]
fn an_issue_that_waited_starts_from_work_that_includes_the_others() {
    in_each_case(&["none", "automatic"], |delivery| {
        let world = World::start();
        let (_, project) = world.git_project(json!({"delivery": delivery}));
        let (_, blocker, run) = project.at_work("Ada");
        let (bob, begun, early) = project.at_work("Bob");
        let (waits, cy) = (json!({"blockedByIssueIds": [blocker.id]}), world.hire("Cy"));
        project.assign_with(&cy, waits.clone());
        early.sh("echo early >early.txt");
        early.edit(&begun, waits).ok();
        early.exit(0);

        run.sh("echo result >result.txt");
        run.finish(&blocker);

        assert_eq!(cy.next_run().ask("cat result.txt"), "result");
        assert_eq!(bob.next_run().ask("cat early.txt result.txt"), "early\nresult");
    });
}

#[test]
fn a_repository_at_a_url_is_cloned_fetched_and_pushed_to() {
    let world = World::start();
    let mine = Checkout::new(&world);
    let origin = mine.publish(&world);
    let project =
        world.project_on(json!({"repoUrl": origin.url()}), json!({"delivery": "automatic"}));
    let (_, issue, run) = project.at_work("Ada");
    run.sh("echo Ada >>notes.txt");

    mine.commit("echo later >other.txt");
    mine.sh("git push -q");
    assert_eq!(project.at_work("Bob").2.ask("cat other.txt"), "later");
    run.finish(&issue);

    issue.wait_until_done();
    assert_eq!(origin.sh("git show main:notes.txt main:other.txt"), "first\nAda\nlater");
    assert_eq!(issue.worktree()["mergedCommit"], origin.tip("main"));
}

#[test]
fn a_missing_or_broken_worktree_fails_by_name_and_holds_only_its_own_issue() {
    let world = World::start();
    let (_, project) = world.git_project(json!({}));
    for (harm, problem, mend) in [
        ("rm -r \"$PWD\"", "is missing", None),
        ("mv .git link", "is broken", Some("mv link .git")),
        ("git switch -q --detach", "has a detached HEAD", Some("git switch -q -")),
    ] {
        let (ada, issue, run) = project.at_work("Ada");
        run.sh("echo saved >notes.txt; git commit -qam Work");
        run.check_back_later(&issue);
        run.exit(0);
        let tree = issue.checkout();
        tree.sh(harm);

        issue.comment("Go on.");

        let held = issue.wait_for_path("held");
        let named = format!("{} {problem}", tree.path.display());
        held["summary"].assert_says(problem);
        last_failure(&ada).assert_says(&named);
        assert_eq!(ada.starts(), 1, "it must not run anywhere else");
        project.have_done("").1.wait_until_done();

        if let Some(mend) = mend {
            tree.sh(mend);
        }
        world.apply(&held, "lift_outage");
        assert_eq!(ada.next_run().ask("cat notes.txt"), "saved");
    }
}

#[test]
fn a_repository_that_cannot_be_used_says_why_and_works_once_mended() {
    let world = World::start();
    let provision = json!({"provisionCommand": "test ! -e jam || { echo no compiler; exit 3; }"});
    for (harm, problem, mend) in [
        ("git update-ref -d HEAD", "has no commit yet", "git commit -qm Start"),
        ("git switch -q --detach", "has a detached HEAD", "git switch -q main"),
        ("mv .git aside", "is not a git repository", "mv aside .git"),
        ("touch jam; git add jam; git commit -qm Jam", "no compiler", "git reset -q --hard @^"),
    ] {
        let (mine, project) = world.git_project(json!({"workspaceStrategy": provision}));
        mine.sh(harm);

        let (ada, issue) = project.have_done("");

        let held = issue.wait_for_path("held");
        last_failure(&ada).assert_says(problem);
        assert_eq!(ada.starts(), 0);
        let listed = || world.cli().run(&["workspace", "list"]).ok();
        json!(listed()).assert_says("(not ready)");
        mine.sh(mend);
        world.apply(&held, "lift_outage");
        issue.wait_until_done();
        assert!(!listed().contains("(not ready)"));
    }
}

#[test]
fn a_detached_head_is_no_obstacle_to_a_project_that_names_its_base() {
    let world = World::start();
    let policy = json!({"delivery": "automatic", "workspaceStrategy": {"baseRef": "main"}});
    let (mine, project) = world.git_project(policy);
    mine.sh("git switch -q --detach");

    project.have_done("echo Ada >notes.txt").1.wait_until_done();

    assert_eq!(mine.sh("git show main:notes.txt; cat notes.txt"), "Ada\nfirst");
}

#[test]
fn a_submodule_is_checked_out_and_survives_the_merge() {
    let world = World::start();
    world.configure_git("[protocol \"file\"]\nallow = always\n");
    let (library, (mine, project)) =
        (Checkout::new(&world), world.git_project(json!({"delivery": "automatic"})));
    mine.commit(&format!(
        "git -c protocol.file.allow=always submodule -q add '{}' lib",
        library.url()
    ));

    let (_, issue) = project.have_done("cp lib/other.txt copied.txt");

    assert_eq!(issue.cleaned_up(), Value::Null);
    assert_eq!(mine.sh("cat copied.txt; git status --short"), "other");
    assert_eq!(mine.tip("main:lib"), library.tip("main"));
}

#[test]
fn a_branch_that_is_already_the_users_is_not_taken_over() {
    let world = World::start();
    let (mine, project) = world.git_project(json!({"delivery": "automatic"}));
    let taken = "ACM-1-fix-the-notes";
    mine.sh(&format!("git branch {taken}"));
    let before = mine.tip(taken);

    let (_, issue) = project.have_done("echo Ada >notes.txt");

    assert_eq!(issue.cleaned_up(), Value::Null);
    assert_eq!(issue.branch(), format!("{taken}-2"));
    assert_eq!((mine.tip(taken), mine.show("main", "notes.txt")), (before, "Ada".to_owned()));
}
