//! Routines, their triggers and their firings.

use bulldog_model::id::{AgentId, CompanyId, IssueId, ProjectId, RoutineId, TriggerId};
use bulldog_model::routine::{Firing, OpenIssues, Routine, RoutineTrigger};
use bulldog_model::time::Timestamp;

use crate::{Page, Paged, Result, Tx};

impl Tx {
    pub fn routines(&self, company: CompanyId, page: Page) -> Result<Paged<Routine>> {
        self.page("WHERE company_id = ?1 ORDER BY created_at, id", &[&company], page)
    }

    pub fn routines_of(&self, agent: AgentId) -> Result<Vec<Routine>> {
        self.select("WHERE assignee_agent_id = ?1 ORDER BY id", &[&agent])
    }

    pub fn project_has_routines(&self, project: ProjectId) -> Result<bool> {
        self.exists("routines WHERE project_id = ?1", &[&project])
    }

    pub fn issue_has_routines(&self, parent: IssueId) -> Result<bool> {
        self.exists("routines WHERE parent_issue_id = ?1", &[&parent])
    }

    pub fn triggers_of(&self, routine: RoutineId) -> Result<Vec<RoutineTrigger>> {
        self.select("WHERE routine_id = ?1 ORDER BY id", &[&routine])
    }

    pub fn sealed_triggers(&self, company: CompanyId) -> Result<Vec<RoutineTrigger>> {
        self.select("WHERE company_id = ?1 AND seal IS NOT NULL", &[&company])
    }

    pub fn trigger_with_public_id(&self, public_id: &str) -> Result<Option<RoutineTrigger>> {
        self.first("WHERE public_id = ?1", &[&public_id])
    }

    /// Newest first.
    pub fn firings(&self, routine: RoutineId, page: Page) -> Result<Paged<Firing>> {
        self.page("WHERE routine_id = ?1 ORDER BY id DESC", &[&routine], page)
    }

    pub fn firing_with_delivery(&self, trigger: TriggerId, id: &str) -> Result<Option<Firing>> {
        self.first("WHERE trigger_id = ?1 AND delivery_id = ?2", &[&trigger, &id])
    }

    pub fn is_signature_used(&self, trigger: TriggerId, signature: &str) -> Result<bool> {
        self.exists("firings WHERE trigger_id = ?1 AND signature = ?2", &[&trigger, &signature])
    }

    pub fn open_issues_of_routine(&self, routine: RoutineId) -> Result<OpenIssues> {
        self.rows(
            "SELECT i.id, f.input_digest FROM issues i
             JOIN firings f ON f.issue_id = i.id AND f.outcome = 'filed'
             WHERE i.routine_id = ?1 AND i.closed_at IS NULL ORDER BY i.id",
            &[&routine],
            |row| Ok((row.take()?, row.take()?)),
        )
    }

    /// The firings after `since` that the issue was in the way of, apart from those by hand.
    pub fn firings_held_up(&self, issue: IssueId, since: Timestamp) -> Result<u32> {
        let from = "firings WHERE issue_id = ?1 AND at > ?2 AND outcome <> 'filed'
                    AND source <> 'manual'";
        self.count(from, &[&issue, &since])
    }

    pub fn was_escalated_by_a_firing(&self, issue: IssueId) -> Result<bool> {
        self.exists("firings WHERE issue_id = ?1 AND escalated = 1", &[&issue])
    }

    /// The routine's issues that no firing is on record as having filed.
    pub fn issues_without_firing(&self, routine: RoutineId) -> Result<Vec<IssueId>> {
        self.column(
            "SELECT id FROM issues i WHERE routine_id = ?1 AND closed_at IS NULL AND NOT EXISTS
             (SELECT 1 FROM firings f WHERE f.issue_id = i.id AND f.outcome = 'filed')",
            &[&routine],
        )
    }
}
