//! A secret reaches the runs that it is bound to, and nothing else.

use std::fs;

use crate::harness::*;

const VALUE: &str = "made-up-value-one";
const NEXT_VALUE: &str = "made-up-value-two";
const MASK: &str = "***REDACTED***";

/// Gives its id.
#[track_caller]
fn store(company: &Company, name: &str, value: &str) -> String {
    company.post("/secrets", json!({"name": name, "value": value}))["id"].text().to_owned()
}

fn reference(secret: &str) -> Value {
    json!({"type": "secret_ref", "secretId": secret})
}

/// An agent's settings, with the secret in `$KEY`.
fn bound_to(secret: &str) -> Value {
    json!({"adapterConfig": {"env": {"KEY": reference(secret)}}})
}

/// What a new run of the agent finds in `$KEY`.
#[track_caller]
fn key_of(agent: &Agent) -> String {
    agent.wake().ok();
    let run = agent.next_run();
    let value = run.ask("echo \"$KEY\"");
    run.exit(0);
    value
}

#[test]
fn a_printed_secret_or_token_is_in_nothing_that_is_stored_streamed_or_read() {
    let world = World::start();
    let ada = world.hire_with("Ada", bound_to(&store(&world, "Weather", VALUE)));
    let mut stream = EventStream::open(&world.board, &world.id).unwrap();
    let (issue, run) = (world.assign("Forecast", &ada), ada.next_run());
    let token = run.ask("echo $PAPERCLIP_API_KEY");

    for variable in ["KEY", "PAPERCLIP_API_KEY"] {
        run.sh(&format!("printf '<%s' \"${{{variable}:0:9}}\""));
        // Output on the other stream shows that the supervisor has been reading meanwhile.
        run.sh(&format!("echo \"{variable} is ${variable}.\" >&2"));
        wait_until("the line", || run.log("stderr").contains(&format!("{variable} is {MASK}.")));
        run.sh(&format!("printf '%s>' \"${{{variable}:9}}\""));
    }
    let arguments: String =
        Process::under(world.scratch().path()).iter().map(Process::command_line).collect();
    run.finish(&issue);

    assert_eq!(run.log("stdout"), format!("<{MASK}>").repeat(2));
    let peer = world.hire("Bob").key();
    let of_run =
        ["", "/log", "/events", "/transcript", "/briefing"].map(|it| run.path.clone() + it);
    let others = [ada.path.clone(), format!("{}/activity", world.path)];
    let mut seen = arguments + &json!(stream.read_through("succeeded")).to_string();
    for path in of_run.iter().chain(&others) {
        seen += &format!("{}{}", world.board.get(path), peer.send("GET", path, json!(null)).body);
    }
    for words in [VALUE, &token] {
        assert!(!seen.contains(words), "{words} is in {seen}");
        world.assert_never_stored(words);
    }
}

#[test]
fn a_secret_that_an_agent_writes_into_its_work_is_masked() {
    let world = World::start();
    let ada = world.hire_with("Ada", bound_to(&store(&world, "Weather", VALUE)));
    let (issue, run) = (world.assign("Forecast", &ada), ada.next_run());
    let text = format!("It is {VALUE}.");

    run.comment(&issue, &text).ok();
    let document =
        json!({"format": "markdown", "title": text, "body": text, "changeSummary": text});
    run.api.send("PUT", &format!("{}/documents/notes", issue.path), document).ok();
    run.edit(&issue, json!({"title": text, "description": text})).ok();
    run.sh("bulldog issue done \"It is $KEY.\"");
    run.exit(0);

    assert_eq!(issue.comments(), vec![format!("It is {MASK}."); 2]);
    world.assert_never_stored(VALUE);
}

#[test]
fn no_refusal_or_replay_gives_a_value_away() {
    let world = World::start();
    let secrets = format!("{}/secrets", world.path);
    let once = world.board.with_header("Idempotency-Key", "first");
    let create = |name, value| once.send("POST", &secrets, json!({"name": name, "value": value}));
    let path = format!("/secrets/{}", create("Pin", "4711").ok()["id"].text());

    // Were a wrong guess refused here, what is stored would tell right from wrong as well.
    assert_eq!(create("Pin", "0815").header("Bulldog-Replayed"), Some("true"));
    create("Another", "4711").refused(422, "idempotency_key_reused");
    for (method, path, value) in [
        ("POST", secrets.clone(), json!(47_114_711)),
        ("POST", format!("{path}/rotate"), json!(47_114_711)),
        ("POST", format!("{path}/rotate"), json!("47114711\0")),
        ("PATCH", path.clone(), json!("47114711")),
    ] {
        let reply = world.board.send(method, &path, json!({"name": "New", "value": value}));
        let refusal = reply.refused(400, "invalid_field");
        refusal["details"][0].assert_has(json!({"path": ["value"]}));
        assert!(!refusal.to_string().contains("4711"), "{refusal}");
    }
    world.get("/secrets").only().assert_has(json!({"name": "Pin", "latestVersion": 1}));
}

