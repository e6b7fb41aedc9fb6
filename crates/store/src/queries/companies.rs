//! Companies, and the locks that serialize commands.

use bulldog_model::{company::Company, id::CompanyId};

use crate::{CompanyRecord, Page, Paged, Result, Tx, tx::Dialect};

impl Tx {
    /// Reads the company, and keeps other commands on it waiting until this transaction ends.
    pub fn lock_company(&self, id: CompanyId) -> Result<Option<Company>> {
        Ok(self.select(&self.locking("WHERE id = ?1", "FOR UPDATE"), &[&id])?.pop())
    }

    /// Serializes the commands that belong to no company yet.
    pub fn lock_registry(&self) -> Result<()> {
        match self.dialect() {
            Dialect::Sqlite => Ok(()),
            Dialect::Postgres => {
                self.execute("SELECT pg_advisory_xact_lock(hashtext('bulldog registry'))", &[])
            }
        }
    }

    pub fn set_last_issue_number(&self, id: CompanyId, number: u64) -> Result<()> {
        self.execute("UPDATE companies SET last_issue_number = ?2 WHERE id = ?1", &[&id, &number])
    }

    /// The company of a record, without reading the rest of it.
    pub fn company_of<R: CompanyRecord>(&self, id: R::Id) -> Result<Option<CompanyId>> {
        let (table, by_id) = (R::sql().table, &R::sql().by_id);
        self.value(&format!("SELECT company_id FROM {table} t {by_id}"), &[&id])
    }

    pub fn companies(&self, page: Page) -> Result<Paged<Company>> {
        self.page("ORDER BY created_at, id", &[], page)
    }

    pub fn is_prefix_taken(&self, prefix: &str) -> Result<bool> {
        self.exists("companies WHERE issue_prefix = ?1", &[&prefix])
    }

    /// Tables that are not named here go by cascade.
    pub fn delete_company(&self, id: CompanyId) -> Result<()> {
        let dependants_first = [
            "routines", "spend", "outages", "runs", "issues", "labels", "projects", "goals",
            "agents", "events",
        ];
        for table in dependants_first {
            self.execute(&format!("DELETE FROM {table} WHERE company_id = ?1"), &[&id])?;
        }
        self.delete::<Company>(id)
    }
}
