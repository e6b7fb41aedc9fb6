//! The sentences and remedies for what only a decision can move: a request, or a spent budget.

use bulldog_model::approval::{Approval, ApprovalStatus};
use bulldog_model::budget::Budget;
use bulldog_model::id::BudgetId;
use bulldog_model::{decision::Pending, interaction::Interaction, issue::Issue, remedy::Remedy};

use super::{Explainer, Step, step::for_person, target};
use crate::{Result, budget, comment, company};

impl Explainer<'_> {
    pub fn pending(&self, pending: Pending) -> Result<Step> {
        Ok(match pending {
            Pending::Approval(id) => {
                let approval: Approval = self.q.get(id)?;
                let (who, what) =
                    (comment::author_name(self.q, &approval.requested_by)?, approval.title());
                let clause = match approval.status {
                    ApprovalStatus::RevisionRequested => {
                        format!("{who} is to revise a request: {what}")
                    }
                    _ => format!(
                        "{who} asks {} to approve: {what}",
                        self.q.name_or_you(&approval.asked)?
                    ),
                };
                for_person(approval.asked, clause, vec![Remedy::Approve(id), Remedy::Reject(id)])
            }
            Pending::Interaction(id) => {
                let Interaction { issue_id, inquiry, created_by, .. } = self.q.get(id)?;
                let issue: Issue = self.q.get(issue_id)?;
                let (who, asked) =
                    (comment::author_name(self.q, &created_by)?, issue.responsible());
                let clause = format!(
                    "{who} asks {} on {}: {}",
                    self.q.name_or_you(&asked)?,
                    issue.key,
                    inquiry.gist()
                );
                let yes = match inquiry.takes_a_yes() {
                    true => Remedy::Accept { issue: target(&issue), interaction: id },
                    false => Remedy::Answer {
                        issue: target(&issue),
                        interaction: id,
                        parts: inquiry.parts(),
                    },
                };
                for_person(
                    asked,
                    clause,
                    vec![yes, Remedy::Decline { issue: target(&issue), interaction: id }],
                )
            }
        })
    }

    /// `the budget of Ada, $20.00 a month,`
    pub(super) fn budget_in_words(&self, budget: &Budget) -> Result<String> {
        let name = budget::scope_name(self.q, budget.scope, budget.scope_id)?;
        Ok(format!("the budget of {name}, {},", budget.in_words()))
    }

    pub(super) fn spent_budget(&self, id: BudgetId) -> Result<Step> {
        let budget: Budget = self.q.get(id)?;
        let until = budget.period_end().map(|at| format!(" until {}", at.in_words()));
        let clause =
            format!("{} is spent{}", self.budget_in_words(&budget)?, until.unwrap_or_default());
        let remedy = Remedy::RaiseBudget { budget: id, to: budget.raised() };
        Ok(Step {
            due_at: budget.period_end(),
            ..for_person(company::owner(self.q)?, clause, vec![remedy])
        })
    }
}
