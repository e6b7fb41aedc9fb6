//! Black-box scenarios: the real binary, real agent processes, and only what a user can see.
//!
//! They run on SQLite, or on PostgreSQL when `BULLDOG_TEST_DATABASE_URL` is set.

mod harness;

mod access;
mod adapters;
mod attention;
mod blockers;
mod briefings;
mod checkout;
mod clean_up;
mod cli_agent;
mod cli_kit;
mod cli_person;
mod cli_review;
mod cli_server;
mod crash;
mod dispatch;
mod holds;
mod idempotency;
mod input;
mod isolation;
mod lists;
mod locks;
mod loops;
mod mcp;
mod merging;
mod openapi;
mod outages;
mod output;
mod plugins;
mod processes;
mod progress;
mod pull_requests;
mod quotas;
mod real_openclaw;
mod real_tools;
mod remedies;
mod remote_calls;
mod remote_runs;
mod restarts;
mod sandbox;
mod secrets;
mod sessions;
mod skills;
mod startup;
mod verify;
mod wakeups;
mod worktrees;
