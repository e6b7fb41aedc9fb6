//! Events: a company's gapless history. They are its audit log and its live stream.

use uuid::Uuid;

use crate::id::CompanyId;
use crate::{actor::Actor, time::Timestamp, words};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub company_id: CompanyId,
    /// Counted from 1 in each company.
    pub seq: u64,
    pub actor: Actor,
    pub action: Action,
    pub entity_kind: EntityKind,
    pub entity_id: Uuid,
    /// A small object for people and scripts to read. No rule depends on it.
    pub details: serde_json::Value,
    pub created_at: Timestamp,
}

words! {
    pub enum EntityKind { Company, Goal, Project, Label, Secret, Skill, Agent, Issue, Run, Wakeup, Budget, Routine, Approval, Channel, Notice }
}

macro_rules! actions {
    ($($kind:ident { $($variant:ident = $name:literal),* $(,)? })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        pub enum Action {
            $($(#[strum(serialize = $name)] $variant,)*)*
        }

        impl Action {
            /// The kind of record that the action is done to.
            pub fn entity_kind(self) -> EntityKind {
                match self {
                    $($(Self::$variant)|* => EntityKind::$kind,)*
                }
            }
        }
    };
}

actions! {
    Company {
        CompanyCreated = "company.created",
        CompanyUpdated = "company.updated",
        NodeChanged = "company.node_changed",
        PersonInvited = "company.person_invited",
        InvitationRevoked = "company.invitation_revoked",
        PersonJoined = "company.person_joined",
        RoleChanged = "company.role_changed",
        PersonRemoved = "company.person_removed",
        OutageRaised = "company.outage_raised",
        OutageLifted = "company.outage_lifted",
        MasterKeyRotated = "company.master_key_rotated",
        PriceChanged = "company.price_changed",
        CostReported = "cost.reported",
    }
    Goal {
        GoalCreated = "goal.created",
        GoalUpdated = "goal.updated",
        GoalDeleted = "goal.deleted",
    }
    Project {
        ProjectCreated = "project.created",
        ProjectUpdated = "project.updated",
        ProjectDeleted = "project.deleted",
        WorkspaceCreated = "project.workspace_created",
        WorkspaceUpdated = "project.workspace_updated",
        WorkspaceDeleted = "project.workspace_deleted",
    }
    Label {
        LabelCreated = "label.created",
        LabelDeleted = "label.deleted",
    }
    Secret {
        SecretCreated = "secret.created",
        SecretUpdated = "secret.updated",
        SecretRotated = "secret.rotated",
        SecretUsed = "secret.used",
        SecretDeleted = "secret.deleted",
    }
    Skill {
        SkillCreated = "skill.created",
        SkillUpdated = "skill.updated",
        SkillDeleted = "skill.deleted",
    }
    Agent {
        AgentCreated = "agent.created",
        AgentUpdated = "agent.updated",
        AgentPaused = "agent.paused",
        AgentResumed = "agent.resumed",
        AgentTerminated = "agent.terminated",
        AgentDeleted = "agent.deleted",
        PermissionsUpdated = "agent.permissions_updated",
        KeyCreated = "agent.key_created",
        KeyRevoked = "agent.key_revoked",
        InstructionsUpdated = "agent.instructions_updated",
        SessionsReset = "agent.runtime_session_reset",
    }
    Issue {
        IssueCreated = "issue.created",
        IssueUpdated = "issue.updated",
        IssueDeleted = "issue.deleted",
        ChildCreated = "issue.child_created",
        CommentAdded = "issue.comment_added",
        CheckedOut = "issue.checked_out",
        LockAdopted = "issue.lock_adopted",
        Released = "issue.released",
        ForceReleased = "issue.force_released",
        IssueStopped = "issue.stopped",
        IssueResumed = "issue.resumed",
        PassedToOwner = "issue.passed_to_owner",
        Escalated = "issue.escalated",
        IssueMoved = "issue.moved",
        WorkGivenUp = "issue.work_given_up",
        DeliveryAdvanced = "issue.delivery_advanced",
        MergeRequested = "issue.merge_requested",
        CleanUpRequested = "issue.clean_up_requested",
        MonitorFired = "issue.monitor_triggered",
        HoldCreated = "issue.tree_hold_created",
        HoldReleased = "issue.tree_hold_released",
        DocumentCreated = "issue.document_created",
        DocumentUpdated = "issue.document_updated",
        DocumentDeleted = "issue.document_deleted",
        AttachmentAdded = "issue.attachment_added",
        AttachmentRemoved = "issue.attachment_removed",
        WorkProductCreated = "issue.work_product_created",
        WorkProductUpdated = "issue.work_product_updated",
        WorkProductDeleted = "issue.work_product_deleted",
        ApprovalLinked = "issue.approval_linked",
        ApprovalUnlinked = "issue.approval_unlinked",
        InteractionCreated = "issue.interaction_created",
        InteractionResolved = "issue.interaction_resolved",
        ReviewRequested = "issue.review_requested",
        ReviewDecided = "issue.review_decided",
    }
    Run {
        RunQueued = "run.queued",
        RunStarted = "run.started",
        RunInvoked = "run.invoked",
        RunAdopted = "run.adopted",
        RunStopping = "run.stopping",
        SessionDropped = "run.session_dropped",
        RunFellBack = "run.fell_back",
        RunCalledBack = "run.called_back",
        RunFinished = "run.finished",
    }
    Budget {
        BudgetSet = "budget.set",
        BudgetRemoved = "budget.removed",
        BudgetWarning = "budget.warning",
        BudgetSpent = "budget.spent",
        BudgetFreed = "budget.freed",
        BudgetAccepted = "budget.accepted",
    }
    Approval {
        ApprovalCreated = "approval.created",
        ApprovalApproved = "approval.approved",
        ApprovalRejected = "approval.rejected",
        RevisionRequested = "approval.revision_requested",
        ApprovalResubmitted = "approval.resubmitted",
        ApprovalCancelled = "approval.cancelled",
        ApprovalCommented = "approval.comment_added",
    }
    Channel {
        ChannelAdded = "channel.added",
        ChannelRemoved = "channel.removed",
        ChannelTestRequested = "channel.test_requested",
        ChannelTested = "channel.tested",
    }
    Notice {
        AttentionRaised = "attention.raised",
    }
    Routine {
        RoutineCreated = "routine.created",
        RoutineUpdated = "routine.updated",
        RoutineDeleted = "routine.deleted",
        TriggerCreated = "routine.trigger_created",
        TriggerUpdated = "routine.trigger_updated",
        TriggerDeleted = "routine.trigger_deleted",
        TriggerSecretRotated = "routine.trigger_secret_rotated",
        RoutineFired = "routine.fired",
        RoutineSkipped = "routine.skipped",
        RoutineFailed = "routine.failed",
        RoutineStalled = "routine.stalled",
    }
    Wakeup {
        WakeupRequested = "wakeup.requested",
    }
}
