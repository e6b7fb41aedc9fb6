//! A long history costs a request next to nothing, because its queries use indexes.

use crate::harness::*;

/// A company with one finished issue and its run, and an agent at work.
pub struct Past {
    done: Issue,
    run: Run,
}

impl Past {
    pub fn new(world: &World) -> Self {
        let (ada, done, first) = world.at_work("Ada");
        let cost = json!({"agentId": ada.id, "provider": "a", "model": "b", "costCents": 1, "occurredAt": in_seconds(0)});
        world.post("/cost-events", cost);
        first.finish(&done);
        world.file_with("Someday", json!({"status": "backlog"}));
        world.assign("More", &ada);
        Self { done, run: ada.next_run() }
    }

    /// SQL that adds as many issues, half of them open, and ten runs and costs for each.
    pub fn growth(&self, issues: u32, new_id: &str) -> String {
        let copy = |table: &str, model: &str, count: u32, changes: &str| {
            format!(
                "CREATE TEMP TABLE copies AS
                     WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
                     SELECT one.*, n FROM (SELECT * FROM {table} WHERE {model} LIMIT 1) one, numbers;
                 UPDATE copies SET id = {new_id}{changes};
                 ALTER TABLE copies DROP COLUMN n;
                 INSERT INTO {table} SELECT * FROM copies;
                 DROP TABLE copies;"
            )
        };
        let key = |tag| format!(", key = '{tag}{issues}-' || n");
        [
            copy("issues", &format!("key = '{}'", self.done.key), issues / 2, &key("DONE")),
            copy("issues", "status = 'backlog'", issues / 2, &key("OPEN")),
            format!(
                "INSERT INTO issue_paths SELECT i.id, p.company_id, kind, waits_on, since, path
                 FROM issues i, (SELECT * FROM issue_paths WHERE kind = 'resting' LIMIT 1) p
                 WHERE i.key LIKE 'OPEN{issues}-%';"
            ),
            copy("runs", "status = 'succeeded'", issues * 10, ""),
            copy("spend", "cost > 0", issues * 10, ""),
        ]
        .concat()
    }

    /// What people and agents ask for all day.
    pub fn poll(&self, world: &World) {
        for list in ["issues", "heartbeat-runs"] {
            let page =
                world.board.send("GET", &format!("{}/{list}?limit=50", world.path), json!(null));
            assert_eq!(page.header("Bulldog-Next-Offset"), Some("50"), "{list}");
            assert_eq!(page.ok().items().len(), 50, "{list}");
        }
        assert!(!self.run.api.get("/agents/me/inbox-lite").items().is_empty());
        assert!(world.get("/dashboard")["tasks"]["done"].as_u64() > Some(50));
        assert_eq!(world.get("/attention"), json!([]));
        let issue = world.file_with("Next", json!({"status": "todo"}));
        self.run.check_out(&issue).ok();
        self.run.edit(&issue, json!({"status": "done"})).ok();
    }
}

/// Of SQLite's virtual machine, as a server with `--log=trace` reports them.
fn steps(world: &World, meanwhile: impl FnOnce()) -> u64 {
    let seen = world.server.log().len();
    meanwhile();
    let log = world.server.log();
    let counts = log[seen..].split(" steps=").skip(1).filter_map(|it| it.lines().next());
    counts.map(|count| count.parse::<u64>().unwrap()).sum()
}

#[test]
fn sqlite_takes_no_more_steps_to_start_and_answer_with_a_hundred_thousand_runs() {
    let world = World::with(&[Server::SQLITE, "--log=trace"]);
    let past = Past::new(&world);
    let steps_after = |growth: String| {
        world.server.stop();
        world.server.tamper(&growth);
        steps(&world, || {
            world.server.start();
            past.poll(&world);
        })
    };

    let short = steps_after(past.growth(100, "randomblob(16)"));
    let long = steps_after(past.growth(10_000, "randomblob(16)"));

    // Reading 5,000 rows would take at least three steps each.
    assert!(short > 1_000 && long < short + 10_000, "{short} steps, and then {long}");
    for list in ["issues", "heartbeat-runs"] {
        assert_eq!(world.get(&format!("/{list}?limit=1000000")).items().len(), 1_000, "{list}");
    }
}

#[test]
fn closing_the_head_of_a_chain_takes_no_more_steps_when_the_chain_is_long() {
    let world = World::with(&[Server::SQLITE, "--log=trace"]);
    let ada = world.hire("Ada");
    ada.act("pause");
    let closing_the_head_of = |links: usize| {
        let head = world.assign("Head", &ada);
        (0..links).fold(head.id.clone(), |blocker, _| {
            let link = json!({"assigneeAgentId": ada.id, "blockedByIssueIds": [blocker]});
            world.file_with("Link", link).id
        });
        steps(&world, || {
            head.move_to("done");
            world.let_dispatch_pass();
        })
    };

    let (short, long) = (closing_the_head_of(3), closing_the_head_of(300));

    assert!(short > 1_000 && long < short + 3_000, "{short} steps, and then {long}");
}
