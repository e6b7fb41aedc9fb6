//! Extractors whose refusals are JSON, and name the field at fault.

mod body;
mod path;
mod query;
mod values;

pub use self::body::{Json, json};
pub use self::path::{At, CompanyQuery};
pub use self::query::{LIMIT_MAX, PageQuery, Paging, Query, bounded};
pub use self::values::{VALUES_MAX, bound_values};
