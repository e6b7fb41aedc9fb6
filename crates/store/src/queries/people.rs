//! Accounts, memberships, invitations, people's tokens, and the count of guesses at passwords.

use bulldog_model::id::{CompanyId, UserId};
use bulldog_model::person::{Invitation, MemberRole, Membership, TokenPurpose, User, UserToken};
use bulldog_model::{company::Company, time::Timestamp};

use crate::{Page, Paged, Result, Tx};

impl Tx {
    pub fn user_with_address(&self, email: &str) -> Result<Option<User>> {
        self.first("WHERE email = ?1", &[&email])
    }

    pub fn membership(&self, company: CompanyId, user: &UserId) -> Result<Option<Membership>> {
        self.first("WHERE company_id = ?1 AND user_id = ?2", &[&company, user])
    }

    /// In the order in which they joined.
    pub fn memberships(&self, company: CompanyId) -> Result<Vec<Membership>> {
        self.select("WHERE company_id = ?1 ORDER BY created_at, user_id", &[&company])
    }

    pub fn first_owner(&self, company: CompanyId) -> Result<Option<Membership>> {
        self.first(
            "WHERE company_id = ?1 AND role = 'owner' ORDER BY created_at, user_id",
            &[&company],
        )
    }

    pub fn set_role(&self, company: CompanyId, user: &UserId, role: MemberRole) -> Result<()> {
        let sql = "UPDATE memberships SET role = ?3 WHERE company_id = ?1 AND user_id = ?2";
        self.execute(sql, &[&company, user, &role])
    }

    pub fn end_membership(&self, company: CompanyId, user: &UserId) -> Result<()> {
        let sql = "DELETE FROM memberships WHERE company_id = ?1 AND user_id = ?2";
        self.execute(sql, &[&company, user])
    }

    pub fn companies_of(&self, user: &UserId, page: Page) -> Result<Paged<Company>> {
        let joined = "JOIN memberships m ON m.company_id = t.id
            WHERE m.user_id = ?1 ORDER BY t.created_at, t.id";
        self.page(joined, &[user], page)
    }

    pub fn pass_approvals(&self, company: CompanyId, from: &UserId, to: &UserId) -> Result<()> {
        self.execute(
            "UPDATE approvals SET asked = ?3
             WHERE company_id = ?1 AND status IN ('pending', 'revision_requested') AND asked = ?2",
            &[&company, from, to],
        )
    }

    pub fn invitations(
        &self,
        company: CompanyId,
        now: Timestamp,
        page: Page,
    ) -> Result<Paged<Invitation>> {
        self.page(
            "WHERE company_id = ?1 AND expires_at > ?2 ORDER BY email",
            &[&company, &now],
            page,
        )
    }

    pub fn invitation_with_token(&self, hash: &str, now: Timestamp) -> Result<Option<Invitation>> {
        self.first("WHERE token_hash = ?1 AND expires_at > ?2", &[&hash, &now])
    }

    pub fn delete_invitation_to(&self, company: CompanyId, email: &str) -> Result<()> {
        let sql = "DELETE FROM invitations WHERE company_id = ?1 AND email = ?2";
        self.execute(sql, &[&company, &email])
    }

    pub fn delete_invitations_by(&self, company: CompanyId, user: &UserId) -> Result<()> {
        let sql = "DELETE FROM invitations WHERE company_id = ?1 AND invited_by = ?2";
        self.execute(sql, &[&company, user])
    }

    /// Finds none that has expired.
    pub fn user_token(&self, hash: &str, now: Timestamp) -> Result<Option<UserToken>> {
        let live = "WHERE token_hash = ?1 AND (expires_at IS NULL OR expires_at > ?2)";
        self.first(live, &[&hash, &now])
    }

    pub fn tokens_of(
        &self,
        user: &UserId,
        purpose: TokenPurpose,
        page: Page,
    ) -> Result<Paged<UserToken>> {
        self.page("WHERE user_id = ?1 AND purpose = ?2 ORDER BY id", &[user, &purpose], page)
    }

    pub fn forget_expired_tokens(&self, user: &UserId, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM user_tokens WHERE user_id = ?1 AND expires_at <= ?2";
        self.execute(sql, &[user, &now])
    }

    /// Counts one more guess, and gives the count and the end of its window.
    pub fn count_guess(
        &self,
        address_hash: &str,
        now: Timestamp,
        new_window_end: Timestamp,
    ) -> Result<(u32, Timestamp)> {
        self.execute("DELETE FROM guesses WHERE until <= ?1", &[&now])?;
        let sql = "INSERT INTO guesses (address_hash, tries, until) VALUES (?1, 1, ?2)
            ON CONFLICT (address_hash) DO UPDATE SET tries = guesses.tries + 1
            RETURNING tries, until";
        let counted =
            self.rows(sql, &[&address_hash, &new_window_end], |it| Ok((it.take()?, it.take()?)));
        Ok(counted?.pop().unwrap_or((1, new_window_end)))
    }

    pub fn forget_guesses(&self, address_hash: &str) -> Result<()> {
        self.execute("DELETE FROM guesses WHERE address_hash = ?1", &[&address_hash])
    }

    pub fn last_look(&self, company: CompanyId, user: &UserId) -> Result<Option<u64>> {
        let sql = "SELECT seq FROM last_looks WHERE company_id = ?1 AND user_id = ?2";
        self.value(sql, &[&company, user])
    }

    pub fn set_last_look(&self, company: CompanyId, user: &UserId, seq: u64) -> Result<()> {
        self.execute(
            "INSERT INTO last_looks (company_id, user_id, seq) VALUES (?1, ?2, ?3)
             ON CONFLICT (company_id, user_id) DO UPDATE SET seq = ?3",
            &[&company, user, &seq],
        )
    }
}
