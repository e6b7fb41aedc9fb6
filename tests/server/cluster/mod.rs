//! Several nodes. Each scenario starts a PostgreSQL of its own.

mod chaos;
mod history;
mod moves;
mod nodes;

use crate::harness::*;

#[track_caller]
fn node_of(run: &Run) -> String {
    run.read()["runtime"]["node"].text().to_owned()
}
