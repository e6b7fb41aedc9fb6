//! Black-box scenarios: the real binary, real agent processes, and only what a user can see.
//!
//! They run on SQLite, or on PostgreSQL when `BULLDOG_TEST_DATABASE_URL` is set.

mod harness;

mod locks;
