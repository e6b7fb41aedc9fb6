//! `bulldog ask`: a message to an agent, and its reply.

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::path::PathKind;
use clap::Args;

use super::Session;
use crate::client::Client;
use crate::error::{Error, Result};
use crate::input::Text;
use crate::{interrupt, terminal, view, watch};

const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Ask {
    /// Who is asked
    agent: String,
    /// What to say; `-` reads it from stdin
    #[arg(allow_hyphen_values = true)]
    text: Text,
    /// The rest of a text that was typed without quotes
    #[arg(hide = true)]
    more: Vec<String>,
    /// Do not wait for the reply
    #[arg(long)]
    no_wait: bool,
}

impl Ask {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let body = self.text.read_with(self.more)?;
        let agent = client.agent(client.company()?.id, &self.agent)?;
        let said: wire::Said =
            client.post(&format!("/agents/{}/messages", agent.id), &wire::Message { body })?;
        let (name, key) = (&agent.config.name, &said.issue.identifier);
        if self.no_wait {
            let sent =
                format!("Sent to {name}. Read the reply with `bulldog issue comments {key}`.");
            return format.confirm(&said, sent);
        }
        terminal::remark(format!("Waiting for {name}, on {key}."));
        watch::detachably(&said.issue, || {
            let (issue, replies) = await_turn(&client.patient(), &said)?;
            if replies.is_empty() {
                view::path::print_standing(client, &issue, &format!("{name} has not replied."))?;
                return Err(Error::Unsuccessful);
            }
            let bodies: Vec<_> = replies.iter().map(|it| it.body.as_str()).collect();
            format.confirm(&replies, bodies.join("\n\n"))
        })
    }
}

/// Gives the conversation once the agent's turn is over, and what has been said in it meanwhile.
fn await_turn(client: &Client, said: &wire::Said) -> Result<(wire::Issue, Vec<wire::Comment>)> {
    let path = format!("/issues/{}", said.issue.id);
    let after = [("order", "asc".to_owned()), ("after", said.comment.id.to_string())];
    loop {
        let issue: wire::Issue = client.get(&path)?;
        let mut replies: Vec<wire::Comment> = client.all(&format!("{path}/comments"), &after)?;
        replies.retain(|it| it.author_agent_id.is_some());
        let goes_on = match issue.next_path.as_ref().map(|it| it.kind) {
            Some(PathKind::Running | PathKind::Queued) => true,
            Some(PathKind::Scheduled) => replies.is_empty(),
            _ => issue.execution_run_id.is_some(),
        };
        if !goes_on {
            return Ok((issue, replies));
        }
        interrupt::pause(LOOK_EVERY)?;
    }
}
