//! Which table and columns hold each of the model's records.

use std::sync::LazyLock;

use bulldog_model::agent::{Agent, AgentKey, ConfigRevision};
use bulldog_model::approval::{Approval, ApprovalComment};
use bulldog_model::channel::Channel;
use bulldog_model::document::{Document, Revision};
use bulldog_model::id::*;
use bulldog_model::notice::{Announced, Topic};
use bulldog_model::person::{Invitation, Membership, User, UserToken};
use bulldog_model::project::{Project, Workspace};
use bulldog_model::routine::{Firing, Routine, RoutineTrigger};
use bulldog_model::{
    attachment::Attachment, checkout::Lock, comment::Comment, company::Company, event::Event,
    goal::Goal, hold::TreeHold, issue::Issue, label::Label, outage::Outage, path::StoredPath,
    run::Run, session::Session, usage::Spend, wakeup::Wakeup, work_product::WorkProduct,
};
use bulldog_model::{budget::Budget, budget::Reservation, interaction::Interaction};
use bulldog_model::{
    bundle::Bundle, secret::SealedValue, secret::Secret, skill::Skill, worktree::Worktree,
};
use bulldog_model::{node::Node, placement::Stay};

use crate::column::{Param, Value};
use crate::{Result, tx::Row};

/// A struct that is one row. Its first column is the one that `find`, `update` and `delete` go by.
pub trait Record: Sized {
    type Id: Param;

    #[doc(hidden)]
    fn sql() -> &'static Statements;
    #[doc(hidden)]
    fn read(row: &mut Row<'_>) -> Result<Self>;
    #[doc(hidden)]
    fn values(&self) -> Vec<Value<'_>>;
}

/// A record that belongs to one company.
pub trait CompanyRecord: Record<Id: Copy> {
    /// What an error message calls it.
    const NOUN: &str;

    fn company_id(&self) -> CompanyId;
}

pub struct Statements {
    pub table: &'static str,
    pub id: &'static str,
    pub columns: String,
    pub select: String,
    pub by_id: String,
    pub find: String,
    /// As `find`, with the derived columns.
    pub stored: String,
    pub insert: String,
    pub delete: String,
    /// `column = ?N`, for each of a record's values.
    assignments: Vec<String>,
}

impl Statements {
    fn new(table: &'static str, fields: &[&'static str], derived: &[&str]) -> Self {
        let (id, all) = (fields[0], [fields, derived].concat());
        let slots: Vec<_> = (1..=all.len()).map(|n| format!("?{n}")).collect();
        let pairs = all.iter().zip(&slots);
        let assignments = pairs.map(|(column, slot)| format!("{column} = {slot}")).collect();
        let (columns, all) = (format!("t.{}", fields.join(", t.")), all.join(", "));
        let (select, by_id) =
            (format!("SELECT {columns} FROM {table} t"), format!("WHERE t.{id} = ?1"));
        Self {
            table,
            id,
            find: format!("{select} {by_id} LIMIT 1"),
            stored: format!("SELECT {all} FROM {table} t {by_id}"),
            insert: format!("INSERT INTO {table} ({all}) VALUES ({})", slots.join(", ")),
            delete: format!("DELETE FROM {table} WHERE {id} = ?1"),
            assignments,
            columns,
            select,
            by_id,
        }
    }

    /// Sets the columns at these places among a record's values.
    pub fn update(&self, places: impl Iterator<Item = usize>) -> String {
        let changes: Vec<_> = places.map(|place| self.assignments[place].as_str()).collect();
        format!("UPDATE {} SET {} WHERE {}", self.table, changes.join(", "), self.assignments[0])
    }
}

/// Columns after `and` are computed on each write, so that SQL can filter by them.
macro_rules! record {
    ($type:ty, $($noun:literal,)? in $table:ident by $id:ty { $($field:ident),* $(,)? }
     $(and |$own:ident| { $($derived:ident: $value:expr),* $(,)? })?) => {
        impl Record for $type {
            type Id = $id;

            fn sql() -> &'static Statements {
                static SQL: LazyLock<Statements> = LazyLock::new(|| {
                    let derived = [$($(stringify!($derived)),*)?];
                    Statements::new(stringify!($table), &[$(stringify!($field)),*], &derived)
                });
                &SQL
            }

            fn read(row: &mut Row<'_>) -> Result<Self> {
                Ok(Self { $($field: row.take()?),* })
            }

            fn values(&self) -> Vec<Value<'_>> {
                $(let $own = self;)?
                vec![$(self.$field.to_value()),* $($(, $value.to_value().into_owned())*)?]
            }
        }

        $(impl CompanyRecord for $type {
            const NOUN: &str = $noun;

            fn company_id(&self) -> CompanyId {
                self.company_id
            }
        })?
    };
}

