//! Applying a remedy: the command that each one stands for.

use bulldog_model::company::CompanyStatus;
use bulldog_model::issue::{Issue, IssueStatus, Priority};
use bulldog_model::{budget::Quantity, refusal::Refusal};
use bulldog_model::{id::AgentId, interaction::Answer, remedy::Remedy};

use crate::agent::config::{self, AgentChange};
use crate::approval::{self, Ruling};
use crate::comment::{self, NewComment};
use crate::company::{self, CompanyChange};
use crate::interaction::{self, Response};
use crate::issue::{self, IssueChange, IssueUpdate};
use crate::{Command, Result, agent, budget, delivery, halt, outage, tree_hold};

/// What the person adds, for the remedies that take it.
#[derive(Clone, Debug, Default)]
pub struct Given {
    pub text: Option<String>,
    pub agent: Option<AgentId>,
    pub amount: Option<Quantity>,
}

pub fn apply(cx: &mut Command<'_>, remedy: Remedy, given: Given) -> Result<()> {
    cx.require_person("apply a remedy")?;
    if let Some(target) = remedy.issue() {
        cx.get::<Issue>(target.id)?;
    }
    let Given { text, agent, amount } = given;
    let to = |status| IssueChange { status: Some(status), ..IssueChange::default() };
    let edit = |cx: &mut Command<'_>, id, change, comment| {
        issue::update(cx, id, IssueUpdate { change, comment, ..IssueUpdate::default() }).map(drop)
    };
    match remedy {
        Remedy::Stop(it) => halt::stop(cx, it.id).map(drop),
        Remedy::Resume(it) | Remedy::ConfirmStop(it) => halt::resume(cx, it.id).map(drop),
        Remedy::Retry(it) => halt::retry(cx, it.id).map(drop),
        Remedy::Prioritize(it) => {
            let change = IssueChange { priority: Some(Priority::Critical), ..Default::default() };
            edit(cx, it.id, change, None)
        }
        Remedy::Reply(it) => {
            let reply = NewComment { body: text.unwrap_or_default(), ..NewComment::default() };
            comment::add(cx, it.id, reply).map(drop)
        }
        Remedy::Finish(it) => issue::finish(cx, it.id, text).map(drop),
        Remedy::Merge(it) => delivery::merge(cx, it.id).map(drop),
        Remedy::Move(it) => crate::node::stay::give_up(cx, it.id).map(drop),
        Remedy::Start(it) => edit(cx, it.id, to(IssueStatus::Todo), None),
        Remedy::Assign(it) => {
            let agent = agent.ok_or(Refusal::invalid("agent", "is required"))?;
            let change = IssueChange {
                assignee_agent_id: Some(Some(agent)),
                assignee_user_id: Some(None),
                ..to(IssueStatus::Todo)
            };
            edit(cx, it.id, change, text)
        }
        Remedy::DropBlocker { issue, blocker } => {
            issue::blocker::drop_one(cx, issue.id, blocker.id).map(drop)
        }
        Remedy::ReleaseHold { root, hold } => tree_hold::release(cx, root.id, hold).map(drop),
        Remedy::ResumeAgent { agent, .. } => agent::standing::resume(cx, agent).map(drop),
        Remedy::AllowWakeups { agent, .. } => {
            let change = AgentChange { wake_on_demand: Some(true), ..AgentChange::default() };
            config::update(cx, agent, change).map(drop)
        }
        Remedy::ResumeCompany => {
            let change =
                CompanyChange { status: Some(CompanyStatus::Active), ..Default::default() };
            company::update(cx, cx.company.id, change).map(drop)
        }
        Remedy::LiftOutage(id) => outage::lift(cx, id).map(drop),
        Remedy::RaiseBudget { budget, to } => {
            budget::raise(cx, budget, amount.unwrap_or(to).0).map(drop)
        }
        Remedy::Approve(id) => approval::decide(cx, id, Ruling::Approve, text).map(drop),
        Remedy::Reject(id) => approval::decide(cx, id, Ruling::Reject, text).map(drop),
        Remedy::Answer { interaction, .. } | Remedy::Accept { interaction, .. } => {
            interaction::resolve(cx, interaction, Response::Give(Answer::default())).map(drop)
        }
        Remedy::Decline { interaction, .. } => {
            interaction::resolve(cx, interaction, Response::Reject { reason: text }).map(drop)
        }
        Remedy::ApproveWork(it) => edit(cx, it.id, to(IssueStatus::Done), text),
        Remedy::SendBack(it) => edit(cx, it.id, to(IssueStatus::InProgress), text),
    }?;
    // The caller goes on to read the path that follows.
    cx.settle()
}
