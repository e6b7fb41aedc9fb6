//! Booked usage.

use bulldog_model::id::{CompanyId, RunId};
use bulldog_model::price::{Price, Prices};
use bulldog_model::usage::{Spend, Totals};

use crate::{Result, Tx, tx::Params, tx::Row};

impl Tx {
    pub fn spend_of(&self, run: RunId) -> Result<Vec<Spend>> {
        self.select("WHERE run_id = ?1 ORDER BY id", &[&run])
    }

    pub fn unpriced_spend(&self, company: CompanyId) -> Result<Vec<Spend>> {
        self.select("WHERE company_id = ?1 AND cost IS NULL AND model IS NOT NULL", &[&company])
    }

    pub fn prices(&self, company: CompanyId) -> Result<Prices> {
        let sql = "SELECT model, price FROM prices WHERE company_id = ?1";
        Ok(self.rows(sql, &[&company], |row| Ok((row.take()?, row.take()?)))?.into_iter().collect())
    }

    pub fn set_price(&self, company: CompanyId, model: &str, price: &Price) -> Result<()> {
        self.execute(
            "INSERT INTO prices (company_id, model, price) VALUES (?1, ?2, ?3)
             ON CONFLICT (company_id, model) DO UPDATE SET price = ?3",
            &[&company, &model, price],
        )
    }

    pub fn delete_price(&self, company: CompanyId, model: &str) -> Result<()> {
        self.execute("DELETE FROM prices WHERE company_id = ?1 AND model = ?2", &[&company, &model])
    }

    pub(super) fn totals(&self, condition: &str, params: Params<'_>) -> Result<Totals> {
        let sql = format!("SELECT {TOTALS} FROM spend WHERE {condition}");
        Ok(self.rows(&sql, params, read_totals)?.pop().unwrap_or_default())
    }
}

const TOTALS: &str = "CAST(COALESCE(SUM(input_tokens), 0) AS BIGINT),
    CAST(COALESCE(SUM(cached_input_tokens), 0) AS BIGINT), CAST(COALESCE(SUM(output_tokens), 0) AS BIGINT),
    CAST(COALESCE(SUM(cost), 0) AS BIGINT), CAST(COALESCE(SUM(cost * estimated), 0) AS BIGINT),
    COUNT(*) - COUNT(cost)";

pub(super) fn read_totals(row: &mut Row<'_>) -> Result<Totals> {
    Ok(Totals {
        input_tokens: row.take()?,
        cached_input_tokens: row.take()?,
        output_tokens: row.take()?,
        cost: row.take()?,
        estimated: row.take()?,
        unpriced: row.take()?,
    })
}
