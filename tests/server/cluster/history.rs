//! What a long history costs, in the rows that PostgreSQL says it has read.

use crate::{harness::*, history::Past};

#[test]
fn requests_and_an_idle_server_read_little_of_a_hundred_thousand_runs() {
    let cluster = Cluster::start(Postgres::start(), &["--lease=10s"], &[]);
    let past = Past::new(&cluster);
    cluster.server.stop();
    cluster.postgres.execute(&(past.growth(10_000, "gen_random_uuid()") + "ANALYZE"));
    let renewed = || cluster.postgres.count("SELECT MAX(renewed_at) FROM nodes");

    let idle = rows_read(&cluster, || {
        for _ in 0..3 {
            let last = renewed();
            wait_until("a renewal", || renewed() > last);
        }
    });
    let polled = rows_read(&cluster, || past.poll(&cluster));

    assert!(idle < 2_000 && polled < 4_000, "{idle} rows when idle, and {polled} when polled");
    cluster.server.start();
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
