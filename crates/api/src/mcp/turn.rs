//! The tools with which an agent says what happens next. People may use them too.

use bulldog_control::comment::{self, NewComment};
use bulldog_control::issue::{self, Finished, blocker};
use bulldog_model::issue::Priority;

use super::{caller::Caller, tool::Tool};
use crate::error::{ApiError, Result};
use crate::wire::{self, IssuePatch, Monitor, NewChild};

pub const WOKEN: &str = "Now end your turn; you will be woken.";

arguments! {
    /// Leave a comment on an issue, which wakes its assignee. A comment is not progress, and does
    /// not finish the issue.
    pub struct AddComment {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// Markdown. `@name` wakes that agent to read it.
        body: String,
        /// Reopen the issue if it is closed.
        reopen: Option<bool>,
        /// Stop the live run, and resume it with this comment. Only for a person.
        interrupt: Option<bool>,
    }

    /// Finish an issue when its work is done. Saying so in words does not finish it. If the project
    /// checks its work, this hands the issue in for that check.
    pub struct FinishIssue {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// What was done, and how it was checked.
        comment: Option<String>,
    }

    /// Hand a whole issue over to someone else, who is woken to work on it. To keep the issue and
    /// give away a part, use delegate_issue.
    pub struct AssignIssue {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// An agent's name from get_company, or `me`.
        assignee: String,
        /// Why, and what they need to know.
        comment: Option<String>,
    }

    /// Give a part of an issue to an agent, as a child issue. The parent waits, and its assignee is
    /// woken when all of its parts are closed. Call it once for each part.
    pub struct DelegateIssue {
        /// The parent's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// The part, in a line.
        title: String,
        /// All that they need to know. They do not see your conversation.
        description: Option<String>,
        /// An agent's name from get_company.
        assignee: String,
        /// The keys of issues that must be done before it starts.
        after: Option<Vec<String>>,
        /// By default, that of the parent.
        priority: Option<Priority>,
    }

    /// Make an issue wait for a person to do something or, with `on`, for other issues. Its assignee
    /// is woken when the wait is over. For a question, use ask_person.
    pub struct BlockIssue {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// What the person must do. With `on`, it is only a note.
        comment: Option<String>,
        /// The keys of the issues to wait for.
        on: Option<Vec<String>>,
    }

    /// Have an issue's agent woken again later, to check on something outside such as CI. It returns
    /// at once. Use it in place of sleeping or polling.
    pub struct WaitUntil {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// How long, such as 30m or 2h, or until when, such as 2026-03-01T09:00Z.
        time: String,
        /// What to check then.
        notes: Option<String>,
    }
}

impl Tool for AddComment {
    const NAME: &str = "add_comment";

    async fn run(self, caller: &Caller) -> Result<String> {
        let issue = caller.issue(self.issue.as_deref()).await?;
        let (reopen, interrupt) = (self.reopen == Some(true), self.interrupt == Some(true));
        let commented = caller.call.start(issue.id, move |cx, id| {
            let body = comment::with_mentions(cx, &self.body)?;
            let new = NewComment { body, reopen, interrupt, ..NewComment::default() };
            comment::add(cx, id, new).map(drop)
        });
        commented.await?;
        let key = &issue.identifier;
        Ok(if issue.status.is_closed() && !reopen {
            format!("Commented on {key}. It stays {}; `reopen` reopens it.", issue.status)
        } else {
            format!("Commented on {key}.")
        })
    }
}

impl Tool for FinishIssue {
    const NAME: &str = "finish_issue";

    async fn run(self, caller: &Caller) -> Result<String> {
        let id = caller.issue(self.issue.as_deref()).await?.id;
        let finishing =
            caller.call.start(id, |cx, id| match issue::finish(cx, id, self.comment)? {
                Finished::Done(updated) => Ok(Ok(wire::Issue::from(updated.issue))),
                Finished::Unread(comments) => wire::Comment::all(cx, comments).map(Err),
            });
        let issue = finishing.await?.map_err(ApiError::Unread)?;
        if issue.delivery.is_none() {
            return Ok(issue.standing());
        }
        let done = format!("{} is handed in.", issue.identifier);
        Ok(caller.answer(done, "Now end your turn; you are woken if its checks fail."))
    }
}

impl Tool for AssignIssue {
    const NAME: &str = "assign_issue";

    async fn run(self, caller: &Caller) -> Result<String> {
        let issue = caller.issue(self.issue.as_deref()).await?;
        let to = caller.party(issue.company_id, &self.assignee).await?;
        caller.change(issue.id, IssuePatch::hand_over(&issue, to, self.comment)).await?;
        let name = if self.assignee == "me" { "you" } else { &self.assignee };
        Ok(format!("{} is now with {name}.", issue.identifier))
    }
}

impl Tool for DelegateIssue {
    const NAME: &str = "delegate_issue";

    async fn run(self, caller: &Caller) -> Result<String> {
        let parent = caller.issue(self.issue.as_deref()).await?;
        let to = caller.agent(parent.company_id, &self.assignee).await?;
        let after = caller.issue_ids("after", self.after).await?;
        let mut new = NewChild::delegated(&parent, self.title, to, after);
        new.description = Some(self.description);
        new.priority = self.priority.or(new.priority);
        let (change, options) = (new.take_change()?, new.into_options());
        let child = caller
            .write(parent.id, |cx, id| Ok(issue::create_child(cx, id, change, options)?.value));
        let done = format!("{} is with {}.", child.await?.identifier, self.assignee);
        Ok(caller.answer(done, "After the last part, end your turn; you will be woken."))
    }
}

impl Tool for BlockIssue {
    const NAME: &str = "block_issue";

    async fn run(self, caller: &Caller) -> Result<String> {
        let issue = caller.issue(self.issue.as_deref()).await?;
        let awaited = match (self.on.filter(|keys| !keys.is_empty()), self.comment) {
            (Some(keys), comment) => {
                let awaited = keys.join(", ");
                let blockers = caller.issue_ids("on", Some(keys)).await?;
                let blocked = caller.write(issue.id, |cx, id| {
                    Ok(blocker::block_on(cx, id, blockers, comment)?.issue)
                });
                blocked.await.map_err(|error| error.renamed(&[("blockedByIssueIds", "on")]))?;
                awaited
            }
            (None, Some(question)) => {
                let asking = IssuePatch::ask_a_person(caller.actor.agent(), question);
                let asked = caller.change(issue.id, asking).await;
                asked.map_err(|error| error.renamed(&[("unblockDescriptor.action", "comment")]))?;
                "a person".to_owned()
            }
            (None, None) => {
                return Err(ApiError::malformed(
                    "comment",
                    "is required, unless `on` names issues",
                ));
            }
        };
        Ok(caller.answer(format!("{} waits for {awaited}.", issue.identifier), WOKEN))
    }
}

impl Tool for WaitUntil {
    const NAME: &str = "wait_until";

    async fn run(self, caller: &Caller) -> Result<String> {
        let issue = caller.issue(self.issue.as_deref()).await?;
        let due = Monitor::due_at(&self.time, caller.call.control.now()).ok_or_else(|| {
            ApiError::malformed("time", format!("must be a time to come: {}", Monitor::TIME_FORMS))
        })?;
        let waiting =
            caller.change(issue.id, IssuePatch::wait_until(&issue, due, self.notes)).await;
        waiting.map_err(|error| error.renamed(&[("executionPolicy.monitor", "time")]))?;
        Ok(caller.answer(format!("{} waits until {}.", issue.identifier, due.in_words()), WOKEN))
    }
}
