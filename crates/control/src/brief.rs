//! Gathering what a run is to be told.

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::brief::{
    self, Background, Brief, Colleague, Excerpt, Note, Outcome, Previous, Task, Wake,
};
use bulldog_model::issue::{Issue, IssueStatus, IssueSummary};
use bulldog_model::wakeup::{WakeReason, Wakeup};
use bulldog_model::{checkout::Grip, comment::Comment, project::Project};
use bulldog_model::{decision::Pending, id::GoalId, run::Run, session::Session, text};

use crate::{Page, Query, Result, agent, comment, decision, goal, issue, worktree};

const LISTED: Page = Page::first(brief::LISTED_MAX as u32);

pub fn build(
    q: &Query<'_>,
    agent: &Agent,
    issue: Option<&Issue>,
    wakeups: &[Wakeup],
    session: Option<&Session>,
) -> Result<Brief> {
    let mut others = q.tx.agents(q.company.id, LISTED)?.items;
    others.retain(|other| other.id != agent.id && other.config.reports_to != Some(agent.id));
    let reports =
        q.tx.reports_of(agent.id)?
            .into_iter()
            .filter(|it| it.standing != Standing::PendingApproval)
            .take(brief::REPORTS_MAX)
            .map(|it| report(q, &it));
    let company_goal = if issue.is_none() { q.tx.company_goal(q.company.id)? } else { None };
    Ok(Brief {
        company: q.company.name.clone(),
        agent: colleague(agent),
        manager: agent.config.reports_to.map(|manager| agent::name(q, manager)).transpose()?,
        colleagues: others.iter().map(colleague).collect(),
        reports: reports.collect::<Result<_>>()?,
        goals: goals(q, company_goal)?,
        wakes: wakeups.iter().map(Wake::from).collect(),
        task: issue.map(|issue| task(q, agent, issue, wakeups, session)).transpose()?,
        resumed: session.is_some(),
    })
}

fn colleague(agent: &Agent) -> Colleague {
    let config = &agent.config;
    Colleague {
        issues: Vec::new(),
        id: agent.id,
        name: config.name.clone(),
        url_key: agent.url_key.clone(),
        role: config.role,
        title: config.title.clone(),
        capabilities: config
            .capabilities
            .as_ref()
            .map(|whole| text::gist(whole, brief::BACKGROUND_MAX)),
    }
}

fn report(q: &Query<'_>, agent: &Agent) -> Result<Colleague> {
    let issues = q.tx.inbox(agent.id, Page::first(3))?.items.iter().map(Issue::summary).collect();
    Ok(Colleague { issues, ..colleague(agent) })
}

fn goals(q: &Query<'_>, first: Option<GoalId>) -> Result<Vec<Background>> {
    Ok(goal::lineage(q, first)?
        .into_iter()
        .map(|it| background(it.title, it.description))
        .collect())
}

fn task(
    q: &Query<'_>,
    agent: &Agent,
    issue: &Issue,
    wakeups: &[Wakeup],
    session: Option<&Session>,
) -> Result<Task> {
    let woken_by = |reason| wakeups.iter().any(|wakeup| wakeup.reason == reason);
    let (mut finished, mut unresolved): (Vec<_>, Vec<_>) =
        q.tx.blockers_of(issue.id)?
            .into_iter()
            .partition(|blocker| blocker.status == IssueStatus::Done);
    unresolved.truncate(brief::LISTED_MAX);
    let news = session.is_none() || woken_by(WakeReason::IssueBlockersResolved);
    finished.truncate(if news { brief::LISTED_MAX } else { 0 });
    let mut ancestors = Vec::new();
    for above in issue::ancestors(q, issue)?.into_iter().take(brief::LISTED_MAX) {
        ancestors.push((above.key, background(above.title, q.get::<Issue>(above.id)?.description)));
    }
    let monitor = issue.monitor.as_ref().filter(|_| woken_by(WakeReason::IssueMonitorDue));
    let waiting_for =
        issue.unblock.as_ref().map(|it| &it.action).or(monitor.and_then(|it| it.notes.as_ref()));
    let digest = issue.task_digest();
    Ok(Task {
        issue: issue.summary(),
        description: issue
            .description
            .as_ref()
            .map(|whole| Excerpt::of(whole, brief::DESCRIPTION_MAX)),
        edited: session.is_some_and(|session| session.task_digest != digest),
        digest,
        owner: issue.assignee_agent_id == Some(agent.id),
        checked_out: q.tx.holder(issue.id)?.is_some_and(|holder| holder.grip == Grip::CheckedOut),
        project: q.get_some::<Project>(issue.project_id)?.map(|project| project.name),
        goals: goals(q, issue.goal_id.or(q.tx.company_goal(q.company.id)?))?,
        review: issue.review.clone(),
        conversation: issue.conversation,
        ancestors,
        unresolved_blockers: unresolved,
        children: outcomes(q, q.tx.children(issue.id, LISTED.limit)?.into_iter().rev())?,
        finished_blockers: outcomes(q, finished)?,
        documents: q.tx.documents(issue.id, LISTED)?.items.into_iter().map(|it| it.key).collect(),
        waiting_for: waiting_for.map(|what| text::gist(what, brief::BACKGROUND_MAX)),
        open_requests: open_requests(q, issue)?,
        earlier_comments: earlier_comments(q, issue, wakeups, session)?,
        unread_comments: unread_comments(q, wakeups)?,
        previous: previous(q, agent, issue)?,
        handover: if session.is_none() { handover(q, agent, issue)? } else { Vec::new() },
        branch: worktree::present(q, issue)?.map(|tree| tree.branch),
        verify_command: worktree::site(q, issue)?
            .and_then(|site| site.project.policy.verify_command),
    })
}

