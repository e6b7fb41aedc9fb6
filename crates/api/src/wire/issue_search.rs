//! The query of the list of issues.

use bulldog_control::{IssueFilter, IssueOrder};
use bulldog_model::id::{AgentId, IssueId, LabelId, ProjectId, RoutineId, UserId};
use bulldog_model::{issue::IssueStatus, text, time::Timestamp};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Origin;
use crate::error::{ApiError, Result};

/// The filters combine.
#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct IssueSearch {
    /// One or more statuses, with commas between them.
    status: Option<String>,
    /// An agent's id, or `null` for the issues that no agent has.
    assignee_agent_id: Option<String>,
    assignee_user_id: Option<UserId>,
    /// The agent has the issue, or has acted on it.
    participant_agent_id: Option<AgentId>,
    project_id: Option<ProjectId>,
    parent_id: Option<IssueId>,
    descendant_of: Option<IssueId>,
    label_id: Option<LabelId>,
    updated_since: Option<Timestamp>,
    #[param(inline)]
    origin_kind: Option<Origin>,
    /// The routine that filed them.
    origin_id: Option<RoutineId>,
    /// This and the next three are refused, since a list that ignored them would mislead.
    touched_by_user_id: Option<String>,
    unread_for_user_id: Option<String>,
    inbox_archived_by_user_id: Option<String>,
    execution_workspace_id: Option<String>,
    /// An issue's key, or the beginnings of words in its title and description or in one comment.
    q: Option<String>,
    /// Without it, issues come by priority and then by latest activity.
    #[param(inline)]
    sort_field: Option<SortField>,
    #[param(inline)]
    sort_dir: Option<Direction>,
    /// Goes on from this issue. It needs `sortField=id`.
    after_id: Option<IssueId>,
}

words! {
    pub enum SortField { Updated, Id }

    pub enum Direction { Asc, Desc }
}

impl IssueSearch {
    pub(crate) fn into_filter(self) -> Result<IssueFilter> {
        for (field, value) in [
            ("touchedByUserId", &self.touched_by_user_id),
            ("unreadForUserId", &self.unread_for_user_id),
            ("inboxArchivedByUserId", &self.inbox_archived_by_user_id),
            ("executionWorkspaceId", &self.execution_workspace_id),
        ] {
            super::refuse_if(value.is_some(), field, "such filter")?;
        }
        let order = match (self.sort_field, self.sort_dir) {
            (Some(SortField::Id), way) => {
                IssueOrder::Id { descending: way == Some(Direction::Desc) }
            }
            _ if self.after_id.is_some() => {
                return Err(ApiError::malformed("afterId", "needs sortField=id"));
            }
            (Some(SortField::Updated), way) => {
                IssueOrder::Updated { descending: way != Some(Direction::Asc) }
            }
            (None, None) => IssueOrder::Priority,
            (None, Some(_)) => return Err(ApiError::malformed("sortDir", "needs a sortField")),
        };
        Ok(IssueFilter {
            statuses: statuses(&self.status.unwrap_or_default())?,
            assignee_agent: self.assignee_agent_id.as_deref().map(assignee).transpose()?,
            assignee_user: self.assignee_user_id,
            participant: self.participant_agent_id,
            project: self.project_id,
            parent: self.parent_id,
            descendant_of: self.descendant_of,
            label: self.label_id,
            from_a_routine: self.origin_kind.map(|kind| kind == Origin::RoutineExecution),
            routine: self.origin_id,
            updated_since: self.updated_since,
            after: self.after_id,
            text: text::optional_line("q", self.q)?,
            order,
            ..IssueFilter::default()
        })
    }
}

fn statuses(list: &str) -> Result<Vec<IssueStatus>> {
    let words = list.split(',').map(str::trim).filter(|word| !word.is_empty());
    let statuses: Result<_, _> = words.map(super::word).collect();
    statuses.map_err(|unknown| ApiError::malformed("status", unknown))
}

fn assignee(text: &str) -> Result<Option<AgentId>> {
    let id = (text != "null").then(|| text.parse()).transpose();
    id.map_err(|_| ApiError::malformed("assigneeAgentId", "must be a UUID or `null`"))
}
