//! Bulldog's web pages. They hold no rule: a page shows what a query of `control` gives, and a
//! form runs one of its commands.

mod archive;
mod assets;
mod browser;
mod download;
mod failure;
mod flash;
mod frame;
mod guard;
mod input;
mod links;
mod live;
mod pages;
mod site;
mod spool;
mod ui;
mod variables;
mod view;
mod visit;

use std::sync::Arc;

use axum::{Router, http::HeaderMap, middleware};
use bulldog_control::Control;
use bulldog_model::home::Home;

pub struct Board {
    pub control: Control,
    pub files: bulldog_files::Files,
    /// Says whether a request with no session acts as the operator.
    pub trusts: fn(&HeaderMap) -> bool,
    /// Says whether a new agent can be given the sandbox. It blocks.
    pub can_confine: fn(&Home) -> bool,
}

type Routes = Router<Arc<Board>>;

pub fn router(board: Board) -> Router {
    pages::routes()
        .merge(live::routes())
        .merge(assets::routes())
        .layer(middleware::from_fn(guard::around))
        .with_state(Arc::new(board))
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
