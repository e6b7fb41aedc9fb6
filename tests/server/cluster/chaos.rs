//! Three nodes, PostgreSQL and an S3 server, while things break.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread, time::Duration};

use rustix::process::Signal;

use crate::harness::*;

/// The harness records any two processes that have one issue at once. This agent ignores a polite
/// stop, and works on for as long as its node's file is there, so only the lease can end it.
const AGENT: &str = r#"
trap '' TERM
echo "output of $PAPERCLIP_RUN_ID"
HOLD=$DESK/hold-${PAPERCLIP_API_URL##*:}
[[ ! -e $HOLD ]] || echo "$PAPERCLIP_TASK_ID" >>"$HOLD"
while [[ -e $HOLD && -e $DESK/test ]]; do sleep 0.2; done
curl -qfsS --noproxy '*' -m 30 --retry 20 --retry-delay 1 --retry-all-errors -X PATCH -o /dev/null \
    -H "Authorization: Bearer $PAPERCLIP_API_KEY" -H 'Content-Type: application/json' \
    -d '{"status": "done"}' "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID"
"#;

#[test]
fn a_few_issues_all_end_done_through_every_fault() {
    all_end_done(48);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn a_thousand_issues_all_end_done_through_every_fault() {
    all_end_done(1_000);
}

fn all_end_done(count: usize) {
    let (bucket, postgres) = (Bucket::start(), Postgres::start());
    let relay = Relay::to(&postgres.address);
    let in_bucket = bucket.settings();
    // A busy machine may cost a lease too, which is then one more fault and no reason to escalate.
    let mut shared =
        vec!["--node-runs=3", "--idle-runs=20", "--retry-base=200ms", "--retry-max=1s"];
    shared.extend(in_bucket.iter().map(String::as_str));
    let mut cluster = Cluster::start(postgres, &shared, &["--lease=30s"]);
    cluster.add(&["--lease=15s"]);
    cluster.add(&[
        "--lease=15s",
        &format!("BULLDOG_DATABASE_URL={}", Postgres::url_at(&relay.address)),
    ]);
    let ([b, c], cluster) = (cluster.others.as_array().unwrap(), &cluster);
    let agent = cluster.hire_with("Ada", json!({"adapterConfig": {"graceSec": 600}}));
    agent.follow(AGENT);
    let ledger = cluster.file_with("Ledger", json!({"status": "backlog"}));
    let story = Story { cluster, agent, batch: count / 4 };

    let is_over = AtomicBool::new(false);
    let (issues, acknowledged) = thread::scope(|scope| {
        let _over = Finally(|| {
            is_over.store(true, Ordering::SeqCst);
            relay.mend();
            b.is_running().then(|| b.process().signal(Signal::CONT));
        });
        let writers =
            [&cluster.server, b, c].map(|node| scope.spawn(|| write(node, &ledger, &is_over)));
        let issues = [
            story.strand(
                b,
                "b",
                || b.process().signal(Signal::STOP),
                || b.process().signal(Signal::CONT),
            ),
            story.strand(c, "c", || relay.cut(), || relay.mend()),
            story.strand(b, "b", || b.kill(), || drop(b.start())),
            story.catch(c, |_| {
                cluster.postgres.restart();
                c.kill();
                c.start();
                cluster.crash_and_restart();
            }),
        ];
        is_over.store(true, Ordering::SeqCst);
        (issues.concat(), writers.map(|writer| writer.join().unwrap()).concat())
    });

    story.wait_until_done(&issues);
    assert_eq!(
        cluster.board.get_all(&format!("{}/issues?status=done", cluster.path)).items().len(),
        count
    );
    let stored = cluster.board.get_all(&format!("{}/comments", ledger.path)).each("body");
    assert!(acknowledged.len() > 20, "only {} writes were acknowledged", acknowledged.len());
    assert!(acknowledged.iter().all(|body| stored.contains(body)), "an acknowledged write is lost");

    // What the frozen and the killed node printed is in the bucket, and can be read without them.
    cluster.wind_down();
    let runs = story.agent.runs();
    let lost = runs
        .items()
        .iter()
        .filter(|run| run["status"] == "interrupted" && run["logRef"].is_string());
    let lost: Vec<_> = lost.filter(|run| run["runtime"]["node"] == "b").collect();
    let kept = || cluster.postgres.count("SELECT COUNT(*) FROM runs WHERE log_state = 'due'") == 0;
    wait_until("every log to be kept", kept);
    assert!(lost.len() >= 2 && lost.iter().all(|run| bucket.has(&run["logRef"])), "{lost:#?}");
    let upload =
        b.board().upload(&format!("{}{}/attachments", cluster.path, ledger.path), "a.txt", "Kept");
    let file = upload.ok()["id"].text().to_owned();
    b.stop();
    let printed = |run: &&&Value| {
        let log = c.board().get(&format!("/heartbeat-runs/{}/log", run["id"].text()));
        log["content"].text().contains(&format!("output of {}", run["id"].text()))
    };
    assert!(lost.iter().filter(printed).count() >= 2);
    assert_eq!(c.board().get(&format!("/attachments/{file}/content")), "Kept");
    c.board().send("DELETE", &format!("/attachments/{file}"), Value::Null).ok();
    wait_until("the attachment to go", || !bucket.has(&json!(format!("attachments/{file}"))));
}

struct Story<'a> {
    cluster: &'a Cluster,
    agent: Agent,
    batch: usize,
}

impl Story<'_> {
    /// Breaks a node under its agents, and mends it only once others have done their issues.
    fn strand(&self, node: &Server, name: &str, fault: impl Fn(), mend: impl Fn()) -> Vec<String> {
        self.catch(node, |caught| {
            fault();
            self.cluster.wait_for_node(name, "gone");
            self.wait_until_done(caught);
            mend();
            self.cluster.wait_for_node(name, "up");
        })
    }

    /// Files a batch, and calls `meanwhile` with the issues that the node is then kept at work on.
    fn catch(&self, node: &Server, meanwhile: impl FnOnce(&[String])) -> Vec<String> {
        let hold = format!("hold-{}", node.address.rsplit(':').next().unwrap());
        fs::write(self.agent.desk.join(&hold), "").unwrap();
        // The other nodes' slots are filled first, so that this one is sure to get some.
        let others = [&self.cluster.server].into_iter().chain(&self.cluster.others);
        let holds: Vec<_> = others
            .filter(|other| other.address != node.address)
            .map(|other| {
                self.agent.desk.join(format!("hold-{}", other.address.rsplit(':').next().unwrap()))
            })
            .collect();
        holds.iter().for_each(|it| fs::write(it, "").unwrap());
        let issues = (0..self.batch).map(|_| self.file()).collect();
        let caught = wait_for("the node to be at work", || {
            Some(self.agent.lines(&hold)).filter(|caught| !caught.is_empty())
        });
        holds.iter().for_each(|it| fs::remove_file(it).unwrap());
        meanwhile(&caught);
        fs::remove_file(self.agent.desk.join(&hold)).unwrap();
        issues
    }

    /// A try that waits too long for a frozen node's lock is repeated, as a client would.
    fn file(&self) -> String {
        let api =
            self.cluster.board.with_header("Idempotency-Key", &uuid::Uuid::new_v4().to_string());
        let issue = json!({"title": "Work", "status": "todo", "assigneeAgentId": self.agent.id});
        wait_for("an issue to be filed", || {
            let reply = api.send("POST", &format!("{}/issues", self.cluster.path), issue.clone());
            reply.is_ok().then(|| reply.body["id"].text().to_owned())
        })
    }

    fn wait_until_done(&self, issues: &[String]) {
        let open = format!(
            "SELECT COUNT(*) FROM issues WHERE status <> 'done' AND id IN ('{}')",
            issues.join("', '")
        );
        let is_done = || self.cluster.postgres.count(&open) == 0;
        wait_while_moving("the issues to be done", || self.agent.starts(), is_done);
    }
}

/// Comments through one node until the story is over, and gives those that were acknowledged.
fn write(node: &Server, ledger: &Issue, is_over: &AtomicBool) -> Vec<Value> {
    let (api, path, mut acknowledged) =
        (node.board(), format!("{}/comments", ledger.path), Vec::new());
    while !is_over.load(Ordering::SeqCst) {
        let body = json!(uuid::Uuid::new_v4());
        if api.try_send("POST", &path, json!({"body": body})).is_ok_and(|reply| reply.is_ok()) {
            acknowledged.push(body);
        }
        thread::sleep(Duration::from_millis(400));
    }
    acknowledged
}

/// Lets the writers end even if the story fails.
struct Finally<F: Fn()>(F);

impl<F: Fn()> Drop for Finally<F> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0();
        }
    }
}