fn open_requests(q: &Query<'_>, issue: &Issue) -> Result<Vec<String>> {
    let line = |pending: Pending| {
        let request = decision::get(q, pending.subject())?;
        Ok(text::gist(
            &format!("{} asked: {}", request.asked_by, request.title),
            brief::BACKGROUND_MAX,
        ))
    };
    q.tx.pending_on(issue.id)?.into_iter().take(brief::LISTED_MAX).map(line).collect()
}

fn background(title: String, description: Option<String>) -> Background {
    Background {
        title,
        description: description.map(|whole| Excerpt::of(&whole, brief::BACKGROUND_MAX)),
    }
}

fn outcomes(q: &Query<'_>, issues: impl IntoIterator<Item = IssueSummary>) -> Result<Vec<Outcome>> {
    let outcome = |issue: IssueSummary| {
        let last = q.tx.last_comment(issue.id)?;
        Ok(Outcome {
            issue,
            last_comment: last.map(|it| Excerpt::of(&it.body, brief::BACKGROUND_MAX)),
        })
    };
    issues.into_iter().map(outcome).collect()
}

fn earlier_comments(
    q: &Query<'_>,
    issue: &Issue,
    wakeups: &[Wakeup],
    session: Option<&Session>,
) -> Result<Vec<Note>> {
    let mut recent = q.tx.comments(issue.id, true, None, LISTED)?.items;
    recent.retain(|comment| wakeups.iter().all(|wakeup| wakeup.cause.comment != Some(comment.id)));
    if let Some(last) = q.get_some::<Run>(session.map(|session| session.last_run_id))? {
        let shown = q.tx.brief(last.id)?.map(|brief| brief.comment_ids()).unwrap_or_default();
        recent.retain(|it| {
            Some(it.created_at) >= last.prepared_at
                && it.author.agent() != Some(last.agent_id)
                && !shown.contains(&it.id)
        });
    }
    recent.into_iter().rev().map(|comment| note(q, comment, 2 * brief::BACKGROUND_MAX)).collect()
}

fn unread_comments(q: &Query<'_>, wakeups: &[Wakeup]) -> Result<Vec<Note>> {
    let (mut notes, mut room) = (Vec::new(), brief::COMMENTS_MAX);
    for id in wakeups.iter().rev().filter_map(|wakeup| wakeup.cause.comment) {
        let note = note(q, q.get(id)?, brief::COMMENT_MAX)?;
        let Some(left) = room.checked_sub(note.body.text.chars().count()) else { break };
        room = left;
        notes.push(note);
    }
    notes.reverse();
    Ok(notes)
}

fn note(q: &Query<'_>, comment: Comment, max: usize) -> Result<Note> {
    let author_name = comment::introduced(q, &comment.author)?;
    let Comment { id, author, created_at, body, .. } = comment;
    Ok(Note { id, author, author_name, body: Excerpt::of(&body, max), created_at })
}

/// The last run, unless it was another agent's and ended well. One that never started did nothing.
fn previous(q: &Query<'_>, agent: &Agent, issue: &Issue) -> Result<Option<Previous>> {
    let recent = q.tx.finished_runs_on(issue.id, LISTED.limit)?;
    let started = recent.into_iter().find(|run| run.invoked_at.is_some() || run.survival.is_some());
    let last = started.filter(|run| run.agent_id == agent.id || run.error().is_some());
    Ok(last.and_then(|run| {
        Some(Previous {
            run: run.id,
            status: run.status,
            verdict: run.outcome.as_ref()?.verdict,
            error: run.error().map(str::to_owned),
            survival: run.survival,
            tries_left: q.config().limits.idle_runs.saturating_sub(issue.tally.idle_runs).max(1),
        })
    }))
}

/// The last words, or else the deeds, of the agent's latest runs in a provider session.
fn handover(q: &Query<'_>, agent: &Agent, issue: &Issue) -> Result<Vec<Excerpt>> {
    let recent = q.tx.finished_runs_on(issue.id, LISTED.limit)?.into_iter();
    let own = recent.filter(|run| run.agent_id == agent.id && run.session_after.is_some());
    let outcomes: Vec<_> = own.filter_map(|run| run.outcome).take(brief::HANDOVER_RUNS).collect();
    let words = outcomes
        .into_iter()
        .rev()
        .map(|it| it.output.final_message.unwrap_or(it.evidence.join("; ")));
    Ok(words.map(|whole| Excerpt::of(&whole, 2 * brief::BACKGROUND_MAX)).collect())
}
