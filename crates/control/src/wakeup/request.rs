//! A direct request to wake an agent.

use bulldog_model::id::{AgentId, IssueId, WakeupId};
use bulldog_model::wakeup::{Request, WakeOutcome, WakeReason, Wakeup};
use bulldog_model::{
    agent::Standing, company::CompanyStatus, issue::Issue, refusal::Refusal, text,
};

use super::{Wake, store};
use crate::run::{self, RunDetail};
use crate::{Command, Result, agent, budget::ledger::Payers, gate, halt};

#[derive(Clone, Debug, Default)]
pub struct WakeRequest {
    /// Binds the run to this issue.
    pub issue_id: Option<IssueId>,
    pub request: Request,
    /// A repeat for the same agent returns the first one's run.
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Requested {
    Run(Box<RunDetail>),
    /// It was closed at once, and no run will follow.
    Skipped(WakeOutcome),
    /// It is kept until a person resumes the issue, which is stopped or escalated.
    Kept,
}

pub fn request(cx: &mut Command<'_>, agent: AgentId, request: WakeRequest) -> Result<Requested> {
    if cx.actor.agent().is_some_and(|caller| caller != agent) {
        return Err(Refusal::NotPermitted("wake another agent").into());
    }
    let key = ("idempotency_key", request.idempotency_key);
    let made = cx
        .make_once::<Wakeup>(key, agent, |cx| make(cx, agent, request.issue_id, request.request))?;
    cx.settle()?;
    Ok(match cx.get::<Wakeup>(made.value)? {
        Wakeup { run_id: Some(run), .. } => Requested::Run(Box::new(run::detail(cx, run)?)),
        Wakeup { outcome: Some(outcome), .. } => Requested::Skipped(outcome),
        _ => Requested::Kept,
    })
}

fn make(
    cx: &mut Command<'_>,
    agent: AgentId,
    issue: Option<IssueId>,
    request: Request,
) -> Result<WakeupId> {
    let request = Request { note: text::optional_line("reason", request.note)?, ..request };
    let agent = agent::standing::hired(cx, agent)?;
    if agent.standing == Standing::Paused {
        return Err(Refusal::AgentPaused(agent.config.name).into());
    }
    if cx.company.status != CompanyStatus::Active {
        return Err(Refusal::CompanyPaused.into());
    }
    let (reason, by) = (WakeReason::OnDemand, cx.actor.clone());
    let issue = cx.get_some::<Issue>(cx.optional_reference::<Issue>("payload.issue_id", issue)?)?;
    if let Some(spent) =
        Payers::of(agent.id, issue.as_ref()).budgets(cx)?.iter().find(|it| it.holds())
    {
        return Err(gate::over_budget(cx, spent.id)?.into());
    }
    let mut wake = match issue {
        Some(mut issue) => {
            if by.is_person() && issue.halt.is_none() && halt::lift(cx, &mut issue)? {
                cx.tx.update(&issue)?;
            }
            Wake::on(&issue, agent.id, reason, by)
        }
        None => {
            let mut wake = Wake::of(agent.id, reason, by);
            wake.cause.depth = depth(cx)?;
            wake
        }
    };
    wake.cause.request = Some(request);
    store(cx, wake)
}

/// With no issue there is no tally, so a run that keeps asking for the next is counted here.
fn depth(cx: &Command<'_>) -> Result<u32> {
    let depth = run::depth_of_caller(cx)? + u32::from(cx.actor.run().is_some());
    if depth >= cx.config().limits.unattended_runs {
        return Err(Refusal::NotPermitted("keep waking itself with no person involved").into());
    }
    Ok(depth)
}
