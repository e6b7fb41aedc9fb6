//! The end of a job, and the step that follows from what it found.

use bulldog_model::delivery::{self, Delivery, Impediment, Job, Landing, Stage};
use bulldog_model::failure::{Failure, FailureKind, Recovery};
use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::progress::{EscalationCause, Verdict};
use bulldog_model::run::{Outcome, Run, StopCause};
use bulldog_model::spool::{Ending, RunResult};
use bulldog_model::work_product::{WorkProductKind, WorkProductStatus};
use bulldog_model::{
    event::Action, text, wakeup::WakeReason, worktree::Worktree, worktree::WorktreeState,
};
use serde_json::json;

use crate::work_product::{self, WorkProductChange};
use crate::{Command, Page, Result, comment, halt, lock, run, wakeup, worktree};
use crate::{issue::transition, node::stay};

/// `run` has its final status, and is not saved yet.
pub(crate) fn finalize_job(cx: &mut Command<'_>, mut run: Run, result: RunResult) -> Result<()> {
    lock::free_all(cx, run.id)?;
    let RunResult { ending, exit, output, tree, landing, .. } = result;
    let failure = match ending {
        Ending::Failed(failure) if run.status.is_failure() => Some(failure),
        Ending::Completed if landing.is_none() => {
            Some(Failure::new(FailureKind::Crash, "The step gave no result"))
        }
        _ => None,
    };
    let verdict = match &landing {
        Some(Landing::Verified { .. } | Landing::Merged { .. } | Landing::Removed) => {
            Verdict::Completed
        }
        Some(Landing::Obstructed(_) | Landing::Published { .. } | Landing::Kept { .. }) => {
            Verdict::Waiting
        }
        None if failure.is_none() => Verdict::Stopped,
        Some(Landing::CheckFailed { .. } | Landing::Conflict { .. }) | None => Verdict::Failed,
    };
    let (found, commit) = (landing.clone(), tree.as_ref().and_then(|tree| tree.commit.clone()));
    let trouble =
        failure.as_ref().map(|it| it.message.as_str()).or(run.stop.map(StopCause::in_words));
    let said = found
        .as_ref()
        .map_or_else(|| trouble.unwrap_or("Its target has changed").to_owned(), Landing::in_words);
    run.outcome = Some(Outcome {
        failure,
        exit,
        verdict,
        evidence: vec![said.clone()],
        output,
        tree,
        landing,
    });
    run::save(cx, &mut run)?;
    run::announce(cx, &run, Action::RunFinished, &said)?;

    let Some(issue) = cx.get_some::<Issue>(run.issue_id)? else { return Ok(()) };
    let details = json!({"identifier": issue.key, "runId": run.id, "job": run.job, "result": said, "commit": commit});
    cx.record(Action::DeliveryAdvanced, issue.id.0, details)?;
    keep_facts(cx, &run, &issue, found.as_ref(), commit, &said)?;
    // The delivery may have been dropped, or moved on by a person, while the job ran.
    let is_answered = |delivery: &&Delivery| match found {
        Some(Landing::Merged { .. }) => true,
        // Only merged work is removed, so a merge that was asked for meanwhile has nothing to do.
        Some(Landing::Removed) => delivery.stage != Stage::Verify,
        _ => delivery.stage.job() == Some(run.job),
    };
    let Some(delivery) = issue.active_delivery().filter(is_answered).cloned() else {
        return Ok(());
    };
    match (found, run.failure()) {
        (Some(landing), _) => go_on(cx, issue, delivery, landing),
        (None, Some(failure)) => try_again(cx, issue, failure),
        (None, None) => Ok(()),
    }
}

/// What has happened in git is recorded whether or not anyone still wants it.
fn keep_facts(
    cx: &mut Command<'_>,
    run: &Run,
    issue: &Issue,
    landing: Option<&Landing>,
    commit: Option<String>,
    said: &str,
) -> Result<()> {
    let broken = run.failure().is_some_and(|failure| failure.kind == FailureKind::Worktree);
    worktree::change(cx, issue.id, |tree| {
        tree.head_commit = commit.or(tree.head_commit.take());
        tree.clean_up_due &= run.job != Job::CleanUp;
        match landing {
            Some(Landing::Merged { commit, .. }) => tree.merged_commit = Some(commit.clone()),
            Some(Landing::Published { url }) => tree.pull_request_url = Some(url.clone()),
            Some(Landing::Removed) => {
                (tree.state, tree.kept_because) = (WorktreeState::Removed, None)
            }
            Some(Landing::Kept { why }) => tree.kept_because = Some(why.clone()),
            None if run.job == Job::CleanUp => tree.kept_because = Some(said.to_owned()),
            None if broken => tree.state = WorktreeState::Mending,
            _ => {}
        }
    })?;
    if matches!(landing, Some(Landing::Merged { .. } | Landing::Removed)) {
        stay::set_unsaved(cx, issue.id, false)?;
    }
    match (landing, issue.parent_id) {
        (Some(Landing::Published { url }), _) => {
            record_pull_request(cx, issue, url, WorkProductStatus::ReadyForReview)
        }
        (Some(Landing::Merged { .. }), _) if run.job == Job::Publish => {
            let url = worktree::present(cx, issue)?.and_then(|tree| tree.pull_request_url);
            url.map_or(Ok(()), |url| {
                record_pull_request(cx, issue, &url, WorkProductStatus::Merged)
            })
        }
        (Some(Landing::Merged { into, commit }), Some(parent))
            if cx.find::<Worktree>(parent)?.is_some_and(|tree| tree.branch == *into) =>
        {
            stay::set_unsaved(cx, parent, true)?;
            cx.touch([parent]);
            worktree::change(cx, parent, |tree| tree.head_commit = Some(commit.clone()))
        }
        _ => Ok(()),
    }
}

