//! The server starts with no set-up, or says plainly why it cannot.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use crate::harness::*;

#[test]
fn a_first_start_needs_no_set_up_and_agents_get_an_address_that_works() {
    let world = World::with(&["--listen=127.0.0.1:0", "LC_ALL=tr_TR.ISO-8859-9", "TZ=Nowhere/Odd"]);
    let ada = world.hire_script("Ada", "bulldog issue done 'İşte böyle.'");

    let issue = world.assign("Çalışıyor mu?", &ada);

    issue.wait_until_done();
    assert_eq!(issue.comments(), ["İşte böyle."]);
    let token = world.server.home.join("board-token").metadata().unwrap();
    assert_eq!(token.permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_start_after_a_hard_kill_needs_no_repair() {
    let world = World::start();
    let issue = world.file("Still here");

    world.crash_and_restart();

    world.get("/issues").only().assert_has(json!({"id": issue.id}));
}

#[test]
fn a_taken_port_is_a_clear_error() {
    let scratch = Scratch::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();

    let serve = ["serve", "--home", "home", "--listen", &address];
    let complaint = json!(Cli::new(scratch.path()).run(&serve).failed());

    complaint.assert_says(&address).assert_says("in use").assert_says("--listen");
}

#[test]
fn a_second_server_on_the_same_home_exits_and_names_the_first() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let first = world.server.announcement().unwrap();

    for address in [world.server.address.as_str(), "127.0.0.1:0"] {
        let complaint = json!(world.cli().run(&["serve", "--listen", address]).failed());
        complaint.assert_says(&first["pid"].to_string()).assert_says(first["url"].text());
    }

    assert_eq!(world.server.announcement(), Some(first));
    run.finish(&issue).assert_has(json!({"status": "succeeded", "survived": null}));
}
