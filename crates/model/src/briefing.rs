//! The briefing: a brief, written out as the prompt that an agent reads.

use crate::brief::{self, Background, Brief, Colleague, Excerpt, Note, Outcome, Previous, Task};
use crate::decision::{Decided, Decision};
use crate::run::{Fate, RunStatus, Survival};
use crate::{approval::ApprovalStatus, issue::IssueSummary, progress::Verdict, text};

/// The part that is the same for every agent. A session sees it once.
pub const RULES: &str = include_str!("briefing_rules.md");

const REMINDER: &str = "The same rules hold. Before you end your turn, run one of \
    `bulldog issue done`, `assign`, `delegate`, `ask`, `block` or `wait`.";
const ASKED: &str = "If that answers your question or asks for work, do the work in this turn. \
    A reply alone leaves the issue waiting for the person.";
const REVIEWER: &str = "You have this issue in order to review its work, not to do it. \
    `bulldog issue done 'what you checked'` approves it. `bulldog reject 'what must change'` sends it back to its author.";
const TALKER: &str = "This issue is a conversation with a person, and needs none of the commands that end a turn. \
    Reply with `bulldog issue comment 'TEXT'`, or just end your turn: your last message is then the reply. \
    Do not finish it. If you are asked for work, file it with `bulldog issue create 'title' --to AGENT --project NAME`.";
const VISITOR: &str = "This issue is not assigned to you. Answer what you were asked with \
    `bulldog issue comment 'TEXT'`, leave its status alone, and end your turn.";
const NO_TASK: &str = "This run is not for one issue. `bulldog issue list --mine` shows your \
    work; name the issue's key in each command. If there is nothing to do, end your turn.";

pub fn render(brief: &Brief) -> String {
    let mut parts = Vec::new();
    if !brief.resumed {
        parts.extend([identity(brief), RULES.trim_end().to_owned()]);
        parts.extend(section("Colleagues", brief.colleagues.iter().map(colleague)));
    }
    parts.extend(section("Your reports", brief.reports.iter().map(colleague)));
    parts.extend(section(
        "What the company is for",
        brief.goals.iter().map(|goal| background("Goal", goal)),
    ));
    if let Some(task) = &brief.task {
        parts.extend(issue(task, brief.resumed));
    }
    parts.extend(section("Why you were woken", reasons(brief)));
    parts.extend(section("Decisions", brief.decisions().map(decision)));
    match &brief.task {
        Some(task) => parts.extend(news(brief, task)),
        None => parts.push(NO_TASK.to_owned()),
    }
    parts.join("\n\n") + "\n"
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = lines.into_iter().collect();
    (!lines.is_empty()).then(|| format!("## {title}\n\n{}", lines.join("\n")))
}

fn identity(brief: &Brief) -> String {
    let me = &brief.agent;
    let mut line = format!("You are {} ({}), an agent at {}.", me.name, job(me), brief.company);
    line.extend(brief.manager.iter().map(|manager| format!(" You report to {manager}.")));
    line.extend(me.capabilities.iter().map(|skills| format!(" What you do: {skills}")));
    line
}

fn job(agent: &Colleague) -> String {
    agent.title.clone().unwrap_or_else(|| agent.role.to_string())
}

fn colleague(agent: &Colleague) -> String {
    let skills = agent.capabilities.as_ref().map(|skills| format!(": {}", text::gist(skills, 200)));
    let work = agent.issues.iter().map(|it| format!("\n  {}", listed(it, 100)));
    format!(
        "- {} ({}){}{}",
        agent.url_key,
        job(agent),
        skills.unwrap_or_default(),
        work.collect::<String>()
    )
}

fn decision(decision: &Decision) -> String {
    let (id, revise) = match decision.on {
        Decided::Approval { id, status, .. } => {
            (id.short(), status == ApprovalStatus::RevisionRequested)
        }
        Decided::Interaction { id, .. } => (id.short(), false),
    };
    let details = Excerpt::of(&decision.details.join("\n"), brief::COMMENT_MAX);
    let again = revise.then(|| {
        format!(
            "Ask again with `bulldog approval resubmit {id} 'the revised request'`, or drop it."
        )
    });
    let said = quote(&details, &format!("bulldog approval show {id}"));
    let parts = [decision.headline.clone(), said].into_iter().chain(again);
    parts.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
}

