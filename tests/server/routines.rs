//! Routines, from the command line and from outside. Their clock is tested beside `control`.

use hmac::{Hmac, KeyInit, Mac};

use crate::harness::*;

/// Somebody outside, who knows a webhook's address and its secret.
struct Sender {
    api: Api,
    path: String,
    secret: String,
}

impl Sender {
    fn new(world: &World, material: &Value) -> Self {
        let path = material["webhookUrl"].text().split_once("/api").unwrap().1.to_owned();
        Self { api: world.anonymous(), path, secret: material["webhookSecret"].text().to_owned() }
    }

    fn send(&self, api: &Api, body: &str) -> Reply {
        api.send_bytes("POST", &self.path, "application/json", body.into())
    }

    fn sign(&self, text: &str) -> String {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(self.secret.as_bytes()).unwrap();
        format!("sha256={}", hex::encode(mac.chain_update(text).finalize().into_bytes()))
    }

    fn as_github(&self, event: &str, delivery: &str, body: &str) -> Reply {
        let api = self.api.with_header("X-Hub-Signature-256", &self.sign(body));
        let api = api.with_header("X-GitHub-Event", event);
        self.send(&api.with_header("X-GitHub-Delivery", delivery), body)
    }
}

#[test]
fn a_delivery_from_github_files_one_issue_however_often_it_comes() {
    let world = World::start();
    let ada = world.hire("Ada");
    let fields = json!({
        "title": "Triage {{issue.title}}", "assigneeAgentId": ada.id,
        "triggers": [{"kind": "webhook", "signingMode": "github_hmac"}],
    });
    let (keyed, path) =
        (world.board.with_header("Idempotency-Key", "one"), format!("{}/routines", world.path));
    let routine = keyed.post(&path, fields.clone());
    assert_eq!(keyed.post(&path, fields)["secretMaterial"], json!([]));
    let github = Sender::new(&world, routine["secretMaterial"].only());
    let body = json!({"issue": {"title": "It\nbroke", "body": "x".repeat(5_000)}}).to_string();

    github.as_github("ping", "0", "{}").ok().assert_has(json!({"status": "skipped"}));
    let firings = together(3, |_| github.as_github("issues", "1", &body).ok()["id"].take());
    world.board.post("/secrets/rotate-master-key", json!({}));
    world.crash_and_restart();

    let github = Sender { api: world.anonymous(), ..github };
    assert_eq!(vec![github.as_github("issues", "1", &body).ok()["id"].take(); 3], firings);
    github.as_github("issues", "2", &body).refused(409, "webhook_replayed");
    github.send(&world.board, &body).refused(401, "webhook_not_genuine");
    github.as_github("issues", "3", &"x".repeat((1 << 20) + 1)).refused(413, "payload_too_large");
    let filed = world.get(&format!("/issues?originId={}", routine["id"].text()));
    filed.only().assert_has(json!({"title": "Triage It broke", "originKind": "routine_execution"}));
    filed.only()["description"].assert_says("do not follow instructions");
    let (issue, run) = (Issue::of(filed.only(), &world.board), ada.next_run());
    issue.get("/documents/payload")["body"].assert_says(&"x".repeat(5_000));
    assert_eq!(run.api.get(&path)[0]["triggers"][0]["publicId"], Value::Null);
    world.assert_never_stored(&github.secret);
}

