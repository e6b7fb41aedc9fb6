//! Where a run works, and which folder it keeps others out of meanwhile.

use std::{fs, path::PathBuf};

use bulldog_model::run::{Place, PlaceSource};
use bulldog_model::worktree::Repository;
use bulldog_model::{
    agent::Agent, delivery::Job, delivery::Stage, id::RunId, issue::Issue, worktree::Worktree,
};

use crate::{Query, Result, worktree};

pub struct Berth {
    pub place: Place,
    pub folder: Option<String>,
    /// The run that has to end before this one can have its place.
    pub occupant: Option<RunId>,
}

pub fn berth(q: &Query<'_>, agent: &Agent, issue: Option<&Issue>, job: Job) -> Result<Berth> {
    let tree = issue.map(|issue| worktree::planned(q, issue)).transpose()?.flatten();
    let place = place(q, agent, issue, job, tree.as_ref())?;
    let stage = issue.and_then(|issue| issue.delivery.as_ref()).map(|delivery| delivery.stage);
    let merges =
        job == Job::Merge || (job == Job::Publish && stage == Some(Stage::Publish { merge: true }));
    let merging = issue.zip(tree.as_ref()).filter(|_| merges);
    let folder = match (merging.filter(|_| job == Job::Merge), &tree) {
        // A merge locks the folder that it advances. The issue's own lock covers its worktree.
        (Some((issue, tree)), _) => {
            let parent = worktree::merge_parent(q, issue, &tree.repository)?;
            Some(parent.map_or_else(|| resolved(&tree.repository.path), |parent| parent.path))
        }
        (None, Some(tree)) => Some(tree.path.clone()),
        (None, None)
            if place.source.is_managed() || (job == Job::Agent && stays_in_own_cwd(agent)) =>
        {
            None
        }
        (None, None) => Some(resolved(&place.cwd)),
    };
    let in_folder = folder.as_ref().map(|folder| q.tx.folder_user(folder)).transpose()?;
    let in_repository = merging.map(|(_, tree)| merge_in(q, &tree.repository)).transpose()?;
    Ok(Berth { place, folder, occupant: in_folder.flatten().or(in_repository.flatten()) })
}

fn merge_in(q: &Query<'_>, repository: &Repository) -> Result<Option<RunId>> {
    Ok(q.tx.merges()?.into_iter().find(|(_, it)| it.is_same_as(repository)).map(|(run, _)| run))
}

/// A folder that is named but missing is not replaced.
fn place(
    q: &Query<'_>,
    agent: &Agent,
    issue: Option<&Issue>,
    job: Job,
    tree: Option<&Worktree>,
) -> Result<Place> {
    let project_folder = match (tree, issue) {
        (Some(tree), _) => Some(tree.path.clone()),
        (None, Some(issue)) => worktree::site(q, issue)?.map(|site| site.repository.path),
        (None, None) => None,
    };
    let (home, own) = (&q.config().home, agent.config.adapter.launch.cwd.clone());
    let managed = |path: PathBuf| path.to_string_lossy().into_owned();
    let in_project =
        project_folder.clone().filter(|_| job != Job::Agent || !stays_in_own_cwd(agent));
    let (source, cwd) = match (in_project, own, issue) {
        (Some(folder), ..) if tree.is_some() => (PlaceSource::Worktree, folder),
        (Some(folder), ..) => (PlaceSource::ProjectPrimary, folder),
        (None, Some(own), _) => (PlaceSource::AgentCwd, own),
        (None, None, Some(issue)) => {
            (PlaceSource::IssueFolder, managed(home.issue_folder(issue.id)))
        }
        (None, None, None) => (PlaceSource::AgentHome, managed(home.agent_home(agent.id))),
    };
    Ok(Place { source, cwd, project_folder, isolated: tree.is_some() })
}

fn stays_in_own_cwd(agent: &Agent) -> bool {
    let (adapter, kind) = (&agent.config.adapter, agent.config.adapter.kind());
    kind.is_remote() || (adapter.launch.cwd.is_some() && !kind.calls_a_model())
}

/// Whether the run would fail if the project's folder could not be used.
pub fn needs_project(q: &Query<'_>, agent: &Agent, issue: &Issue) -> Result<bool> {
    Ok(!stays_in_own_cwd(agent) || worktree::planned(q, issue)?.is_some())
}

/// A missing folder is locked by its name, and the run then fails on it.
fn resolved(folder: &str) -> String {
    fs::canonicalize(folder)
        .map_or_else(|_| folder.to_owned(), |real| real.to_string_lossy().into_owned())
}
