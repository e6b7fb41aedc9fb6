//! Which worktree an issue has. The runner makes and removes them; this only keeps the record.

use std::path::PathBuf;

use bulldog_model::delivery::{Job, Lineage, Plan, Stage};
use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::project::{Project, Workspace};
use bulldog_model::worktree::{Repository, WorkspaceMode, Worktree, WorktreeState};
use bulldog_model::{event::Action, id::IssueId, refusal::Refusal, run::Run, spool::Report};
use serde_json::json;
use uuid::Uuid;

use crate::{Command, Page, Paged, Query, Result, node::stay};

pub fn get(q: &Query<'_>, issue: IssueId) -> Result<Worktree> {
    q.get(issue)
}

/// Newest first.
pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<Worktree>> {
    Ok(q.tx.worktrees(q.company.id, page)?)
}

/// It happens once the issue is idle, and only if the worktree is clean and merged.
pub fn ask_for_clean_up(cx: &mut Command<'_>, issue: IssueId) -> Result<Worktree> {
    cx.require_person("remove a worktree")?;
    if get(cx, issue)?.state != WorktreeState::Removed {
        change(cx, issue, |tree| tree.clean_up_due = true)?;
        cx.record(Action::CleanUpRequested, issue.0, json!({}))?;
        cx.touch([issue]);
    }
    get(cx, issue)
}

/// A project that has somewhere to work.
pub(crate) struct Site {
    pub project: Project,
    pub repository: Repository,
    base: Option<String>,
}

pub(crate) fn site(q: &Query<'_>, issue: &Issue) -> Result<Option<Site>> {
    let Some(id) = issue.project_id else { return Ok(None) };
    let Some(Workspace { id: workspace, cwd, repo_url, repo_ref, .. }) =
        q.tx.primary_workspace(id)?
    else {
        return Ok(None);
    };
    let project: Project = q.get(id)?;
    let repository = match cwd {
        Some(path) => Repository { path, remote: None },
        None => Repository {
            path: q.config().home.clone_of(workspace).to_string_lossy().into_owned(),
            remote: repo_url,
        },
    };
    Ok(Some(Site { base: project.policy.base_ref.clone().or(repo_ref), project, repository }))
}

/// The issue's worktree, unless it has none or that was removed.
pub(crate) fn present(q: &Query<'_>, issue: &Issue) -> Result<Option<Worktree>> {
    let tree = issue.project_id.map(|_| q.find::<Worktree>(issue.id)).transpose()?.flatten();
    Ok(tree.filter(|tree| tree.state != WorktreeState::Removed))
}

/// The worktree that the issue's next run would use. One that exists wins over the policy, since the
/// work is in it.
pub(crate) fn planned(q: &Query<'_>, issue: &Issue) -> Result<Option<Worktree>> {
    match present(q, issue)? {
        None => fresh(q, issue, issue.id.0),
        present => Ok(present),
    }
}

/// A worktree on this node, with a folder that is named after `salt`.
fn fresh(q: &Query<'_>, issue: &Issue, salt: Uuid) -> Result<Option<Worktree>> {
    let isolated = |site: &Site| {
        issue
            .workspace_mode
            .map_or(site.project.policy.isolated, |it| it == WorkspaceMode::IsolatedWorkspace)
    };
    let Some(Site { project, repository, base }) = site(q, issue)?.filter(isolated) else {
        return Ok(None);
    };
    let folder = project
        .policy
        .worktree_parent_dir
        .as_ref()
        .map_or_else(|| q.config().home.worktrees(), PathBuf::from);
    Ok(Some(Worktree {
        issue_id: issue.id,
        company_id: issue.company_id,
        project_id: project.id,
        // A key alone could be that of a deleted company, or of another home that shares the folder.
        path: folder
            .join(format!("{}-{:06x}", issue.key, salt.as_u128() & 0xff_ffff))
            .to_string_lossy()
            .into_owned(),
        branch: project.policy.branch(&issue.key, &issue.title),
        base: parent(q, issue, &repository)?.and_then(|parent| parent.base).or(base),
        repository,
        state: WorktreeState::Planned,
        fork_commit: None,
        head_commit: None,
        pushed_commit: None,
        moved: false,
        verified_commit: None,
        merged_commit: None,
        pull_request_url: None,
        clean_up_due: false,
        kept_because: None,
        created_at: q.now,
        updated_at: q.now,
    }))
}