record!(Company, in companies by CompanyId {
    id, name, description, status, issue_prefix, last_issue_number, working_hours,
    hires_need_approval, max_concurrent_runs, created_at, updated_at,
});
record!(Event, in events by CompanyId {
    company_id, seq, actor, action, entity_kind, entity_id, details, created_at,
} and |event| { agent_id: event.actor.agent(), topic: Topic::of(event) });
record!(Channel, "channel", in channels by ChannelId {
    id, company_id, name, kind, topics, envelope, key_id, sealed, sent_through, test_seq, attempts,
    claim, failures, retry_at, delivered_at, failed_at, last_error, created_at,
});
record!(Announced, in announced by NoticeId {
    id, company_id, cause,
});
record!(User, in users by UserId {
    id, name, email, password_hash,
});
record!(UserToken, in user_tokens by KeyId {
    id, user_id, purpose, name, token_hash, created_at, expires_at,
});
record!(Membership, in memberships by CompanyId {
    company_id, user_id, role, created_at,
});
record!(Invitation, "invitation", in invitations by InvitationId {
    id, company_id, email, role, token_hash, invited_by, created_at, expires_at,
});
record!(Agent, "agent", in agents by AgentId {
    id, company_id, url_key, config, adapter_revision, permissions, standing, paused_at,
    next_timer_at, created_at, updated_at,
} and |agent| { reports_to: agent.config.reports_to });
record!(AgentKey, "key", in agent_keys by KeyId {
    id, company_id, agent_id, name, token_hash, created_at, revoked_at,
});
record!(ConfigRevision, "revision", in config_revisions by RevisionId {
    id, company_id, agent_id, seq, config_before, config_after, restored_from, author, created_at,
});
record!(Goal, "goal", in goals by GoalId {
    id, company_id, title, description, level, status, parent_id, owner_agent_id, created_at,
    updated_at,
});
record!(Project, "project", in projects by ProjectId {
    id, company_id, name, url_key, description, status, goal_ids, lead_agent_id, target_date, env, policy,
    created_at, updated_at,
});
record!(Workspace, "workspace", in workspaces by WorkspaceId {
    id, company_id, project_id, name, cwd, repo_url, repo_ref, is_primary, created_at, updated_at,
});
record!(Issue, "issue", in issues by IssueId {
    id, company_id, key, title, description, status, priority, assignee_agent_id, assignee_user_id,
    routine_id, project_id, goal_id, parent_id, billing_code, unblock, monitor_at, monitor, monitor_attempts,
    tally, halt, review, conversation, workspace_mode, delivery, delivery_at,
    created_by, requester, started_at, closed_at, created_at, updated_at,
});
record!(StoredPath, in issue_paths by IssueId {
    issue_id, company_id, path, since,
} and |stored| { kind: stored.path.kind(), waits_on: stored.path.waits_on() });
record!(Label, "label", in labels by LabelId {
    id, company_id, name, color, created_at,
});
record!(Comment, "comment", in comments by CommentId {
    id, company_id, issue_id, seq, author, body, created_at,
});
record!(Document, "document", in documents by DocumentId {
    id, company_id, issue_id, key, created_by, created_at,
});
record!(Revision, "revision", in document_revisions by RevisionId {
    id, company_id, document_id, number, title, body, change_summary, author, created_at,
});
record!(Attachment, "attachment", in attachments by AttachmentId {
    id, company_id, issue_id, filename, content_type, byte_size, sha256, created_by, created_at,
});
record!(WorkProduct, "work product", in work_products by WorkProductId {
    id, company_id, issue_id, kind, provider, title, url, status, review_state, is_primary, summary,
    metadata, created_by, created_at, updated_at,
});
record!(TreeHold, "hold", in tree_holds by HoldId {
    id, company_id, root_issue_id, mode, reason, cancelled, created_by, created_at, released_at,
});
record!(Run, "run", in runs by RunId {
    id, company_id, agent_id, issue_id, seq, status, job, reason, source, trigger_detail, responsible,
    retry_of, node, adapter, place, locked_folder, token_hash, runtime, kit, session_before,
    session_after, reports_offset, log_state, stop, callback, effects, survival, outcome, created_at,
    waiting_since, not_before, claimed_at,
    prepared_at, invoked_at, exited_at, finished_at, updated_at,
} and |run| { fruitless: run.is_fruitless(), log_kept_since: run.log_kept_since() });
record!(Node, in nodes by String {
    name, role, labels, capacity, url, version, key_hash, draining, term, bound, gone, renewed_at,
    expires_at,
});
record!(Stay, in stays by IssueId {
    issue_id, company_id, node, folder, unsaved, away,
});
record!(Lock, in issue_locks by IssueId {
    issue_id, company_id, run_id, grip, taken_at,
});
record!(Wakeup, "wakeup", in wakeups by WakeupId {
    id, company_id, agent_id, issue_id, seq, reason, cause, for_owner, due_at, hops, run_id, outcome,
    created_at,
});
record!(Outage, "outage", in outages by OutageId {
    id, company_id, scope, cause, message, run_id, agent_id, since, until,
});
record!(Session, in sessions by AgentId {
    agent_id, issue_id, company_id, adapter, home, cwd, provider_id, task_digest, meter,
    last_run_id, updated_at,
});
record!(Spend, in spend by SpendId {
    id, company_id, agent_id, issue_id, project_id, goal_id, run_id, metered, billing_code,
    provider, model, input_tokens,
    cached_input_tokens, output_tokens, cost, estimated, occurred_at,
});
record!(Worktree, "worktree", in worktrees by IssueId {
    issue_id, company_id, project_id, repository, path, branch, base, state, fork_commit, head_commit,
    pushed_commit, verified_commit, merged_commit, pull_request_url, moved, clean_up_due,
    kept_because, created_at, updated_at,
});
record!(Secret, "secret", in secrets by SecretId {
    id, company_id, name, key, description, latest_version, created_at, updated_at,
});
record!(SealedValue, in secret_values by SecretId {
    secret_id, company_id, version, key_id, sealed, created_at,
});
record!(Skill, "skill", in skills by SkillId {
    id, company_id, slug, name, description, source, created_at, updated_at,
});
record!(Bundle, in bundles by RevisionId {
    id, company_id, owner_id, version, entry_file, files, author, created_at,
});
record!(Budget, "budget", in budgets by BudgetId {
    id, company_id, scope, scope_id, unit, period, amount, warn_percent, hard_stop, allowance, used,
    period_start, since, warned, accepted, created_at, updated_at,
} and |budget| { frees_at: budget.period_end().filter(|_| budget.holds()) });
record!(Reservation, in reservations by RunId {
    run_id, budget_id, remaining,
});
record!(Approval, "approval", in approvals by ApprovalId {
    id, company_id, kind, status, payload, requested_by, asked, hire, decision_note, decided_by,
    decided_at, created_at, updated_at,
});
record!(ApprovalComment, in approval_comments by CommentId {
    id, company_id, approval_id, seq, author, body, created_at,
});
record!(Interaction, "interaction", in interactions by InteractionId {
    id, company_id, issue_id, status, title, inquiry, continuation, resolvers, answer, created_by,
    resolved_by, created_at, resolved_at,
});
record!(Routine, "routine", in routines by RoutineId {
    id, company_id, title, description, assignee_agent_id, project_id, goal_id, parent_issue_id,
    priority, status, status_by, overlap, catch_up, variables, env, delegation_depth, requester,
    created_by, created_at, updated_at,
});
record!(RoutineTrigger, "trigger", in routine_triggers by TriggerId {
    id, company_id, routine_id, label, enabled, rule, public_id, seal, next_at, last_fired_at,
    created_at, updated_at,
});
record!(Firing, "firing", in firings by FiringId {
    id, company_id, routine_id, trigger_id, source, at, slots, outcome, skip_reason, error, issue_id,
    input_digest, delivery_id, signature, escalated, created_at,
});
