//! Callbacks: what a remote agent says about its run.

use serde::{Deserialize, Serialize};

use crate::{usage::Usage, words};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Callback {
    /// Counted from 1 in each run, by the server.
    pub seq: u64,
    pub status: CallbackStatus,
    pub message: Option<String>,
    /// The run's totals so far.
    pub usage: Option<Usage>,
    pub session: Option<String>,
}

words! {
    pub enum CallbackStatus { Running, Succeeded, Failed, Stopped }
}

impl CallbackStatus {
    pub fn is_final(self) -> bool {
        self != Self::Running
    }
}
