//! What the server tells a supervisor, once, on its stdin.

use std::{io, path::PathBuf, time::Duration};

use bulldog_adapters::RunContext;
use bulldog_model::adapter::{AdapterOptions, Launch};
use bulldog_model::spool::VERSION;
use serde::{Deserialize, Serialize};

const GRACE: Duration = Duration::from_secs(15);
/// Three times as long as Claude Code lets one command run.
const SILENCE: Duration = Duration::from_secs(30 * 60);

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub version: u32,
    pub options: AdapterOptions,
    pub context: RunContext,
    pub limits: TimeLimits,
    /// The server's home, whose files are not the agent's work.
    pub home: PathBuf,
    /// The user's limit on open files, which the server has raised for itself.
    pub open_files: Option<u64>,
}

impl Orders {
    pub fn read(pipe: impl io::Read) -> io::Result<Self> {
        let orders: Self = serde_json::from_str(&io::read_to_string(pipe)?)?;
        match orders.version {
            VERSION => Ok(orders),
            other => Err(io::Error::other(format!("orders of version {other}, not {VERSION}"))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeLimits {
    pub total: Option<Duration>,
    pub silence: Option<Duration>,
    pub grace: Duration,
}

impl TimeLimits {
    pub fn of(launch: &Launch) -> Self {
        let seconds = |setting: Option<u32>| setting.map(|sec| Duration::from_secs(sec.into()));
        let is_a_limit = |limit: &Duration| !limit.is_zero();
        Self {
            total: seconds(launch.timeout_sec).filter(is_a_limit),
            silence: seconds(launch.silence_sec).or(Some(SILENCE)).filter(is_a_limit),
            grace: seconds(launch.grace_sec).unwrap_or(GRACE),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_is_limited_unless_it_is_set_to_zero() {
        let unset = TimeLimits::of(&Launch::default());
        assert_eq!(unset, TimeLimits { total: None, silence: Some(SILENCE), grace: GRACE });
        let (timeout_sec, silence_sec, grace_sec) = (Some(0), Some(0), Some(0));
        let zero = Launch { timeout_sec, silence_sec, grace_sec, ..Launch::default() };
        let none = TimeLimits { total: None, silence: None, grace: Duration::ZERO };
        assert_eq!(TimeLimits::of(&zero), none);
    }
}
