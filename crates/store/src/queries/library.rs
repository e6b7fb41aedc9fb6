//! Secrets, skills and bundles.

use std::collections::BTreeSet;

use bulldog_model::id::{CompanyId, SecretId};
use bulldog_model::routine::Seal;
use bulldog_model::secret::{SealedValue, Secret};
use bulldog_model::{bundle::Bundle, skill::Skill};
use uuid::Uuid;

use crate::{Page, Paged, Result, Tx};

impl Tx {
    pub fn secrets(&self, company: CompanyId, page: Page) -> Result<Paged<Secret>> {
        self.page("WHERE company_id = ?1 ORDER BY created_at, id", &[&company], page)
    }

    pub fn sealed_value(&self, secret: SecretId, version: u32) -> Result<Option<SealedValue>> {
        self.first("WHERE secret_id = ?1 AND version = ?2", &[&secret, &version])
    }

    pub fn values_not_sealed_with(
        &self,
        company: CompanyId,
        key_id: &str,
    ) -> Result<Vec<SealedValue>> {
        self.select("WHERE company_id = ?1 AND key_id <> ?2", &[&company, &key_id])
    }

    pub fn has_sealed_values(&self) -> Result<bool> {
        Ok(self.exists("secret_values", &[])?
            || self.exists("channels", &[])?
            || self.exists("routine_triggers WHERE seal IS NOT NULL", &[])?)
    }

    /// The master keys that the stored values need.
    pub fn key_ids(&self) -> Result<BTreeSet<String>> {
        let sql = "SELECT key_id FROM secret_values UNION SELECT key_id FROM channels";
        let seals = self.column("SELECT seal FROM routine_triggers WHERE seal IS NOT NULL", &[])?;
        let of_triggers = seals.into_iter().map(|seal: Seal| seal.key_id);
        Ok(self.column(sql, &[])?.into_iter().chain(of_triggers).collect())
    }

    pub fn reseal(&self, value: &SealedValue) -> Result<()> {
        self.execute(
            "UPDATE secret_values SET key_id = ?3, sealed = ?4 WHERE secret_id = ?1 AND version = ?2",
            &[&value.secret_id, &value.version, &value.key_id, &value.sealed],
        )
    }

    pub fn skills(&self, company: CompanyId, page: Page) -> Result<Paged<Skill>> {
        self.page("WHERE company_id = ?1 ORDER BY created_at, id", &[&company], page)
    }

    pub fn skill_named(&self, company: CompanyId, slug: &str) -> Result<Option<Skill>> {
        self.first("WHERE company_id = ?1 AND slug = ?2", &[&company, &slug])
    }

    /// The latest version, unless one is named.
    pub fn bundle(&self, owner: Uuid, version: Option<u32>) -> Result<Option<Bundle>> {
        match version {
            Some(version) => {
                self.first("WHERE owner_id = ?1 AND version = ?2", &[&owner, &version])
            }
            None => self.first("WHERE owner_id = ?1 ORDER BY version DESC", &[&owner]),
        }
    }

    /// Newest first.
    pub fn bundles(&self, owner: Uuid, page: Page) -> Result<Paged<Bundle>> {
        self.page("WHERE owner_id = ?1 ORDER BY version DESC", &[&owner], page)
    }

    pub fn delete_bundles(&self, owner: Uuid) -> Result<()> {
        self.execute("DELETE FROM bundles WHERE owner_id = ?1", &[&owner])
    }
}
