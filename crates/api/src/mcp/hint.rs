//! A refusal's hint, for a caller who has the tools and may have no shell.

use super::tool::Tool;
use super::{company, decision, issue, turn};

/// Each command that a hint may name, and the tool that does the same.
const LIKE: &[(&str, &str)] = &[
    ("agent list", company::GetCompany::NAME),
    ("inbox", company::ListAttention::NAME),
    ("issue ask", decision::AskPerson::NAME),
    ("issue assign", turn::AssignIssue::NAME),
    ("issue block", turn::BlockIssue::NAME),
    ("issue comment", turn::AddComment::NAME),
    ("issue show", issue::GetIssue::NAME),
    ("issue wait", turn::WaitUntil::NAME),
    ("why", issue::GetIssue::NAME),
];

/// Names a tool in place of each command that has one. The others are for a person to run.
pub fn in_tool_terms(hint: &str) -> String {
    let spans = hint.split('`').map(|span| tool_like(span).unwrap_or_else(|| span.to_owned()));
    spans.collect::<Vec<_>>().join("`")
}

fn tool_like(span: &str) -> Option<String> {
    let typed = span.strip_prefix("bulldog ")?;
    let (command, tool) = LIKE.iter().find(|(command, _)| typed.starts_with(command))?;
    let arguments = typed[command.len()..].split_whitespace().filter_map(|word| match word {
        "--reopen" => Some("reopen: true"),
        "me" => Some("assignee: me"),
        _ => None,
    });
    Some(arguments.fold((*tool).to_owned(), |call, argument| format!("{call}({argument})")))
}

#[cfg(test)]
mod tests {
    use bulldog_model::{id::IssueKey, issue::IssueStatus, refusal::Refusal};

    use super::*;

    #[test]
    fn a_command_is_named_only_where_no_tool_does_the_same() {
        let key = || IssueKey::new("ACM", 1);
        for (refusal, want) in [
            (Refusal::NeedsOwnRun(key()), "with `assign_issue(assignee: me)`;"),
            (Refusal::NoWaitNamed(IssueStatus::Blocked), "see `block_issue` and `wait_until`"),
            (Refusal::AgentTerminated("Ada".to_owned()), "from `get_company`"),
            (Refusal::IssueHalted(key()), "run `bulldog resume ACM-1`"),
        ] {
            let hint = in_tool_terms(&refusal.hint(true));
            assert!(hint.contains(want), "{hint}");
        }
    }
}
