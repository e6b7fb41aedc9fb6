//! Outages.

use bulldog_model::id::{AgentId, CompanyId, OutageId, ProjectId, RunId};
use bulldog_model::outage::{self, OutageCause, OutageScope};
use bulldog_model::time::Timestamp;

objects! {
    /// One cause, such as a spent quota or a missing command, that holds many issues.
    pub struct Outage {
        pub id: OutageId,
        pub company_id: CompanyId,
        pub cause: OutageCause,
        pub message: String,
        /// Whose runs it holds: the agent's, those of all agents that sign in as it does, or the
        /// project's.
        pub scope: OutageReach,
        pub project_id: Option<ProjectId>,
        /// The run that met it, and that run's agent.
        pub run_id: RunId,
        pub agent_id: AgentId,
        pub since: Timestamp,
        /// When it lifts by itself. Without this it needs a person.
        pub until: Option<Timestamp>,
    }
}

words! {
    pub enum OutageReach { Agent, Account, Project }
}

impl From<outage::Outage> for Outage {
    fn from(outage: outage::Outage) -> Self {
        let (scope, project_id) = match outage.scope {
            OutageScope::Agent(_) => (OutageReach::Agent, None),
            OutageScope::Account(_) => (OutageReach::Account, None),
            OutageScope::Project(project) => (OutageReach::Project, Some(project)),
        };
        Self {
            id: outage.id,
            company_id: outage.company_id,
            cause: outage.cause,
            message: outage.message,
            scope,
            project_id,
            run_id: outage.run_id,
            agent_id: outage.agent_id,
            since: outage.since,
            until: outage.until,
        }
    }
}
