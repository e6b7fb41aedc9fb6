//! Several real servers on one PostgreSQL.

use std::ops::Deref;

use serde_json::Value;

use super::{Postgres, Record, Server, World, wait_for};

/// It stands for the world of its first node, which is named `a`.
pub struct Cluster {
    /// `b`, `c` and so on.
    pub others: Vec<Server>,
    world: World,
    shared: Vec<String>,
    pub postgres: Postgres,
}

impl Cluster {
    /// `shared` is for every node, and `own` for the first.
    #[track_caller]
    pub fn start(postgres: Postgres, shared: &[&str], own: &[&str]) -> Self {
        let usual = [
            format!("BULLDOG_DATABASE_URL={}", postgres.url()),
            format!("BULLDOG_SECRETS_KEY={}", Self::key()),
        ];
        let shared: Vec<_> =
            usual.into_iter().chain(shared.iter().map(|it| it.to_string())).collect();
        let all: Vec<_> = shared.iter().map(String::as_str).collect();
        let world = World::with(&[&all, own, &["--node-name=a"]].concat());
        Self { others: Vec::new(), world, shared, postgres }
    }

    /// The secrets' master key.
    pub fn key() -> String {
        format!("{:064}", 7)
    }

    /// Starts the next node.
    #[track_caller]
    pub fn add(&mut self, own: &[&str]) {
        let name = char::from(b'b' + self.others.len() as u8);
        let (named, folder) =
            (format!("--node-name={name}"), self.scratch().folder(&format!("node-{name}")));
        let all: Vec<_> = self.shared.iter().map(String::as_str).collect();
        let server = Server::prepare(&folder, &[&all, own, &[named.as_str()]].concat());
        server.start();
        self.others.push(server);
    }

    /// Waits until the node is listed with this status, and gives its record.
    #[track_caller]
    pub fn wait_for_node(&self, name: &str, status: &str) -> Value {
        wait_for(&format!("the node {name} to be {status}"), || {
            let nodes = self.board.send("GET", "/nodes", Value::Null);
            let nodes = nodes.is_ok().then_some(nodes.body)?;
            nodes.items().iter().find(|it| it["name"] == name && it["status"] == status).cloned()
        })
    }
}

impl Deref for Cluster {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for (name, node) in ('b'..).zip(&self.others) {
                let log = node.log();
                let last: Vec<_> = log.lines().rev().take(15).collect();
                last.iter().rev().for_each(|line| eprintln!("node {name}: {line}"));
            }
            return;
        }
        self.wind_down();
        for node in self.others.iter().filter(|node| node.is_running()) {
            node.board().get("/audit").assert_has(serde_json::json!({"repaired": 0}));
            node.stop();
            assert!(!node.log().contains("panicked"), "a node panicked");
        }
    }
}
