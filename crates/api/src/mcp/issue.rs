//! The tools that file, find, read and edit issues.

use bulldog_control::issue::{self, IssueChange, IssueView};
use bulldog_control::{self as control, IssueFilter, Page, Query, RunFilter, agent, comment, run};
use bulldog_model::id::IssueId;
use bulldog_model::issue::{IssueStatus, IssueSummary, Party, Priority};
use bulldog_model::text;
use serde_json::{Value, json};
use strum::VariantArray;

use super::caller::Caller;
use super::company::remedies;
use super::tool::{Tool, compact};
use crate::error::Result;
use crate::wire::IssuePatch;

const ISSUES_SHOWN: u32 = 50;
const COMMENTS_SHOWN: u32 = 10;
/// The most characters of a title in a list, and of a run's last words.
const TITLE_MAX: usize = 200;
const LAST_WORDS_MAX: usize = 2_000;

arguments! {
    /// List or search issues, the most urgent first, each with what happens next on it. It gives the
    /// open ones, unless there is a `search` or a `status`.
    pub struct ListIssues {
        /// Words, or their beginnings, in the title and description or in one comment.
        search: Option<String>,
        /// Only those with one of these statuses.
        status: Option<Vec<IssueStatus>>,
        /// Only this agent's, or with `me`, your own.
        assignee: Option<String>,
        /// Only this project's.
        project: Option<String>,
        /// The company's name. Only a person with several needs it.
        company: Option<String>,
        /// The `nextOffset` of the last page.
        offset: Option<u32>,
    }

    /// Read an issue: its text, status, parts, blockers, documents, latest run and latest comments.
    /// `next` says what happens next on an open issue and, for a person, what they can do about it.
    pub struct GetIssue {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// The `nextCommentOffset` of the last answer, for older comments.
        comment_offset: Option<u32>,
    }

    /// File a new issue. An agent that is assigned starts on it at once; get_issue follows the work.
    /// For a part of an issue that is in hand, use delegate_issue.
    pub struct CreateIssue {
        /// The issue, in a line.
        title: String,
        /// All that its assignee needs to know. They do not see your conversation.
        description: Option<String>,
        /// An agent's name from get_company, or `me`. Without it the issue rests in the backlog.
        assignee: Option<String>,
        /// The project in whose folder it is worked on. By default, the one that you are in, if any.
        project: Option<String>,
        /// By default, medium.
        priority: Option<Priority>,
        /// The keys of issues that must be done before it starts.
        after: Option<Vec<String>>,
        /// The company's name. Only a person with several needs it.
        company: Option<String>,
    }

    /// Change an issue's text or priority, or cancel it. A live run does not see a new text until it
    /// is told with add_comment.
    pub struct UpdateIssue {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// Its new title.
        title: Option<String>,
        /// Replaces the whole description.
        description: Option<String>,
        /// How urgent it is.
        priority: Option<Priority>,
        /// `cancelled` closes it unfinished, and `todo` starts it. To finish it, use finish_issue.
        status: Option<IssueStatus>,
        /// Why, as a comment.
        comment: Option<String>,
    }
}

impl Tool for ListIssues {
    const NAME: &str = "list_issues";
    const READS_ONLY: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let company = caller.company(self.company.as_deref()).await?;
        let text = text::optional_line("search", self.search)?;
        let usual = IssueStatus::VARIANTS.iter().filter(|it| text.is_some() || !it.is_closed());
        let statuses = self.status.unwrap_or_else(|| usual.copied().collect());
        let mut filter = IssueFilter { statuses, text, ..IssueFilter::default() };
        if let Some(name) = &self.assignee {
            match caller.party(company, name).await? {
                Party::Agent(agent) => filter.assignee_agent = Some(Some(agent)),
                Party::Person(user) => filter.assignee_user = Some(user),
            }
        }
        if let Some(name) = &self.project {
            filter.project = Some(caller.project(company, name).await?);
        }
        let page = Page { limit: ISSUES_SHOWN, offset: self.offset.unwrap_or(0) };
        let found = caller
            .call
            .read(company, move |q, _| issue::list(q, &filter, page)?.try_map(|it| row(q, it)));
        let found = found.await?;
        if found.items.is_empty() {
            return Ok("No issue matches.".to_owned());
        }
        Ok(compact(json!({"issues": found.items, "nextOffset": found.next_offset})))
    }
}

fn row(q: &Query<'_>, view: IssueView) -> control::Result<Value> {
    Ok(json!({
        "key": view.issue.key,
        "title": text::gist(&view.issue.title, TITLE_MAX),
        "status": view.issue.status,
        "priority": view.issue.priority,
        "assignee": assignee(q, &view)?,
        "next": view.next_path.map(|path| path.summary),
    }))
}

