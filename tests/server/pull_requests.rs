//! The pull request policy, against a real bare `origin` and a stand-in for `gh`.

use std::fs;

use crate::harness::*;

const URL: &str = "https://forge.example/pull/1";

fn calls(gh: &StandIn, verb: &str) -> Value {
    let all = fs::read_to_string(gh.file("calls")).unwrap();
    all.lines().filter(|call| call.starts_with(&format!("pr {verb} "))).collect()
}

fn pull_request(status: &str) -> Value {
    json!([{"type": "pull_request", "url": URL, "status": status}])
}

#[test]
fn one_pull_request_is_opened_recorded_kept_up_to_date_and_merged_on_a_persons_word() {
    let gh = StandIn::gh();
    let world = World::with(&[&gh.setting()]);
    let (mine, project) = world.git_project(json!({"delivery": "pull_request"}));
    let (origin, before) = (mine.publish(&world), mine.tip("main"));

    let (_, issue) = project.have_done("echo Ada >>notes.txt");

    issue.wait_for_merger()["impediment"].assert_says(URL);
    issue.get("/work-products").assert_has(pull_request("ready_for_review"));
    let branch = issue.branch();
    assert_eq!(origin.show(&branch, "notes.txt"), "first\nAda");

    issue.post("/review", json!({"body": "Once more."}));
    issue.wait_for_merger();
    assert_eq!(origin.show(&branch, "notes.txt"), "first\nAda\nAda");
    calls(&gh, "create").only().assert_says(&format!("--head {branch} --base main"));
    assert_eq!((calls(&gh, "merge"), &origin.tip("main")), (json!([]), &before));

    issue.merge();
    issue.wait_until_done();
    issue.get("/work-products").assert_has(pull_request("merged"));
    assert_eq!(origin.show("main", "notes.txt"), "first\nAda\nAda");
    assert_eq!(mine.tip("main"), before);
}

#[test]
fn delivery_waits_for_a_sign_in_and_notices_a_merge_on_the_forge() {
    let gh = StandIn::gh();
    fs::write(gh.file("signed-out"), "").unwrap();
    let world = World::with(&[&gh.setting(), "BULLDOG_RETRY_BASE=100ms"]);
    let (mine, project) = world.git_project(json!({"delivery": "pull_request"}));
    let origin = mine.publish(&world);
    let (ada, issue) = project.have_done("echo Ada >>notes.txt");
    issue.wait_for_merger()["impediment"].assert_says("gh auth login");

    fs::remove_file(gh.file("signed-out")).unwrap();
    wait_until("the pull request", || issue.worktree()["pullRequestUrl"] == URL);
    origin.sh(&format!("git update-ref refs/heads/main {}", issue.branch()));

    assert_eq!(issue.cleaned_up(), Value::Null);
    issue.wait_until_done();
    issue.get("/work-products").assert_has(pull_request("merged"));
    assert_eq!((calls(&gh, "merge"), ada.starts()), (json!([]), 1));
}
