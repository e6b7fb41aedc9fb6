//! Outages.

use bulldog_model::id::{AgentId, CompanyId, IssueId, OutageId, ProjectId, RunId};
use bulldog_model::outage::{self, OutageCause, OutageScope};
use bulldog_model::time::Timestamp;

objects! {
    /// One cause, such as a spent quota or a missing command, that holds many issues.
    pub struct Outage {
        pub id: OutageId,
        pub company_id: CompanyId,
        pub cause: OutageCause,
        pub message: String,
        /// Whose runs it holds: the agent's, those on one of its fallbacks, those of all agents
        /// that sign in as it does, the project's or the issue's.
        pub scope: OutageReach,
        pub project_id: Option<ProjectId>,
        pub issue_id: Option<IssueId>,
        /// The run that met it, and that run's agent.
        pub run_id: RunId,
        pub agent_id: AgentId,
        pub since: Timestamp,
        /// When it lifts by itself. Without this it needs a person.
        pub until: Option<Timestamp>,
    }
}

words! {
    pub enum OutageReach { Agent, Fallback, Account, Project, Issue }
}

impl From<outage::Outage> for Outage {
    fn from(outage: outage::Outage) -> Self {
        let (scope, project_id, issue_id) = match outage.scope {
            OutageScope::Agent(_) => (OutageReach::Agent, None, None),
            OutageScope::Fallback(..) => (OutageReach::Fallback, None, None),
            OutageScope::Account(_) => (OutageReach::Account, None, None),
            OutageScope::Project(project) => (OutageReach::Project, Some(project), None),
            OutageScope::Issue(issue) => (OutageReach::Issue, None, Some(issue)),
        };
        Self {
            id: outage.id,
            company_id: outage.company_id,
            cause: outage.cause,
            message: outage.message,
            scope,
            project_id,
            issue_id,
            run_id: outage.run_id,
            agent_id: outage.agent_id,
            since: outage.since,
            until: outage.until,
        }
    }
}