fn issue(task: &Task, resumed: bool) -> Vec<String> {
    let (issue, key) = (&task.issue, &task.issue.key);
    let project = task.project.as_ref().map(|name| format!(" Project: {name}."));
    let mut parts = vec![format!(
        "## Issue {key}: {}\n\nStatus: {}. Priority: {}.{}",
        text::gist(&issue.title, text::LINE_MAX),
        issue.status,
        issue.priority,
        project.unwrap_or_default(),
    )];
    if resumed && task.edited {
        parts.push("Its title or description was edited since your last run.".to_owned());
    }
    if !resumed || task.edited {
        let rest = format!("bulldog issue show {key}");
        parts.extend(task.description.iter().map(|whole| quote(whole, &rest)));
    }
    if !resumed {
        let ancestors =
            task.ancestors.iter().map(|(key, it)| background(&format!("Part of {key}"), it));
        let goals = task.goals.iter().map(|goal| background("Goal", goal));
        parts.extend(section("What it is for", ancestors.chain(goals)));
        parts.extend(section("Your workspace", workspace(task)));
    }
    let title = if resumed { "Other comments since your last run" } else { "Earlier comments" };
    parts.extend(section(title, task.earlier_comments.iter().map(|it| note(task, it))));
    parts
}

fn workspace(task: &Task) -> impl Iterator<Item = String> {
    let branch = task.branch.as_ref().map(|branch| {
        format!(
            "This is the issue's own git worktree, on the branch {branch}. Stay on it, and do not push or merge \
             it: when you finish, Bulldog commits what is left and delivers it. Commit before you delegate, \
             since a child issue starts from this branch."
        )
    });
    let verify = task.verify_command.as_ref().map(|command| {
        format!(
            "The issue is done only once `{command}` passes. Run it yourself before you finish."
        )
    });
    branch.into_iter().chain(verify)
}

fn background(label: &str, item: &Background) -> String {
    let more = item.description.as_ref().map(|more| format!(". {}", one_line(more)));
    format!("- {label}: {}{}", text::gist(&item.title, 200), more.unwrap_or_default())
}

