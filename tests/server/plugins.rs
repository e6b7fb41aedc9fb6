//! Plugins, their conformance kit, and the events file through which a script reports as they do.

use std::fs;
use std::os::unix::fs::symlink;

use crate::harness::*;

const RESULT: &str = r#"echo '{"type": "result"}'"#;
const TEXT: &str = r#"echo '{"type": "text", "text": "At work"}'"#;
/// Waits for a stop in the kit's long task, and otherwise goes on.
const HEED_STOP: &str = "case $start in *sleep*) read -r stop; exit; esac";

/// A plugin that reads its start, and then follows this shell script. Gives its folder.
fn plugin(scratch: &Scratch, name: &str, level: &str, script: &str) -> String {
    let folder = scratch.folder(name);
    let manifest = json!({
        "protocol": 1, "name": name, "version": "1", "level": level, "command": "run",
        "settings": {"properties": {"tone": {"type": "string", "default": "dry"}}},
    });
    let as_notepad_saves = format!("\u{feff}{manifest:#}").replace('\n', "\r\n");
    fs::write(folder.join("bulldog-plugin.json"), as_notepad_saves).unwrap();
    fs::write(folder.join("script"), script).unwrap();
    symlink(repository("tests/server/harness/plugin.sh"), folder.join("run")).unwrap();
    folder.to_str().unwrap().to_owned()
}

/// Adds such a plugin, hires it, and gives it an issue.
fn set_to_work(world: &World, name: &str, script: &str, settings: Value) -> Issue {
    let folder = plugin(world.scratch(), name, "reports_status", script);
    world.cli().run(&["adapter", "add", &folder]).ok();
    let settings = merged(json!({"plugin": name, "graceSec": 1}), settings);
    let agent = json!({"name": name, "adapterType": "plugin", "adapterConfig": settings});
    world.file_with("Work", json!({"assigneeAgentId": world.post("/agents", agent)["id"]}))
}

fn first_run(issue: &Issue) -> Value {
    let ended = |run: &Value| run["finishedAt"].is_string();
    wait_for("a run to end", || issue.get("/runs").items().last().cloned().filter(ended))
}

#[test]
fn a_plugin_is_added_used_and_removed() {
    let world = World::start();
    let script = format!(r#"printf '%s' "$start" >"${{0%/*}}/start"; ({FINISH}) >&2; {RESULT}"#);

    let issue = set_to_work(&world, "echo", &script, json!({}));

    first_run(&issue)
        .assert_has(json!({"status": "succeeded", "runtime": {"level": "reports_status"}}));
    let start = fs::read(world.scratch().path().join("echo/start")).unwrap();
    let start: Value = serde_json::from_slice(&start).unwrap();
    start.assert_has(
        json!({"type": "start", "protocol": 1, "session": null, "settings": {"tone": "dry"}}),
    );
    start["briefing"].assert_says(&issue.key);
    let adapter = |args: &[&str]| world.cli().run(&[&["adapter"], args].concat());
    json!(adapter(&["list"]).ok()).assert_says("claude_local").assert_says("echo/run");
    json!(adapter(&["remove", "echo"]).failed()).assert_says("has agents");
    let agent = issue.read()["assigneeAgentId"].take();
    world.board.post(&format!("/agents/{}/terminate", agent.text()), json!({}));
    adapter(&["remove", "echo"]).ok();
    assert!(!adapter(&["list"]).ok().contains("echo"));
    json!(adapter(&["add", "."]).failed()).assert_says("bulldog-plugin.json");
}

#[test]
fn a_plugin_that_crashes_hangs_or_prints_rubbish_fails_only_its_own_run() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    let (_, other, bystander) = world.at_work("Ada");
    let cases = [
        ("crasher", "echo Oops >&2; exit 3", 0, "crash", "code 3: Oops"),
        ("quitter", "exit 0", 0, "crash", "no result"),
        ("sleeper", "trap '' TERM; sleep 600", 1, "timeout", "silent"),
        ("babbler", &*format!("echo Hello; {RESULT}; sleep 600"), 0, "crash", "in `Hello`"),
        ("scribbler", r"printf '\377\0\033[2J\n'; sleep 600", 0, "crash", "not an event"),
    ];

    let issues = cases.map(|(name, script, silence, ..)| {
        set_to_work(&world, name, script, json!({"silenceSec": silence}))
    });

    for (issue, (.., kind, words)) in issues.iter().zip(cases) {
        first_run(issue).assert_has(json!({"failureKind": kind}))["error"].assert_says(words);
    }
    assert_eq!(world.get("/outages"), json!([]));
    bystander.finish(&other).assert_has(json!({"status": "succeeded"}));
}