#[test]
fn an_agent_can_neither_manage_secrets_nor_bind_one() {
    let world = World::start();
    let secret = store(&world, "Weather", VALUE);
    let ceo = world.hire_with("Ada", json!({"role": "ceo"}));
    let (key, project) = (ceo.key(), world.project("Site", &ceo.desk));

    for (method, path, body) in [
        ("GET", format!("{}/secrets", world.path), json!(null)),
        ("GET", format!("/secrets/{secret}"), json!(null)),
        ("DELETE", format!("/secrets/{secret}"), json!(null)),
        ("POST", format!("/secrets/{secret}/rotate"), json!({"value": NEXT_VALUE})),
        ("POST", "/secrets/rotate-master-key".to_owned(), json!({})),
        ("PATCH", ceo.path.clone(), bound_to(&secret)),
        ("PATCH", format!("/projects/{project}"), json!({"env": {"KEY": reference(&secret)}})),
    ] {
        key.send(method, &path, body).refused(403, "board_only");
    }
}

#[test]
fn a_run_gets_its_projects_secrets_under_its_own_and_each_use_is_logged() {
    let world = World::start();
    let secret = store(&world, "Weather", VALUE);
    let pinned = merged(reference(&secret), json!({"version": 1}));
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"env": {"OWN": pinned}}}));
    let project = world.project("Site", &ada.desk);
    let env = json!({"OWN": "the project's", "SHARED": reference(&secret)});
    world.board.patch(&format!("/projects/{project}"), json!({"env": env}));
    world.board.post(&format!("/secrets/{secret}/rotate"), json!({"value": NEXT_VALUE}));

    world.file_with("Forecast", json!({"assigneeAgentId": ada.id, "projectId": project}));
    let run = ada.next_run();

    assert_eq!(run.ask("echo $OWN $SHARED"), format!("{VALUE} {NEXT_VALUE}"));
    let uses = json!([{"variable": "OWN", "version": 1}, {"variable": "SHARED", "version": 2}]);
    run.read()["kit"]["secrets"].assert_has(uses);
    let used = |variable| json!({"action": "secret.used", "details": {"runId": run.id, "variable": variable}});
    let written = ["secret.rotated", "secret.created"].map(|action| json!({"action": action}));
    let history = json!([used("SHARED"), used("OWN"), written[0], written[1]]);
    world.get(&format!("/activity?entityId={secret}")).assert_has(history);
    world.board.get(&format!("/secrets/{secret}"))["usedBy"].assert_has(json!([
        {"type": "agent", "id": ada.id, "variable": "OWN"},
        {"type": "project", "id": project, "variable": "SHARED"},
    ]));
    let unborn = json!({"env": {"OWN": merged(pinned, json!({"version": 3}))}});
    let reply = world.board.send("PATCH", &ada.path, json!({"adapterConfig": unborn}));
    reply.refused(422, "unknown_reference");
}

#[test]
fn a_deleted_secret_holds_the_work_under_one_notice_until_another_is_bound() {
    in_each_case(&["the agent's", "the project's"], |whose| {
        let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
        let ada = world.hire_script("Ada", &format!("echo $KEY >>\"$DESK/keys\"\n{FINISH}"));
        let project = world.project("Site", &ada.desk);
        let bind = |secret: &str| match whose {
            "the agent's" => ada.edit(bound_to(secret)),
            _ => {
                let env = json!({"env": {"KEY": reference(secret)}});
                world.board.patch(&format!("/projects/{project}"), env)
            }
        };
        let secret = store(&world, "Weather", VALUE);
        bind(&secret);
        world.board.send("DELETE", &format!("/secrets/{secret}"), json!(null)).ok();
        let fields = json!({"assigneeAgentId": ada.id, "projectId": project});
        let issues: Vec<_> = (0..10).map(|_| world.file_with("Work", fields.clone())).collect();

        issues.iter().for_each(|issue| _ = issue.wait_for_path("held"));
        world.let_dispatch_pass();

        let notice = world.get("/attention").only().clone();
        notice.assert_has(json!({"workHeld": 10}))["summary"].assert_says("KEY has been deleted");
        let runs = ada.runs();
        let failed: Value =
            runs.items().iter().filter(|it| it["status"] == "failed").cloned().collect();
        failed.only().assert_has(json!({"errorCode": "configuration_incomplete"}));
        assert_eq!(ada.starts(), 0);

        bind(&store(&world, "Weather", NEXT_VALUE));
        issues.iter().for_each(Issue::wait_until_done);
        assert_eq!(ada.lines("keys"), [NEXT_VALUE; 10]);
        assert_eq!(world.get("/attention"), json!([]));
    });
}