fn reasons(brief: &Brief) -> Vec<String> {
    let mut lines = Vec::new();
    for wake in &brief.wakes {
        let request = wake.request.as_ref();
        let note =
            request.and_then(|request| request.note.as_ref()).map(|note| format!(": {note}"));
        let line = format!("- Because {}{}", wake.reason.in_words(), note.unwrap_or_default());
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

/// What the agent has not seen, whether or not its session is new.
fn news(brief: &Brief, task: &Task) -> Vec<String> {
    let key = &task.issue.key;
    let blockers = task.unresolved_blockers.iter().map(|blocker| listed(blocker, 200));
    let waiting = task.waiting_for.iter().map(|what| format!("- {}", text::gist(what, 1_000)));
    let left_out = brief.comment_ids().len().saturating_sub(task.unread_comments.len());
    let left_out = (left_out > 0)
        .then(|| format!("[{left_out} older ones left out: `bulldog issue comments {key}`]\n"));
    let unread = left_out.into_iter().chain(task.unread_comments.iter().map(|n| note(task, n)));
    let documents =
        task.documents.iter().map(|name| format!("- `bulldog issue document {key} {name}`"));
    let closing = match (task.owner, brief.resumed) {
        (false, _) => Some(VISITOR),
        _ if task.review.as_ref().is_some_and(|it| it.is_pending()) => Some(REVIEWER),
        _ if task.conversation => Some(TALKER),
        (true, true) => Some(REMINDER),
        (true, false) => None,
    };
    [
        section(
            "From your earlier session, which could not be continued",
            task.handover.iter().map(|it| format!("- {}", one_line(it))),
        ),
        section(
            "The last run",
            task.previous
                .iter()
                .filter(|it| !task.conversation || it.error.is_some())
                .flat_map(last_run),
        ),
        section("What it was waiting for", blockers.chain(waiting)),
        section(
            "Asked, and not answered yet",
            task.open_requests.iter().map(|it| format!("- {it}")),
        ),
        section("Finished blockers", task.finished_blockers.iter().map(outcome)),
        section("Child issues", task.children.iter().map(outcome)),
        section("Documents", documents.filter(|_| !brief.resumed)),
        section("Unread comments", unread),
        (task.owner
            && !task.conversation
            && task.unread_comments.iter().any(|it| it.author.is_person()))
        .then(|| ASKED.to_owned()),
        closing.map(str::to_owned),
    ]
    .into_iter()
    .flatten()
    .map(|part| part.trim_end().to_owned())
    .collect()
}

fn last_run(run: &Previous) -> Vec<String> {
    let error = run.error.as_deref().map_or_else(String::new, |error| text::gist(error, 500));
    let unfinished = "Some of its steps may have taken effect: check before you repeat one.";
    let mut lines = match (run.verdict, run.status) {
        (_, RunStatus::Interrupted) => vec![format!("It was lost: {error}"), unfinished.to_owned()],
        (Verdict::Failed, _) => vec![format!("It failed: {error}"), unfinished.to_owned()],
        (Verdict::Stopped, _) => vec![format!("It was stopped: {error}"), unfinished.to_owned()],
        (Verdict::NoProgress, _) => vec![format!(
            "It made no progress: it changed no file, decided no status, delegated nothing and \
             recorded no wait. Comments do not count. Go on with the work, finish, ask or wait. \
             After {} like it, the issue goes to a person.",
            text::count(run.tries_left, "more run"),
        )],
        (Verdict::Delivered, _) => {
            vec!["It handed you the task. Check what has been done since.".to_owned()]
        }
        (Verdict::Completed | Verdict::Advanced | Verdict::Waiting | Verdict::Answered, _) => {
            vec![]
        }
    };
    lines.extend(run.survival.map(survival));
    lines
}

fn survival(survival: Survival) -> String {
    let fate = |(name, fate)| match fate {
        Fate::Survived => Some(format!("its {name} survived")),
        Fate::Lost => Some(format!("its {name} did not survive")),
        Fate::Unknown => Some(format!("it is not known whether its {name} survived")),
        Fate::NotUsed => None,
    };
    let parts = [
        ("process", survival.process),
        ("provider session", survival.session),
        ("workspace", survival.workspace),
    ];
    let fates: Vec<_> = parts.into_iter().filter_map(fate).collect();
    format!("Bulldog was restarted or lost track of it meanwhile: {}.", fates.join("; "))
}

fn outcome(item: &Outcome) -> String {
    let said = item.last_comment.as_ref().map(|last| format!(". Last comment: {}", one_line(last)));
    listed(&item.issue, 200) + &said.unwrap_or_default()
}

fn listed(issue: &IssueSummary, title_max: usize) -> String {
    format!("- {} ({}): {}", issue.key, issue.status, text::gist(&issue.title, title_max))
}

fn note(task: &Task, note: &Note) -> String {
    let rest = format!("bulldog issue comments {}", task.issue.key);
    format!("{} wrote:\n{}\n", note.author_name, quote(&note.body, &rest))
}

/// Quoted, so that what someone wrote cannot pass for a part of the briefing.
fn quote(excerpt: &Excerpt, command_for_the_rest: &str) -> String {
    let mut lines: Vec<_> = excerpt.text.lines().map(|line| format!("> {line}")).collect();
    if excerpt.cut {
        lines.push(format!("[Cut here. Read the rest with `{command_for_the_rest}`.]"));
    }
    lines.join("\n")
}

fn one_line(excerpt: &Excerpt) -> String {
    text::gist(&excerpt.text, usize::MAX) + if excerpt.cut { " [cut]" } else { "" }
}
