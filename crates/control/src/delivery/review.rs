//! A person's review of an issue's changes.

use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::{id::IssueId, refusal::Refusal, text, wakeup::WakeReason};

use crate::issue::{self, IssueView, transition};
use crate::{Command, Result, comment, lock};

#[derive(Clone, Debug)]
pub struct LineComment {
    pub path: String,
    /// In the file as the issue has it, counted from 1. Absent for the whole file.
    pub line: Option<u32>,
    pub body: String,
}

/// Sends the work back to its agent. The review is one comment, and so is in its next briefing.
pub fn request_changes(
    cx: &mut Command<'_>,
    id: IssueId,
    summary: Option<String>,
    lines: Vec<LineComment>,
) -> Result<IssueView> {
    cx.require_person("review changes")?;
    let mut parts = Vec::from_iter(summary.filter(|text| !text.trim().is_empty()));
    for LineComment { path, line, body } in lines {
        if line == Some(0) {
            return Err(Refusal::invalid("comments.line", "is counted from 1").into());
        }
        let (path, line) =
            (text::line("comments.path", path)?, line.map(|line| format!(":{line}")));
        let body = text::prose("comments.body", body)?.replace('\n', "\n  ");
        parts.push(format!(
            "- `{}{}`: {body}",
            text::gist(&path, text::LINE_MAX),
            line.unwrap_or_default()
        ));
    }
    let body = text::prose("body", parts.join("\n\n"))?;
    let before: Issue = cx.get(id)?;
    if before.status.is_closed() {
        return Err(Refusal::IssueClosed(lock::ownership(cx, &before)?).into());
    }
    if before.assignee_agent_id.is_none() && !before.is_under_review() {
        return Err(Refusal::NothingToDo("no agent is assigned to this issue").into());
    }
    let mut issue = before.clone();
    issue.move_to(IssueStatus::InProgress, cx.now);
    transition::commit(cx, &before, &mut issue)?;
    comment::post(
        cx,
        issue,
        format!("Changes requested.\n\n{body}"),
        WakeReason::ChangesRequested,
    )?;
    cx.settle()?;
    issue::get(cx, id)
}
