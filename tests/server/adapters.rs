//! Choosing, setting up and testing an agent's runtime, and what its runs are said to cost.

use crate::harness::*;

fn add_plugin(world: &World) {
    let properties =
        json!({"tone": {"type": "string"}, "words": {"type": "integer", "maximum": 9}});
    let manifest = json!({
        "protocol": 1, "name": "poet", "version": "1.0", "level": "reports_status",
        "settings": {"properties": properties},
    });
    world.board.post("/adapters", json!({"command": "/bin/true", "manifest": manifest}));
}

#[test]
fn every_adapter_and_plugin_says_what_it_can_know_and_be_told() {
    let world = World::start();
    add_plugin(&world);
    let agent = world.hire("Ada").key();

    let all = agent.get("/adapters");

    let named = |name: &str| all.items().iter().find(|it| it["name"] == name).unwrap();
    let url = json!({"properties": {"url": {"type": "string"}}, "required": ["url"]});
    named("HTTP").assert_has(json!({"type": "http", "level": "callable", "settingsSchema": url}));
    named("Codex").assert_has(json!({"level": "instrumented"}))["supports"].assert_says("sessions");
    let poet =
        json!({"type": "plugin", "level": "reports_status", "supports": ["skills", "sandbox"]});
    named("poet").assert_has(poet)["settingsSchema"].assert_says("tone");
    agent.send("DELETE", "/adapters/poet", json!(null)).refused(403, "board_only");
    world.board.send("DELETE", "/adapters/poet", json!(null)).ok();
    assert_eq!(agent.get("/adapters").items().len(), all.items().len() - 1);
}

#[test]
fn paperclips_settings_are_accepted_and_those_without_effect_are_named() {
    let world = World::start();
    let coding = json!({
        "command": "tool", "model": "a/b", "cwd": "/", "env": {}, "instructionsFilePath": "A.md",
        "promptTemplate": "Go", "bootstrapPromptTemplate": "Hi", "extraArgs": ["-v"],
        "timeoutSec": 0, "graceSec": 15,
    });
    let tool = |own| merged(coding.clone(), own);
    let claude = json!({"engine": "cli", "effort": "low", "chrome": false, "maxTurnsPerRun": 9, "dangerouslySkipPermissions": true});
    let codex = json!({
        "modelReasoningEffort": "low", "search": true, "fastMode": false,
        "dangerouslyBypassApprovalsAndSandbox": true, "outputInactivityTimeoutMs": 1000,
    });
    let http = json!({
        "url": "https://agent.example", "method": "PUT", "headers": {"X-Team": "a"},
        "payloadTemplate": {"a": 1}, "timeoutMs": 0,
    });
    let gateway = json!({
        "url": "wss://agent.example", "headers": {}, "authToken": "made up", "password": "made up",
        "clientId": "a", "clientMode": "b", "role": "operator", "scopes": ["operator.admin"],
        "disableDeviceAuth": false, "autoPairOnFirstConnect": true, "payloadTemplate": {},
        "timeoutSec": 120, "sessionKeyStrategy": "fixed", "sessionKey": "c",
        "paperclipApiUrl": "https://bulldog.example", "claimedApiKeyPath": "/key",
    });

    for (kind, settings, ignored) in [
        ("claude_local", tool(claude), Some("engine")),
        ("codex_local", tool(codex), Some("outputInactivityTimeoutMs")),
        ("gemini_local", tool(json!({"sandbox": false, "stateDir": "/"})), Some("stateDir")),
        ("opencode_local", tool(json!({"variant": "a", "dangerouslySkipPermissions": true})), None),
        ("pi_local", tool(json!({"thinking": "xhigh"})), None),
        ("cursor", tool(json!({"mode": "plan"})), None),
        ("http", http, None),
        ("openclaw_gateway", gateway, Some("claimedApiKeyPath")),
    ] {
        let agent = json!({"name": kind, "adapterType": kind, "adapterConfig": settings});
        let reply = world.board.send("POST", &format!("{}/agents", world.path), agent);

        let warning = ignored.map(|name| format!("unknown and ignored: adapterConfig.{name}"));
        assert_eq!(reply.header("Bulldog-Warning"), warning.as_deref(), "{reply}");
        assert!(!reply.ok().to_string().contains("made up"), "{kind} shows a credential");
    }
}

#[test]
fn a_test_names_what_is_wrong_with_each_runtime_and_starts_no_run() {
    let world = World::start();
    let ada = world.hire("Ada");
    json!(world.cli().run(&["agent", "test", "ada"]).ok()).assert_says("ok    command");

    let fallback = r#"process:{"command": "no-such-program", "cwd": "/no/such/folder"}"#;
    world.cli().run(&["agent", "edit", "ada", "--fallback", fallback]).ok();
    let test = world.cli().run(&["agent", "test", "ada"]);

    assert_eq!(test.code, Some(1));
    json!(test.stdout)
        .assert_says("Fallback 1")
        .assert_says("no-such-program")
        .assert_says("FAIL  folder");
    let draft = json!({"adapterType": "codex_local"});
    world.post("/adapters/test", draft.clone()).assert_has(json!({"status": "fail"}));
    for path in [format!("{}/test", ada.path), format!("{}/adapters/test", world.path)] {
        ada.key().send("POST", &path, draft.clone()).refused(403, "board_only");
    }
    assert_eq!((ada.starts(), ada.runs()), (0, json!([])));
}

