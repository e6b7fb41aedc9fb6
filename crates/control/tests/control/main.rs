//! Tests that drive the real commands and the real store, with no HTTP and no processes.

mod audit;
mod budgets;
mod channels;
mod delivery;
mod dispatch;
mod leases;
mod lifecycle;
mod limits;
mod packages;
mod people;
mod retention;
mod rig;
mod routines;
mod search;
mod simulator;
mod store;
