//! An agent's long-lived keys.

use bulldog_model::id::{AgentId, KeyId};
use bulldog_model::{agent::AgentKey, event::Action, text};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result, access::TokenKind};

const DEED: &str = "manage an agent's keys";

/// Returns the token too. Only its hash is stored, so it must not go into a remembered reply.
pub fn create(
    cx: &mut Command<'_>,
    agent: AgentId,
    name: Option<String>,
) -> Result<(AgentKey, String)> {
    cx.require_owner(DEED)?;
    super::employed(cx, agent)?;
    let token = TokenKind::Key.mint(cx.world());
    let key = AgentKey {
        id: cx.new_id(),
        company_id: cx.company.id,
        agent_id: agent,
        name: text::optional_line("name", name)?.unwrap_or_else(|| "default".to_owned()),
        token_hash: text::digest(&token),
        created_at: cx.now,
        revoked_at: None,
    };
    cx.tx.insert(&key)?;
    cx.record(Action::KeyCreated, agent.0, json!({"keyId": key.id, "name": key.name}))?;
    Ok((key, token))
}

pub fn list(q: &Query<'_>, agent: AgentId, page: Page) -> Result<Paged<AgentKey>> {
    q.require_owner(DEED)?;
    Ok(q.tx.keys_of(agent, page)?)
}

pub fn revoke(cx: &mut Command<'_>, agent: AgentId, id: KeyId) -> Result<()> {
    cx.require_owner(DEED)?;
    let key = cx.get_part(id, |key: &AgentKey| key.agent_id == agent)?;
    if key.revoked_at.is_none() {
        cx.record(Action::KeyRevoked, agent.0, json!({"keyId": id, "name": key.name}))?;
        cx.tx.update(&AgentKey { revoked_at: Some(cx.now), ..key })?;
    }
    Ok(())
}
