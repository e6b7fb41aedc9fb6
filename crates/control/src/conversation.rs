//! Conversations between a person and an agent. Each is an issue, whose comments are its messages.

use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::{comment::Comment, issue::Issue, refusal::Refusal, text};

use crate::comment::{self, NewComment};
use crate::issue::{self, IssueChange, IssueView};
use crate::secret::binding::scrub;
use crate::{Command, Query, Result, agent};

/// The most characters of the first message in a conversation's title.
const TITLE_MAX: usize = 80;

#[derive(Clone, Debug)]
pub struct Said {
    pub issue: IssueView,
    pub message: Comment,
}

/// The caller's last conversation with the agent. Closing its issue ends it.
pub fn with(q: &Query<'_>, agent: AgentId) -> Result<Option<IssueView>> {
    q.require_person("talk with an agent")?;
    let last = q.tx.conversation(agent, &q.actor)?;
    last.map(|it| issue::get(q, it.id)).transpose()
}

/// Starts or continues the caller's conversation with the agent, and wakes the agent.
pub fn say(cx: &mut Command<'_>, agent: AgentId, body: String) -> Result<Said> {
    let open = with(cx, agent)?.filter(|it| !it.issue.status.is_closed());
    let body = text::prose("body", scrub(cx, body)?)?;
    let listener = agent::standing::hired(cx, agent)?;
    if !listener.config.heartbeat.wake_on_demand {
        let problem = format!("{} takes no wakeups, and would not hear it", listener.name());
        return Err(Refusal::broken("agent", problem).into());
    }
    let id = match open {
        Some(open) => open.issue.id,
        None => start(cx, agent, &body)?,
    };
    let message = comment::add(cx, id, NewComment { body, ..NewComment::default() })?.value;
    cx.settle()?;
    Ok(Said { issue: issue::get(cx, id)?, message })
}

/// It has no project, and so no worktree, verify command or merge.
fn start(cx: &mut Command<'_>, agent: AgentId, opening: &str) -> Result<IssueId> {
    let change = IssueChange {
        title: Some(text::gist(opening, TITLE_MAX)),
        assignee_agent_id: Some(Some(agent)),
        ..IssueChange::default()
    };
    let filed = issue::create(cx, change, None)?.value.issue;
    let issue = Issue { conversation: true, ..cx.get(filed.id)? };
    cx.tx.update(&issue)?;
    cx.touch([issue.id]);
    Ok(issue.id)
}
