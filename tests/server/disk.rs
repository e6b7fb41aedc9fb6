//! What keeps the disk from filling, and what happens when it does.

use std::process::Stdio;
use std::{fs, path::PathBuf};

use crate::harness::*;

#[test]
fn old_logs_events_and_keys_expire_and_costs_remain() {
    let world = World::with(&["--keep-logs=1s", "--keep-events=1s", "--keep-keys=1s"]);
    let ada = world.hire_stand_in("Ada");
    let (issue, run) = (world.assign("Work", &ada), ada.next_run());
    let keyed = world.board.with_header("Idempotency-Key", "once");
    let file =
        || keyed.post(&format!("{}/issues", world.path), json!({"title": "Again"}))["id"].take();
    let first = file();
    run.sh("echo a live log is kept");
    wait_until("the key to expire", || file() != first);
    assert_eq!(run.log("stdout"), "a live log is kept\n");
    run.edit(&issue, json!({"status": "done"})).ok();
    run.replay("success");
    let spent = run.exit(0)["usageJson"].take();

    wait_until("the log to go", || !world.server.home.join("runs").join(&run.id).exists());
    wait_until("the history to go", || issue.times("issue.created") == 0);

    assert!(spent["costUsd"].as_f64() > Some(0.0), "{spent}");
    run.read().assert_has(json!({"logExpired": true, "usageJson": spent}));
    assert_eq!(run.log("stdout"), "");
}

#[test]
fn a_background_servers_log_is_set_aside_when_it_is_large() {
    let world = World::start();
    world.server.stop();
    let [log, aside] = ["server.log", "server.log.1"].map(|name| world.server.home.join(name));
    fs::File::create(&log).unwrap().set_len(17 << 20).unwrap();

    world.server.start();

    wait_until("the log to be emptied", || log.metadata().unwrap().len() == 0);
    assert_eq!(aside.metadata().unwrap().len(), 17 << 20);
}

/// The sandbox's program gives the server a small disk of its own.
#[test]
fn a_full_disk_in_a_sandbox_refuses_writes_clearly_and_recovers() {
    let scratch = Scratch::new();
    let server = Server::prepare(scratch.path(), &[Server::SQLITE]);
    let (home, program) = (server.home.to_str().unwrap(), env!("CARGO_BIN_EXE_bulldog"));
    let mut small = server.cli.running(pinned("bubblewrap").join("bwrap")).command(&[
        "--die-with-parent",
        "--dev-bind",
        "/",
        "/",
        "--size",
        "16000000",
        "--tmpfs",
        home,
        program,
        "serve",
    ]);
    let mut sandbox = small.stderr(Stdio::null()).spawn().unwrap();
    let inside: PathBuf = wait_for("the server to listen", || {
        let homes = Process::under(scratch.path())
            .into_iter()
            .map(|it| format!("/proc/{}/root{home}", it.pid));
        homes.map(PathBuf::from).find(|home| home.join("server.json").exists())
    });
    let token = fs::read_to_string(inside.join("board-token")).unwrap();
    let board = Api::new(&format!("http://{}", server.address)).with_token(token.trim());
    let company =
        format!("/companies/{}", board.post("/companies", json!({"name": "Acme"}))["id"].text());
    let issues = format!("{company}/issues");
    let file = || {
        board.send("POST", &issues, json!({"title": "Big", "description": "word ".repeat(20_000)}))
    };
    let first = file().ok();

    fs::write(inside.join("ballast"), vec![0; 16_000_000]).unwrap_err();

    let mut replies = std::iter::repeat_with(file).take(200).enumerate();
    let (accepted, refusal) = replies.find(|(_, reply)| !reply.is_ok()).unwrap();
    refusal.refused(507, "storage_full");
    let upload = board.upload(
        &format!("{issues}/{}/attachments", first["id"].text()),
        "a",
        &"x".repeat(99_999),
    );
    upload.refused(507, "storage_full");
    assert_eq!(board.get_all(&issues).items().len(), 1 + accepted);
    // Another server's backup, onto the full disk.
    let elsewhere = Server::prepare(&scratch.folder("other"), &[Server::SQLITE]);
    elsewhere.start();
    let onto_it =
        ["backup", "--backup-dir", &format!("{}/backups", inside.display())].map(str::to_owned);
    let onto_it = onto_it.each_ref().map(String::as_str);
    elsewhere.cli.run(&onto_it).failed();
    assert_eq!(fs::read_dir(inside.join("backups")).unwrap().count(), 0);

    fs::remove_file(inside.join("ballast")).unwrap();

    file().ok();
    assert_eq!(board.get_all(&issues).items().len(), 2 + accepted);
    board.get("/audit").assert_has(json!({"findings": []}));
    for name in ["bulldog.db", "bulldog.db-wal"] {
        fs::copy(inside.join(name), scratch.path().join(name)).unwrap();
    }
    let copy = rusqlite::Connection::open(scratch.path().join("bulldog.db")).unwrap();
    assert_eq!(
        copy.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
        "ok"
    );
    board.post("/shutdown", json!({}));
    assert!(sandbox.wait().unwrap().success());
}
