//! Backups, restores and upgrades.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, process::Command, thread};

use crate::harness::*;

fn listed(cli: &Cli) -> Value {
    serde_json::from_str(&cli.run(&["backup", "--list", "--json"]).ok()).unwrap()
}

const FORMAT: &str = "SELECT CAST(MAX(version) AS BIGINT) FROM refinery_schema_history";

#[test]
fn a_backup_under_load_restores_whole_and_says_that_the_key_is_missing() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    run.sh("echo before the backup");
    let attachments = format!("{}{}/attachments", world.path, issue.path);
    let file = world.board.upload(&attachments, "notes.txt", "Some notes").ok();
    world.post("/secrets", json!({"name": "deploy", "value": "made up"}));
    let (is_over, filed_before) = (AtomicBool::new(false), world.file("Trim the bridle"));

    let taken: Value = thread::scope(|scope| {
        scope.spawn(|| {
            for _ in (0..2_000).take_while(|_| !is_over.load(Ordering::SeqCst)) {
                world.file("Meanwhile");
                world.board.upload(&attachments, "more.txt", "More").ok();
            }
        });
        let said = world.cli().run(&["backup", "--json"]);
        is_over.store(true, Ordering::SeqCst);
        serde_json::from_str(&said.ok()).unwrap()
    });

    taken.assert_has(json!({"attachmentsElsewhere": 0}));
    // A damaged attachment is counted, and keeps nothing else from being saved.
    let spoilt = world.board.upload(&attachments, "spoilt.txt", "Whole").ok();
    fs::write(world.server.home.join("attachments").join(spoilt["id"].text()), "Torn").unwrap();
    json!(world.cli().run(&["backup"]).ok()).assert_says("and not 1 damaged");
    let (scratch, backup) = (Scratch::new(), taken["path"].text());
    let heir = Server::prepare(scratch.path(), &[]);
    let restored = heir.cli.run(&["restore", backup]);
    json!(restored.stderr).assert_says("master key is missing");
    restored.ok();
    json!(heir.cli.run(&["restore", backup]).failed()).assert_says("already has a company");
    fs::copy(world.server.home.join("secrets.key"), heir.home.join("secrets.key")).unwrap();
    // Its agent's script is the first world's, and must not be started from here.
    heir.tamper("UPDATE companies SET max_concurrent_runs = 0");
    heir.start();
    let board = heir.board();
    assert_eq!(
        board.get(&format!("{}/issues?q=bridle", world.path)).each("id"),
        [&*filed_before.id]
    );
    assert_eq!(board.get(&format!("/attachments/{}/content", file["id"].text())), "Some notes");
    board.get(&format!("{}/log", run.path))["content"].assert_says("before the backup");
    wait_until("the copy's run to end", || board.get(&run.path)["status"] == "interrupted");
    board.get("/audit").assert_has(json!({"findings": []}));
    assert!(run.process().is_alive() && !heir.log().contains("master key"));
    wait_until("the issue's node to be found gone", || {
        heir.count("SELECT COUNT(*) FROM stays WHERE node = 'former-home' AND away = 1") == 1
    });
    world.server.stop();
    json!(world.cli().run(&["restore", backup]).failed()).assert_says("still has 1 live run");
    world.server.start();

    fs::write(Path::new(backup).join("records.db"), "torn").unwrap();
    json!(heir.cli.run(&["restore", backup, "--home", "empty"]).failed()).assert_says("is damaged");
}

