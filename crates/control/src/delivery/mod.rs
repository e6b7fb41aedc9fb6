//! Delivery: holding "done" back until the work is verified and merged, one supervised step at a time.

mod landing;
mod review;

use bulldog_model::delivery::{
    Delivery, DeliveryPolicy, Job, Landing, Lineage, Obstruction, Plan, Stage,
};
use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::issue::{Halt, Issue, IssueStatus};
use bulldog_model::run::{Run, StopCause};
use bulldog_model::worktree::{Worktree, WorktreeState};
use bulldog_model::{checkout::Grip, spool::Ending, spool::RunResult, wakeup::WakeOutcome};
use bulldog_model::{event::Action, progress::EffectKind, project::Project, refusal::Refusal};
use serde_json::json;

pub(crate) use self::landing::finalize_job;
pub use self::review::{LineComment, request_changes};
use crate::issue::{self, IssueView, transition};
use crate::{Command, Query, Result, halt, lock, run, wakeup, worktree};

/// Turns an agent's move to `done` into the start of a delivery, if the issue needs one.
/// `reviewed` means that the last review stage has just passed the assignee's work.
pub(crate) fn intercept(
    cx: &mut Command<'_>,
    before: &Issue,
    issue: &mut Issue,
    reviewed: bool,
) -> Result<()> {
    let declared = issue.status == IssueStatus::Done && before.status != IssueStatus::Done;
    let Some(caller) =
        cx.actor.agent().or(issue.assignee_agent_id.filter(|_| reviewed)).filter(|_| declared)
    else {
        return Ok(());
    };
    if before.active_delivery().is_none() && !is_needed(cx, issue)? {
        return Ok(());
    }
    issue.move_to(IssueStatus::InReview, cx.now);
    issue.halt = before.halt.clone();
    begin(issue, issue.assignee_agent_id.unwrap_or(caller), Stage::Verify);
    drop_reasons_to_work(cx, issue.id)?;
    cx.note_effect(issue.id, EffectKind::DeclaredDone)
}

/// The work is finished, so only a person's words are still a reason to wake its owner.
fn drop_reasons_to_work(cx: &Command<'_>, issue: IssueId) -> Result<()> {
    for waiting in wakeup::waiting_on(cx, issue, cx.tx.holder(issue)?)? {
        if waiting.for_owner && !waiting.is_persons_comment() && waiting.cause.decision.is_none() {
            wakeup::close(cx, waiting, WakeOutcome::IssueClosed)?;
        }
    }
    Ok(())
}

fn is_needed(q: &Query<'_>, issue: &Issue) -> Result<bool> {
    let Some(Project { policy, .. }) = q.get_some(issue.project_id)? else { return Ok(false) };
    let checked = policy.verify_command.is_some();
    Ok(match worktree::present(q, issue)? {
        // Even with no policy, the work must be committed for a parent or a waiter to get it.
        Some(tree) => {
            checked
                || policy.delivery != DeliveryPolicy::None
                || worktree::lineage(q, issue, &tree)? == Lineage::ParentAtWork
                || !q.tx.blocked_by(issue.id)?.is_empty()
        }
        None => {
            checked && worktree::site(q, issue)?.is_some() && worktree::planned(q, issue)?.is_none()
        }
    })
}

/// Changes the issue in memory.
pub(crate) fn begin(issue: &mut Issue, agent: AgentId, stage: Stage) {
    (issue.delivery, issue.delivery_at) = (Some(Delivery::new(agent, stage)), None);
}

/// As [`merge`], unless the branch has moved on from the commit that the person has read.
pub fn merge_as_read(cx: &mut Command<'_>, id: IssueId, read: Option<String>) -> Result<IssueView> {
    if cx.find::<Worktree>(id)?.is_some_and(|tree| tree.head_commit != read) {
        return Err(Refusal::NothingToDo("the branch has moved; reload and read it again").into());
    }
    merge(cx, id)
}

/// A person's word to merge the issue's branch, or its pull request. It is verified again first.
pub fn merge(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    cx.require_person("merge")?;
    let before: Issue = cx.get(id)?;
    let tree = match cx.find::<Worktree>(id)? {
        Some(tree) if tree.merged_commit.is_some() && before.status.is_closed() => {
            Err("this issue is already merged")
        }
        Some(tree) if tree.state != WorktreeState::Removed => Ok(tree),
        _ => Err("this issue has no branch that is waiting to be merged"),
    };
    let tree = tree.map_err(Refusal::NothingToDo)?;
    if let Some(holder) = cx.tx.holder(id)?
        && cx.get::<Run>(holder.run)?.job == Job::Agent
        && holder.grip == Grip::CheckedOut
    {
        // What the person has read is not what this turn will leave.
        return Err(lock::held_by(cx, &before, holder)?.into());
    }
    let mut issue = before.clone();
    if before.is_under_review() {
        return Err(Refusal::NothingToDo("a review stage is pending; approve it first").into());
    }
    halt::lift(cx, &mut issue)?;
    issue.move_to(IssueStatus::InReview, cx.now);
    let stage = match (worktree::lineage(cx, &issue, &tree)?, policy(cx, &issue)?) {
        (Lineage::ParentAtWork, _) => Stage::MergeIntoParent,
        (_, DeliveryPolicy::PullRequest) => Stage::Publish { merge: true },
        _ => Stage::Merge,
    };
    let agent =
        author(cx, &before)?.ok_or(Refusal::NothingToDo("no agent has worked on this issue"))?;
    begin(&mut issue, agent, stage);
    transition::commit(cx, &before, &mut issue)?;
    // Asking to merge rejected work buys one more check, and no more runs of the agent.
    issue.tally.rejections = before.tally.rejections;
    cx.tx.update(&issue)?;
    drop_reasons_to_work(cx, id)?;
    cx.record(
        Action::MergeRequested,
        id.0,
        json!({"identifier": issue.key, "branch": tree.branch}),
    )?;
    cx.settle()?;
    issue::get(cx, id)
}

