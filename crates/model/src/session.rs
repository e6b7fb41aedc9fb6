//! Provider sessions: a coding tool's own memory of its earlier runs on an issue.

use serde::{Deserialize, Serialize};

use crate::adapter::{AdapterConfig, AdapterKind};
use crate::id::{AgentId, CompanyId, IssueId, RunId};
use crate::{time::Timestamp, usage::Usage};

/// Three quarters of the smallest context window in common use.
const ROTATE_AT_TOKENS: u32 = 150_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    pub issue_id: IssueId,
    pub adapter: AdapterKind,
    /// See [`AdapterConfig::session_home`].
    pub home: String,
    pub cwd: String,
    /// The tool's own name for the session.
    pub provider_id: String,
    /// A digest of the title and description that it was shown, to notice later edits.
    pub task_digest: String,
    pub meter: Meter,
    pub last_run_id: RunId,
    pub updated_at: Timestamp,
}

/// What a tool last said of a session as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    /// Its running totals, if it keeps any.
    pub totals: Usage,
    pub context_tokens: u64,
}

impl Session {
    /// Why a run with this adapter in this directory cannot continue the session, if it cannot.
    pub fn mismatch(&self, adapter: &AdapterConfig, cwd: &str) -> Option<&'static str> {
        if self.adapter != adapter.kind() {
            Some("the adapter type changed")
        } else if self.home != adapter.session_home() {
            Some("the tool's home or address changed")
        } else if self.cwd != cwd {
            Some("the working directory changed")
        } else {
            None
        }
    }

    pub fn is_full(&self, adapter: &AdapterConfig) -> bool {
        let limit = adapter.launch.rotate_at_tokens.unwrap_or(ROTATE_AT_TOKENS);
        limit > 0 && self.meter.context_tokens >= limit.into()
    }
}
