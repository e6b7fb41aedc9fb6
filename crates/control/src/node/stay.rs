//! Which node an issue stays on, and what it leaves behind when it moves.

use std::{fs, path::Path, time::Duration};

use bulldog_model::delivery::Job;
use bulldog_model::gate::Slots;
use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::placement::{self, Stay, Tie, Unplaced};
use bulldog_model::run::{PlaceSource, Run};
use bulldog_model::{actor::Actor, agent::Agent, event::Action, id::IssueId, refusal::Refusal};
use bulldog_model::{node::Node, worktree::TreeState, worktree::Worktree};
use serde_json::json;

use crate::issue::{self, IssueView, transition};
use crate::{Command, Query, Result, comment, place, worktree};

/// How long a project's first run is left for a node that has the project's folder.
const FIRST_REFUSAL: Duration = Duration::from_secs(60);

/// Where a queued run would start.
#[derive(Default)]
pub(crate) struct Placement {
    pub unplaced: Option<Unplaced>,
    pub slots: Option<Slots>,
    /// This node may take it.
    pub here: bool,
    pub tie: Option<Tie>,
}

pub(crate) fn placement(
    q: &Query<'_>,
    run: &Run,
    agent: &Agent,
    issue: Option<&Issue>,
) -> Result<Placement> {
    let (nodes, own) = (q.tx.nodes()?, &q.config().node);
    let stay = issue.map(|issue| q.tx.find::<Stay>(issue.id)).transpose()?.flatten();
    let tie = stay
        .map(|stay| Tie { movable: stay.is_movable() && run.job != Job::CleanUp, node: stay.node });
    let labels = if run.job == Job::Agent { &agent.config.node_labels[..] } else { &[] };
    let eligible = match placement::eligible(&nodes, labels, tie.as_ref()) {
        Ok(eligible) => eligible,
        Err(why) => return Ok(Placement { unplaced: Some(why), tie, ..Placement::default() }),
    };
    let is_contested = eligible.len() > 1 && q.now < run.updated_at + FIRST_REFUSAL;
    let folder = issue.filter(|_| is_contested).map(|issue| folder(q, agent, issue)).transpose()?;
    let defers = folder.flatten().is_some_and(|folder| !Path::new(&folder).exists());
    let mut choices = Vec::new();
    for Node { name, capacity, .. } in eligible {
        let slots = Slots { used: q.tx.running_count_on(name)?, limit: *capacity };
        choices.push((slots.used < slots.limit, name == own && !defers, slots));
    }
    let best = choices.into_iter().max_by_key(|(has_room, here, _)| (*has_room, *here));
    let (here, slots) = best.map(|(_, here, slots)| (here, slots)).unzip();
    Ok(Placement { unplaced: None, slots, here: here == Some(true), tie })
}

/// The folder that the run needs on its machine, if the issue's project names one.
fn folder(q: &Query<'_>, agent: &Agent, issue: &Issue) -> Result<Option<String>> {
    let site = worktree::site(q, issue)?.filter(|site| site.repository.remote.is_none());
    let needed = site.is_some() && place::needs_project(q, agent, issue)?;
    Ok(site.filter(|_| needed).map(|site| site.repository.path))
}

/// Before its first run, an issue takes the stay of the work that it builds on. True if it has.
pub(crate) fn inherit(cx: &Command<'_>, issue: &Issue) -> Result<bool> {
    if issue.project_id.is_none() || cx.tx.find::<Stay>(issue.id)?.is_some() {
        return Ok(false);
    }
    let Some(queued) = cx.tx.queued_runs_on(issue.id)?.pop() else { return Ok(false) };
    let blockers = cx.tx.blockers_of(issue.id)?;
    if blockers.iter().any(|blocker| blocker.status != IssueStatus::Done) {
        return Ok(false);
    }
    let mut model = None;
    for other in issue.parent_id.into_iter().chain(blockers.iter().map(|blocker| blocker.id)) {
        let is_unmerged = |tree: Worktree| {
            Some(tree.project_id) == issue.project_id && tree.merged_commit.is_none()
        };
        if model.is_none() && cx.find::<Worktree>(other)?.is_some_and(is_unmerged) {
            model = cx.tx.find::<Stay>(other)?;
        }
    }
    if let (None, Some(folder)) = (&model, folder(cx, &cx.get(queued.agent_id)?, issue)?) {
        model = cx.tx.stay_in(cx.company.id, &folder)?.map(|it| Stay { unsaved: false, ..it });
    }
    let own = model.map(|stay| cx.tx.insert(&Stay { issue_id: issue.id, ..stay }));
    Ok(own.transpose()?.is_some())
}

pub fn node_of(q: &Query<'_>, issue: IssueId) -> Result<Option<String>> {
    Ok(q.tx.find::<Stay>(issue)?.map(|stay| stay.node))
}

pub(crate) fn is_stranded(q: &Query<'_>, issue: IssueId) -> Result<bool> {
    Ok(q.tx.find::<Stay>(issue)?.is_some_and(|stay| stay.is_stranded()))
}

pub(crate) fn is_away(q: &Query<'_>, issue: IssueId) -> Result<bool> {
    Ok(q.tx.find::<Stay>(issue)?.is_some_and(|stay| stay.away))
}

/// Whether what one issue has on disk is within the other's reach.
pub(crate) fn are_together(q: &Query<'_>, one: IssueId, other: IssueId) -> Result<bool> {
    let stays = q.tx.find::<Stay>(one)?.zip(q.tx.find::<Stay>(other)?);
    Ok(stays.is_none_or(|(one, other)| one.node == other.node))
}