fn policy(q: &Query<'_>, issue: &Issue) -> Result<DeliveryPolicy> {
    Ok(q.get_some::<Project>(issue.project_id)?
        .map(|project| project.policy.delivery)
        .unwrap_or_default())
}

/// How a merge into the parent ends without starting, if the parent cannot take it now.
pub(crate) fn forestall(cx: &Command<'_>, issue: &Issue, plan: &Plan) -> Result<Option<RunResult>> {
    let into_parent = |it: &&Delivery| plan.job == Job::Merge && it.stage == Stage::MergeIntoParent;
    let Some(delivery) = issue.delivery.as_ref().filter(into_parent) else { return Ok(None) };
    let Some(parent) = cx.get_some::<Issue>(plan.parent.as_ref().map(|tree| tree.issue_id))? else {
        // Where the work goes instead is for the policy to say.
        let mut issue = issue.clone();
        begin(&mut issue, delivery.agent, Stage::Verify);
        cx.tx.update(&issue)?;
        return Ok(Some(RunResult::unheard(Ending::Stopped, cx.now)));
    };
    Ok(matches!(parent.halt, Some(Halt::Stopped { taken_over: true, .. })).then(|| {
        let why =
            Obstruction::new(format!("a person is working in the worktree of {}", parent.key));
        RunResult {
            landing: Some(Landing::Obstructed(why)),
            ..RunResult::unheard(Ending::Completed, cx.now)
        }
    }))
}

/// The agent whose work is in the issue's workspace.
fn author(q: &Query<'_>, issue: &Issue) -> Result<Option<AgentId>> {
    match issue.delivery.as_ref().map(|delivery| delivery.agent).or(issue.assignee_agent_id) {
        Some(agent) => Ok(Some(agent)),
        None => Ok(q.tx.finished_runs_on(issue.id, 1)?.pop().map(|run| run.agent_id)),
    }
}

/// Brings the issue's queued job into line with its delivery and its worktree. Part of settling.
pub(crate) fn admit(cx: &mut Command<'_>, issue: &mut Issue) -> Result<()> {
    if issue.project_id.is_none() {
        return Ok(());
    }
    let holder = cx.get_some::<Run>(cx.tx.holder(issue.id)?.map(|holder| holder.run))?;
    if issue.delivery.is_some() && issue.active_delivery().is_none() {
        (issue.delivery, issue.delivery_at) = (None, None);
        cx.tx.update(issue)?;
        if let Some(step) =
            holder.as_ref().filter(|run| !matches!(run.job, Job::Agent | Job::CleanUp))
        {
            run::stop(cx, step.id, StopCause::DeliveryDropped)?;
        }
    }
    if issue.delivery_at.take_if(|due| *due <= cx.now).is_some() {
        cx.tx.update(issue)?;
    }
    let (turns, jobs): (Vec<_>, Vec<_>) =
        cx.tx.queued_runs_on(issue.id)?.into_iter().partition(|run| run.job == Job::Agent);
    // What the owner has yet to read may change the work, so it comes first.
    let owner_first = turns.iter().any(|run| Some(run.agent_id) == issue.assignee_agent_id);
    let mut wanted = if holder.is_some() || owner_first || issue.halt.is_some() {
        None
    } else {
        next_job(cx, issue)?
    };
    for queued in jobs {
        if wanted.take_if(|job| *job == queued.job).is_none() {
            run::withdraw(cx, queued, StopCause::Withdrawn)?;
        }
        cx.stir();
    }
    if let Some(job) = wanted
        && let Some(agent) = author(cx, issue)?
    {
        run::enqueue_job(cx, issue, agent, job)?;
    }
    Ok(())
}

fn next_job(q: &Query<'_>, issue: &Issue) -> Result<Option<Job>> {
    Ok(match &issue.delivery {
        Some(delivery) => delivery.stage.job().filter(|_| issue.delivery_at.is_none()),
        None => {
            let is_due = worktree::present(q, issue)?.is_some_and(|tree| tree.clean_up_due);
            // Only its own node can, and nothing is to wait for that.
            (is_due && !crate::node::stay::is_away(q, issue.id)?).then_some(Job::CleanUp)
        }
    })
}
