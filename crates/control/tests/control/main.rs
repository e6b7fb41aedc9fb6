//! Tests that drive the real commands and the real store, with no HTTP and no processes.

mod audit;
mod delivery;
mod lifecycle;
mod limits;
mod rig;
mod simulator;
mod store;
