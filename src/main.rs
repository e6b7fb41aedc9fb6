//! The `bulldog` binary: the server's wiring, and the commands that talk to it.

mod backup;
mod client;
mod commands;
mod error;
mod folder;
mod input;
mod interrupt;
mod paperclip;
mod repository;
mod server;
mod terminal;
mod view;
mod watch;

use std::process::ExitCode;

use clap::Parser;

/// The writer frees much that other threads allocated, which is slow with glibc. SQLite uses it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default mimalloc holds freed pages for seconds, and a busy server's memory creeps up by half.
/// With a much shorter delay, the writer would fault its pages in again for each commit.
fn return_memory_promptly() {
    use mimalloc::{option_set, sys};
    option_set(sys::mi_option_purge_delay, 25);
    option_set(sys::mi_option_arena_purge_mult, 1);
    option_set(sys::mi_option_generic_collect, 1_000);
}

fn main() -> ExitCode {
    return_memory_promptly();
    // A run may be waiting for this, so it goes ahead of building the whole command line.
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [command, home] if command == "supervise" => bulldog_runner::supervise(home.as_ref()),
        _ => commands::Cli::parse().run(),
    }
}

/// Property tests try the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
