//! Limits on time that are short enough to be waited out.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use super::*;

fn seconds(what: &str) -> Duration {
    Duration::from_secs(stated(what) as u64)
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn a_stream_that_is_not_read_is_closed() {
    let world = World::start();
    let (_, _, run) = world.at_work("Ada");
    let address = world.board.url.strip_prefix("http://").unwrap();
    let token = world.server.board_token();
    let url = format!("ws://{address}/api{}/events/ws?token={token}", world.path);
    let socket = Wire::open(&world.board, "").0.into_inner();
    let (mut stream, _) = tungstenite::client(&url, socket).unwrap();
    let began = Instant::now();

    run.sh("yes \"$(printf %01000d 0)\" | head -c 30M");

    wait_until("the stream to close", || stream.send("Still there?".into()).is_err());
    assert!(began.elapsed() >= seconds("A live event left unread"));
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn a_test_gives_up_on_an_agent_that_does_not_answer() {
    let world = World::start();
    let (mute, patience) =
        (world.scratch().path().join("mute"), seconds("An answer to `agent test`"));
    std::fs::write(&mute, "#!/bin/sh\nexec sleep 100\n").unwrap();
    std::fs::set_permissions(&mute, std::fs::Permissions::from_mode(0o755)).unwrap();

    in_each_case(&["codex_local", "acp"], |adapter| {
        let fields =
            json!({"name": adapter, "adapterType": adapter, "adapterConfig": {"command": mute}});
        let agent = world.post("/agents", fields)["id"].take();
        let began = Instant::now();

        let said = world.cli().run(&["agent", "test", agent.text()]).stdout;

        json!(said).assert_says(&format!("within {}", patience.as_secs()));
        assert!(began.elapsed() >= patience);
    });
}
