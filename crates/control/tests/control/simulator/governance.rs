//! Budgets, requests, review stages and working hours, as people and agents use them.

use bulldog_control::agent::{config::AgentChange, hire};
use bulldog_control::approval::{self, Ruling};
use bulldog_control::budget::{self, BudgetChange};
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::interaction::{self, NewInteraction, Response};
use bulldog_control::issue::{self, IssueChange, IssueUpdate};
use bulldog_control::{Command, Page, Result, conversation, project};
use bulldog_model::approval::ApprovalKind;
use bulldog_model::budget::{BudgetScope, Unit, Window};
use bulldog_model::id::{AgentId, ApprovalId, BudgetId, InteractionId, IssueId, UserId};
use bulldog_model::interaction::{Answer, Inquiry};
use bulldog_model::issue::{IssueStatus, Party};
use bulldog_model::review::{ReviewStage, StageKind};
use rand::RngExt;
use serde_json::json;

use super::{ISSUES_MAX, Simulation, people::Deed};

#[derive(Clone, Debug)]
pub enum Act {
    SetBudget(BudgetChange),
    RaiseBudget(BudgetId, u64),
    Request(Vec<IssueId>),
    Rule(ApprovalId, Ruling),
    Resubmit(ApprovalId),
    Hire(IssueId),
    Confirm(IssueId),
    Respond(InteractionId, Response),
    SetStages(IssueId, Vec<Party>),
    /// Sets the status with a comment, as a reviewer must.
    Judge(IssueId, IssueStatus),
    KeepHours(bool),
    Say(AgentId),
}

impl Act {
    pub fn carry_out(self, cx: &mut Command<'_>) -> Result<()> {
        let update = |cx: &mut Command<'_>, id, change, comment| {
            issue::update(cx, id, IssueUpdate { change, comment, ..Default::default() }).map(drop)
        };
        match self {
            Self::SetBudget(change) => budget::put(cx, change).map(drop),
            Self::RaiseBudget(id, amount) => budget::raise(cx, id, amount).map(drop),
            Self::Request(issues) => {
                let payload = json!({"title": "A licence"});
                approval::request(cx, ApprovalKind::RequestBoardApproval, payload, issues).map(drop)
            }
            Self::Rule(id, ruling) => approval::decide(cx, id, ruling, None).map(drop),
            Self::Resubmit(id) => approval::resubmit(cx, id, None).map(drop),
            Self::Hire(issue) => {
                let adapter_settings = json!({"command": "work"}).as_object().unwrap().clone();
                let change = AgentChange {
                    name: Some("Di".to_owned()),
                    adapter_settings,
                    ..Default::default()
                };
                hire::hire(cx, change, vec![issue]).map(drop)
            }
            Self::Confirm(issue) => {
                let prompt = "Go on?".to_owned();
                let new = NewInteraction {
                    inquiry: Inquiry::RequestConfirmation {
                        prompt,
                        details_markdown: None,
                        target: None,
                    },
                    title: None,
                    continuation: None,
                    resolvers: Default::default(),
                    idempotency_key: None,
                };
                interaction::ask(cx, issue, new).map(drop)
            }
            Self::Respond(id, response) => interaction::resolve(cx, id, response).map(drop),
            Self::SetStages(issue, reviewers) => {
                let stage =
                    |party| ReviewStage { kind: StageKind::Review, participants: vec![party] };
                let stages = Some(reviewers.into_iter().map(stage).collect());
                update(cx, issue, IssueChange { stages, ..Default::default() }, None)
            }
            Self::Judge(issue, status) => {
                let change = IssueChange { status: Some(status), ..Default::default() };
                update(cx, issue, change, Some("I have read it".to_owned()))
            }
            Self::Say(agent) => conversation::say(cx, agent, "How goes it?".to_owned()).map(drop),
            Self::KeepHours(on) => {
                let hours = json!({"timezone": "UTC", "days": ["sun", "mon"], "from": "09:00", "to": "17:00"});
                let working_hours = Some(on.then(|| serde_json::from_value(hours).unwrap()));
                company::update(
                    cx,
                    cx.company_id(),
                    CompanyChange { working_hours, ..Default::default() },
                )
                .map(drop)
            }
        }
    }
}

impl Simulation {
    /// Anyone may try anything. Much of it is refused.
    pub(super) fn governing(&mut self, issue: IssueId, by_person: bool) -> Deed {
        let approvals = self.rig.read(|q| approval::list(q, None, Page::first(3))).items;
        let approval = (!approvals.is_empty())
            .then(|| self.any(&approvals.iter().map(|it| it.id).collect::<Vec<_>>()));
        let asked = self.rig.read(|q| interaction::pending(q, Page::first(1))).items.pop();
        let rulings = [Ruling::Approve, Ruling::Reject, Ruling::RequestRevision];
        Deed::Govern(match (self.dice.random_range(0..12), approval, asked) {
            (0..3, ..) if by_person => Act::SetBudget(self.any_budget(issue)),
            (3, ..) if by_person => Act::KeepHours(self.one_in(2)),
            (9..11, ..) if by_person && self.issues.len() < ISSUES_MAX => {
                Act::Say(self.any_agent())
            }
            (0..2, ..) => Act::Confirm(issue),
            (2, ..) => {
                Act::Request([issue, self.any_issue()][..self.dice.random_range(0..3)].to_vec())
            }
            (3, ..) => Act::Hire(issue),
            (4, Some(id), _) => Act::Rule(id, self.any(&rulings)),
            (5, Some(id), _) => Act::Resubmit(id),
            (6, _, Some(asked)) if self.one_in(3) => Act::Respond(asked.id, Response::Cancel),
            (6, _, Some(asked)) => Act::Respond(asked.id, Response::Give(Answer::default())),
            (7..9, ..) => {
                Act::Judge(issue, self.any(&[IssueStatus::Done, IssueStatus::InProgress]))
            }
            _ => Act::SetStages(
                issue,
                (0..self.dice.random_range(0..3)).map(|_| self.any_reviewer()).collect(),
            ),
        })
    }

    fn any_reviewer(&mut self) -> Party {
        self.any_party().unwrap_or(Party::Person(UserId::operator()))
    }

    fn any_budget(&mut self, issue: IssueId) -> BudgetChange {
        let project = self.rig.read(|q| project::list(q, Page::first(1))).items[0].project.id;
        let AgentId(agent) = self.any_agent();
        let (scope, scope_id) = self.any(&[
            (BudgetScope::Company, self.rig.company.0),
            (BudgetScope::Project, project.0),
            (BudgetScope::Agent, agent),
            (BudgetScope::Issue, issue.0),
        ]);
        BudgetChange {
            unit: self.any(&[Unit::Money, Unit::Tokens, Unit::Runs]),
            period: self.any(&[Window::Day, Window::Month, Window::Lifetime]),
            amount: self.dice.random_range(0..12),
            ..BudgetChange::monthly(scope, scope_id, Default::default())
        }
    }
}
