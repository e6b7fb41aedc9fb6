//! What a long history costs, in the rows that PostgreSQL says it has read.

use crate::harness::*;

/// Copies the one issue and the one run that there are.
const GROW: &str = "
    INSERT INTO issues SELECT copy.* FROM issues one, generate_series(2, 10000) n,
        jsonb_populate_record(one, jsonb_build_object('id', gen_random_uuid(), 'key', 'OLD-' || n)) copy;
    INSERT INTO runs SELECT copy.* FROM runs one, generate_series(2, 100000) n,
        jsonb_populate_record(one, jsonb_build_object('id', gen_random_uuid(), 'seq', n + 1000)) copy;
    ANALYZE";

#[test]
fn pages_and_an_idle_server_read_little_of_a_hundred_thousand_runs() {
    let cluster = Cluster::start(Postgres::start(), &["--lease=10s"], &[]);
    let ada = cluster.hire("Ada");
    let (issue, run) = (cluster.assign("Work", &ada), ada.next_run());
    run.edit(&issue, json!({"status": "done"})).ok();
    run.exit(0);
    cluster.server.stop();
    cluster.postgres.execute(GROW);
    let renewed = || cluster.postgres.count("SELECT MAX(renewed_at) FROM nodes");

    let idle = rows_read(&cluster, || {
        for _ in 0..3 {
            let last = renewed();
            wait_until("a renewal", || renewed() > last);
        }
    });
    let lists = rows_read(&cluster, || {
        for list in ["issues", "heartbeat-runs"] {
            let page = cluster.board.send(
                "GET",
                &format!("{}/{list}?limit=50", cluster.path),
                json!(null),
            );
            assert_eq!(page.header("Bulldog-Next-Offset"), Some("50"), "{list}");
            assert_eq!(page.ok().items().len(), 50, "{list}");
        }
    });
    let dashboard = rows_read(&cluster, || {
        cluster.get("/dashboard").assert_has(json!({"tasks": {"done": 10_000}}));
    });

    assert!(idle < 2_000 && lists < 3_000, "{idle} rows when idle, and {lists} for two pages");
    assert!(dashboard < 12_000, "the dashboard counts issues, and yet read {dashboard} rows");
    cluster.server.start();
    for list in ["issues", "heartbeat-runs"] {
        assert!(cluster.get(&format!("/{list}?limit=1000000")).items().len() <= 1_000, "{list}");
    }
}

/// From the server's start to its stop. A connection reports its counts as it closes.
fn rows_read(cluster: &Cluster, meanwhile: impl FnOnce()) -> i64 {
    let so_far = || {
        let others = "SELECT COUNT(*) FROM pg_stat_activity
                      WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
        wait_until("the connections to close", || cluster.postgres.count(others) == 0);
        cluster.postgres.count(
            "SELECT ((SELECT SUM(seq_tup_read) FROM pg_stat_user_tables)
                   + (SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes))::BIGINT",
        )
    };
    let before = so_far();
    cluster.server.start();
    meanwhile();
    cluster.server.stop();
    so_far() - before
}
