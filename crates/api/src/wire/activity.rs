//! The event log, as a company's activity and as one run's events.

use bulldog_control::{self as control, Query};
use bulldog_model::event::{Action, EntityKind, Event};
use bulldog_model::id::{AgentId, CompanyId, RunId};
use bulldog_model::{actor::Actor, time::Timestamp};
use serde_json::Value;
use uuid::Uuid;

objects! {
    pub struct Activity {
        pub id: Uuid,
        pub company_id: CompanyId,
        /// Counted from 1 in each company, without gaps.
        pub seq: u64,
        pub actor_type: ActorType,
        pub actor_id: String,
        pub actor_name: String,
        /// Such as `issue.created`.
        pub action: String,
        pub entity_type: EntityKind,
        pub entity_id: Uuid,
        /// The agent that acted, and the run in which it did.
        pub agent_id: Option<AgentId>,
        pub run_id: Option<RunId>,
        pub details: Value,
        pub created_at: Timestamp,
    }

    pub struct RunEvent {
        pub company_id: CompanyId,
        pub run_id: RunId,
        /// Rises, with gaps where the company's other events are.
        pub seq: u64,
        pub event_type: RunEventType,
        pub stream: RunEventStream,
        pub level: RunEventLevel,
        pub message: String,
        pub payload: Value,
        pub created_at: Timestamp,
    }
}

words! {
    pub enum ActorType { User, Agent, System }

    pub enum RunEventType { Lifecycle, #[serde(rename = "adapter.invoke")] AdapterInvoke }

    pub enum RunEventStream { System }

    pub enum RunEventLevel { Info, Warn }
}

impl From<&Actor> for ActorType {
    fn from(actor: &Actor) -> Self {
        match actor {
            Actor::Person(_) => Self::User,
            Actor::Agent { .. } => Self::Agent,
            Actor::System => Self::System,
        }
    }
}

impl Activity {
    pub(crate) fn new(q: &Query<'_>, event: Event) -> control::Result<Self> {
        let actor = event.actor;
        Ok(Self {
            // An event is known by its company and its number, and clients expect one UUID.
            id: Uuid::from_u128(event.company_id.0.as_u128() ^ u128::from(event.seq)),
            company_id: event.company_id,
            seq: event.seq,
            actor_type: (&actor).into(),
            actor_id: match &actor {
                Actor::Person(user) => user.to_string(),
                Actor::Agent { id, .. } => id.to_string(),
                Actor::System => "system".to_owned(),
            },
            actor_name: control::comment::author_name(q, &actor)?,
            action: event.action.to_string(),
            entity_type: event.entity_kind,
            entity_id: event.entity_id,
            agent_id: actor.agent(),
            run_id: actor.run(),
            details: event.details,
            created_at: event.created_at,
        })
    }
}

impl From<Event> for RunEvent {
    fn from(event: Event) -> Self {
        Self {
            company_id: event.company_id,
            run_id: event.entity_id.into(),
            seq: event.seq,
            event_type: match event.action {
                Action::RunInvoked => RunEventType::AdapterInvoke,
                _ => RunEventType::Lifecycle,
            },
            stream: RunEventStream::System,
            level: match event.action {
                Action::SessionDropped => RunEventLevel::Warn,
                _ => RunEventLevel::Info,
            },
            message: event.details["message"].as_str().unwrap_or_default().to_owned(),
            payload: event.details,
            created_at: event.created_at,
        }
    }
}
