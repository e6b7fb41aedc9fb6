//! The size of a request, and of its answer.

use std::io::Read;

use super::*;

#[test]
fn a_head_is_bounded() {
    let world = World::start();
    let status = |headers: String| {
        Wire::open(&world.board, &format!("GET /api/health HTTP/1.1\r\n{headers}\r\n")).status()
    };
    let of_size =
        |size| status(padded("A: ", size - "GET /api/health HTTP/1.1".len() - 6) + "\r\n");
    let of_count = |count| status("A: b\r\n".repeat(count));

    let (size, count) =
        (stated("A request's first line and headers"), stated("Headers in a request"));
    assert_eq!([of_size(size), of_size(size + 1)], [200, 431]);
    assert_eq!([of_count(count), of_count(count + 1)], [200, 431]);
}

#[test]
fn a_body_is_bounded() {
    let world = World::start();
    let (issue, ada) = (world.file("Roomy"), world.hire_script("Ada", FINISH));
    let spaced = |method, path: &str, body: Value, size| {
        let mut bytes = body.to_string().into_bytes();
        bytes.resize(size, b' ');
        world.board.send_bytes(method, path, "application/json", bytes)
    };
    let package = json!({"source": {"files": {"COMPANY.md": "---\nname: Acme\n---\n"}}});
    let (preview, attachments) = (
        format!("{}/imports/preview", world.path),
        format!("{}{}/attachments", world.path, issue.path),
    );
    let trigger = json!({"kind": "webhook", "signingMode": "none"});
    let routine = json!({"title": "Hook", "assigneeAgentId": ada.id, "triggers": [trigger]});
    let hook = world.post("/routines", routine)["triggers"][0]["publicId"].take();
    let hook = format!("/routine-triggers/public/{}/fire", hook.text());

    bounds("A body", |n| spaced("PATCH", &issue.path, json!({}), n));
    bounds("The body of an import", |n| spaced("POST", &preview, package.clone(), n));
    bounds("An attachment", |n| world.board.upload(&attachments, "big.txt", &text(n)));
    bounds("A webhook's payload", |n| spaced("POST", &hook, json!({}), n));
    bounds("Nesting in a JSON field", |n| {
        let metadata = (0..n).fold(json!(1), |inner, _| json!({"in": inner}));
        world.board.send("PATCH", &ada.path, json!({"metadata": metadata}))
    });
    bounds("An `Idempotency-Key`", |n| {
        world.board.with_header("Idempotency-Key", &text(n)).send("PATCH", &issue.path, json!({}))
    });
}

#[test]
fn the_values_in_a_body_are_bounded() {
    let world = World::start();
    let (issue, ada) = (world.file("Roomy"), world.hire_script("Ada", FINISH));
    // `body` has `has` values, and its list of junk is one more.
    let filled = |mut body: Value, has, count: usize| {
        body["junk"] = list(count - has - 1, |_| json!(0));
        body
    };
    let package = json!({"source": {"files": {"COMPANY.md": "---\nname: Acme\n---\n"}}});
    let preview = format!("{}/imports/preview", world.path);
    let values = "Values in a JSON body, at any depth";

    bounds(values, |n| world.board.send("PATCH", &issue.path, filled(json!({}), 1, n)));
    bounds("Values in the body of an import", |n| {
        world.board.send("POST", &preview, filled(package.clone(), 4, n))
    });
    let past = filled(json!({}), 1, stated(values) + 1);
    let named_import = format!("{}/documents/import", issue.path);
    assert_refused(values, world.board.send("PUT", &named_import, past.clone()));
    for path in [&format!("{}/pause", ada.path), "/../mcp", "/auth/sign-in"] {
        assert_refused(values, world.board.send("POST", path, past.clone()));
    }
}

