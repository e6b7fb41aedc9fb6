//! Tests that drive the real commands and the real store, with no HTTP and no processes.

mod audit;
mod budgets;
mod channels;
mod delivery;
mod lifecycle;
mod limits;
mod packages;
mod people;
mod rig;
mod routines;
mod simulator;
mod store;