/// Plans the worktree of an issue that has come from another node. Returns the one that it had.
pub(crate) fn transplant(cx: &Command<'_>, issue: &Issue) -> Result<Option<Worktree>> {
    let Some(old) = present(cx, issue)? else { return Ok(None) };
    // An earlier stay on this node may have left a folder, which is not to be touched.
    let new = match fresh(cx, issue, cx.new_id())? {
        None => Worktree { state: WorktreeState::Removed, ..old.clone() },
        Some(new) if old.pushed_commit.is_none() => Worktree { moved: true, ..new },
        Some(Worktree { path, repository, state, .. }) => {
            let head_commit = old.pushed_commit.clone();
            Worktree { path, repository, state, head_commit, moved: true, ..old.clone() }
        }
    };
    cx.tx.update(&Worktree { updated_at: cx.now, ..new })?;
    Ok(Some(old))
}

/// The parent's worktree, while the parent is still being worked on in the same repository.
pub(crate) fn parent(
    q: &Query<'_>,
    issue: &Issue,
    repository: &Repository,
) -> Result<Option<Worktree>> {
    let at_work = |parent: &Issue| !parent.status.is_closed() && parent.active_delivery().is_none();
    let tree =
        q.get_some::<Issue>(issue.parent_id)?.filter(at_work).map(|parent| present(q, &parent));
    let is_usable = |tree: &Worktree| tree.repository == *repository && tree.fork_commit.is_some();
    let Some(tree) = tree.transpose()?.flatten().filter(is_usable) else { return Ok(None) };
    Ok(stay::are_together(q, issue.id, tree.issue_id)?.then_some(tree))
}

pub(crate) fn lineage(q: &Query<'_>, issue: &Issue, tree: &Worktree) -> Result<Lineage> {
    if parent(q, issue, &tree.repository)?.is_some() {
        return Ok(Lineage::ParentAtWork);
    }
    let above = issue.parent_id.map(|parent| q.find::<Worktree>(parent)).transpose()?.flatten();
    let has_work =
        |it: &Worktree| it.state != WorktreeState::Removed && it.head_commit != it.fork_commit;
    Ok(if above.is_some_and(|it| has_work(&it) && it.merged_commit.is_none()) {
        Lineage::ParentUnmerged
    } else {
        Lineage::Base
    })
}

/// The parent's worktree, if the issue is being merged into it and that is still possible.
pub(crate) fn merge_parent(
    q: &Query<'_>,
    issue: &Issue,
    repository: &Repository,
) -> Result<Option<Worktree>> {
    let wanted = issue.delivery.as_ref().is_some_and(|it| it.stage == Stage::MergeIntoParent);
    Ok(parent(q, issue, repository)?.filter(|_| wanted))
}

/// Records the worktree that an agent's run is about to use.
pub(crate) fn claim(cx: &Command<'_>, issue: &Issue) -> Result<()> {
    let Some(mut tree) = planned(cx, issue)? else { return Ok(()) };
    (tree.clean_up_due, tree.kept_because) = (issue.status.is_closed(), None);
    let Some(old) = cx.find::<Worktree>(issue.id)? else { return Ok(cx.tx.insert(&tree)?) };
    if issue.status.is_closed() {
        // A visit to finished work leaves the record of its delivery alone.
        let Worktree { verified_commit, merged_commit, pull_request_url, .. } = old;
        tree = Worktree { verified_commit, merged_commit, pull_request_url, ..tree };
    }
    Ok(cx.tx.update(&tree)?)
}

/// Does nothing if the issue has no worktree.
pub(crate) fn change(
    cx: &Command<'_>,
    issue: IssueId,
    edit: impl FnOnce(&mut Worktree),
) -> Result<()> {
    if let Some(mut tree) =
        cx.find::<Worktree>(issue)?.filter(|tree| tree.state != WorktreeState::Removed)
    {
        edit(&mut tree);
        cx.tx.update(&Worktree { updated_at: cx.now, ..tree })?;
    }
    Ok(())
}

