//! Issues and their comments.

use bulldog_api::wire;
use bulldog_model::text;

use crate::client::Roster;
use crate::error::Result;
use crate::terminal::{self, Fields, Table, phrase};

const TITLE_WIDTH: usize = 70;

pub fn table(issues: &[wire::Issue], roster: &Roster) -> Table<6> {
    let row = |issue: &wire::Issue| {
        [
            issue.identifier.to_string(),
            issue.status.to_string(),
            issue.priority.to_string(),
            assignee(issue, roster).unwrap_or("-".to_owned()),
            issue.next_path.as_ref().map_or("-".to_owned(), |path| path.kind.to_string()),
            text::gist(&issue.title, TITLE_WIDTH),
        ]
    };
    Table::new(["KEY", "STATUS", "PRIORITY", "ASSIGNEE", "NEXT", "TITLE"], issues.iter().map(row))
}

fn assignee(issue: &wire::Issue, roster: &Roster) -> Option<String> {
    let agent = issue.assignee_agent_id.map(|agent| roster.name(agent).to_owned());
    agent.or_else(|| issue.assignee_user_name.clone())
}

pub fn heading(issue: &wire::Issue) -> String {
    format!("{} {}", issue.identifier, text::gist(&issue.title, text::LINE_MAX))
}

pub fn print(
    detail: &wire::IssueDetail,
    children: &[wire::Issue],
    roster: &Roster,
    people: &[wire::Person],
) -> Result {
    let issue = &detail.issue;
    let link = |to: &wire::IssueSummary| line(&to.identifier, to.status, &to.title);
    let fields = Fields::new()
        .with("Status", issue.status)
        .with("Priority", issue.priority)
        .with_some("Assignee", assignee(issue, roster))
        .with_some("Next", issue.next_path.as_ref().map(|path| &path.summary));
    let fields = super::delivery::describe(fields, issue)
        .with_each("Stages", stages(issue, roster, people))
        .with_some("Project", detail.project.as_ref().map(|project| &project.name))
        .with_some("Goal", detail.goal.as_ref().map(|goal| &goal.title))
        .with_each("Part of", detail.ancestors.iter().map(link))
        .with_each("Parts", children.iter().map(|it| line(&it.identifier, it.status, &it.title)))
        .with_each("Blocked by", detail.blocked_by.iter().map(link))
        .with_each("Blocks", detail.blocks.iter().map(link))
        .with_each("Labels", issue.labels.iter().map(|label| &label.name))
        .with_each("Documents", detail.document_summaries.iter().map(|document| &document.key))
        .with("Updated", phrase::ago(issue.updated_at));
    fields.print_under(heading(issue))?;
    terminal::section("Description", issue.description.as_deref().unwrap_or_default())
}

fn stages(issue: &wire::Issue, roster: &Roster, people: &[wire::Person]) -> Vec<String> {
    let passed = issue.execution_state.as_ref().map_or(0, |it| it.completed_stage_ids.len());
    let name = |who: &wire::Participant| {
        let agent = who.agent_id.map(|agent| roster.name(agent).to_owned());
        let person = people.iter().find(|it| Some(&it.id) == who.user_id.as_ref());
        agent.or(person.map(|it| it.name.clone())).unwrap_or("someone who has left".to_owned())
    };
    let line = |(place, stage): (usize, &wire::ExecutionStage)| {
        let names: Vec<_> = stage.participants.iter().map(name).collect();
        let mark = if place < passed { " (passed)" } else { "" };
        format!("{} asked of {}{mark}", stage.kind, names.join(" or "))
    };
    let all = issue.execution_policy.iter().flat_map(|policy| policy.stages.iter().flatten());
    all.enumerate().map(line).collect()
}

fn line(key: &impl ToString, status: impl ToString, title: &str) -> String {
    let title = text::gist(title, TITLE_WIDTH);
    format!("{} ({}) {title}", key.to_string(), status.to_string())
}

/// Quoted, so that one comment cannot pass for two.
pub fn comments(comments: &[wire::Comment]) -> String {
    let one = |comment: &wire::Comment| {
        let body = terminal::inert(&comment.body);
        let quoted: Vec<_> = body.lines().map(|line| format!("> {line}")).collect();
        let when = phrase::ago(comment.created_at);
        format!("{}, {when}:\n{}", text::gist(&comment.author_name, 100), quoted.join("\n"))
    };
    comments.iter().map(one).collect::<Vec<_>>().join("\n\n")
}