#[test]
fn rotating_the_key_file_keeps_every_version_in_every_company_and_forgets_the_old_key() {
    let world = World::start();
    let (secret, other) = (store(&world, "Weather", VALUE), world.found("Globex"));
    world.board.post(&format!("/secrets/{secret}/rotate"), json!({"value": NEXT_VALUE}));
    let first = json!({"adapterConfig": {"env": {"KEY": {"version": 1}}}});
    let ada = world.hire_with("Ada", merged(bound_to(&secret), first));
    let bob = other.hire_with("Bob", bound_to(&store(&other, "Tides", "made-up-elsewhere")));
    let keys = || fs::read_to_string(world.server.home.join("secrets.key")).unwrap();
    let old_key = keys();

    let rotated = world.board.post("/secrets/rotate-master-key", json!({}));
    world.crash_and_restart();

    assert_eq!((rotated, keys().lines().count()), (json!({"resealed": 3}), 1));
    world.assert_never_stored(old_key.trim());
    assert_eq!([key_of(&ada), key_of(&bob)], [VALUE, "made-up-elsewhere"]);
}

#[test]
fn a_key_from_the_environment_is_rotated_by_giving_the_new_one_first() {
    let (old, new) = ("a1".repeat(32), "b2".repeat(32));
    let mut world = World::with(&[&format!("BULLDOG_SECRETS_KEY={old}")]);
    let ada = world.hire_with("Ada", bound_to(&store(&world, "Weather", VALUE)));
    let restart_with = |world: &mut World, keys: &str| {
        world.server.stop();
        world.server.cli = world.cli().clone().env("BULLDOG_SECRETS_KEY", keys);
        world.server.start();
    };

    restart_with(&mut world, &format!("{new},{old}"));
    assert_eq!(world.board.post("/secrets/rotate-master-key", json!({})), json!({"resealed": 1}));
    restart_with(&mut world, &new);

    ada.wake().ok();
    let environment = ada.next_run().ask("env");
    assert!(environment.contains(VALUE) && !environment.contains(&new), "{environment}");
    assert!(!world.server.home.join("secrets.key").exists());
    [old, new].iter().for_each(|key| world.assert_never_stored(key));
}

#[test]
fn a_missing_key_fails_by_name_and_nothing_is_lost_once_it_is_back() {
    let world = World::start();
    let ada = world.hire_with("Ada", bound_to(&store(&world, "Weather", VALUE)));
    let (file, aside) = (world.server.home.join("secrets.key"), world.scratch().path().join("key"));
    fs::rename(&file, &aside).unwrap();

    let held = world.assign("Forecast", &ada).wait_for_path("held");

    held["summary"].assert_says("KEY cannot be opened").assert_says("is missing");
    let rotation = world.board.send("POST", "/secrets/rotate-master-key", json!({}));
    rotation.refused(409, "master_key_unusable")["hint"].assert_says("secrets.key");
    assert_eq!(ada.starts(), 0);
    let folders = || fs::read_dir(world.server.home.join("runs")).into_iter().flatten();
    wait_until("the unprepared run's directory to go", || folders().next().is_none());

    fs::rename(&aside, &file).unwrap();
    world.apply(&held, "lift_outage");
    assert_eq!(ada.next_run().ask("echo $KEY"), VALUE);
}

#[test]
fn a_secret_that_an_agent_writes_to_a_file_is_masked_in_the_diff() {
    let world = World::start();
    let (_checkout, project) = world.git_project(json!({}));
    let ada = world.hire_with("Ada", bound_to(&store(&world, "Weather", VALUE)));
    let issue = project.assign(&ada);
    ada.next_run().ask("echo \"key=$KEY\" > settings.txt");

    issue.get("/diff")["patch"].assert_says(&format!("+key={MASK}"));
}
