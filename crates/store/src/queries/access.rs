//! Tokens and idempotency keys.

use bulldog_model::{agent::AgentKey, id::AgentId, run::Run, time::Timestamp};

use crate::{Page, Paged, Result, Tx};

/// What was answered the first time that an idempotency key was used.
pub struct Remembered {
    pub fingerprint: String,
    pub reply: String,
}

impl Tx {
    /// Replaces the node's earlier token, so that deleting the token's file revokes it.
    pub fn set_board_token(&self, node: &str, hash: &str) -> Result<()> {
        self.execute(
            "INSERT INTO board_tokens (node, token_hash) VALUES (?1, ?2)
             ON CONFLICT (node) DO UPDATE SET token_hash = ?2 WHERE board_tokens.token_hash <> ?2",
            &[&node, &hash],
        )
    }

    pub fn is_board_token(&self, hash: &str) -> Result<bool> {
        self.exists("board_tokens WHERE token_hash = ?1", &[&hash])
    }

    pub fn key_with_token(&self, hash: &str) -> Result<Option<AgentKey>> {
        self.first("WHERE token_hash = ?1 AND revoked_at IS NULL", &[&hash])
    }

    pub fn run_with_token(&self, hash: &str) -> Result<Option<Run>> {
        self.first("WHERE token_hash = ?1", &[&hash])
    }

    pub fn keys_of(&self, agent: AgentId, page: Page) -> Result<Paged<AgentKey>> {
        self.page("WHERE agent_id = ?1 ORDER BY created_at, id", &[&agent], page)
    }

    pub fn recall(&self, scope: &str, key: &str) -> Result<Option<Remembered>> {
        let sql = "SELECT fingerprint, reply FROM idempotency_keys WHERE scope = ?1 AND key = ?2";
        let read = |row: &mut crate::tx::Row<'_>| {
            Ok(Remembered { fingerprint: row.take()?, reply: row.take()? })
        };
        Ok(self.rows(sql, &[&scope, &key], read)?.pop())
    }

    pub fn remember(
        &self,
        scope: &str,
        key: &str,
        first: &Remembered,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO idempotency_keys (scope, key, fingerprint, reply, created_at)
             VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (scope, key) DO UPDATE SET fingerprint = ?3, reply = ?4, created_at = ?5",
            &[&scope, &key, &first.fingerprint, &first.reply, &now],
        )
    }

    pub fn forget_keys_before(&self, moment: Timestamp) -> Result<()> {
        self.execute("DELETE FROM idempotency_keys WHERE created_at < ?1", &[&moment])
    }
}
