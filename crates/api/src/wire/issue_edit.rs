//! The reply to a change of an issue.

use std::collections::BTreeMap;

use bulldog_control::{self as control, Query, issue::Updated};
use bulldog_model::id::{IssueId, IssueKey};
use bulldog_model::time::Timestamp;
use serde::Serialize;
use serde_json::json;
use utoipa::openapi::{Ref, RefOr, Schema, schema::AnyOfBuilder};
use utoipa::{PartialSchema, ToSchema};

use super::{Change, Comment, Issue};

objects! {
    pub struct UpdatedIssue {
        #[serde(flatten)]
        pub issue: Issue,
        #[serde(flatten)]
        pub edit: Edit,
    }

    /// The reply to a patch that was sent with `Prefer: return=minimal`.
    pub struct MinimalUpdate {
        pub id: IssueId,
        pub identifier: IssueKey,
        pub updated_at: Timestamp,
        #[serde(flatten)]
        pub edit: Edit,
    }

    pub struct Edit {
        /// By the name of the field.
        pub changes: BTreeMap<String, Change>,
        pub comment: Option<Comment>,
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Patched {
    Whole(Box<UpdatedIssue>),
    Minimal(Box<MinimalUpdate>),
}

impl UpdatedIssue {
    pub(crate) fn new(q: &Query<'_>, updated: Updated) -> control::Result<Self> {
        let (before, issue) = (Issue::from(updated.before), Issue::from(updated.issue));
        let mut changes = super::changes(json!(before), json!(issue));
        let derived = ["updatedAt", "nextPath", "labels", "currentExecutionWorkspace"];
        changes.retain(|field, _| !derived.contains(&field.as_str()));
        let comment = updated.comment.map(|comment| Comment::new(q, comment)).transpose()?;
        Ok(Self { issue, edit: Edit { changes, comment } })
    }
}

impl Patched {
    pub fn new(updated: UpdatedIssue, minimal: bool) -> Self {
        if !minimal {
            return Self::Whole(Box::new(updated));
        }
        let Issue { id, identifier, updated_at, .. } = updated.issue;
        Self::Minimal(Box::new(MinimalUpdate { id, identifier, updated_at, edit: updated.edit }))
    }
}

/// The derive would say `oneOf`, and a whole reply fits both schemas.
impl PartialSchema for Patched {
    fn schema() -> RefOr<Schema> {
        let forms = [UpdatedIssue::name(), MinimalUpdate::name()].map(Ref::from_schema_name);
        forms.into_iter().fold(AnyOfBuilder::new(), AnyOfBuilder::item).into()
    }
}

impl ToSchema for Patched {}
