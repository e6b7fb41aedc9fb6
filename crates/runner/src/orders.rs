//! What the server tells a supervisor about a run, once.

use std::{io, time::Duration};

use bulldog_adapters::{RunContext, variables::Variables};
use bulldog_model::{adapter::AdapterOptions, delivery::Plan, kit::Policy, spool::VERSION};
use serde::{Deserialize, Serialize};

use crate::sandbox::Sandbox;

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub version: u32,
    pub options: AdapterOptions,
    pub context: RunContext,
    pub limits: TimeLimits,
    /// Confines every program of the run.
    pub sandbox: Option<Sandbox>,
    /// Values to mask, beyond those that the agent's environment shows to be secret.
    pub secrets: Vec<String>,
    pub project: Option<Project>,
    /// The node's term, past which the run must not go on.
    pub term: u64,
    /// The user's limit on open files, which the server has raised for itself.
    pub open_files: Option<u64>,
}

impl Orders {
    /// One line of JSON.
    pub fn write(&self) -> io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }

    pub fn read(line: &[u8]) -> io::Result<Self> {
        let orders: Self = serde_json::from_slice(line)?;
        match orders.version {
            VERSION => Ok(orders),
            other => Err(io::Error::other(format!("orders of version {other}, not {VERSION}"))),
        }
    }
}

/// For a run on an issue whose project has a folder.
#[derive(Serialize, Deserialize)]
pub struct Project {
    pub plan: Plan,
    /// The whole environment of its provision, verify and teardown commands.
    pub env: Variables,
    /// The user's, for Bulldog's own calls of git alone.
    pub credentials: Variables,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeLimits {
    pub total: Option<Duration>,
    pub silence: Option<Duration>,
    pub grace: Duration,
}

impl TimeLimits {
    pub fn of(policy: &Policy) -> Self {
        Self {
            total: policy.timeout_sec.map(seconds),
            silence: policy.silence_sec.map(seconds),
            grace: seconds(policy.grace_sec),
        }
    }

    /// A build may well be silent from start to end.
    pub fn for_commands(self, plan: &Plan) -> Self {
        Self { total: Some(seconds(plan.policy.command_timeout_sec)), silence: None, ..self }
    }
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
