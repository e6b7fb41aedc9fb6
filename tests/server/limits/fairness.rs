//! A client that stalls, or an agent that floods, keeps nobody else waiting.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use bulldog_control::{OutputFrame, Signals};
use bulldog_model::id::{AgentId, CompanyId, RunId};
use bulldog_model::spool::{LogLine, Stream};
use bulldog_model::time::Timestamp;
use tokio::sync::broadcast::error::TryRecvError::Lagged;

use super::*;

const COMMENT: &str = r#"{"body": "Sorry for the wait."}"#;

/// A person reads and writes, another agent finishes an issue, and a viewer sees it happen.
fn assert_others_are_served(world: &World) {
    let mut viewer = EventStream::open(&world.board, &world.id).unwrap();
    let issue = world.assign("Carry on", &world.hire_script("Bystander", FINISH));
    issue.wait_until_done();
    viewer.read_through(&issue.key);
    assert!(world.anonymous().page("/readyz").is_ok());
}

/// Sends the head of a comment. The server answers 100 when it starts to read the body.
fn announce_comment(api: &Api, issue: &Issue) -> Wire {
    let headers = ["Expect: 100-continue", &format!("Content-Length: {}", COMMENT.len())];
    Wire::ask(api, &format!("POST /api{}/comments", issue.path), &headers)
}

#[test]
fn stalled_clients_delay_nobody_and_are_served_when_they_go_on() {
    let world = World::with(&["--trust-local"]);
    let (_, issue, run) = world.at_work("Ada");
    // More of each kind than the server has threads, or connections to its database.
    let crowd = 0..std::thread::available_parallelism().unwrap().get().max(8) + 4;
    let attachments = format!("{}{}/attachments", world.path, issue.path);
    let file = world.board.upload(&attachments, "big.txt", &text(stated("An attachment"))).ok();
    let download = format!("GET /api/attachments/{}/content", file["id"].text());

    let stall = |_| {
        let head = Wire::open(&world.board, "GET /api/health HTTP/1.1\r\nHo");
        let mut body = announce_comment(&world.board, &issue);
        let mut reply = Wire::ask(&world.board, &download, &[]);
        let mut page = Wire::ask(&world.anonymous(), "GET /c/ACM/events", &[]);
        assert_eq!([body.status(), reply.status(), page.status()], [100, 200, 200]);
        body.send(&COMMENT[..9]);
        (head, body, (reply, page, EventStream::open(&world.board, &world.id).unwrap()))
    };
    let stalled: Vec<_> = crowd.map(stall).collect();
    run.sh("yes \"$(printf %01000d 0)\" | head -c 8M");

    assert_others_are_served(&world);

    for (mut head, mut body, _unread) in stalled {
        head.send("st: localhost\r\n\r\n");
        body.send(&COMMENT[9..]);
        assert_eq!([head.status(), body.status()], [200, 201]);
    }
}

#[test]
fn an_agent_s_requests_take_turns_and_only_among_themselves() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let free = world.file("Anyone's");
    for (api, issue) in [(&run.api, &issue), (&ada.key(), &free)] {
        let begin = |_| {
            let mut wire = announce_comment(api, issue);
            assert_eq!(wire.status(), 100);
            wire
        };
        let at_once = stated("Requests at once with one run's token or agent's key");
        let mut begun: Vec<_> = (0..at_once).map(begin).collect();
        let length = format!("Content-Length: {}", COMMENT.len());
        let mut next = Wire::ask(api, &format!("POST /api{}/comments", issue.path), &[&length]);
        next.send(COMMENT);

        assert_others_are_served(&world);
        assert!(issue.comments().is_empty());

        begun[0].send(COMMENT);
        assert_eq!([begun[0].status(), next.status()], [201, 201]);
    }
}

#[test]
fn an_agent_that_floods_the_api_and_its_log_delays_nobody() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let printer = run.spawn("yes \"$(printf %01000d 0)\"");
    let (written, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let flood = || {
        while !is_over.load(SeqCst) {
            run.comment(&issue, "Me again.").ok();
            written.fetch_add(1, SeqCst);
        }
    };

    std::thread::scope(|scope| {
        (0..32).for_each(|_| _ = scope.spawn(flood));
        let others = scope.spawn(|| {
            wait_until("the flood to rise", || written.load(SeqCst) > 32);
            assert_others_are_served(&world);
        });
        let served = others.join();
        is_over.store(true, SeqCst);
        served.unwrap();
    });

    assert!(printer.is_alive());
    printer.kill();
    let comments = world.board.get_all(&format!("{}/comments", issue.path));
    assert_eq!(comments.items().len(), written.into_inner());
}

/// From outside, the sockets' buffers would blur the figure.
#[test]
fn a_stream_that_falls_behind_misses_the_oldest_output() {
    let (signals, id) = (Signals::default(), uuid::Uuid::nil());
    let line = LogLine { ts: Timestamp::from_millis(0), stream: Stream::Stdout, chunk: text(1) };
    let frame = OutputFrame { run: RunId(id), agent: AgentId(id), line };
    let missed_of = |count| {
        let mut stream = signals.output(CompanyId(id));
        (0..count).for_each(|_| signals.publish_output(CompanyId(id), frame.clone()));
        stream.try_recv().err()
    };

    let most = stated("Output frames waiting for one stream");
    assert_eq!([missed_of(most), missed_of(most + 1)], [None, Some(Lagged(1))]);
}
