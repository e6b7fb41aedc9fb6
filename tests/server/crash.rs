//! The server is killed again and again while agents and a person work.
//!
//! `scripts/crash-test` runs the long form, through `CRASH_KILLS` and `CRASH_SEED`.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::harness::*;

const AGENTS: usize = 20;

/// Notes each write once the server has acknowledged it.
const WORK: &str = r#"
for step in 1 2; do
    note="step $step of $PAPERCLIP_RUN_ID"
    bulldog issue comment "$note" && echo "$PAPERCLIP_TASK_ID $note" >>"$DESK/acknowledged"
    sleep 0.$((RANDOM % 10))
done
bulldog issue done Finished. || bulldog issue done Finished. || exit
echo "$PAPERCLIP_TASK_ID" >>"$DESK/finished"
"#;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

#[test]
fn random_kills_lose_no_write_double_no_run_and_leave_no_process() {
    let (kills, seed) = (setting("CRASH_KILLS", 10), setting("CRASH_SEED", 1));
    println!("{kills} kills, seed {seed}");
    let world = World::with(&["BULLDOG_RETRY_BASE=1s"]);
    let agents: Vec<_> = (0..AGENTS).map(|_| world.hire_script("Worker", WORK)).collect();
    let mut person = Person { world: &world, filed: [0; AGENTS], issues: vec![], notes: vec![] };

    thread::scope(|scope| {
        let killer = scope.spawn(|| kill_at_random(&world.server, kills, seed));
        while !killer.is_finished() {
            person.keep_busy(&agents);
        }
    });

    person.issues.iter().for_each(Issue::wait_until_done);
    assert_eq!(
        world.board.get_all(&format!("{}/issues", world.path)).items().len(),
        person.issues.len()
    );
    let comments: BTreeMap<_, _> =
        person.issues.iter().map(|it| (&*it.id, it.comments())).collect();
    let acknowledged = agents.iter().flat_map(|agent| agent.lines("acknowledged"));
    let notes: Vec<_> = acknowledged.chain(person.notes).collect();
    for line in &notes {
        let (issue, note) = line.split_once(' ').unwrap();
        assert_eq!(comments[issue].iter().filter(|body| *body == note).count(), 1, "{line}");
    }
    let starts: usize = agents.iter().map(Agent::starts).sum();
    assert_eq!(starts, person.issues.len(), "no kill may cost an agent its run");
    println!("{starts} issues done in one run each, and {} comments kept", notes.len());
}

/// The pauses are the point here: they put each kill at a different step of the server's work.
fn kill_at_random(server: &Server, kills: u64, seed: u64) {
    let mut random = StdRng::seed_from_u64(seed);
    for _ in 0..kills {
        thread::sleep(Duration::from_millis(random.random_range(0..800)));
        server.kill();
        // Some of the next kills then land while the server is still recovering.
        if random.random_ratio(1, 4) {
            server.launch();
        } else {
            server.start();
        }
    }
    server.kill();
    server.start();
}

/// Gives every idle agent an issue, and remembers what the server acknowledged.
struct Person<'a> {
    world: &'a World,
    filed: [usize; AGENTS],
    issues: Vec<Issue>,
    notes: Vec<String>,
}

impl Person<'_> {
    fn keep_busy(&mut self, agents: &[Agent]) {
        for (n, agent) in agents.iter().enumerate() {
            if agent.lines("finished").len() == self.filed[n] {
                let work = json!({"title": "Work", "assigneeAgentId": agent.id});
                let record = self.insist(&format!("{}/issues", self.world.path), &work);
                let issue = Issue::of(&record, &self.world.board);
                self.insist(&format!("{}/comments", issue.path), &json!({"body": "Good luck."}));
                self.notes.push(format!("{} Good luck.", issue.id));
                self.issues.push(issue);
                self.filed[n] += 1;
            }
        }
        thread::sleep(Duration::from_millis(10));
    }

    /// Sends a request until it is answered, as a careful client does.
    fn insist(&self, path: &str, body: &Value) -> Value {
        let api =
            self.world.board.with_header("Idempotency-Key", &uuid::Uuid::new_v4().to_string());
        wait_for("an answer", || api.try_send("POST", path, body.clone()).ok()).ok()
    }
}
