//! Labels.

use bulldog_model::id::{CompanyId, LabelId};
use bulldog_model::{label, time::Timestamp};

objects! {
    pub struct Label {
        pub id: LabelId,
        pub company_id: CompanyId,
        pub name: String,
        pub color: String,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct NewLabel {
        pub name: String,
        #[schema(pattern = "^#[0-9a-fA-F]{6}$")]
        pub color: String,
    }
}

impl From<label::Label> for Label {
    fn from(label::Label { id, company_id, name, color, created_at }: label::Label) -> Self {
        Self { id, company_id, name, color, created_at, updated_at: created_at }
    }
}
