//! The frames of the live stream.

use bulldog_control::OutputFrame;
use bulldog_model::id::{AgentId, CompanyId, IssueId, RunId};
use bulldog_model::run::{RunStatus, StopCause};
use bulldog_model::{agent::AgentStatus, failure::FailureKind, spool::Stream, time::Timestamp};
use bulldog_model::{delivery::Job, event::Event};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Activity, RunErrorCode, RunEvent};

objects! {
    pub struct Frame {
        /// The `seq` of the last event that was read. Pass it as `afterSeq` to resume.
        pub id: u64,
        pub company_id: CompanyId,
        pub created_at: Timestamp,
        #[serde(flatten)]
        pub news: News,
    }

    pub struct AgentNews {
        pub agent_id: AgentId,
        /// As it is when the frame is sent.
        pub status: AgentStatus,
    }

    pub struct RunNews {
        pub run_id: RunId,
        pub agent_id: AgentId,
        pub issue_id: Option<IssueId>,
        pub job: Job,
        pub status: RunStatus,
        pub error: Option<String>,
        pub error_code: Option<RunErrorCode>,
    }

    pub struct RunEventNews {
        pub agent_id: AgentId,
        #[serde(flatten)]
        pub event: RunEvent,
    }

    pub struct OutputNews {
        pub run_id: RunId,
        pub agent_id: AgentId,
        pub stream: Stream,
        pub chunk: String,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", content = "payload")]
pub enum News {
    #[serde(rename = "activity.logged")]
    Activity(Activity),
    #[serde(rename = "agent.status")]
    AgentStatus(AgentNews),
    #[serde(rename = "heartbeat.run.queued")]
    RunQueued(RunNews),
    #[serde(rename = "heartbeat.run.status")]
    RunStatus(RunNews),
    #[serde(rename = "heartbeat.run.event")]
    RunEvent(RunEventNews),
    #[serde(rename = "heartbeat.run.log")]
    Output(OutputNews),
    /// The client read too slowly for so many log frames. The runs' logs have them all.
    #[serde(rename = "stream.lagged")]
    Lagged { missed: u64 },
}

impl RunNews {
    /// The run as it was at the event, if the event is a run's.
    pub(crate) fn at(event: &Event) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Details {
            agent_id: AgentId,
            issue_id: Option<IssueId>,
            job: Job,
            status: RunStatus,
            error: Option<String>,
            failure_kind: Option<FailureKind>,
            stop_cause: Option<StopCause>,
        }

        let Details { agent_id, issue_id, job, status, error, failure_kind, stop_cause } =
            Details::deserialize(&event.details).ok()?;
        let error_code = RunErrorCode::of(status, failure_kind, stop_cause);
        Some(Self {
            run_id: event.entity_id.into(),
            agent_id,
            issue_id,
            job,
            status,
            error,
            error_code,
        })
    }
}

impl From<&OutputFrame> for OutputNews {
    fn from(OutputFrame { run, agent, line }: &OutputFrame) -> Self {
        Self { run_id: *run, agent_id: *agent, stream: line.stream, chunk: line.chunk.clone() }
    }
}
