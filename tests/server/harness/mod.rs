//! What the scenarios are written in: a real server, its users, and agents that a test can steer.

mod agent;
mod api;
mod bucket;
mod cli;
mod cluster;
mod company;
mod database;
mod endpoint;
mod issue;
mod mcp;
mod model;
mod openclaw;
mod paperclip;
mod person;
mod port;
mod postgres;
mod process;
mod project;
mod real_tool;
mod receivers;
mod relay;
mod remote;
mod routes;
mod run;
mod server;
mod stand_in;
mod stored;
mod stream;
mod world;

use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

pub use self::agent::{FINISH, emit};
pub use self::endpoint::{Endpoint, Request};
pub use self::mcp::Mcp;
pub use self::model::{MockModel, transcript};
pub use self::openclaw::Gateway;
pub use self::paperclip::{Paperclip, StockCli, StockMcp};
pub use self::person::PASSWORD;
pub use self::project::{Checkout, Project};
pub use self::real_tool::{RealTool, Team, pinned};
pub use self::receivers::{Receivers, certify};
pub use self::remote::{RemoteAgent, Service};
pub use self::routes::{Furnished, Route};
pub use self::stand_in::{Pause, StandIn};
pub use self::{agent::Agent, api::Api, api::Reply, company::Company, issue::Issue};
pub use self::{bucket::Bucket, cluster::Cluster, port::Port};
pub use self::{cli::Cli, process::Process, run::Run, server::Server, stream::EventStream};
pub use self::{postgres::Postgres, relay::Relay};
pub use self::{world::Scratch, world::World};

/// How long anything may take before a test gives up. It is generous because it measures nothing.
const PATIENCE: Duration = Duration::from_secs(90);

/// Asks until `probe` has an answer.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        let pause = began.elapsed() / 8;
        std::thread::sleep(pause.clamp(Duration::from_millis(5), Duration::from_millis(250)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// For long work. It gives up only once `progress` has stood still for as long as any other wait.
#[track_caller]
pub fn wait_while_moving<P: PartialEq>(
    what: &str,
    progress: impl Fn() -> P,
    done: impl Fn() -> bool,
) {
    while !done() {
        let last = progress();
        wait_until(what, || done() || progress() != last);
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// Calls `act` with each of `0..count`, all at the same moment.
pub fn together<T: Send>(count: usize, act: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let cue = std::sync::Barrier::new(count);
    let on_cue = |n| {
        cue.wait();
        act(n)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|n| scope.spawn(move || on_cue(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// The variants of one scenario, side by side. A failure names its variant.
pub fn in_each_case(cases: &[&str], scenario: impl Fn(&str) + Sync) {
    std::thread::scope(|scope| {
        for case in cases {
            let thread = std::thread::Builder::new().name(format!("case {case}"));
            thread.spawn_scoped(scope, || scenario(case)).unwrap();
        }
    });
}

/// Now plus some seconds, as the API writes a time.
pub fn in_seconds(seconds: i64) -> String {
    (jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds)).to_string()
}

/// Reading and checking the API's records.
pub trait Record {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn time(&self) -> jiff::Timestamp;
    /// One field of each record in a list.
    fn each(&self, field: &str) -> Vec<Value>;
    /// The only record in a list.
    fn only(&self) -> &Value;
    /// Requires these fields, at any depth, and ignores the rest.
    fn assert_has(&self, fields: Value) -> &Self;
    /// Requires that this text, or this record as JSON, holds the words.
    fn assert_says(&self, words: &str) -> &Self;
}

impl Record for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Value::String(text) = self else { panic!("expected text, got {self:#}") };
        text
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        let Value::Array(items) = self else { panic!("expected a list, got {self:#}") };
        items
    }

    #[track_caller]
    fn time(&self) -> jiff::Timestamp {
        self.text().parse().unwrap()
    }

    #[track_caller]
    fn each(&self, field: &str) -> Vec<Value> {
        self.items().iter().map(|item| item[field].clone()).collect()
    }

    #[track_caller]
    fn only(&self) -> &Value {
        let [item] = self.items() else { panic!("expected exactly one record, got {self:#}") };
        item
    }

    #[track_caller]
    fn assert_has(&self, fields: Value) -> &Self {
        assert!(has(self, &fields), "expected {fields}\nin {self:#}");
        self
    }

    #[track_caller]
    fn assert_says(&self, words: &str) -> &Self {
        let text = self.as_str().map_or_else(|| format!("{self:#}"), str::to_owned);
        assert!(text.contains(words), "expected {words:?} in {text}");
        self
    }
}

fn has(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (Value::Object(actual), Value::Object(wanted)) => {
            wanted.iter().all(|(name, want)| actual.get(name).is_some_and(|got| has(got, want)))
        }
        (Value::Array(actual), Value::Array(wanted)) => {
            actual.len() == wanted.len() && actual.iter().zip(wanted).all(|(a, w)| has(a, w))
        }
        _ => actual == wanted,
    }
}

/// `base` with the fields of `more` laid over it, at any depth.
pub fn merged(base: Value, more: Value) -> Value {
    match (base, more) {
        (Value::Object(mut base), Value::Object(more)) => {
            for (name, value) in more {
                let old = base.remove(&name).unwrap_or_default();
                base.insert(name, merged(old, value));
            }
            Value::Object(base)
        }
        (_, more) => more,
    }
}

/// A file of this repository.
pub fn repository(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
