//! What needs a person reaches them, whatever happens to the server or to another receiver.

use std::process::Stdio;

use tokio::net::TcpSocket;

use crate::harness::*;

const SLY: &str = "<!channel> @everyone [pay](http://a.test) & café\r\nBcc: eve@a.test";

/// Types the lines into `bulldog notify add`, and gives what it prints as JSON.
#[track_caller]
fn add(world: &World, args: &[&str], lines: &[&str]) -> Value {
    let typed = world.scratch().path().join("typed");
    std::fs::write(&typed, format!("\u{feff}{}\r\n\r\n", lines.join("\r\n"))).unwrap();
    let mut command = world.cli().command(&[&["--json", "notify", "add"], args].concat());
    let output = command.stdin(Stdio::from(std::fs::File::open(typed).unwrap())).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn leave_to_a_person(world: &World, action: &str) -> Issue {
    let issue = world.file("Needs a person");
    let owner = json!({"userId": "local-board"});
    issue.edit(
        json!({"status": "blocked", "unblockDescriptor": {"owner": owner, "action": action}}),
    );
    issue
}

#[track_caller]
fn state_when(world: &World, name: &str, field: &str, value: Value) -> Value {
    wait_for(&format!("{name} to have {field} {value}"), || {
        let all = world.get("/channels");
        all.items().iter().find(|it| it["name"] == name && it[field] == value).cloned()
    })
}

#[test]
fn mail_servers_and_the_standards_own_library_accept_a_notice() {
    let real = Receivers::start();
    let world = World::with(&[&real.trust(), "--public-url=https://bulldog.test/at"]);
    let mail = |name: &str, url: String, password: Option<&str>| {
        let to = ["--from", "bulldog@a.test", "--to", "ada@a.test,bob@a.test"];
        let user = password.map(|_| "--username=ada");
        let args = [&["email", "--name", name], &to[..], user.as_slice()].concat();
        add(&world, &args, &[&[url.as_str()], password.as_slice()].concat());
    };
    let hook = format!("http://{}/hook", real.address("webhook"));
    add(&world, &["webhook"], &[&hook, Receivers::SECRET]);
    add(&world, &["webhook", "--name", "other key"], &[&hook])["signingSecret"]
        .assert_says("whsec_");
    mail("tls", format!("smtps://{}", real.address("tls")), Some(Receivers::PASSWORD));
    mail("starttls", format!("smtp://{}", real.address("starttls")), Some(Receivers::PASSWORD));
    mail("plain", format!("smtp://{}?tls=none", real.address("plain")), None);
    mail("mistyped", format!("smtp://{}", real.address("starttls")), Some("hunter2"));
    mail("downgraded", format!("smtp://{}", real.address("plain")), Some(Receivers::PASSWORD));
    world.cli().run(&["secret", "rotate-key"]).ok();

    let issue = leave_to_a_person(&world, SLY);

    let link = format!("https://bulldog.test/at/c/ACM/issues/{}", issue.key);
    let mut signed = real.first("webhook")["body"].take();
    signed.assert_has(json!({"type": "attention.raised", "data": {"url": link}}));
    let (sentence, person) =
        (signed["data"]["summary"].take(), signed["data"]["responsible"].take());
    sentence.assert_says("café Bcc: eve@a.test");
    // The inbox calls its reader "you".
    let inbox = world.get("/attention").only()["summary"].text().replace("you", person.text());
    assert_eq!(sentence, inbox);
    for via in ["tls", "starttls", "plain"] {
        let letter = real.first(via);
        letter.assert_has(json!({
            "signedIn": via != "plain",
            "to": ["ada@a.test", "bob@a.test"],
            "headers": {"Subject": sentence, "From": "Bulldog <bulldog@a.test>"},
            "text": format!("{inbox}\nFor {}, at Acme.\n{link}", person.text()),
        }));
        assert!(letter["headers"].get("Bcc").is_none());
    }
    for (name, cause) in [("other key", "401"), ("mistyped", "535"), ("downgraded", "STARTTLS")] {
        let said = world.cli().run(&["notify", "test", name]).failed();
        assert!(said.contains(cause), "{said}");
    }
    world.cli().run(&["notify", "test", "TLS"]).ok();
    for secret in [Receivers::SECRET, Receivers::PASSWORD, "hunter2", &hook] {
        world.assert_never_stored(secret);
        assert!(!world.get("/channels").to_string().contains(secret));
    }
}

#[test]
fn an_agents_words_stay_text_in_every_chat() {
    let world = World::start();
    let [slack, discord, ntfy] = [(); 3].map(|()| Endpoint::open());
    add(&world, &["slack"], &[&slack.url]);
    add(&world, &["discord"], &[&format!("{}/api/webhooks/1/x?thread_id=2", discord.url)]);
    add(&world, &["ntfy", "--about", "attention,done"], &[&format!("{}/topic", ntfy.url), "tk_1"]);

    let issue = leave_to_a_person(&world, SLY);

    let link = format!("{}/c/ACM/issues/{}", world.board.url, issue.key);
    let [to_slack, to_discord, to_ntfy] = [&slack, &discord, &ntfy].map(Endpoint::next);
    to_slack.body.assert_has(json!({"mrkdwn": false, "link_names": false}))["text"]
        .assert_says("&lt;!channel&gt; @everyone [pay](http://a.test) &amp; café")
        .assert_says(&link);
    assert_eq!(to_discord.line, "POST /api/webhooks/1/x?thread_id=2&wait=true");
    to_discord.body.assert_has(json!({"allowed_mentions": {"parse": []}}))["content"]
        .assert_says(r"\<!channel\> \@everyone \[pay\](http://a.test)");
    assert!(to_ntfy.line.starts_with("POST /topic?title=Acme&click=http%3A"), "{}", to_ntfy.line);
    assert_eq!(to_ntfy.headers["authorization"], "Bearer tk_1");
    [to_slack, to_discord, to_ntfy].iter().for_each(|request| request.answer_with(200));

    issue.move_to("done");
    ntfy.next().answer_with(200);
    state_when(&world, "slack", "waiting", json!(0));
    slack.assert_not_called();
    let refused =
        world.hire("Ada").key().send("GET", &format!("{}/channels", world.path), json!(null));
    assert_eq!(refused.status, 403);
}

#[test]
fn a_message_outlives_a_crash_and_waits_for_no_dead_or_stalled_receiver() {
    let world = World::with(&["BULLDOG_RETRY_BASE=20ms", "BULLDOG_IDLE_RUNS=1"]);
    let [good, stalled, elsewhere] = [(); 3].map(|()| Endpoint::open());
    // It is bound, so that nothing else gets its port, and it does not listen.
    let dead = TcpSocket::new_v4().unwrap();
    dead.bind(([127, 0, 0, 1], 0).into()).unwrap();
    add(
        &world,
        &["slack", "--name", "dead"],
        &[&format!("http://{}/t0ken", dead.local_addr().unwrap())],
    );
    add(&world, &["slack", "--name", "stalled"], &[&stalled.url]);
    add(&world, &["webhook"], &[&good.url]);

    let ada = world.hire_with("Ada", json!({"adapterConfig": {"command": "no-such-program"}}));
    (0..3).for_each(|_| _ = world.assign("Held", &ada).wait_for_path("held"));
    let (_never_answered, first) = (stalled.next(), good.next());
    first.body["data"]["summary"].assert_says("no-such-program");
    first.body["data"]["url"].assert_says(&format!("/agents/{}", ada.id));

    world.crash_and_restart();
    let again = good.next();
    assert_eq!(
        (&again.headers["webhook-id"], &again.body),
        (&first.headers["webhook-id"], &first.body)
    );
    again.answer(307, &[&format!("Location: {}", elsewhere.url)], json!(null));
    good.next().answer(429, &["Retry-After: 3600"], json!(null));
    let waiting = state_when(&world, "webhook", "failures", json!(2));
    assert_eq!(
        waiting["retryAt"].time().duration_since(waiting["lastFailedAt"].time()).as_secs(),
        3600
    );
    elsewhere.assert_not_called();

    std::thread::scope(|scope| {
        scope.spawn(|| world.cli().run(&["notify", "test", "webhook"]).ok());
        for kind in ["channel.test_requested", "attention.raised"] {
            let request = good.next();
            assert_eq!(request.body["type"], kind);
            request.answer_with(200);
        }
    });
    state_when(&world, "webhook", "waiting", json!(0));

    // The next message is about the next cause: the first was one, and is not told again.
    world.crash_and_restart();
    let escalated = world.assign("Hopeless", &world.hire_script("Bob", "exit 1"));
    let next = good.next();
    next.body["data"]["summary"].assert_says(&escalated.key).assert_says("Bob failed: ");
    next.answer_with(200);

    state_when(&world, "dead", "status", json!("failing")).assert_has(json!({"waiting": 2}));
    for command in [&["notify", "list"][..], &["status"], &["doctor"]] {
        let shown = world.cli().run(command).stdout;
        assert!(
            shown.contains("The channel dead has failed") && !shown.contains("t0ken"),
            "{shown}"
        );
    }
    world.assert_never_stored("t0ken");
    world.cli().run(&["notify", "remove", "dead"]).ok();
    assert_eq!(world.get("/channels").each("name"), ["stalled", "webhook"]);
}