#[test]
fn a_stream_is_closed_by_a_long_message() {
    let world = World::start();
    let address = world.board.url.strip_prefix("http://").unwrap();
    let token = world.server.board_token();
    let url = format!("ws://{address}/api{}/events/ws?token={token}", world.path);
    let answers_after = |length| {
        let socket = Wire::open(&world.board, "").0.into_inner();
        let (mut stream, _) = tungstenite::client(&url, socket).unwrap();
        stream.send(text(length).into()).unwrap();
        let pinged = stream.send(tungstenite::Message::Ping("Still there?".into()));
        pinged.and_then(|()| stream.read()).is_ok_and(|answer| answer.is_pong())
    };

    let most = stated("A message sent to the stream");
    assert_eq!([answers_after(most), answers_after(most + 1)], [true, false]);
}

#[test]
fn a_search_takes_only_so_much() {
    let world = World::start();
    let (most, longest) = (stated("Words in a search"), stated("A searched word"));
    let words = |count| (0..count).map(|n| format!("w{n}+")).collect::<String>();
    // Each of these takes 32 bytes with its space.
    let indexed = stated("Distinct words indexed for one text") / 32;
    let word = |n: usize| format!("n{n:030}");
    world.file(&(words(most) + &text(longest + 1)));
    world.file("Long").comment(&(0..=indexed).map(|n| word(n) + " ").collect::<String>());

    for (typed, found) in [
        (words(most - 1) + "absent", 0),
        (words(most) + "absent", 1),
        (text(longest - 1) + "y", 0),
        (text(longest) + "y", 1),
        (word(indexed - 1), 1),
        (word(indexed), 0),
    ] {
        assert_eq!(world.get(&format!("/issues?q={typed}")).items().len(), found, "{typed}");
    }
}

#[test]
fn the_board_s_forms_are_bounded() {
    let world = World::with(&["--trust-local"]);
    let issue = world.file("One of many");
    let post_to = |path: &str, kind: &str, form: String| {
        let length = format!("Content-Length: {}", form.len());
        let kind = format!("Content-Type: {kind}");
        let headers = ["Sec-Fetch-Site: same-origin", "Connection: close", &length, &kind];
        let mut wire = Wire::ask(&world.anonymous(), &format!("POST /c/ACM/{path}"), &headers);
        wire.send(&form);
        let (status, mut page) = (wire.status(), String::new());
        wire.0.read_to_string(&mut page).unwrap();
        (status, page)
    };
    let post = |form| post_to("issues/edit", "application/x-www-form-urlencoded", form);
    let edit = |count| format!("issue={}&", issue.key).repeat(count) + "priority=low&more=";
    let (size, count) = (stated("A form"), stated("Issues changed at once"));
    let fields = |count| "more=&".repeat(count - 3) + &edit(1);
    let most = stated("Fields in a form");

    for (at, past, says) in [
        (fields(most), fields(most + 1), "at most 100000 fields"),
        (edit(count), edit(count + 1), "1 to 500 issues"),
        (padded(&edit(1), size), padded(&edit(1), size + 1), "at most 10 MB"),
    ] {
        let (status, page) = post(past);
        assert!(status >= 400 && page.contains(says), "{status}: {page:.2000}");
        assert_eq!(post(at).0, 303);
    }

    let upload = |count: usize| {
        let file = "--b\r\nContent-Disposition: form-data; name=file; filename=a.txt\r\n\
            Content-Type: text/plain\r\n\r\na\r\n";
        let form = "--b\r\nA: b\r\n\r\n\r\n".repeat(count - 1) + file + "--b--\r\n";
        post_to(&format!("issues/{}/files", issue.key), "multipart/form-data; boundary=b", form)
    };
    assert_eq!(upload(most).0, 303);
    assert!(upload(most + 1).1.contains("at most 100000 fields"));
}

#[test]
fn the_board_flattens_deep_markdown() {
    let world = World::with(&["--trust-local"]);
    let most = stated("Nesting in Markdown");
    for levels in [most, most + 1] {
        let issue = world.file_with("Deep", json!({"description": ">".repeat(levels) + " Bottom"}));
        let page = world.anonymous().page(&format!("/c/ACM/issues/{}", issue.key)).ok();
        assert_eq!(page.assert_says("Bottom").text().matches("<blockquote>").count(), most);
    }
}