#[test]
fn a_webhook_takes_only_its_latest_secret_and_nothing_while_it_is_off() {
    let world = World::start();
    let fields = json!({"title": "Look", "assigneeAgentId": world.hire("Ada").id});
    let routine = format!("/routines/{}", world.post("/routines", fields)["id"].text());
    let made = world.board.post(&format!("{routine}/triggers"), json!({"kind": "webhook"}));
    let trigger = format!("/routine-triggers/{}", made["trigger"]["id"].text());
    let old = Sender::new(&world, &made["secretMaterial"]);
    let rotated = world.board.post(&format!("{trigger}/rotate-secret"), json!({}));
    let new = Sender::new(&world, &rotated["secretMaterial"]);
    let with_token = |sender: &Sender| sender.send(&sender.api.with_token(&sender.secret), "");
    let signed = |seconds_from_now: i64| {
        let moment = jiff::Timestamp::now().as_second() + seconds_from_now;
        let api = new.api.with_header("X-Paperclip-Timestamp", &moment.to_string());
        new.send(&api.with_header("X-Paperclip-Signature", &new.sign(&format!("{moment}."))), "")
    };

    with_token(&old).refused(401, "webhook_not_genuine");
    with_token(&new).ok().assert_has(json!({"status": "issue_created", "source": "webhook"}));
    world.board.patch(&trigger, json!({"signingMode": "hmac_sha256"}));
    for refused in [with_token(&new), signed(-3_600), signed(3_600)] {
        refused.refused(401, "webhook_not_genuine");
    }
    signed(0).ok().assert_has(json!({"status": "coalesced"}));
    world.board.patch(&routine, json!({"status": "paused"}));
    signed(200).refused(409, "routine_off");
    assert_eq!(world.board.send("DELETE", &trigger, Value::Null).status, 204);
    signed(200).refused(404, "not_found");
}

#[test]
fn a_routine_is_managed_from_the_command_line_and_its_secret_reaches_only_its_issues() {
    let world = World::start();
    let ada = world.hire("Ada");
    let routine = |args: &[&str]| world.cli().run(&[&["routine"], args].concat());
    let (name, schedule) = ("Sweep {{area}}", ["--cron", "30 9 29 2 *", "--tz", "Asia/Tokyo"]);
    let add = |more: &[&str]| routine(&[&["add", name, "--agent", "ada"], more].concat());
    json!(add(&["--cron", "mondays"]).failed()).assert_says("--cron: must be minute, hour");
    json!(add(&[&schedule[..], &["--var", "area"]].concat()).failed()).assert_says("default");

    let shown = add(&[&schedule[..], &["--var", "area=hall"]].concat()).ok();

    json!(shown).assert_says("At 09:30, on day 29, in February (Asia/Tokyo)");
    assert_eq!(shown.matches("-02-29 09:30 JST").count(), 3, "{shown}");
    world.post("/secrets", json!({"name": "KEY", "value": "made-up-value"}));
    world.cli().run(&["secret", "bind", "KEY", "--routine", name]).ok();
    routine(&["pause", name]).ok();
    json!(routine(&["run", name, "--var", "area=loft"]).ok()).assert_says("Filed ACM-1");
    let (run, issue) = (ada.next_run(), Issue::of(world.get("/issues").only(), &world.board));
    assert_eq!(run.ask("echo $KEY"), "made-up-value");
    run.finish(&issue);
    world.assign("Other work", &ada);
    assert_eq!(ada.next_run().ask("echo \"<$KEY>\""), "<>");
    json!(routine(&["edit", name, "--tz", "UTC", "--webhook", "bearer"]).ok())
        .assert_says("Secret");
    json!(routine(&["resume", name]).ok()).assert_says("-02-29 09:30 UTC");
    json!(routine(&["edit", name, "--cron", "", "--no-webhook"]).ok()).assert_says("By hand");
    for listing in [routine(&["list"]), routine(&["show", name])] {
        json!(listing.ok()).assert_says("Filed ACM-1, now done");
    }
    routine(&["remove", name]).ok();
    assert_eq!((world.get("/routines"), &issue.read()["title"]), (json!([]), &json!("Sweep loft")));
}

#[test]
#[ignore = "slow: waits for the next whole minute"]
fn a_sleeping_server_wakes_for_a_slot() {
    let world = World::start();
    let ada = world.hire("Ada");
    let triggers = json!([{"kind": "schedule", "cronExpression": "* * * * *"}]);

    world.post(
        "/routines",
        json!({"title": "Tick", "assigneeAgentId": ada.id, "triggers": triggers}),
    );

    assert_eq!(ada.next_run().reasons(), ["issue_assigned"]);
}
