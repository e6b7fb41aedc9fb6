//! An issue keeps to the node that has its work.

use super::node_of;
use crate::harness::*;

const COMMIT: &str = "git add -A && git -c user.name=Ada -c user.email=ada@example.test commit -qm";

#[test]
fn an_issue_leaves_its_node_only_with_what_is_pushed_or_on_a_persons_word() {
    let mut cluster = Cluster::start(Postgres::start(), &[], &[]);
    cluster.add(&[]);
    let origin = Checkout::new(&cluster).publish(&cluster);
    let node = |verb, name| json!(cluster.cli().run(&["node", verb, name]).ok());
    node("drain", "a");
    let (ada, issue, run) =
        cluster.project_on(json!({"repoUrl": origin.url()}), json!({})).at_work("Ada");
    let turn = |run: Run, script: &str| {
        run.sh(script);
        run.check_back_later(&issue);
        run.exit(0);
    };
    let woken_on = |want: &str| {
        let run = ada.next_run();
        assert_eq!(node_of(&run), want);
        run
    };
    node("resume", "a");
    turn(run, &format!("echo one >one.txt && {COMMIT} One"));
    issue.get("/diff")["patch"].assert_says("+one");

    node("drain", "b").assert_says("1 open issue");
    cluster.get("/activity")[0].assert_has(json!({"action": "company.node_changed"}));
    issue.comment("Go on.");
    issue.wait_for_path("held")["summary"]
        .assert_says("unpushed work on the node b, which is drained until `bulldog node resume b`");
    cluster.get("/attention").only()["summary"].assert_says(&issue.key);
    node("resume", "b");
    turn(woken_on("b"), "git push -q origin HEAD");

    node("drain", "b");
    issue.comment("Go on elsewhere.");
    let run = woken_on("a");
    assert_eq!(run.ask("cat one.txt").trim(), "one");
    run.briefing().assert_says("moved from the node b to a").assert_says("its pushed branch");
    turn(run, "echo two >two.txt");

    node("resume", "b");
    node("drain", "a");
    issue.comment("And back.");
    cluster.apply(&issue.wait_for_path("held"), "move");
    let run = woken_on("b");
    assert_eq!(run.ask("cat one.txt; ls two.txt 2>/dev/null").trim(), "one");
    json!(issue.comments()).assert_says("Left behind on a: whatever was not pushed from");
    run.finish(&issue);
    issue.wait_until_done();
}

#[test]
fn merges_from_two_nodes_each_land_once_and_a_folder_keeps_its_issues() {
    let mut cluster = Cluster::start(Postgres::start(), &["--node-runs=1"], &[]);
    cluster.add(&[]);
    let origin = Checkout::new(&cluster).publish(&cluster);
    let project =
        cluster.project_on(json!({"repoUrl": origin.url()}), json!({"delivery": "automatic"}));
    let at_work = ["Ada", "Bob"].map(|name| project.at_work(name));
    assert_ne!(node_of(&at_work[0].2), node_of(&at_work[1].2));

    for (_, issue, run) in &at_work {
        run.sh(&format!("echo mine >{}.txt", issue.key));
        run.finish(issue);
    }

    for (_, issue, _) in &at_work {
        issue.wait_until_done();
        assert_eq!(origin.show("main", &format!("{}.txt", issue.key)), "mine");
        issue.jobs("merge").only();
        issue.cleaned_up();
    }

    let (_, in_folder) = cluster.git_project(json!({}));
    let (cy, first, run) = in_folder.at_work("Cy");
    let (own, second) = (node_of(&run), in_folder.assign(&cy));
    cluster.let_dispatch_pass();
    second.next_path()["summary"].assert_says("the node's limit is 1 run");
    cluster.cli().run(&["node", "drain", &own]).ok();
    run.finish(&first);
    second.wait_for_path("held")["summary"].assert_says("its project's folder on the node");
}