fn assignee(q: &Query<'_>, view: &IssueView) -> control::Result<Option<String>> {
    let name = |party| match party {
        Party::Agent(id) => agent::name(q, id),
        Party::Person(user) => q.person_name(&user),
    };
    view.issue.assignee().map(name).transpose()
}

impl Tool for GetIssue {
    const NAME: &str = "get_issue";
    const READS_ONLY: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let id = caller.issue(self.issue.as_deref()).await?.id;
        let comments = Page { limit: COMMENTS_SHOWN, offset: self.comment_offset.unwrap_or(0) };
        caller.call.read(id, move |q, id| in_full(q, id, comments).map(compact)).await
    }
}

fn in_full(q: &Query<'_>, id: IssueId, comments: Page) -> control::Result<Value> {
    let detail = issue::detail(q, id)?;
    let IssueView { issue, next_path, worktree, .. } = &detail.view;
    let parts = IssueFilter { parent: Some(id), ..IssueFilter::default() };
    let parts = issue::list(q, &parts, Page::ALL)?.items;
    let comments = comment::list(q, id, true, None, comments)?.try_map(|it| {
        let author = comment::author_name(q, &it.author);
        author.map(|author| json!({"author": author, "at": it.created_at, "body": it.body}))
    })?;
    let next = next_path.as_ref().map(|path| {
        json!({"kind": path.kind, "summary": path.summary, "remedies": remedies(&path.remedies)})
    });
    Ok(json!({
        "key": issue.key,
        "title": issue.title,
        "description": issue.description,
        "status": issue.status,
        "priority": issue.priority,
        "assignee": assignee(q, &detail.view)?,
        "next": next,
        "project": detail.project.as_ref().map(|it| &it.project.url_key),
        "branch": worktree.as_ref().map(|tree| &tree.branch),
        "partOf": detail.ancestors.first().map(link),
        "parts": Value::from_iter(parts.iter().map(|it| link(&it.issue.summary()))),
        "blockedBy": Value::from_iter(detail.blocked_by.iter().map(link)),
        "blocks": Value::from_iter(detail.blocks.iter().map(link)),
        "documents": Value::from_iter(detail.documents.iter().map(|it| it.document.key.as_str())),
        "latestRun": latest_run(q, id)?,
        "comments": Value::from_iter(comments.items.into_iter().rev()),
        "nextCommentOffset": comments.next_offset,
    }))
}

fn link(to: &IssueSummary) -> String {
    format!("{} ({}) {}", to.key, to.status, text::gist(&to.title, TITLE_MAX))
}

fn latest_run(q: &Query<'_>, issue: IssueId) -> control::Result<Option<Value>> {
    let on_issue = RunFilter { issue: Some(issue), ..RunFilter::default() };
    Ok(run::list(q, &on_issue, Page::first(1))?.items.pop().map(|view| {
        let outcome = view.run.outcome.as_ref();
        let last_words = outcome.and_then(|it| it.output.final_message.as_deref());
        json!({
            "agent": view.agent_name,
            "status": view.run.status,
            "verdict": outcome.map(|it| it.verdict),
            "error": view.run.error().map(|it| text::gist(it, LAST_WORDS_MAX)),
            "finalMessage": last_words.map(|it| text::gist(it, LAST_WORDS_MAX)),
        })
    }))
}

impl Tool for CreateIssue {
    const NAME: &str = "create_issue";

    async fn run(self, caller: &Caller) -> Result<String> {
        let company = caller.company(self.company.as_deref()).await?;
        let mut change = IssueChange {
            title: Some(self.title),
            description: Some(self.description),
            priority: self.priority,
            project_id: Some(match &self.project {
                Some(name) => Some(caller.project(company, name).await?),
                None => caller.usual_project(company).await?,
            }),
            blocked_by_issue_ids: Some(caller.issue_ids("after", self.after).await?),
            ..IssueChange::default()
        };
        if let Some(name) = &self.assignee {
            match caller.party(company, name).await? {
                Party::Agent(agent) => change.assignee_agent_id = Some(Some(agent)),
                Party::Person(user) => change.assignee_user_id = Some(Some(user)),
            }
        }
        let issue =
            caller.write(company, |cx, _| Ok(issue::create(cx, change, None)?.value)).await?;
        let place = if issue.project_id.is_none() { ", in no project" } else { "" };
        Ok(format!("{} is filed{place}. {}", issue.identifier, issue.standing()))
    }
}

impl Tool for UpdateIssue {
    const NAME: &str = "update_issue";
    const OVERWRITES: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let Self { issue, title, description, priority, status, comment } = self;
        let id = caller.issue(issue.as_deref()).await?.id;
        let description = description.map(Some);
        let patch =
            IssuePatch { title, description, priority, status, comment, ..Default::default() };
        Ok(format!("Changed. {}", caller.change(id, patch).await?.standing()))
    }
}
