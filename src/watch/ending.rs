//! The last words of a watch: what came of it, and what a person can do next.

use bulldog_api::wire;
use bulldog_model::{delivery::Job, issue::IssueStatus, text};

use crate::client::Client;
use crate::error::Result;
use crate::terminal::{self, Fields, Style};
use crate::view::{self, path::REMEDIES};

/// The most characters of the closing comment that are shown.
const OUTCOME_MAX: usize = 1_000;
/// How far back that comment is looked for.
const LAST_COMMENTS: u32 = 20;

pub fn of_work(client: &Client, issue: &wire::Issue, runs: &[wire::Run]) -> Result {
    let turns = runs.iter().filter(|run| run.job == Job::Agent).count();
    let cost = format!("{} ({})", view::run::cost(runs), text::count(turns as u64, "run"));
    let fields =
        Fields::new().with_some("Outcome", outcome(client, issue, runs)?).with("Cost", cost);
    let tree = issue.current_execution_workspace.as_ref();
    if let Some(tree) = tree.filter(|_| view::delivery::awaits_review(issue)) {
        let diff = client.get(&format!("/issues/{}/diff", issue.id))?;
        let fields = fields
            .with("Changes", view::diff::summary(&diff))
            .with("Branch", view::delivery::branch(tree))
            .with_some("Pull request", tree.pull_request_url.as_ref());
        let verified = if tree.verified_commit.is_some() { "verified, and " } else { "" };
        print(Style::Good, issue, &format!("{verified}ready for your review"), &fields)?;
        return terminal::section(REMEDIES, view::delivery::review_commands(issue));
    }
    match issue.status {
        IssueStatus::Done => print(Style::Good, issue, "done", &fields),
        _ => print_unfinished(client, issue, "not done", fields),
    }
}

/// `attempt` is the last run that the merge had.
pub fn of_merge(client: &Client, issue: &wire::Issue, attempt: Option<&wire::Run>) -> Result {
    if issue.status == IssueStatus::Done {
        return terminal::print_in(Style::Good, format!("\n{} is done", issue.identifier));
    }
    let cause = attempt.and_then(|run| run.landing.as_ref().or(run.error.as_ref()));
    print_unfinished(client, issue, "not merged", Fields::new().with_some("Cause", cause))?;
    if issue.status == IssueStatus::InProgress {
        let key = &issue.identifier;
        terminal::remark(format!(
            "\nIt is back with its agent: `bulldog issue watch {key}` follows it."
        ));
    }
    Ok(())
}

fn print_unfinished(client: &Client, issue: &wire::Issue, verdict: &str, fields: Fields) -> Result {
    let next = issue.next_path.as_ref().map(|path| &path.summary);
    print(
        Style::Bad,
        issue,
        verdict,
        &fields.with("Status", issue.status).with_some("Next", next),
    )?;
    view::path::print_remedies(client, issue)
}

fn print(style: Style, issue: &wire::Issue, verdict: &str, fields: &Fields) -> Result {
    terminal::print_in(style, format!("\n{} is {verdict}", issue.identifier))?;
    terminal::print(terminal::indent(&fields.to_string()))
}

/// What was said as the issue was closed or declared done, or else its agent's last words.
fn outcome(client: &Client, issue: &wire::Issue, runs: &[wire::Run]) -> Result<Option<String>> {
    if !issue.status.is_closed() && !view::delivery::awaits_review(issue) {
        return Ok(None);
    }
    let own = || runs.iter().filter(|run| run.issue_id == Some(issue.id));
    let last_turn = own().rfind(|run| run.job == Job::Agent);
    let was_delivered = own().any(|run| run.job != Job::Agent);
    let declared_at =
        last_turn.filter(|_| was_delivered).and_then(|run| Some(run.last_effect.as_ref()?.at));
    let moments = [issue.completed_at, issue.cancelled_at, declared_at];

    let latest = client.latest_comments(issue.id, LAST_COMMENTS)?.items;
    let closing = latest.into_iter().find(|comment| moments.contains(&Some(comment.created_at)));
    let said = closing.map(|comment| comment.body).or_else(|| last_turn?.final_message.clone());
    Ok(said.map(|said| text::gist(&said, OUTCOME_MAX)))
}