fn record_pull_request(
    cx: &mut Command<'_>,
    issue: &Issue,
    url: &str,
    status: WorkProductStatus,
) -> Result<()> {
    let products = work_product::list(cx, issue.id, Page::ALL)?.items;
    let change = WorkProductChange { status: Some(status), ..WorkProductChange::default() };
    match products.into_iter().find(|product| product.url.as_deref() == Some(url)) {
        Some(known) if known.status == status => Ok(()),
        Some(known) => work_product::update(cx, known.id, change).map(drop),
        None => {
            let new = WorkProductChange {
                kind: Some(WorkProductKind::PullRequest),
                provider: Some("github".to_owned()),
                title: Some(issue.title.clone()),
                url: Some(Some(url.to_owned())),
                is_primary: Some(true),
                ..change
            };
            work_product::create(cx, issue.id, new).map(drop)
        }
    }
}

fn go_on(
    cx: &mut Command<'_>,
    mut issue: Issue,
    delivery: Delivery,
    landing: Landing,
) -> Result<()> {
    issue.tally.failed_jobs = 0;
    let next = match landing {
        Landing::Verified { has_changes } => {
            issue.tally.rejections = 0;
            let tree = worktree::present(cx, &issue)?.filter(|_| has_changes);
            let lineage = tree.map(|tree| worktree::lineage(cx, &issue, &tree)).transpose()?;
            let policy = super::policy(cx, &issue)?;
            lineage.and_then(|lineage| Stage::after_verifying(policy, lineage))
        }
        Landing::CheckFailed { status, tail } => {
            issue.tally.rejections += 1;
            let tail = as_code(&tail);
            let body = format!(
                "The project's verify command {status}. Mend that, and finish again. Its output ends:\n{tail}"
            );
            return send_back(cx, issue, WakeReason::VerifyFailed, body);
        }
        Landing::Conflict { with, files } => {
            // Meeting a conflict is nobody's fault. Declaring it done unresolved is.
            issue.tally.rejections += u32::from(delivery.stage == Stage::Verify);
            let body = format!(
                "The work conflicts with {with} in {}. The merge is in progress in the worktree: resolve the \
                 conflicts, keeping what both sides meant, and finish again.",
                delivery::some_of(&files)
            );
            return send_back(cx, issue, WakeReason::MergeConflict, body);
        }
        Landing::Obstructed(why) => return wait(cx, issue, delivery, Impediment::Obstruction(why)),
        Landing::Published { url } => {
            return wait(cx, issue, delivery, Impediment::OpenPullRequest { url });
        }
        Landing::Merged { .. } | Landing::Removed | Landing::Kept { .. } => None,
    };
    let before = issue.clone();
    match next {
        Some(stage) => {
            super::begin(&mut issue, delivery.agent, stage);
            transition::save(cx, &mut issue)
        }
        // Closing would drop what a person said meanwhile, so the owner reads that first.
        None if wakeup::has_unread_comment(cx, &issue)? => {
            issue.move_to(IssueStatus::InProgress, cx.now);
            transition::save(cx, &mut issue)
        }
        None => {
            issue.move_to(IssueStatus::Done, cx.now);
            transition::commit(cx, &before, &mut issue)
        }
    }
}

/// Indents the last lines of some output. A briefing cuts the end off a long comment, and here
/// the end matters most.
fn as_code(output: &str) -> String {
    const ROOM: usize = bulldog_model::brief::COMMENT_MAX - 1_000;
    let code: String = output.lines().map(|line| format!("\n    {line}")).collect();
    let fitting = code.match_indices('\n').map(|(at, _)| &code[at..]).find(|it| it.len() <= ROOM);
    fitting.unwrap_or(&code).to_owned()
}

fn send_back(
    cx: &mut Command<'_>,
    mut issue: Issue,
    reason: WakeReason,
    body: String,
) -> Result<()> {
    issue.move_to(IssueStatus::InProgress, cx.now);
    transition::save(cx, &mut issue)?;
    comment::post(cx, issue, body, reason).map(drop)
}

/// Only a person can clear it, but Bulldog looks again now and then, so that nobody has to say so.
fn wait(
    cx: &mut Command<'_>,
    mut issue: Issue,
    delivery: Delivery,
    impediment: Impediment,
) -> Result<()> {
    let looks = delivery.looks.saturating_add(1);
    issue.delivery = Some(Delivery { impediment: Some(impediment), looks, ..delivery });
    issue.delivery_at = Some(cx.after_back_off(looks));
    Ok(cx.tx.update(&issue)?)
}

fn try_again(cx: &mut Command<'_>, mut issue: Issue, failure: &Failure) -> Result<()> {
    issue.tally.failed_jobs += 1;
    let failures = issue.tally.failed_jobs;
    if failures >= cx.config().limits.idle_runs
        || matches!(failure.kind.recovery(), Recovery::Hold(_))
    {
        let error = text::gist(&failure.message, 500);
        return halt::escalate(cx, issue, EscalationCause::DeliveryFailed { error });
    }
    issue.delivery_at = Some(cx.after_back_off(failures));
    Ok(cx.tx.update(&issue)?)
}