#[test]
fn a_script_that_is_named_from_its_own_folder_is_found_by_a_run_elsewhere() {
    let world = World::start();
    let script = StandIn::new("nightly", "bulldog issue done Swept.");
    let cli = world.cli().within(script.file("sh").parent().unwrap());
    cli.run(&["agent", "create", "Nightly", "--", "./nightly"]).ok();

    let agent = world.get("/agents").only()["id"].clone();
    world.file_with("Sweep", json!({"assigneeAgentId": agent})).wait_until_done();

    let draft = json!({"adapterType": "process", "adapterConfig": {"command": "./nightly"}});
    world.post("/adapters/test", draft).assert_has(json!({"status": "warn"}));
}

#[test]
fn a_setting_that_no_run_could_use_is_named_before_the_first() {
    let world = World::with(&["PATH=/nowhere"]);
    for setting in ["method=PO ST", "signingSecret=whsec_!"] {
        let args = ["agent", "create", "Far", "--url", "https://agent.example", "--set", setting];
        json!(world.cli().run(&args).failed()).assert_says(setting.split_once('=').unwrap().0);
    }

    let settings = json!({"command": "/bin/sh", "sandbox": true});
    let tested =
        world.post("/adapters/test", json!({"adapterType": "process", "adapterConfig": settings}));
    tested.assert_has(json!({"status": "fail"})).assert_says("install bubblewrap");
}

#[test]
fn the_command_line_sets_any_adapter_up_by_its_schema() {
    let world = World::start();
    add_plugin(&world);
    let secret = world.post("/secrets", json!({"name": "gate", "value": "made up"}))["id"].take();
    let run = |line: &str| world.cli().run(&line.split(' ').collect::<Vec<_>>());
    let agent = |line: &str| run(&format!("--json agent {line}")).ok().parse::<Value>().unwrap();

    agent("add Far --url wss://agent.example --secret authToken=gate --set headers.X-One=1");
    let far = agent("edit far --set headers.X-Two=2 --set sessionKey=7");
    let settings = json!({"authToken": {"secretId": secret}, "sessionKey": "7", "headers": {"X-One": {}, "X-Two": {}}});
    far.assert_has(json!({"adapterType": "openclaw_gateway", "adapterConfig": settings}));

    agent("add Poet --adapter poet --set tone=true --set timeoutSec=5");
    let poet = agent("edit poet --set words=3 --fallback codex_local:gpt-5");
    let settings =
        json!({"plugin": "poet", "timeoutSec": 5, "settings": {"tone": "true", "words": 3}});
    let fallback = json!({"adapterType": "codex_local", "adapterConfig": {"model": "gpt-5"}});
    poet.assert_has(json!({"adapterConfig": settings, "fallbackRuntimes": [fallback]}));
    let as_a_peer = world.hire("Peer").key().get("/agents/poet");
    as_a_peer.assert_has(json!({"fallbackRuntimes": []}));

    agent("add Coder --adapter claude_local --model sonnet --set graceSec=3");
    let switched = agent("edit coder --adapter codex_local");
    assert_eq!(switched["adapterConfig"], json!({"graceSec": 3}));

    for (line, cause) in [
        ("add New --adapter codex", "codex_local"),
        ("add New --adapter http", "--url"),
        ("add New --adapter acp", "nothing to run"),
        ("add New --adapter pi_local --set thinking=hard", "xhigh"),
        ("edit poet --set words=10", "at most 9"),
        ("edit poet --set tune=dry", "tone"),
        ("edit far --env A=1", "no setting `env`"),
    ] {
        json!(run(&format!("agent {line}")).failed()).assert_says(cause);
    }
}

#[test]
fn a_cost_is_labelled_as_reported_estimated_or_unknown() {
    let world = World::start();
    let say = |line: &str| json!(world.cli().run(&line.split(' ').collect::<Vec<_>>()).ok());
    let report = |name: &str, usage: Value| {
        let event =
            merged(json!({"type": "usage", "model": "den/fox", "inputTokens": 1_000_000}), usage);
        let script = format!("echo '{event}' >>\"$BULLDOG_EVENTS_FILE\"; {FINISH}");
        let issue = world.assign(name, &world.hire_script(name, &script));
        issue.wait_until_done();
        issue
    };
    let (priced, unpriced) = (report("Ada", json!({"costUsd": 0.25})), report("Bob", json!({})));
    let basis = |issue: &Issue| issue.get("/runs").only()["usageJson"]["costBasis"].clone();
    assert_eq!([basis(&priced), basis(&unpriced)], ["reported", "unknown"]);
    say("status").assert_says("$0.25 reported and 1 run of unknown cost");

    say("price set Den/Fox --input 2 --output 8");

    assert_eq!(basis(&unpriced), "estimated");
    say(&format!("run show {}", unpriced.key))
        .assert_says("$2.00 estimated")
        .assert_says("instrumented");
    say("status").assert_says("$0.25 reported, $2.00 estimated");
    say("price list").assert_says("den/fox");
    say("price remove den/fox");
    assert!(!world.get("/prices").each("model").contains(&json!("den/fox")));
    let price = json!({"input": 0, "cachedInput": 0, "output": 0});
    let agent = world.hire("Cy").key();
    agent.send("PUT", &format!("{}/prices/fox", world.path), price).refused(403, "board_only");
}
