//! The base moves only forward, once for each issue, to verified work, and never over the user's.

use crate::harness::*;

fn delivered(delivery: &str) -> Value {
    json!({"delivery": delivery})
}

#[test]
fn work_stays_in_review_until_a_person_has_read_it_and_merged_it() {
    let world = World::start();
    let (mine, project) = world.git_project(json!({"delivery": "review", "verifyCommand": "true"}));
    let (ada, issue, first) = project.at_work("Ada");
    first.sh("echo secnod >>notes.txt; git mv other.txt renamed.txt");
    issue.get("/diff")["patch"].assert_says("+secnod");
    first.finish(&issue);

    issue.wait_for_merger().assert_has(json!({"stage": "await_review", "impediment": null}));
    issue.get("/diff").assert_has(json!({
        "from": mine.tip("main"),
        "files": [{"path": "notes.txt", "additions": 1}, {"path": "renamed.txt", "oldPath": "other.txt"}],
    }));
    let typo = json!({"path": "notes.txt", "line": 2, "body": "A typo."});
    issue.post("/review", json!({"body": "Nearly.", "comments": [typo]}));

    let second = ada.next_run();
    second.briefing().assert_says("Nearly.").assert_says("notes.txt:2").assert_says("A typo.");
    second.sh("sed -i s/secnod/second/ notes.txt");
    second.finish(&issue);
    issue.wait_for_merger();
    assert_eq!(mine.reflog().len(), 1);

    together(3, |_| world.board.send("POST", &format!("{}/merge", issue.path), json!({})));
    assert_eq!(issue.cleaned_up(), Value::Null);
    issue.wait_until_done();
    let commit = mine.tip("main");
    issue.worktree().assert_has(json!({"mergedCommit": commit, "verifiedCommit": commit}));
    assert_eq!(mine.sh("cat notes.txt; git status --short"), "first\nsecond");
    assert_eq!(mine.reflog().len(), 2);
}

#[test]
fn an_issue_that_changed_nothing_is_done_without_a_review() {
    let world = World::start();
    let (mine, project) = world.git_project(delivered("review"));

    project.have_done("cat notes.txt").1.wait_until_done();

    assert_eq!(mine.reflog().len(), 1);
}

#[test]
fn a_conflict_goes_back_to_the_agent_until_it_is_resolved() {
    let world = World::start();
    let (mine, project) = world.git_project(delivered("automatic"));
    let (ada, issue, first) = project.at_work("Ada");
    first.sh("echo Ada >notes.txt");
    let my_commit = mine.commit("echo mine >notes.txt");
    let before = mine.state();

    first.finish(&issue);

    let careless = ada.next_run();
    careless.briefing().assert_says("conflicts with main in notes.txt");
    assert_eq!(careless.ask("grep -c '^<<<<<<<' notes.txt"), "1");
    careless.finish(&issue);
    let careful = ada.next_run();
    assert_eq!(mine.state(), before);
    careful.sh("echo mine and Ada >notes.txt");
    careful.finish(&issue);

    issue.wait_until_done();
    assert_eq!(mine.sh("cat notes.txt"), "mine and Ada");
    mine.sh(&format!("git merge-base --is-ancestor {my_commit} main"));
}

#[test]
fn work_that_passes_alone_but_not_with_the_newer_base_is_not_merged() {
    let world = World::start();
    let policy = json!({"delivery": "review", "verifyCommand": "cat $(cat notes.txt)"});
    let (mine, project) = world.git_project(policy);
    let (ada, issue, run) = project.at_work("Ada");
    run.sh("echo other.txt >notes.txt");
    run.finish(&issue);
    issue.wait_for_merger();
    let my_commit = mine.commit("git rm -q other.txt");

    issue.merge();

    ada.next_run().briefing().assert_says("other.txt: No such file");
    assert_eq!(mine.tip("main"), my_commit);
}

#[test]
fn a_commit_that_the_user_makes_during_a_merge_is_taken_in_and_verified_too() {
    let world = World::start();
    let (mine, project) = world.git_project(delivered("review"));
    let (_, issue) = project.have_done("echo Ada >notes.txt");
    issue.wait_for_merger();
    let pause = Pause::new(&world);
    project.set_policy(json!({"delivery": "review", "verifyCommand": pause.script()}));
    issue.merge();
    pause.reached();

    mine.commit("echo mine >other.txt");
    pause.release();

    issue.wait_until_done();
    assert_eq!(mine.sh("cat notes.txt other.txt"), "Ada\nmine");
    assert_eq!(issue.worktree()["verifiedCommit"], mine.tip("main"));
}

#[test]
fn uncommitted_work_in_the_way_is_named_and_the_merge_goes_on_once_it_is_cleared() {
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    for (in_the_way, file, clear) in [
        ("echo mine >notes.txt", "notes.txt", "git checkout -q notes.txt"),
        ("echo mine >'new file'", "new file", "rm 'new file'"),
    ] {
        let (mine, project) = world.git_project(delivered("automatic"));
        mine.sh(&format!("git config merge.autoStash true; {in_the_way}"));
        let before = mine.state();

        let (ada, issue) = project.have_done("echo Ada | tee notes.txt >'new file'");

        issue.wait_for_merger()["impediment"].assert_says(file);
        assert_eq!((mine.state(), mine.sh(&format!("cat '{file}'"))), (before, "mine".to_owned()));
        mine.sh(clear);
        issue.wait_until_done();
        assert_eq!((mine.sh("cat notes.txt 'new file'"), ada.starts()), ("Ada\nAda".to_owned(), 1));
    }
}