#[test]
fn a_scheduled_backup_that_hangs_or_fails_is_reported_and_stops_no_later_one() {
    let world = World::start();
    let issue = world.file("Keep this");
    let file = world
        .board
        .upload(&format!("{}{}/attachments", world.path, issue.path), "a.txt", "Mine")
        .ok();
    let stored = world.server.home.join("attachments").join(file["id"].text());
    let schedule = |timeout: &str| {
        let settings =
            format!("backup-every = '2s'\nbackup-keep = 1\nbackup-timeout = '{timeout}'");
        fs::write(world.server.home.join("bulldog.toml"), settings).unwrap();
        world.server.stop();
        world.server.start();
    };
    let logged = |words| wait_until(words, || world.server.log().contains(words));

    // Reading a FIFO never ends, as on a disk that has hung.
    fs::remove_file(&stored).unwrap();
    assert!(Command::new("mkfifo").arg(&stored).status().unwrap().success());
    schedule("2s");
    logged("a scheduled backup failed: it was ended after 2s");
    json!(world.cli().run(&["doctor"]).stdout).assert_says("it was ended after 2s");
    fs::remove_file(&stored).unwrap();
    fs::create_dir(&stored).unwrap();
    schedule("1h");
    logged("a scheduled backup failed: cannot back up");
    assert_eq!(listed(world.cli()), json!([]));

    fs::remove_dir(&stored).unwrap();
    let newest = || listed(world.cli()).each("path").pop().map(|it| PathBuf::from(it.text()));
    let first = wait_for("a good backup", newest);
    wait_until("a later one to replace it", || !first.exists());
    assert!(!world.server.home.join("backup-failed").exists());
    world
        .board
        .page("/metrics")
        .ok()
        .assert_says("bulldog_scheduled_backups_total{outcome=\"failed\"}");
}

/// Takes its database back to format 2.
fn outdate(server: &Server) {
    let triggers = ["issues", "issue_paths", "spend"].map(|table| {
        ["insert", "update", "delete"]
            .map(|event| format!("DROP TRIGGER {table}_{event};"))
            .concat()
    });
    server.tamper(&match server.database() {
        Some(_) => "DROP FUNCTION count_statuses, count_paths, add_up_spend CASCADE".to_owned(),
        None => triggers.concat() + "DROP VIEW sum_spend_change",
    });
    server.tamper(
        "DROP TABLE sum_statuses; DROP TABLE sum_paths; DROP TABLE sum_spend;
         DROP TABLE IF EXISTS search_recent;
         DROP INDEX startable_runs; ALTER TABLE runs DROP COLUMN parked;
         DELETE FROM refinery_schema_history WHERE version > 2",
    );
}

#[test]
fn an_upgrade_backs_up_first_is_all_or_nothing_and_leaves_agents_running() {
    let world = World::start();
    let ((_, issue, run), server) = (world.at_work("Ada"), &world.server);
    server.stop();
    outdate(server);

    // The migration meets an index of that name when it is halfway.
    server.tamper("CREATE INDEX sum_spend_by_agent ON labels (name)");
    json!(server.cli.run(&["serve"]).failed())
        .assert_says("already exists")
        .assert_says("nothing was changed");
    assert_eq!(server.count(FORMAT), 2);
    listed(&server.cli).only().assert_has(json!({"occasion": "upgrade", "format": 2}));
    server.tamper("DROP INDEX sum_spend_by_agent");
    if let Some(database) = server.database() {
        let mut blocker = database.connect();
        blocker.batch_execute("BEGIN; LOCK issues IN EXCLUSIVE MODE").unwrap();
        server.launch();
        let stuck = "SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";
        wait_until("the migration to be halfway", || server.count(stuck) == 1);
        server.kill();
        drop(blocker);
        assert_eq!(server.count(FORMAT), 2);
    }

    server.start();

    assert_eq!(server.count(FORMAT), i64::from(bulldog_control::FORMAT));
    run.finish(&issue).assert_has(json!({"status": "succeeded"}));
    let (scratch, old) = (Scratch::new(), listed(&server.cli)[0]["path"].take());
    Server::prepare(scratch.path(), &[]).cli.run(&["restore", old.text()]).ok();
}

#[test]
fn an_old_binary_refuses_newer_data_and_changes_nothing() {
    let world = World::start();
    let server = &world.server;
    server.tamper(
        "INSERT INTO refinery_schema_history VALUES (999, 'later', '2030-01-01T00:00:00Z', '1')",
    );
    match server.database() {
        // Another node has upgraded the data under it.
        Some(_) => assert!(!server.exited().success()),
        None => server.stop(),
    }
    let renewed = || server.count("SELECT MAX(renewed_at) FROM nodes");
    let before = renewed();

    for command in ["serve", "backup"] {
        json!(server.cli.run(&[command]).failed()).assert_says("format 999, from a newer Bulldog");
    }

    assert_eq!((renewed(), listed(&server.cli)), (before, json!([])));
    server.tamper("DELETE FROM refinery_schema_history WHERE version = 999");
}
