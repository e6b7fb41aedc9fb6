//! One page of a long list.

use clap::Args;
use serde::{Serialize, de::DeserializeOwned};

use super::Session;
use crate::error::Result;
use crate::terminal;

#[derive(Args)]
pub struct Paging {
    /// How many to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    limit: u32,
    /// How many to skip
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u64,
}

impl Paging {
    pub fn show<T: Serialize + DeserializeOwned>(
        &self,
        session: &Session,
        path: &str,
        mut query: Vec<(&str, String)>,
        describe: impl FnOnce(&[T]) -> Result,
    ) -> Result {
        query.extend([("limit", self.limit.to_string()), ("offset", self.offset.to_string())]);
        let page = session.client.page(path, &query)?;
        session.format.show(&page.items, |items| describe(items))?;
        if let Some(next) = page.next_offset {
            terminal::remark(format!("There are more: add `--offset {next}`."));
        }
        Ok(())
    }
}
