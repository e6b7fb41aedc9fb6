//! Labels on issues.

use crate::id::{CompanyId, LabelId};
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub id: LabelId,
    pub company_id: CompanyId,
    pub name: String,
    pub color: String,
    pub created_at: Timestamp,
}

/// Whether the text is a colour written as `#rrggbb`.
pub fn is_color(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|hex| hex.len() == 6 && hex::decode(hex).is_ok())
}
