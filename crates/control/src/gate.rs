//! The facts that the gate is asked about. Dispatch, checkout, settle and `why` all load them here.

use std::fs;

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::gate::{self, Closed, GateFacts, Load, Slots};
use bulldog_model::hold::{Hold, TreeHold};
use bulldog_model::outage::{Outage, OutageScope};
use bulldog_model::run::{Place, PlaceSource, Run};
use bulldog_model::{company::CompanyStatus, id::RunId, issue::Issue, wakeup::Wakeup};

use crate::{Query, Result, issue};

/// The causes that stay until something changes them: everything but concurrency.
pub fn lasting(
    q: &Query<'_>,
    agent: &Agent,
    issue: Option<&Issue>,
    wakeups: &[Wakeup],
) -> Result<GateFacts> {
    let mut facts = GateFacts {
        passes_blockers: wakeups.iter().any(Wakeup::passes_blockers),
        hold: hold(q, agent, issue)?,
        not_before: wakeups.iter().filter_map(|wakeup| wakeup.due_at).max(),
        ..GateFacts::default()
    };
    if let Some(issue) = issue {
        facts.holder = q.tx.holder(issue.id)?.map(|holder| holder.run);
        facts.blocker = issue::blocker::unresolved(q, issue.id)?.first().map(|blocker| blocker.id);
    }
    Ok(facts)
}

/// The gate's whole answer about a queued run, with what was loaded to reach it.
pub struct Verdict {
    pub closed: Option<Closed>,
    pub agent: Agent,
    pub issue: Option<Issue>,
    pub blocked: bool,
    pub place: Place,
    pub folder: Option<String>,
}

pub fn ask(q: &Query<'_>, run: &Run) -> Result<Verdict> {
    let (agent, issue): (Agent, Option<Issue>) = (q.get(run.agent_id)?, q.get_some(run.issue_id)?);
    let place = place(q, &agent, issue.as_ref())?;
    let (folder, folder_user) = folder_user(q, &agent, &place)?;
    let node = &q.config().node;
    let slots = |used, limit| Some(Slots { used, limit });
    let load = Load {
        agent: slots(
            q.tx.running_count_of(q.company.id, agent.id)?,
            agent.config.heartbeat.max_concurrent_runs,
        ),
        company: slots(q.tx.running_count(q.company.id)?, q.company.max_concurrent_runs),
        node: slots(q.tx.running_count_on(node)?, q.config().limits.node_runs),
        folder_user,
    };
    let facts =
        GateFacts { load, ..lasting(q, &agent, issue.as_ref(), &q.tx.open_wakeups_for(run.id)?)? };
    Ok(Verdict {
        closed: gate::gate(&facts),
        blocked: facts.blocker.is_some(),
        agent,
        issue,
        place,
        folder,
    })
}

fn hold(q: &Query<'_>, agent: &Agent, issue: Option<&Issue>) -> Result<Option<Hold>> {
    let tree = issue.map(|issue| tree_hold(q, issue)).transpose()?.flatten();
    Ok(tree
        .map(|it| Hold::Tree { hold: it.id, root: it.root_issue_id })
        .or((agent.standing == Standing::Paused).then_some(Hold::AgentPaused(agent.id)))
        .or((q.company.status != CompanyStatus::Active).then_some(Hold::CompanyPaused))
        .or(outages(q, agent, issue)?.first().map(|outage| Hold::Outage(outage.id))))
}

/// The pause hold on the issue or on an ancestor.
pub fn tree_hold(q: &Query<'_>, issue: &Issue) -> Result<Option<TreeHold>> {
    let holds = q.tx.pause_holds(q.company.id)?;
    if holds.is_empty() {
        return Ok(None);
    }
    let above = issue::ancestors(q, issue)?;
    let covers = |hold: &TreeHold| {
        hold.root_issue_id == issue.id || above.iter().any(|it| it.id == hold.root_issue_id)
    };
    Ok(holds.into_iter().find(covers))
}

/// The outages that this agent would meet on this issue.
pub fn outages(q: &Query<'_>, agent: &Agent, issue: Option<&Issue>) -> Result<Vec<Outage>> {
    let mut outages = q.tx.outages(q.company.id)?;
    outages.retain(|outage| match &outage.scope {
        OutageScope::Agent(id) => *id == agent.id,
        OutageScope::Account(_) => outage.scope == agent.account(),
        OutageScope::Project(id) => {
            issue.is_some_and(|it| it.project_id == Some(*id)) && !stays_in_own_cwd(agent)
        }
    });
    Ok(outages)
}

pub fn stays_in_own_cwd(agent: &Agent) -> bool {
    agent.config.adapter.launch.cwd.is_some() && !agent.config.adapter.kind().is_coding_tool()
}

/// Where the agent would work on the issue. A folder that is named but missing is not replaced.
pub fn place(q: &Query<'_>, agent: &Agent, issue: Option<&Issue>) -> Result<Place> {
    let project = issue.and_then(|issue| issue.project_id);
    let workspace = project.map(|project| q.tx.primary_workspace(project)).transpose()?.flatten();
    let (home, own) = (&q.config().home, agent.config.adapter.launch.cwd.clone());
    let managed = |path: std::path::PathBuf| Some(path.to_string_lossy().into_owned());
    let (source, cwd) = match (&workspace, issue) {
        (Some(workspace), _) if !stays_in_own_cwd(agent) => {
            (PlaceSource::ProjectPrimary, workspace.cwd.clone())
        }
        _ if own.is_some() => (PlaceSource::AgentCwd, own),
        (_, Some(issue)) => (PlaceSource::IssueFolder, managed(home.issue_folder(issue.id))),
        (_, None) => (PlaceSource::AgentHome, managed(home.agent_home(agent.id))),
    };
    Ok(Place { source, cwd, project_folder: workspace.and_then(|workspace| workspace.cwd) })
}

/// The folder that a run in this place would lock, and the run that has it now.
pub fn folder_user(
    q: &Query<'_>,
    agent: &Agent,
    place: &Place,
) -> Result<(Option<String>, Option<RunId>)> {
    let folder = folder_to_lock(agent, place);
    let user =
        folder.as_ref().map(|folder| q.tx.folder_user(&q.config().node, folder)).transpose()?;
    Ok((folder, user.flatten()))
}

fn folder_to_lock(agent: &Agent, place: &Place) -> Option<String> {
    let cwd =
        place.cwd.as_ref().filter(|_| !place.source.is_managed() && !stays_in_own_cwd(agent))?;
    // A missing folder is locked by its name, and the run then fails on it.
    Some(
        fs::canonicalize(cwd)
            .map_or_else(|_| cwd.clone(), |real| real.to_string_lossy().into_owned()),
    )
}
