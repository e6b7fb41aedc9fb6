//! One cause that holds many issues is one notice, and mending it restarts them all.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::harness::*;

/// One failure would escalate, so these tests also show that an outage costs no attempt.
fn unforgiving_world() -> World {
    World::with(&["BULLDOG_IDLE_RUNS=1"])
}

fn ten_issues(world: &World, fields: impl Fn(usize) -> Value) -> Vec<Issue> {
    (0..10).map(|n| world.file_with("Work", fields(n))).collect()
}

/// Waits until all are held, checks that none was tried twice, and gives their one row.
#[track_caller]
fn held_together(world: &World, issues: &[Issue]) -> Value {
    issues.iter().for_each(|issue| _ = issue.wait_for_path("held"));
    world.let_dispatch_pass();
    let statuses = world.get("/heartbeat-runs").each("status");
    assert!(statuses.iter().filter(|status| *status == "failed").count() <= issues.len());
    let row = json!({"workHeld": issues.len(), "responsible": {"type": "user"}});
    world.get("/attention").only().assert_has(row).clone()
}

#[track_caller]
fn all_finish(world: &World, issues: &[Issue]) {
    issues.iter().for_each(Issue::wait_until_done);
    assert_eq!((world.get("/attention"), world.get("/outages")), (json!([]), json!([])));
}

#[test]
fn a_missing_command_holds_the_agents_work_until_its_settings_are_mended() {
    let world = unforgiving_world();
    let ada = world.hire_script("Ada", FINISH);
    let command = ada.read()["adapterConfig"]["command"].take();
    ada.edit(json!({"adapterConfig": {"command": "no-such-program"}}));
    let issues = ten_issues(&world, |_| json!({"assigneeAgentId": ada.id}));

    held_together(&world, &issues)["summary"].assert_says("no-such-program");

    ada.edit(json!({"adapterConfig": {"command": command}}));
    all_finish(&world, &issues);
}

#[test]
fn the_test_of_an_agent_warns_of_an_outage_that_no_check_foresees() {
    let world = unforgiving_world();
    let folder = world.scratch().folder("bin");
    let script = folder.join("work");
    fs::write(&script, "#!/no/such/shell\n").unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let (ada, _) = (world.hire("Ada"), world.hire("Bob"));
    ada.edit(json!({"adapterConfig": {"command": script}}));
    world.assign("Work", &ada).wait_for_path("held");

    let test = |name| world.cli().run(&["agent", "test", name]).ok();

    json!(test("ada")).assert_says("warn  outage").assert_says("#! line").assert_says("--outage");
    assert!(!test("bob").contains("warn"));
}

#[test]
fn a_missing_directory_is_never_replaced_by_another() {
    in_each_case(&["the agent's", "the project's"], |whose| {
        let world = unforgiving_world();
        let folder = world.scratch().folder("site");
        let ada = world.hire_script("Ada", FINISH);
        let project = (whose == "the project's").then(|| world.project("Site", &folder));
        if project.is_none() {
            ada.edit(json!({"adapterConfig": {"cwd": folder}}));
        }
        fs::remove_dir(&folder).unwrap();
        let issues =
            ten_issues(&world, |_| json!({"assigneeAgentId": ada.id, "projectId": project}));

        let row = held_together(&world, &issues);

        let subject = if project.is_some() { "project Site has" } else { "Ada cannot" };
        row["summary"].assert_says(subject).assert_says(folder.to_str().unwrap());
        assert_eq!(ada.starts(), 0);
        world.scratch().folder("site");
        world.apply(&row, "lift_outage");
        all_finish(&world, &issues);
    });
}

#[test]
fn an_expired_login_holds_every_agent_on_that_account_and_no_other() {
    let world = unforgiving_world();
    let agents = ["Ada", "Bob"].map(|name| world.hire_stand_in(name));
    agents.iter().for_each(|it| it.follow(&format!("{}; exit 1", transcript("auth-failure"))));
    let issues = ten_issues(&world, |n| json!({"assigneeAgentId": agents[n % 2].id}));

    let row = held_together(&world, &issues);

    row["summary"].assert_says("sign");
    let working = format!("{FINISH} >&2; {}", transcript("success"));
    let own_key = json!({"env": {"ANTHROPIC_API_KEY": "sk-ant-made-up"}});
    let cy =
        world.hire_with("Cy", json!({"adapterType": "claude_local", "adapterConfig": own_key}));
    cy.follow(&working);
    world.assign("Unaffected", &cy).wait_until_done();

    agents.iter().for_each(|agent| agent.follow(&working));
    world.apply(&row, "lift_outage");
    all_finish(&world, &issues);
}

#[test]
fn a_spent_quota_waits_for_its_reset_and_then_goes_on_by_itself() {
    let world = unforgiving_world();
    let ada = world.hire_stand_in("Ada");
    let issue = world.assign("Write a note", &ada);
    let run = ada.next_run();
    let reset = jiff::Timestamp::now().as_second() + 3;

    let retimed = format!(r#"sed -E 's/"resetsAt":[0-9]+/"resetsAt":{reset}/'"#);
    run.sh(&format!("{} | {retimed}", transcript("quota")));

    run.exit(1).assert_has(json!({"failureKind": "quota", "errorCode": "provider_quota"}));
    assert!(ada.next_run().read()["startedAt"].time().as_second() >= reset);
    assert_eq!(issue.times("issue.escalated"), 0);
}
