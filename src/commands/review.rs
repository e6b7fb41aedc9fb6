//! What a person does with an agent's work: `diff`, `review` and `merge`.

use bulldog_api::wire;
use clap::{ArgGroup, Args};

use super::Session;
use crate::client::IssueRef;
use crate::error::{Error, Result};
use crate::input::{self, Text};
use crate::{terminal, view, watch};

#[derive(Args)]
pub struct Diff {
    /// The issue
    key: IssueRef,
    /// Only list the files
    #[arg(long)]
    stat: bool,
}

impl Diff {
    pub fn run(self, session: &Session) -> Result {
        let issue = session.client.issue(&self.key)?.issue;
        let tree = super::workspace::of(&issue)?;
        let diff: wire::Diff = session.client.get(&format!("/issues/{}/diff", issue.id))?;
        session.format.show(&diff, |diff| {
            if diff.files.is_empty() {
                terminal::remark(format!("{} has changed nothing.", issue.identifier));
                Ok(())
            } else if self.stat {
                terminal::print(format!(
                    "{}\n{}",
                    view::diff::table(diff),
                    view::diff::summary(diff)
                ))
            } else {
                terminal::print_exactly(diff.patch.as_bytes(), || view::diff::print(&diff.patch))
            }
        })?;
        if !self.stat && diff.patch.contains(char::REPLACEMENT_CHARACTER) {
            terminal::remark("Bytes that are not UTF-8 are given as \u{fffd}.");
        }
        if !diff.truncated {
            return Ok(());
        }
        let from = diff.from.as_deref().map(terminal::phrase::commit).unwrap_or_default();
        let hint = format!("for all that is committed, run `git diff {from} {}`", tree.branch_name);
        if self.stat {
            terminal::remark(format!("The diff is large, and files may be missing here; {hint}."));
            return Ok(());
        }
        Err(Error::new("the diff is too large, and is cut short", hint))
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("remarks").required(true).multiple(true).args(["text", "line"]))]
#[command(override_usage = "bulldog review <KEY> [TEXT] [--line <FILE:LINE=TEXT>]...")]
pub struct Review {
    /// The issue
    key: IssueRef,
    /// What is to change; `-` reads it from stdin
    #[arg(allow_hyphen_values = true)]
    text: Option<Text>,
    /// A comment on one line of the new file, or with no number on the whole file
    #[arg(long, short, value_name = "FILE:LINE=TEXT", value_parser = line_comment)]
    line: Vec<wire::LineComment>,
}

impl Review {
    pub fn run(self, session: &Session) -> Result {
        let path = format!("/issues/{}/review", session.client.issue(&self.key)?.issue.id);
        let review = wire::Review {
            body: Some(input::read_optional(self.text)?),
            comments: Some(self.line),
        };
        let issue = session.client.post(&path, &review)?;
        session
            .format
            .show(&issue, |issue| view::path::print_standing(&session.client, issue, "Sent back."))
    }
}

/// The first `=` ends the place, since a comment on code often has more.
fn line_comment(typed: &str) -> Result<wire::LineComment, &'static str> {
    let (place, body) = typed.split_once('=').ok_or("expected FILE:LINE=TEXT")?;
    let (path, line) = match place.rsplit_once(':') {
        Some((path, line)) => {
            let number = line.trim().parse().ok().filter(|number| *number > 0);
            (path, Some(number.ok_or("LINE must be one number, counted from 1")?))
        }
        None => (place, None),
    };
    if path.trim().is_empty() || body.trim().is_empty() {
        return Err("it needs both a file and a text");
    }
    Ok(wire::LineComment { path: path.to_owned(), line, body: body.to_owned() })
}

#[derive(Args)]
pub struct Merge {
    /// The issue
    key: IssueRef,
}

impl Merge {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let issue = client.issue(&self.key)?.issue;
        let tree = super::workspace::of(&issue)?;
        let is_removed = tree.status == wire::ExecutionWorkspaceStatus::Archived;
        if let Some(commit) = tree.merged_commit.as_deref().filter(|_| is_removed) {
            let commit = terminal::phrase::commit(commit);
            return format
                .confirm(&issue, format!("{} is merged already, as {commit}.", issue.identifier));
        }
        let issue = client.act(&format!("/issues/{}/merge", issue.id))?;
        watch::detachably(&issue, || watch::merge(client, *format, &issue))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_comment_without_a_place_or_a_text_is_refused() {
        for typed in ["a.rs:3", "a.rs:0=x", "a.rs:3-5=x", ":3=x", "a.rs:3= "] {
            assert!(line_comment(typed).is_err(), "{typed}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_reaches_its_line(path in "[a-z][a-z:/ .]{0,9}", line in 1u32.., body in "[a-z][a-z0-9:= ]{0,9}") {
            let read = line_comment(&format!("{path}:{line}={body}")).unwrap();
            prop_assert_eq!((read.path, read.line, read.body), (path, Some(line), body));
        }
    }
}
