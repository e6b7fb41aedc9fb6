//! An issue's worktree, and how far its work has come.

use bulldog_api::wire::{self, DeliveryStage, ExecutionWorkspaceStatus};
use bulldog_model::delivery::Landing;

use crate::terminal::{Fields, phrase};

/// The work has passed its checks, and only a person's review is left: here, or in a pull request.
pub fn awaits_review(issue: &wire::Issue) -> bool {
    let url = issue.current_execution_workspace.as_ref().and_then(|it| it.pull_request_url.clone());
    let open = url.map(|url| Landing::Published { url }.in_words());
    issue.delivery.as_ref().is_some_and(|delivery| match delivery.stage {
        DeliveryStage::AwaitReview => true,
        DeliveryStage::Publish => open.is_some() && delivery.impediment == open,
        DeliveryStage::Verify | DeliveryStage::Merge => false,
    })
}

pub fn review_commands(issue: &wire::Issue) -> Fields {
    let key = &issue.identifier;
    Fields::new()
        .unwrapped()
        .with("Read the changes", format!("bulldog diff {key}"))
        .with("Merge them", format!("bulldog merge {key}"))
        .with("Send them back", format!("bulldog review {key} TEXT"))
}

pub fn branch(tree: &wire::ExecutionWorkspace) -> String {
    let base = tree.base_ref.as_ref().map(|base| format!(", for {base}"));
    format!("{}{}", tree.branch_name, base.unwrap_or_default())
}

/// Adds the rows that `issue show` has for it.
pub fn describe(fields: Fields, issue: &wire::Issue) -> Fields {
    let fields = fields.with_some("Delivery", issue.delivery.as_ref().map(standing));
    let Some(tree) = &issue.current_execution_workspace else { return fields };
    let is_there = tree.status == ExecutionWorkspaceStatus::Active;
    fields
        .with("Branch", branch(tree))
        .with("Worktree", if is_there { &tree.cwd } else { "removed" })
        .with_some("Kept because", tree.kept_because.as_ref())
        .with_some("Verified", tree.verified_commit.as_deref().map(phrase::commit))
        .with_some("Merged", tree.merged_commit.as_deref().map(phrase::commit))
        .with_some("Pull request", tree.pull_request_url.as_ref())
}

fn standing(delivery: &wire::Delivery) -> String {
    let stage = match delivery.stage {
        DeliveryStage::Verify => "to be verified",
        DeliveryStage::AwaitReview => "waiting for review",
        DeliveryStage::Merge => "to be merged",
        DeliveryStage::Publish => "by pull request",
    };
    delivery.impediment.as_ref().map_or(stage.to_owned(), |why| format!("{stage}; {why}"))
}