#[test]
fn uncommitted_work_that_is_not_in_the_way_survives_the_merge() {
    let world = World::start();
    let (mine, project) = world.git_project(delivered("automatic"));
    mine.sh("echo staged >other.txt; git add other.txt; echo edited >>other.txt; echo new >draft");
    let unsaved = "git status --short; git diff; git diff --cached; cat draft";
    let before = mine.sh(unsaved);

    project.have_done("echo Ada >notes.txt").1.wait_until_done();

    assert_eq!((mine.sh("cat notes.txt"), mine.sh(unsaved)), ("Ada".to_owned(), before));
}

#[test]
fn a_base_that_the_user_has_left_is_advanced_without_touching_the_checkout() {
    let world = World::start();
    let (mine, project) = world.git_project(delivered("automatic"));
    let (_, issue, run) = project.at_work("Ada");
    mine.sh("git switch -qc experiment; echo mine >notes.txt");
    let before = mine.state();

    run.sh("echo Ada >notes.txt");
    run.finish(&issue);

    issue.wait_until_done();
    assert_eq!((mine.show("main", "notes.txt"), mine.state()), ("Ada".to_owned(), before));
}

const REAL_GIT: &str = "PATH=/usr/bin:/bin git \"$@\"";

/// A git that pauses before or after the call that has this argument.
fn pausing_git(when: &str, argument: &str, pause: &Pause) -> String {
    let pause = format!("case \" $* \" in *' {argument} '*) {};; esac", pause.script());
    match when {
        "before" => format!("{pause}; {REAL_GIT}"),
        _ => format!("{REAL_GIT}; code=$?; {pause}; exit $code"),
    }
}

#[test]
fn a_crash_at_any_step_neither_loses_nor_repeats_a_merge() {
    in_each_case(&["server", "supervisor", "server and supervisor"], |victims| {
        let git = StandIn::new("git", REAL_GIT);
        let world = World::with(&[&git.setting(), "BULLDOG_RETRY_BASE=100ms"]);
        // The base is taken in with `--ff`, the checks call `describe`, and `--ff-only` advances it.
        for (when, step) in [
            ("before", "--ff"),
            ("after", "--ff"),
            ("after", "describe"),
            ("before", "--ff-only"),
            ("after", "--ff-only"),
        ] {
            println!("killing the {victims} {when} {step}");
            let checks = "echo junk >junk; exec git describe --always";
            let (mine, project) =
                world.git_project(json!({"delivery": "review", "verifyCommand": checks}));
            let (ada, issue) = project.have_done("echo Ada >>notes.txt");
            issue.wait_for_merger();
            mine.commit("echo mine >other.txt");
            let pause = Pause::new(&world);
            git.follow(&pausing_git(when, step, &pause));
            issue.merge();

            crash(&world, victims, &pause);

            assert_eq!(issue.cleaned_up(), Value::Null);
            issue.wait_until_done();
            let commit = mine.tip("main");
            issue.worktree().assert_has(json!({"mergedCommit": commit, "verifiedCommit": commit}));
            assert_eq!(mine.sh("cat *; git status --short"), "first\nAda\nmine");
            assert_eq!(mine.sh("git rev-list --count main"), "4");
            assert_eq!((mine.reflog().len(), ada.starts()), (3, 1));
        }
    });
}

/// Whatever is left alive goes on from the pause, while the server is down if that was killed.
fn crash(world: &World, victims: &str, pause: &Pause) {
    let supervisor = pause.reached().parent();
    if victims.contains("server") {
        world.server.kill();
    }
    if victims.contains("supervisor") {
        supervisor.kill();
    }
    pause.release();
    wait_until("the supervisor to end", || !supervisor.is_alive());
    if victims.contains("server") {
        world.server.start();
    }
}

#[test]
fn five_agents_change_one_repository_at_once_and_the_base_never_breaks() {
    let world = World::start();
    let (mine, project) =
        world.git_project(json!({"delivery": "automatic", "verifyCommand": "sh build"}));
    let start = mine.commit(
        "mkdir src; echo 'echo crew:' >src/crew
         echo 'for part in src/*; do sh -e $part || exit; done' >build",
    );
    let resolve = "git rev-parse MERGE_HEAD && echo 'echo crew: Ada Bob' >src/crew";
    let crew = [
        ("Ada", "echo 'echo crew: Ada' >src/crew", resolve),
        ("Bob", "echo 'echo crew: Bob' >src/crew", resolve),
        ("Cy", "echo 'ehco Cy' >src/cy", "sed -i s/ehco/echo/ src/cy"),
        ("Di", "echo 'echo Di' >src/di; git add .; git commit -qm Di", "exit 1"),
        ("Ed", "echo 'echo Ed' >src/ed", "exit 1"),
    ];

    let workers = together(crew.len(), |n| project.at_work(crew[n].0));
    together(crew.len(), |n| {
        let ((_, work, if_sent_back), (agent, issue, run)) = (crew[n], &workers[n]);
        agent.follow(&format!("{if_sent_back} && {{ {FINISH}; }}"));
        run.sh(work);
        run.finish(issue);
    });

    workers.iter().for_each(|(_, issue, _)| issue.wait_until_done());
    assert_eq!(mine.sh("sh build; git status --short"), "crew: Ada Bob\nCy\nDi\nEd");
    let runs: Vec<_> = workers.iter().map(|(agent, ..)| agent.starts()).collect();
    assert_eq!((runs[0] + runs[1], &runs[2..]), (3, &[2, 1, 1][..]));
    let merges: Vec<_> = mine.reflog().into_iter().take_while(|it| *it != start).collect();
    assert_eq!(merges.len(), 5);
    for commit in merges {
        mine.sh(&format!("git switch -q --detach {commit}; sh build"));
    }
}
