//! Export and import, from the command line and with real files.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::harness::*;

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Plays every agent of the starter companies, with the commands that their instructions name.
const TEAM: &str = r#"
cat >/dev/null
exec 3>&1 >&2
case $(bulldog issue show --json | sed -n 's/^  "title": "\(.*\)",$/\1/p') in
Build) echo hello >greeting.txt; bulldog issue done Built ;;
Review) test -f greeting.txt && bulldog issue done Fine ;;
Research) echo Facts | bulldog issue document notes --write - && bulldog issue done Found ;;
"Add a greeting")
    if test -f greeting.txt; then bulldog issue done Checked; else
        bulldog issue delegate --to ada Build
        bulldog issue delegate --to reviewer Review --after SOF-2
    fi ;;
"Weekly briefing")
    if notes=$(bulldog issue document RES-2 notes); then
        echo "In short: $notes" | bulldog issue document briefing --write - && bulldog issue done Written
    else bulldog issue delegate --to researcher Research; fi ;;
esac
echo '{"type":"result","subtype":"success","result":"Done.","session_id":"s"}' >&3
"#;

#[test]
fn each_starter_company_goes_from_import_to_a_finished_task() {
    let claude = StandIn::new("claude", TEAM);
    let world = World::with(&[&claude.setting()]);
    let checkout = Checkout::new(&world);
    let cli = world.cli().within(&checkout.path);

    let team = repository("examples/software-team");
    let report = cli.run(&["import", text(&team), "--folder", ".", "--start"]).ok();
    assert!(!report.contains("Left out") && !report.contains("Paused"), "{report}");
    cli.run(&["task", "Add a greeting", "--watch"]).ok();
    cli.run(&["merge", "SOF-1"]).ok();
    assert_eq!(checkout.sh("cat greeting.txt").trim(), "hello");

    let report = cli.run(&["import", text(&repository("examples/research-desk")), "--start"]).ok();
    assert!(
        report.contains("trigger") && report.contains("budget: $") && !report.contains("Left out"),
        "{report}"
    );
    cli.run(&["routine", "run", "Weekly briefing", "--var", "topic=kites", "--company", "RES"])
        .ok();
    cli.run(&["issue", "watch", "RES-1"]).ok();
    assert!(world.board.get("/issues/RES-1")["description"].text().contains("on kites"));
    assert_eq!(cli.run(&["issue", "document", "RES-1", "briefing"]).ok().trim(), "In short: Facts");
}

#[test]
fn no_secret_leaves_and_what_lacks_one_stays_paused() {
    let world = World::start();
    let secret = world.post("/secrets", json!({"name": "Mail", "value": "hush-bound"}));
    let env = json!({"MAIL": {"type": "secret_ref", "secretId": secret["id"]}, "GH_TOKEN": "hush-plain", "REGION": "north"});
    world.hire_with("Ada", json!({"adapterConfig": {"env": env}}));
    let remote = json!({"url": "https://agent.test/", "signingSecret": "hush-sign", "headers": {"X-Who": "hush-header"}});
    world.post("/agents", json!({"name": "Far", "adapterType": "http", "adapterConfig": remote}));
    world.post("/routines", json!({"title": "Hook", "triggers": [{"kind": "webhook"}]}));
    world.file("Notes").comment("The password is hush-bound.");
    let (cli, folder) = (world.cli(), world.scratch().path().join("acme"));

    let said = cli.run(&["export", text(&folder)]).ok();

    for key in ["MAIL", "GH_TOKEN", "signingSecret", "headers.X-Who"] {
        assert!(said.contains(&format!("{key} stays behind")), "{said}");
    }
    let files = WalkDir::new(&folder).into_iter().flatten().filter(|it| it.file_type().is_file());
    let all: String = files.map(|it| fs::read_to_string(it.path()).unwrap()).collect();
    assert!(
        all.contains("north") && all.contains("The password is") && !all.contains("hush"),
        "{all}"
    );
    assert!(cli.run(&["export", text(&folder)]).failed().contains("is not empty"));

    let values = world.scratch().path().join("values.env");
    fs::write(&values, "MAIL=new-mail\nGH_TOKEN=new-token\n").unwrap();
    let import = ["import", text(&folder), "--name", "Copy", "--start", "--secrets", text(&values)];
    let preview = cli.run(&[&import[..], &["--preview"]].concat()).ok();
    assert!(
        preview.contains("url: https://agent.test/") && !preview.contains("new-mail"),
        "{preview}"
    );
    world.board.get("/companies").only();

    let report = cli.run(&import).ok();

    assert!(report.contains("it has no value for headers.X-Who, signingSecret"), "{report}");
    assert!(report.contains("its webhook is new"), "{report}");
    let copy = format!("/companies/{}", world.board.get("/companies")[1]["id"].text());
    let agents = world.board.get(&format!("{copy}/agents"));
    agents[0].assert_has(
        json!({"status": "idle", "adapterConfig": {"env": {"MAIL": {"type": "secret_ref"}}}}),
    );
    agents[1].assert_has(json!({"name": "Far", "status": "paused"}));

    std::os::unix::fs::symlink(&values, folder.join("agents/ada/notes.md")).unwrap();
    assert!(cli.run(&import).failed().contains("agents/ada/notes.md: is a link"));
}

