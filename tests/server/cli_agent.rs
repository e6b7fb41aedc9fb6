//! The commands that the briefing tells an agent to run, from inside its run.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::harness::*;

const WOKEN: &str = "end your turn; you will be woken";

#[test]
fn done_takes_a_list_as_its_text_and_the_runs_own_issue_as_its_subject() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");

    assert!(run.ask("bulldog issue done --mesage").contains("no such option"));
    run.ask("echo 'From stdin' | bulldog issue comment -");
    run.ask("bulldog issue done '- one\n- two'");
    run.exit(0).assert_has(json!({"verdict": "completed"}));
    assert_eq!(issue.comments(), ["From stdin\n", "- one\n- two"]);
}

#[test]
fn done_prints_a_persons_unread_comment_and_refuses_once() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    issue.comment("Use tabs, please.");

    let refused = run.ask("bulldog issue done Finished; echo exit $?");
    assert!(refused.contains("> Use tabs, please.") && refused.ends_with("exit 1"), "{refused}");
    issue.read().assert_has(json!({"status": "in_progress"}));

    assert_eq!(run.ask("bulldog issue done Finished"), "ACM-1 is done.");
}

#[test]
fn delegated_parts_run_in_order_and_then_wake_the_parent() {
    let world = World::start();
    world.hire_script("Bo", "echo $PAPERCLIP_TASK_ID >>\"$DESK/order\"; bulldog issue done");
    let (ada, issue, run) = world.at_work("Ada");
    world.cli().run(&["agent", "pause", "bo"]).ok();

    let answer = run.ask("bulldog issue delegate --to BO First --description 'All of it'");
    assert!(answer.starts_with("ACM-2 ") && answer.contains(WOKEN), "{answer}");
    run.ask("bulldog issue delegate --to bo Second --after acm-2");
    run.exit(0);
    issue.wait_for_path("waiting");
    let second = world.board.get("/issues/ACM-3");
    second.assert_has(json!({"parentId": issue.id, "blockedBy": [{"identifier": "ACM-2"}]}));

    world.cli().run(&["agent", "resume", "bo"]).ok();
    assert_eq!(ada.next_run().reasons(), ["issue_children_completed"]);
}

#[test]
fn a_question_goes_to_a_person_whose_answer_wakes_the_agent() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");

    assert!(run.ask("bulldog issue block 'Which database?'").contains(WOKEN));
    run.exit(0);
    issue.wait_for_path("with_person");
    assert!(world.cli().run(&["inbox"]).ok().contains("Which database?"));

    world.cli().run(&["issue", "comment", "acm-1", "SQLite"]).ok();
    let woken = ada.next_run();
    assert_eq!(woken.comments(), ["SQLite"]);
    assert!(woken.ask("bulldog issue wait 1h").contains(WOKEN));
}

#[test]
fn waiting_on_an_issue_or_a_time_is_recorded() {
    let world = World::start();
    let other = world.file("The schema");
    for (name, command, kind) in [
        ("Ada", format!("block --on {}", other.key), "waiting"),
        ("Bo", "wait 30m 'Look at CI'".to_owned(), "scheduled"),
    ] {
        let (_, issue, run) = world.at_work(name);
        let answer = run.ask(&format!("bulldog issue {command}"));
        assert!(answer.contains(WOKEN), "{answer}");
        run.exit(0).assert_has(json!({"verdict": "waiting"}));
        issue.wait_for_path(kind);
    }
}

#[test]
fn a_colleague_whose_name_looks_like_a_key_can_be_handed_the_issue() {
    let world = World::start();
    let colleague = world.hire("GPT 5");
    let (_, issue, run) = world.at_work("Ada");

    run.ask("bulldog issue assign gpt-5 'You know this code'");
    issue.read().assert_has(json!({"assigneeAgentId": colleague.id}));
    assert_eq!(issue.comments(), ["You know this code"]);
}

#[test]
fn an_agent_reads_its_work_and_its_documents() {
    let world = World::start();
    world.file("Somebody else's");
    let (_, issue, run) = world.at_work("Ada");
    issue.comment("A note");

    let mine = run.ask("bulldog issue list --mine");
    assert!(mine.contains("Ada's task") && !mine.contains("Somebody"), "{mine}");
    assert!(run.ask("bulldog issue show").contains("Ada's task"));
    assert!(run.ask("bulldog issue comments ACM-2").contains("> A note"));
    run.ask("bulldog issue document plan --write Draft; bulldog issue document plan --write Final");
    assert_eq!(run.ask("bulldog issue document ACM-2 plan"), "Final");
}

#[test]
fn a_key_is_never_traded_for_the_board_token() {
    let world = World::start();
    let key = world.hire("Ada").act("keys");
    for key in [key["token"].text(), "", "wrong"] {
        let said = world.cli().env("PAPERCLIP_API_KEY", key).run(&["pause", "--all"]).failed();
        assert!(said.contains("hint: "), "{said}");
    }
    world.get("").assert_has(json!({"status": "active"}));
}

#[test]
fn a_proxy_in_the_environment_is_not_used() {
    let world = World::start();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());

    world.cli().env("http_proxy", &url).env("ALL_PROXY", &url).run(&["status"]).ok();
    assert!(proxy.accept().is_err());
}

/// A way to the server that loses the first reply which says that something was created.
fn lossy_relay(server: String) -> (String, Arc<AtomicBool>) {
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", relay.local_addr().unwrap());
    let lost = Arc::new(AtomicBool::new(false));
    let has_lost = lost.clone();
    thread::spawn(move || {
        for mut client in relay.incoming().flatten() {
            let mut server = TcpStream::connect(&server).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Both)));
            let mut bytes = [0; 4096];
            while let Ok(size @ 1..) = server.read(&mut bytes) {
                if bytes.starts_with(b"HTTP/1.1 201") && !lost.swap(true, Ordering::SeqCst) {
                    break;
                }
                client.write_all(&bytes[..size]).unwrap();
            }
            let _ = client.shutdown(Shutdown::Both);
        }
    });
    (url, has_lost)
}

#[test]
fn a_write_whose_reply_is_lost_is_sent_again_and_takes_effect_once() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let (relay, lost) = lossy_relay(world.server.address.clone());

    let answer = run.ask(&format!("PAPERCLIP_API_URL={relay} bulldog issue comment Once"));
    assert!(lost.load(Ordering::SeqCst) && answer.ends_with("Commented on ACM-1."), "{answer}");
    assert_eq!(issue.comments(), ["Once"]);
}
