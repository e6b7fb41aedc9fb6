//! Holds, and how each is lifted.

use bulldog_model::hold::{Hold, TreeHold};
use bulldog_model::outage::{Outage, OutageCause, OutageScope};
use bulldog_model::{decision::Pending, project::Project, remedy::Remedy::*, text::gist};

use super::step::{QUOTE_MAX, for_person};
use super::{Explainer, Step};
use crate::{Result, agent, company};

impl Explainer<'_> {
    /// The hold itself, apart from any one issue.
    pub fn hold(&mut self, hold: Hold) -> Result<Step> {
        let owner = company::owner(self.q)?;
        let operator = |clause, remedy| for_person(owner.clone(), clause, vec![remedy]);
        Ok(match hold {
            Hold::Stopped => for_person(owner, "the issue is stopped".to_owned(), Vec::new()),
            Hold::Stranded => for_person(owner, "its node takes no runs".to_owned(), Vec::new()),
            Hold::Budget(id) => self.spent_budget(id)?,
            Hold::Hire(id) => self.pending(Pending::Approval(id))?,
            Hold::CompanyPaused => {
                operator(format!("the company is {}", self.q.company.status), ResumeCompany)
            }
            Hold::AgentPaused(id) => {
                let agent = self.agent(id)?;
                operator(
                    format!("{} is paused", agent.name()),
                    ResumeAgent { agent: id, url_key: agent.url_key.clone() },
                )
            }
            Hold::Tree { hold, root } => {
                let (TreeHold { created_by, reason, .. }, root) =
                    (self.q.get(hold)?, self.target(root)?);
                let reason =
                    reason.map(|it| format!(": {}", gist(&it, QUOTE_MAX))).unwrap_or_default();
                let clause = format!(
                    "{} put {} and all below it on hold{reason}",
                    self.q.name_or_you(&created_by)?,
                    root.key
                );
                for_person(created_by, clause, vec![ReleaseHold { root, hold }])
            }
            Hold::Outage(id) => {
                let outage: Outage = self.q.get(id)?;
                let agent = agent::name(self.q, outage.agent_id)?;
                let name = match outage.scope {
                    OutageScope::Fallback(_, index) => format!("fallback {} of {agent}", index + 1),
                    OutageScope::Project(id) => {
                        format!("the project {}", self.q.get::<Project>(id)?.name)
                    }
                    _ => agent,
                };
                let until =
                    outage.until.map(|at| format!(" until {}", at.in_words())).unwrap_or_default();
                let said = gist(outage.message.trim_end_matches('.'), 2 * QUOTE_MAX);
                let clause = match outage.cause {
                    OutageCause::Quota => {
                        format!("the quota of {name}'s account is spent{until} ({said})")
                    }
                    OutageCause::Login => format!(
                        "the account that {name} uses is not signed in ({said}); sign the tool in, or \
         restart the server if its key has changed"
                    ),
                    OutageCause::Configuration => format!(
                        "{name} cannot start ({said}); `bulldog agent edit` changes its settings"
                    ),
                    OutageCause::Worktree => format!(
                        "a worktree is broken ({said}); a missing folder is made again from its branch on the next try"
                    ),
                    OutageCause::Workspace => format!("{name} has nowhere to work ({said})"),
                };
                Step { due_at: outage.until, ..operator(clause, LiftOutage(id)) }
            }
        })
    }
}