/// Makes this node the issue's, ahead of a claim. True if the issue has moved.
pub(crate) fn settle_here(cx: &mut Command<'_>, agent: &Agent, issue: &Issue) -> Result<bool> {
    let here = Stay {
        issue_id: issue.id,
        company_id: issue.company_id,
        node: cx.config().node.clone(),
        folder: folder(cx, agent, issue)?,
        unsaved: false,
        away: false,
    };
    match cx.tx.find::<Stay>(issue.id)? {
        // A remote agent keeps nothing on a node.
        None if agent.config.adapter.kind().is_remote() && issue.project_id.is_none() => Ok(false),
        None => Ok(cx.tx.insert(&here).map(|()| false)?),
        Some(old) if old.node == here.node => {
            if old.folder != here.folder {
                cx.tx.update(&Stay { folder: here.folder, ..old })?;
            }
            Ok(false)
        }
        Some(old) => {
            cx.tx.update(&here)?;
            leave_behind(cx, issue, &old.node).map(|()| true)
        }
    }
}

fn leave_behind(cx: &mut Command<'_>, issue: &Issue, from: &str) -> Result<()> {
    let last = cx.tx.finished_runs_on(issue.id, 1)?.pop().and_then(|run| run.place);
    let mut lost = Vec::new();
    if cx.tx.delete_sessions_on(issue.id)? {
        lost.push("the agent's session".to_owned());
    }
    let start = match worktree::transplant(cx, issue)? {
        Some(Worktree { pushed_commit: Some(commit), branch, path, .. }) => {
            lost.push(format!("whatever was not pushed from {path}"));
            format!("It goes on from its pushed branch {branch}, last seen at {commit:.12}.")
        }
        old => {
            let folder = old.map(|tree| tree.path).or(last.map(|place| place.cwd));
            let folder = folder.unwrap_or_else(|| "its folder".to_owned());
            lost.push(format!("whatever its runs wrote in {folder}"));
            "It starts afresh.".to_owned()
        }
    };
    let to = cx.config().node.clone();
    let body = format!(
        "This issue has moved from the node {from} to {to}. {start} Left behind on {from}: {}.",
        lost.join(", and ")
    );
    let details = json!({"identifier": issue.key, "from": from, "to": to, "lost": lost});
    cx.record(Action::IssueMoved, issue.id.0, details)?;
    cx.acting_as(Actor::System, |cx| comment::post(cx, issue.clone(), body, None)).map(drop)
}

/// Notes, as a run ends, whether the issue now has work that only its node has.
pub(crate) fn note_end(
    cx: &Command<'_>,
    run: &Run,
    tree: Option<&TreeState>,
    changed_files: bool,
) -> Result<()> {
    let stay = run.issue_id.map(|issue| cx.tx.find::<Stay>(issue)).transpose()?.flatten();
    let Some((stay, place)) = stay.zip(run.place.as_ref()) else { return Ok(()) };
    let own = cx.find::<Worktree>(stay.issue_id)?.filter(|_| place.isolated);
    let unsaved = match (own, tree) {
        (Some(own), Some(TreeState { commit, uncommitted_count, pushed, .. })) => {
            worktree::change(cx, stay.issue_id, |tree| tree.pushed_commit = pushed.clone())?;
            *uncommitted_count > 0 || (*commit != own.fork_commit && commit != pushed)
        }
        _ if run.node.as_ref() == Some(&cx.config().node)
            && place.source == PlaceSource::IssueFolder =>
        {
            fs::read_dir(&place.cwd).is_ok_and(|mut files| files.next().is_some())
        }
        _ => {
            // Work that was declared done must never be verified, and closed, on an empty branch.
            let declared = cx.get::<Issue>(stay.issue_id)?.active_delivery().is_some();
            stay.unsaved || changed_files || (declared && run.job == Job::Agent)
        }
    };
    set_unsaved(cx, stay.issue_id, unsaved)
}

pub(crate) fn set_unsaved(cx: &Command<'_>, issue: IssueId, unsaved: bool) -> Result<()> {
    let stale = cx.tx.find::<Stay>(issue)?.filter(|stay| stay.unsaved != unsaved);
    Ok(stale.map_or(Ok(()), |stay| cx.tx.update(&Stay { unsaved, ..stay }))?)
}

/// A person gives up the work that keeps the issue on a node which cannot run it.
pub fn give_up(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    cx.require_person("move an issue")?;
    let mut issue: Issue = cx.get(id)?;
    let mut waits = false;
    for queued in cx.tx.queued_runs_on(id)? {
        let agent = cx.get(queued.agent_id)?;
        waits |= placement(cx, &queued, &agent, Some(&issue))?.unplaced == Some(Unplaced::Tied);
    }
    let waits = waits || is_stranded(cx, id)?;
    let stay = cx.tx.find::<Stay>(id)?.filter(|stay| waits && !stay.is_movable());
    let stay = stay.ok_or(Refusal::NothingToDo("this issue is not waiting for a node"))?;
    let has_lost_work = stay.unsaved;
    cx.tx.update(&Stay { unsaved: false, folder: None, ..stay })?;
    if has_lost_work && issue.active_delivery().is_some() {
        // What was to be delivered is what is given up.
        issue.move_to(IssueStatus::InProgress, cx.now);
    }
    let details = json!({"identifier": issue.key});
    cx.record(Action::WorkGivenUp, id.0, details)?;
    transition::save(cx, &mut issue)?;
    cx.stir();
    cx.settle()?;
    issue::get(cx, id)
}
