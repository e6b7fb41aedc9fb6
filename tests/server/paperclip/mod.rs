//! Moving from Paperclip: its own clients against Bulldog, and an import from its own server.

mod import;
mod stock_cli;
mod stock_mcp;

use crate::harness::*;

#[test]
fn what_bulldog_lacks_is_refused_and_never_ignored() {
    let world = World::start();
    let issue = world.file("Paint the shed");
    let project = world.post("/projects", json!({"name": "Garden"}));
    let now = in_seconds(0);

    for path in ["/plugins", "/companies/stats", &format!("{}/feedback-votes", issue.path)] {
        let refusal = world.board.send("GET", path, Value::Null).refused(404, "no_such_route");
        refusal["error"].assert_says("docs/paperclip.md");
    }
    assert!(repository("docs/paperclip.md").exists());
    for (method, path, body) in [
        ("PATCH", issue.path.clone(), json!({"hiddenAt": now})),
        ("PATCH", format!("/projects/{}", project["id"].text()), json!({"archivedAt": now})),
        ("GET", format!("{}/issues?unreadForUserId=me", world.path), Value::Null),
    ] {
        world.board.send(method, &path, body).refused(422, "unsupported");
    }
}
