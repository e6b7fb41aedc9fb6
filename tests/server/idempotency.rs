//! A request that is sent again, with its key or with no change, makes one record and one wakeup.

use crate::harness::*;

/// Sends it five times, the first two at once, and gives the record that every reply names.
#[track_caller]
fn send_five_times(api: &Api, path: &str, body: &Value) -> Value {
    let send = |_| api.post(path, body.clone());
    let replies: Vec<_> = together(2, send).into_iter().chain((0..3).map(send)).collect();
    assert!(replies.iter().all(|reply| reply["id"] == replies[0]["id"].text()), "{replies:#?}");
    replies[0].clone()
}

#[test]
fn an_issue_sent_five_times_is_filed_once_and_wakes_its_agent_once() {
    let world = World::start();
    let (_, _, run) = world.at_work("Ada");
    let issues = format!("{}/issues", world.path);
    let with_header = run.api.with_header("Idempotency-Key", "one");

    for (api, key_in_body) in [(&with_header, None), (&run.api, Some("two"))] {
        let bob = world.hire("Bob");
        let body =
            json!({"title": "Once", "assigneeAgentId": bob.id, "idempotencyKey": key_in_body});

        let issue = send_five_times(api, &issues, &body);

        assert_eq!(bob.next_run().reasons(), ["issue_assigned"]);
        bob.runs().only().assert_has(json!({"issueId": issue["id"]}));
        world.get(&format!("/issues?assigneeAgentId={}", bob.id)).only();
    }
}

#[test]
fn a_comment_sent_five_times_is_stored_once_and_delivered_once() {
    let world = World::start();
    let (ada, issue, run) = world.at_work("Ada");
    let comments = format!("{}/comments", issue.path);

    let with_header = world.board.with_header("Idempotency-Key", "one");
    send_five_times(&with_header, &comments, &json!({"body": "By header."}));
    let by_field = json!({"body": "By field.", "clientRequestId": uuid::Uuid::new_v4()});
    send_five_times(&world.board, &comments, &by_field);

    assert_eq!(issue.comments(), ["By header.", "By field."]);
    run.exit(0);
    assert_eq!(ada.next_run().reasons(), ["issue_commented", "issue_commented"]);
}

#[test]
fn a_hire_sent_five_times_makes_one_agent() {
    let world = World::start();
    let (_, _, run) = world.at_work("Ada");

    let api = run.api.with_header("Idempotency-Key", "one");
    let recruit = json!({"name": "Recruit", "adapterType": "claude_local"});
    send_five_times(&api, &format!("{}/agents", world.path), &recruit);

    assert_eq!(world.get("/agents").items().len(), 2);
}

#[test]
fn a_key_is_remembered_across_a_crash_and_cannot_be_used_for_another_request() {
    let world = World::start();
    let api = world.board.with_header("Idempotency-Key", "one");
    let issues = format!("{}/issues", world.path);
    let first = api.post(&issues, json!({"title": "Once"}));

    world.crash_and_restart();

    api.post(&issues, json!({"title": "Once"})).assert_has(json!({"id": first["id"]}));
    api.send("POST", &issues, json!({"title": "Other"})).refused(422, "idempotency_key_reused");
    world.get("/issues").only();
}

#[test]
fn a_replay_hides_the_secret() {
    let world = World::start();
    let ada = world.hire("Ada");
    let routine = world.post("/routines", json!({"title": "Look", "assigneeAgentId": ada.id}));
    let triggers = format!("/routines/{}/triggers", routine["id"].text());
    let invitations = format!("{}/invitations", world.path);

    for (path, body, id, secret) in [
        (format!("{}/keys", ada.path), json!({}), "/id", "/token"),
        ("/me/tokens".to_owned(), json!({"name": "Laptop"}), "/id", "/token"),
        (invitations, json!({"email": "new@example.test"}), "/id", "/link"),
        (triggers, json!({"kind": "webhook"}), "/trigger/id", "/secretMaterial/webhookSecret"),
    ] {
        let api = world.board.with_header("Idempotency-Key", &path);
        let first = api.post(&path, body.clone());
        let secret = first.pointer(secret).expect(&path).text().rsplit('/').next().unwrap();

        let again = api.send("POST", &path, body);

        assert_eq!(again.header("Bulldog-Replayed"), Some("true"), "{path}");
        assert_eq!(again.body.pointer(id).expect(&path), first.pointer(id).unwrap());
        assert!(!again.body.to_string().contains(secret), "{again}");
    }
}

#[test]
fn labels_that_are_sent_again_are_no_edit() {
    let world = World::start();
    let [red, green] = ["red", "green"]
        .map(|name| world.post("/labels", json!({"name": name, "color": "#336699"}))["id"].clone());
    let issue = world.file_with("Paint the boat", json!({"labelIds": [red, green]}));
    let entries_after = |labels: Value| {
        issue.edit(json!({"labelIds": labels}));
        world.board.get(&format!("/issues/{}/activity", issue.id)).items().len()
    };

    let sent = [json!([green, red, red]), json!([red]), json!([green]), json!([]), json!([])];
    assert_eq!(sent.map(entries_after), [1, 2, 3, 4, 4]);
}