/// The exit code, and the checks that did not pass.
fn examine(scratch: &Scratch, folder: &str, options: &[&str]) -> (Option<i32>, Vec<Value>) {
    let args = [&["adapter", "test", folder, "--json"], options].concat();
    let finished = Cli::new(scratch.path()).run(&args);
    let checks: Value = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
    wait_until("the plugin to be gone", || Process::under(scratch.path()).is_empty());
    (finished.code, checks.items().iter().filter(|it| it["status"] != "pass").cloned().collect())
}

#[test]
fn the_example_passes_the_kit_with_no_server() {
    let (scratch, model) = (Scratch::new(), MockModel::start());
    model.will(json!([{"say": "Yes."}, {"shell": "sleep 600"}]));
    let url = format!("baseUrl={}/v1", model.url);
    let example = repository("examples/plugin");

    let found = examine(&scratch, example.to_str().unwrap(), &["--set", &url, "--set", "model=7"]);

    assert_eq!(found, (Some(0), vec![]));
}

#[test]
fn the_kit_names_what_is_wrong_with_a_broken_plugin() {
    let session = r#"echo '{"type": "session", "id": "any"}'"#;
    let deaf = "case $start in *sleep*) sleep 600; esac";
    let cases = [
        ("crasher", "exit 3".to_owned(), "", "start"),
        ("sleeper", format!("{TEXT}; {HEED_STOP}; sleep 600"), "--timeout=1s", "report"),
        ("quitter", format!("{TEXT}; {HEED_STOP}"), "", "report"),
        ("boaster", format!("{TEXT}; {HEED_STOP}; {RESULT}"), "", "report"),
        ("pretender", format!("{session}; {HEED_STOP}; {RESULT}"), "", "resume"),
        ("deaf", format!("{TEXT}; {deaf}; {RESULT}"), "--grace=2s", "stop"),
        ("babbler", format!("echo Hello; {TEXT}; {HEED_STOP}; {RESULT}"), "", "output"),
        ("stutterer", format!("{TEXT}; {HEED_STOP}; {RESULT}; {RESULT}"), "", "output"),
    ];
    together(cases.len(), |nth| {
        let (scratch, (name, script, option, check)) = (Scratch::new(), &cases[nth]);
        let level = if *name == "boaster" { "instrumented" } else { "reports_status" };
        let options: Vec<_> = option.split_whitespace().collect();

        let (code, faults) = examine(&scratch, &plugin(&scratch, name, level, script), &options);

        let named = faults.iter().any(|it| it["name"] == *check && it["status"] == "fail");
        assert!(code == Some(1) && named, "{name}: {faults:#?}");
    });
}

#[test]
fn a_script_that_writes_events_is_instrumented_and_its_secrets_are_masked() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let (_, other, plain) = world.at_work("Bob");
    let token = run.api.token.clone().unwrap();
    let usage = json!({"type": "usage", "inputTokens": 7, "raw": {"key": token}});

    run.emit(&[
        json!({"type": "tool_call", "id": "1", "tool": "sh", "input": {"command": "env"}}),
        json!({"type": "tool_result", "id": "1", "output": token}),
        json!({"type": "no_such_event", "key": token}),
        usage.clone(),
        usage,
    ]);

    wait_until("its usage to show while it runs", || run.read()["usageJson"]["inputTokens"] == 7);
    run.emit(&[json!({"type": "result", "message": format!("Done with {token}")})]);
    let ended = run.finish(&issue);
    ended.assert_has(
        json!({"finalMessage": "Done with ***REDACTED***", "runtime": {"level": "instrumented"}}),
    );
    let entries = world.board.get(&format!("{}/transcript", run.path))["entries"].take();
    assert_eq!(entries.each("kind"), ["tool_call", "tool_result", "notice", "usage"]);
    assert!(!format!("{entries}{ended}").contains(&token));
    plain
        .finish(&other)
        .assert_has(json!({"usageJson": null, "runtime": {"level": "reports_status"}}));
}

#[test]
fn a_scripts_events_outlast_a_killed_server_and_a_cancel() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let usage = |tokens| json!({"type": "usage", "outputTokens": tokens});

    world.server.kill();
    run.emit(&[json!({"type": "session", "id": "first"}), usage(5)]);
    world.server.start();
    run.sh(&format!("last_words() {{\n{}exit\n}}; trap last_words TERM", emit(&[usage(9)])));
    let command = run.spawn("sleep 600");
    run.cancel();

    run.ended().assert_has(json!({"status": "cancelled", "usageJson": {"outputTokens": 9}}));
    assert!(command.is_gone());
    world.cli().run(&["resume", &issue.key]).ok();
    assert_eq!(ada.next_run().ask("echo $BULLDOG_SESSION_ID"), "first");
}
