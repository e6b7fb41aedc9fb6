//! Provider sessions: a coding tool's own memory of its earlier runs on an issue.

use crate::id::{AgentId, CompanyId, IssueId, RunId};
use crate::{adapter::AdapterKind, time::Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub company_id: CompanyId,
    pub agent_id: AgentId,
    pub issue_id: IssueId,
    pub adapter: AdapterKind,
    pub cwd: String,
    /// The tool's own name for the session.
    pub provider_id: String,
    /// A digest of the title and description that it was shown, to notice later edits.
    pub task_digest: String,
    pub last_run_id: RunId,
    pub updated_at: Timestamp,
}

impl Session {
    /// Why a run with this adapter in this directory cannot continue the session, if it cannot.
    pub fn mismatch(&self, adapter: AdapterKind, cwd: &str) -> Option<&'static str> {
        if self.adapter != adapter {
            Some("the adapter type changed")
        } else if self.cwd != cwd {
            Some("the working directory changed")
        } else {
            None
        }
    }
}