#[test]
fn in_a_copy_a_conversation_has_ended_and_a_review_starts_again() {
    let world = World::start();
    let ada = world.hire_script("Ada", "bulldog issue done Done");
    let bob = world.hire_script("Bob", "bulldog issue comment Hello");
    let cli = |args: &[&str]| world.cli().run(args).ok();
    cli(&["ask", "bob", "Hello?"]);
    bob.act("pause");
    let stage = json!({"type": "review", "participants": [{"type": "agent", "agentId": bob.id}]});
    let fields = json!({"assigneeAgentId": ada.id, "executionPolicy": {"stages": [stage]}});
    world.file_with("Fix it", fields).ended(0);
    let folder = world.scratch().folder("package");

    cli(&["export", text(&folder)]);
    cli(&["import", text(&folder), "--name", "Copy", "--start"]);

    world.board.get("/issues/COP-1").assert_has(json!({"status": "done"}));
    wait_until("the review to be asked for again", || {
        world.board.get("/issues/COP-2")["executionState"]["status"] == "pending"
    });
}

#[test]
fn paperclips_export_arrives_paused_and_only_an_owner_moves_packages() {
    let world = World::start();
    let sample = repository("conformance/samples/paperclip-export");

    let report = world.cli().run(&["import", text(&sample), "--into", "Acme"]).ok();

    for line in [
        "tools/sync_catalogue.py",
        "bulldog secret set CATALOGUE_TOKEN --agent fennel",
        "bulldog agent resume tansy",
    ] {
        assert!(report.contains(line), "{line}: {report}");
    }
    assert!(!report.contains("Left out"), "{report}");
    assert!(world.get("/agents").items().iter().all(|agent| agent["status"] == "paused"));
    world.get("/routines").only().assert_has(json!({"status": "paused"}));
    world.board.get("/issues/ACM-3").assert_has(json!({"status": "blocked"}));
    world.let_dispatch_pass();
    assert_eq!(
        world
            .board
            .get("/issues/ACM-1/runs")
            .items()
            .iter()
            .filter(|it| it["status"] != "queued")
            .count(),
        0
    );

    let ceo = world.hire_with("Chief", json!({"role": "ceo"})).key();
    let source = json!({"files": {"COMPANY.md": "---\nname: New\n---\n"}});
    let at = |route| format!("{}/{route}", world.path);
    for (api, path, body) in [
        (&ceo, at("export"), json!({})),
        (&ceo, at("imports/apply"), json!({})),
        (&ceo, "/companies/import".to_owned(), json!({"target": {"mode": "new_company"}})),
        (&world.board, at("imports/apply"), json!({"collisionStrategy": "replace"})),
    ] {
        assert_eq!(
            api.send("POST", &path, merged(json!({"source": source}), body)).status,
            403,
            "{path}"
        );
    }
    let script = json!({"source": {"files": {
        "COMPANY.md": "---\nname: New\n---\n", "agents/bo/AGENTS.md": "---\nname: Bo\n---\n",
        ".paperclip.yaml": "agents: {bo: {adapter: {type: process, config: {command: ls}}}}",
    }}});
    world.board.post(&at("imports/preview"), script.clone()).assert_has(json!({"errors": []}));
    world.board.send("POST", &at("imports/apply"), script).refused(403, "owner_only");
    // These routes name their company in the body, where the table of callers does not look.
    let (owner, other) = (world.admit(&world, "Owen", "owner").api, world.found("Globex"));
    for path in ["/companies/import", "/companies/import/preview"] {
        let import = |target| owner.send("POST", path, json!({"source": source, "target": target}));
        import(json!({"mode": "new_company"})).refused(403, "operator_only");
        import(json!({"mode": "existing_company", "companyId": other.id}))
            .refused(404, "not_found");
    }
}
