//! An agent's provider sessions and lifetime totals.

use bulldog_control::agent::session as control;
use bulldog_model::id::{AgentId, CompanyId, IssueId, RunId};
use bulldog_model::{adapter::AdapterKind, run::RunStatus, session::Session, time::Timestamp};

objects! {
    pub struct RuntimeState {
        pub session_id: Option<String>,
        pub last_run_id: Option<RunId>,
        pub last_run_status: Option<RunStatus>,
        pub total_input_tokens: u64,
        pub total_cached_input_tokens: u64,
        pub total_output_tokens: u64,
        pub total_cost_cents: i64,
        /// The part of the total that is from the price table. The rest was reported.
        pub estimated_cost_cents: i64,
        /// Runs whose price is unknown, and so is missing from the total.
        pub unpriced_runs: u64,
    }

    pub struct SessionsReset {
        #[serde(flatten)]
        pub state: RuntimeState,
        pub cleared_task_sessions: usize,
    }

    pub struct TaskSession {
        pub company_id: CompanyId,
        pub agent_id: AgentId,
        pub task_key: IssueId,
        pub adapter_type: AdapterKind,
        pub session_params_json: SessionParams,
        pub last_run_id: RunId,
        pub updated_at: Timestamp,
    }

    pub struct SessionParams {
        pub session_id: String,
        pub cwd: String,
    }
}

requests! {
    pub struct ResetSession {
        /// Leave it out to forget the sessions on all issues.
        pub task_key: Option<Option<IssueId>>,
    }
}

impl From<control::RuntimeState> for RuntimeState {
    fn from(
        control::RuntimeState { latest_session, last_run, lifetime }: control::RuntimeState,
    ) -> Self {
        Self {
            session_id: latest_session.map(|session| session.provider_id),
            last_run_id: last_run.as_ref().map(|run| run.id),
            last_run_status: last_run.map(|run| run.status),
            total_input_tokens: lifetime.input_tokens,
            total_cached_input_tokens: lifetime.cached_input_tokens,
            total_output_tokens: lifetime.output_tokens,
            total_cost_cents: lifetime.cost.cents(),
            estimated_cost_cents: lifetime.estimated.cents(),
            unpriced_runs: lifetime.unpriced,
        }
    }
}

impl From<Session> for TaskSession {
    fn from(session: Session) -> Self {
        Self {
            company_id: session.company_id,
            agent_id: session.agent_id,
            task_key: session.issue_id,
            adapter_type: session.adapter,
            session_params_json: SessionParams {
                session_id: session.provider_id,
                cwd: session.cwd,
            },
            last_run_id: session.last_run_id,
            updated_at: session.updated_at,
        }
    }
}
