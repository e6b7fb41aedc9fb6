//! Taking an issue, and taking it away.

use bulldog_control::{checkout::Released, halt::Seat};
use bulldog_model::id::{AgentId, RunId};
use bulldog_model::{adapter::AdapterKind, checkout::Holder, issue::IssueStatus};
use serde_json::{Map, Value};

use super::Issue;

objects! {
    pub struct Checkout {
        pub agent_id: AgentId,
        /// The run that has the issue already may repeat its checkout, whatever this says.
        #[schema(min_items = 1)]
        pub expected_statuses: Vec<IssueStatus>,
    }

    pub struct ForceReleased {
        pub issue: Issue,
        pub previous: PreviousHolder,
    }

    pub struct PreviousHolder {
        pub checkout_run_id: Option<RunId>,
        pub execution_run_id: Option<RunId>,
    }

    /// What a person needs in order to go on with an agent's work by hand.
    pub struct Takeover {
        pub issue: Issue,
        pub agent_id: AgentId,
        pub adapter_type: AdapterKind,
        pub session_id: Option<String>,
        /// For a remote agent it is the issue's folder in its project, or null without one.
        pub cwd: Option<String>,
        /// Plain values in its `env` are not masked. A secret stays a reference.
        pub adapter_config: Map<String, Value>,
    }
}

impl From<Released> for ForceReleased {
    fn from(Released { issue, previous }: Released) -> Self {
        let previous = PreviousHolder {
            checkout_run_id: previous.and_then(Holder::checkout_run),
            execution_run_id: previous.map(|holder| holder.run),
        };
        Self { issue: issue.into(), previous }
    }
}

impl From<Seat> for Takeover {
    fn from(Seat { issue, agent, session, cwd }: Seat) -> Self {
        Self {
            issue: issue.into(),
            agent_id: agent.id,
            adapter_type: agent.config.adapter.kind(),
            session_id: session.map(|session| session.provider_id),
            cwd,
            adapter_config: agent.config.adapter.settings(),
        }
    }
}