/// Takes what a supervisor's report says about the run's worktree.
pub(crate) fn note(cx: &Command<'_>, run: &Run, report: &Report) -> Result<()> {
    let Some(issue) = run.issue_id.filter(|_| run.is_isolated()) else {
        return Ok(());
    };
    match report.clone() {
        Report::Provisioned => change(cx, issue, |tree| tree.state = WorktreeState::Ready),
        Report::Verified { commit } => {
            change(cx, issue, |tree| tree.verified_commit = Some(commit))
        }
        Report::Forked { branch, base, commit } => change(cx, issue, |tree| {
            (tree.branch, tree.base, tree.fork_commit) = (branch, Some(base), Some(commit));
        }),
        _ => Ok(()),
    }
}

/// What the run's supervisor is to do with git, if its issue's project has somewhere to work.
pub(crate) fn plan(q: &Query<'_>, run: &Run, issue: &Issue) -> Result<Option<Plan>> {
    let worktree = present(q, issue)?.filter(|_| run.is_isolated());
    let (repository, base) = match (&worktree, site(q, issue)?) {
        (Some(tree), site) => (tree.repository.clone(), site.and_then(|site| site.base)),
        (None, Some(site)) => (site.repository, site.base),
        (None, None) => return Ok(None),
    };
    let parent = match run.job {
        // Only the folder that the claim locked may be advanced.
        Job::Merge => merge_parent(q, issue, &repository)?
            .filter(|it| run.locked_folder.as_ref() == Some(&it.path)),
        _ => parent(q, issue, &repository)?.filter(|_| worktree.is_some()),
    };
    let mut includes = Vec::new();
    for blocker in
        q.tx.blockers_of(issue.id)?.into_iter().filter(|it| it.status == IssueStatus::Done)
    {
        let result =
            q.find::<Worktree>(blocker.id)?.filter(|it| it.repository.is_same_as(&repository));
        // Another node's commit is here only if it has passed through origin.
        let together = stay::are_together(q, issue.id, blocker.id)?;
        let result = result.filter(|it| {
            together || it.merged_commit.is_some() || it.head_commit == it.pushed_commit
        });
        includes.extend(result.and_then(result_commit).map(|commit| (blocker.key, commit)));
    }
    Ok(Some(Plan {
        job: run.job,
        key: issue.key.clone(),
        title: issue.title.clone(),
        policy: q
            .get_some::<Project>(issue.project_id)?
            .map(|project| project.policy)
            .unwrap_or_default(),
        merge_pull_request: issue
            .delivery
            .as_ref()
            .is_some_and(|it| it.stage == Stage::Publish { merge: true }),
        repository,
        base,
        worktree,
        parent,
        includes,
    }))
}

/// A pull request may have been squashed or added to, so there the merge is the result.
fn result_commit(tree: Worktree) -> Option<String> {
    tree.merged_commit.filter(|_| tree.pull_request_url.is_some()).or(tree.head_commit)
}

/// Work that has begun in one place cannot be moved to another, nor by an agent away from its checks.
pub(crate) fn check_move(q: &Query<'_>, before: &Issue, after: &Issue) -> Result<()> {
    let field = if after.project_id == before.project_id {
        "execution_workspace_settings"
    } else {
        "project_id"
    };
    let left =
        q.get_some::<Project>(before.project_id.filter(|_| after.project_id != before.project_id))?;
    if left.is_some_and(|project| project.policy.verify_command.is_some()) {
        q.require_person("move an issue out of a project that verifies its work")?;
    }
    let moved =
        (after.project_id, after.workspace_mode) != (before.project_id, before.workspace_mode);
    if moved && (before.active_delivery().is_some() || present(q, before)?.is_some()) {
        return Err(Refusal::broken(
            field,
            "cannot change while the issue has a worktree or is being delivered",
        )
        .into());
    }
    Ok(())
}
