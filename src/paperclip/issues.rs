//! Issues, with their comments and documents, and the routines that file more of them.

use bulldog_adapters::side_by_side;
use bulldog_model::issue::{IssueStatus, Priority};
use bulldog_model::{review::StageKind, time::Timestamp};
use bulldog_package::{self as package, AuthorType, TaskCard};
use indicatif::{ProgressBar, ProgressFinish};
use serde::de::IgnoredAny;

use super::translation::{Kind, Translation, records};
use super::{projects::Environment, source::Source};
use crate::error::{Error, Result};

/// How many issues are read at once.
const LANES: usize = 4;

records! {
    struct Issue {
        id: String,
        identifier: String,
        issue_number: u32,
        title: String,
        description: Option<String>,
        description_truncated: bool,
        status: Option<IssueStatus>,
        priority: Option<Priority>,
        assignee_agent_id: Option<String>,
        assignee_user_id: Option<String>,
        project_id: Option<String>,
        goal_id: Option<String>,
        parent_id: Option<String>,
        blocked_by: Vec<Reference>,
        labels: Vec<package::Label>,
        billing_code: Option<String>,
        execution_policy: ExecutionPolicy,
        unblock_descriptor: Option<Unblock>,
        monitor_next_check_at: Option<IgnoredAny>,
        assignee_adapter_overrides: Option<IgnoredAny>,
        created_at: Option<Timestamp>,
        updated_at: Option<Timestamp>,
        started_at: Option<Timestamp>,
        completed_at: Option<Timestamp>,
        cancelled_at: Option<Timestamp>,
    }

    struct Reference {
        id: String,
    }

    struct ExecutionPolicy {
        stages: Vec<Stage>,
    }

    struct Stage {
        r#type: Option<StageKind>,
        participants: Vec<Party>,
    }

    struct Party {
        agent_id: Option<String>,
        user_id: Option<String>,
    }

    struct Unblock {
        owner: Option<UnblockOwner>,
        action: String,
    }

    struct Comment {
        body: String,
        author_type: Option<AuthorType>,
        author_agent_id: Option<String>,
        created_at: Option<Timestamp>,
        deleted_at: Option<IgnoredAny>,
    }

    struct Routine {
        id: String,
        title: String,
        description: Option<String>,
        assignee_agent_id: Option<String>,
        project_id: Option<String>,
        goal_id: Option<String>,
        parent_issue_id: Option<String>,
        env: Environment,
        #[serde(flatten)]
        setup: package::RoutineSetup,
    }
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum UnblockOwner {
    Party(Party),
    Board(IgnoredAny),
}

/// What the list does not tell of an issue.
struct Thread {
    whole: Option<Issue>,
    comments: Vec<Comment>,
    documents: Vec<package::Document>,
}

pub fn all(t: &mut Translation<'_>) -> Result<Vec<package::Task>> {
    let issues = list(t)?;
    let slugs: Vec<_> =
        issues.iter().map(|it| t.admit(Kind::Task, &it.id, &it.identifier)).collect();
    let progress = ProgressBar::new(issues.len() as u64).with_finish(ProgressFinish::AndClear);
    let mut threads = Vec::new();
    for batch in issues.chunks(LANES) {
        let read = side_by_side(batch, |issue| thread(t.source, issue));
        threads.extend(read.into_iter().collect::<Result<Vec<_>>>()?);
        progress.inc(batch.len() as u64);
    }
    let parts = issues.into_iter().zip(threads).zip(slugs);
    Ok(parts.map(|((issue, thread), slug)| translate(t, issue, thread, slug)).collect())
}

/// Pages by id, since the usual order shifts whenever an issue changes.
fn list(t: &Translation<'_>) -> Result<Vec<Issue>> {
    let path = t.path("issues?sortField=id&sortDir=asc&includeBlockedBy=true");
    let mut issues: Vec<Issue> = Vec::new();
    loop {
        let after = issues.last().map(|last| ("afterId", last.id.as_str()));
        let page: Vec<Issue> = t.source.get_with(&path, after.as_slice())?;
        let Some(first) = page.first() else { break };
        if after.is_some_and(|(_, last)| first.id.as_str() <= last) {
            let hint = "upgrade it to 2026.916.1 or later";
            return Err(Error::new("this Paperclip cannot page through its issues by id", hint));
        }
        issues.extend(page);
    }
    issues.sort_by_key(|issue| issue.issue_number);
    Ok(issues)
}

fn thread(source: &Source, issue: &Issue) -> Result<Thread> {
    let path = format!("/issues/{}", issue.id);
    // The list cuts descriptions short and has no review stages. The whole record is slow to get.
    let is_open = issue.status.is_none_or(|status| !status.is_closed());
    Ok(Thread {
        whole: (is_open || issue.description_truncated).then(|| source.get(&path)).transpose()?,
        // Without `limit`, Paperclip sends them all.
        comments: source.get(&format!("{path}/comments?order=asc"))?,
        documents: source.get(&format!("{path}/documents"))?,
    })
}

fn translate(
    t: &mut Translation<'_>,
    listed: Issue,
    thread: Thread,
    slug: String,
) -> package::Task {
    let issue = thread.whole.unwrap_or(listed);
    let key = &issue.identifier;
    if issue.monitor_next_check_at.is_some() {
        t.note("Monitors do not come, so set them again on", key);
    }
    if issue.assignee_adapter_overrides.is_some() {
        t.note("An issue has no adapter settings of its own, so they are dropped from", key);
    }
    let card = TaskCard {
        name: issue.title,
        assignee: t.party(
            key,
            issue.assignee_agent_id.as_deref(),
            issue.assignee_user_id.as_deref(),
        ),
        project: t.link(key, issue.project_id.as_deref()),
        recurring: false,
    };
    let mut made =
        package::Task { slug, card, description: issue.description, ..Default::default() };
    made.extra.goal = t.link(key, issue.goal_id.as_deref());
    made.extra.stages = issue.execution_policy.stages.iter().map(|it| stage(t, key, it)).collect();
    made.extra.unblock = issue.unblock_descriptor.map(|Unblock { owner, action }| {
        let owner = match owner {
            Some(UnblockOwner::Party(party)) => party.slug(t, key),
            Some(UnblockOwner::Board(_)) | None => None,
        };
        package::Unblock { owner, action }
    });
    made.setup = package::TaskSetup {
        identifier: Some(key.clone()),
        status: issue.status,
        priority: issue.priority,
        parent: t.link(key, issue.parent_id.as_deref()),
        blocked_by: issue.blocked_by.iter().filter_map(|it| t.link(key, Some(&it.id))).collect(),
        labels: issue.labels.into_iter().map(|label| label.name).collect(),
        billing_code: issue.billing_code,
        created_at: issue.created_at,
        updated_at: issue.updated_at,
        started_at: issue.started_at,
        completed_at: issue.completed_at,
        cancelled_at: issue.cancelled_at,
        documents: thread.documents,
        comments: thread.comments.into_iter().filter_map(|it| comment(t, it)).collect(),
    };
    made
}

fn stage(t: &mut Translation<'_>, key: &str, stage: &Stage) -> package::Stage {
    let mut participants = Vec::new();
    for slug in stage.participants.iter().filter_map(|party| party.slug(t, key)) {
        if !participants.contains(&slug) {
            participants.push(slug);
        }
    }
    // A review must not vanish with its terminated reviewer.
    if participants.is_empty() {
        participants.push(package::IMPORTER.to_owned());
    }
    package::Stage { kind: stage.r#type, participants }
}

fn comment(t: &Translation<'_>, comment: Comment) -> Option<package::Comment> {
    (comment.deleted_at.is_none() && !comment.body.trim().is_empty()).then(|| package::Comment {
        author_type: comment.author_type,
        author_agent_slug: comment.author_agent_id.and_then(|id| t.slug(&id)),
        created_at: comment.created_at,
        body: comment.body,
    })
}

impl Party {
    fn slug(&self, t: &mut Translation<'_>, key: &str) -> Option<String> {
        t.party(key, self.agent_id.as_deref(), self.user_id.as_deref())
    }
}

pub fn routines(t: &mut Translation<'_>) -> Result<Vec<package::Routine>> {
    let mut routines = Vec::new();
    for Reference { id } in t.get::<Vec<_>>("routines")? {
        let routine: Routine = t.source.get(&format!("/routines/{id}"))?;
        let title = &routine.title;
        let slug = t.admit(Kind::Task, &routine.id, title);
        let card = TaskCard {
            name: title.clone(),
            assignee: t.link(title, routine.assignee_agent_id.as_deref()),
            project: t.link(title, routine.project_id.as_deref()),
            recurring: true,
        };
        let extra = package::RoutineExtra {
            goal: t.link(title, routine.goal_id.as_deref()),
            parent: t.link(title, routine.parent_issue_id.as_deref()),
            inputs: routine.env.into(),
        };
        let Routine { description, setup, .. } = routine;
        routines.push(package::Routine { slug, card, description, setup, extra });
    }
    Ok(routines)
}
