//! Heartbeat runs.
//!
//! Shell agents find their issue by searching a run's JSON for `"issueId"`, so no key of that name
//! in it may hold any other issue.

use std::fs;

use bulldog_control::Query;
use bulldog_control::run::{RunDetail, RunView};
use bulldog_model::id::{AgentId, CompanyId, IssueId, IssueKey, RunId, UserId};
use bulldog_model::issue::{IssueStatus, IssueSummary};
use bulldog_model::progress::{Effect, EffectKind, Verdict};
use bulldog_model::run::{self, RunStatus, StopCause, Survival};
use bulldog_model::wakeup::{Trigger, WakeSource};
use bulldog_model::{adapter::AdapterKind, adapter::Level, failure::FailureKind, spool::Output};
use bulldog_model::{delivery::Job, delivery::Landing, kit::Kit, worktree::TreeState};
use bulldog_model::{time::Timestamp, usage::CostBasis, usage::Spend};
use serde_json::Value;

use super::ContextSnapshot;

objects! {
    pub struct Run {
        pub id: RunId,
        pub company_id: CompanyId,
        pub agent_id: AgentId,
        pub agent_name: String,
        pub issue_id: Option<IssueId>,
        pub issue_identifier: Option<IssueKey>,
        pub responsible_user_id: UserId,
        /// In any job but `agent`, Bulldog itself is checking or delivering the agent's work.
        pub job: Job,
        pub status: RunStatus,
        /// It was told to stop, and its processes are not gone yet.
        pub stopping: bool,
        /// It has ended, and its remote agent may still be working.
        pub stop_unconfirmed: bool,
        /// For a queued run, one sentence on why it has not started.
        pub gate_reason: Option<String>,
        pub invocation_source: WakeSource,
        pub trigger_detail: Trigger,
        pub retry_of_run_id: Option<RunId>,
        pub context_snapshot: ContextSnapshot,
        pub exit_code: Option<i32>,
        pub signal: Option<String>,
        pub error: Option<String>,
        pub error_code: Option<RunErrorCode>,
        pub failure_kind: Option<FailureKind>,
        pub verdict: Option<Verdict>,
        pub liveness_state: Option<Liveness>,
        /// The facts behind the verdict, one phrase each.
        pub evidence: Vec<String>,
        /// One sentence on what a job found.
        pub landing: Option<String>,
        /// Null unless the run worked in a git work tree.
        pub git: Option<RunGit>,
        /// What it was prepared with.
        pub kit: Option<Kit>,
        pub final_message: Option<String>,
        pub permission_denials: Vec<String>,
        /// This, the two excerpts and `usageEvidence` are null in lists.
        pub result_json: Option<RunResult>,
        pub stdout_excerpt: Option<String>,
        pub stderr_excerpt: Option<String>,
        /// The agent's own figures, from which `usageJson` was worked out.
        pub usage_evidence: Option<Value>,
        /// Null if the agent reported nothing, so that its cost is unknown.
        pub usage_json: Option<Usage>,
        pub session_id_before: Option<String>,
        pub session_id_after: Option<String>,
        pub last_output_at: Option<Timestamp>,
        pub last_effect: Option<RunEffect>,
        /// Set if the server restarted during the run, or its supervisor was lost.
        pub survived: Option<Survival>,
        pub phases: Phases,
        pub runtime: Runtime,
        /// The log's path in the home directory of `runtime.node`.
        pub log_ref: Option<String>,
        /// Its log, transcript and briefing have been removed for their age.
        pub log_expired: bool,
        pub started_at: Option<Timestamp>,
        pub finished_at: Option<Timestamp>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct RunResult {
        /// The last part of each stream.
        pub stdout: String,
        pub stderr: String,
    }

    pub struct RunGit {
        /// Null in a repository that had no commit.
        pub start_commit: Option<String>,
        pub end_commit: Option<String>,
        /// The first of the paths that it left uncommitted.
        pub uncommitted: Vec<String>,
        pub uncommitted_count: u32,
    }

    pub struct Usage {
        pub provider: Option<String>,
        pub model: Option<String>,
        pub input_tokens: u64,
        pub cached_input_tokens: u64,
        pub output_tokens: u64,
        /// Null is unknown, which is not the same as free.
        pub cost_usd: Option<f64>,
        pub cost_basis: CostBasis,
    }

    pub struct RunEffect {
        pub kind: EffectKind,
        /// The id of the issue that was affected.
        pub on: IssueId,
        pub at: Timestamp,
    }

    pub struct Phases {
        pub queued_at: Timestamp,
        pub claimed_at: Option<Timestamp>,
        pub prepared_at: Option<Timestamp>,
        pub invoked_at: Option<Timestamp>,
        pub exited_at: Option<Timestamp>,
        pub finished_at: Option<Timestamp>,
    }

    pub struct Runtime {
        pub node: Option<String>,
        pub pid: Option<u32>,
        pub tool_version: Option<String>,
        pub adapter_type: Option<AdapterKind>,
        pub adapter_revision: Option<u32>,
        /// How much can be known about the run.
        pub level: Option<Level>,
        /// The place in `fallbackRuntimes` of the runtime that it had. Null is the agent's own.
        pub fallback: Option<usize>,
        /// The size of the conversation at the model's last reply, if the agent said.
        pub context_tokens: Option<u64>,
    }

    /// A run in the list of an issue's runs.
    pub struct IssueRun {
        pub run_id: RunId,
        #[serde(flatten)]
        pub run: Run,
    }

    /// An issue in the list of a run's issues.
    pub struct RunIssue {
        pub issue_id: IssueId,
        pub identifier: IssueKey,
        pub title: String,
        pub status: IssueStatus,
    }

    /// Null when the issue has no run that is queued or running.
    pub struct ActiveRun(pub Option<Run>);
}

words! {
    pub enum RunErrorCode {
        AdapterFailed, AdapterMismatch, AgentNotInvokable, AgentPaused, Cancelled,
        ConfigurationIncomplete, DeliveryDropped, IssueReassigned, ProcessLost, ProviderQuota,
        Timeout, WorkspaceValidationFailed,
    }

    /// The verdict, in Paperclip's terms.
    pub enum Liveness { Completed, Advanced, Blocked, NeedsFollowup, Failed }
}

impl Run {
    /// The short form, for lists. It looks at the log file, so it is made on the query's thread.
    pub(crate) fn new(q: &Query<'_>, view: RunView) -> Self {
        let RunView { run, agent_name, issue, spend, gate_reason, .. } = view;
        let home = &q.config().home;
        let log_expired = run.log_state == bulldog_model::run::LogState::Expired;
        let log = run.prepared_at.filter(|_| !log_expired).map(|_| home.run(run.id).log());
        let written = log.as_ref().and_then(|log| fs::metadata(log).ok()).filter(|it| it.len() > 0);
        let (outcome, failure_kind) = (run.outcome.as_ref(), run.failure().map(|it| it.kind));
        Self {
            id: run.id,
            company_id: run.company_id,
            agent_id: run.agent_id,
            agent_name,
            issue_id: run.issue_id,
            issue_identifier: issue.map(|issue| issue.key),
            job: run.job,
            status: run.status,
            stopping: run.stop.is_some() && !run.status.is_terminal(),
            stop_unconfirmed: run.runtime.remote_live && run.status.is_terminal(),
            gate_reason,
            invocation_source: run.source,
            trigger_detail: run.trigger_detail,
            retry_of_run_id: run.retry_of,
            context_snapshot: ContextSnapshot::trimmed(&run),
            exit_code: outcome.and_then(|it| it.exit.code),
            signal: outcome.and_then(|it| it.exit.signal.clone()),
            error: run.error().map(str::to_owned),
            error_code: RunErrorCode::of(run.status, failure_kind, run.stop),
            failure_kind,
            verdict: outcome.map(|it| it.verdict),
            liveness_state: outcome.map(|it| it.verdict.into()),
            evidence: outcome.map(|it| it.evidence.clone()).unwrap_or_default(),
            landing: outcome.and_then(|it| it.landing.as_ref()).map(Landing::in_words),
            git: RunGit::of(&run),
            final_message: outcome.and_then(|it| it.output.final_message.clone()),
            permission_denials: outcome
                .map(|it| it.output.permission_denials.clone())
                .unwrap_or_default(),
            result_json: None,
            stdout_excerpt: None,
            stderr_excerpt: None,
            usage_evidence: None,
            usage_json: spend.map(Into::into),
            last_output_at: written.and_then(|log| log.modified().ok()).map(Into::into),
            last_effect: run.effects.last().map(|&Effect { kind, issue, at }| RunEffect {
                kind,
                on: issue,
                at,
            }),
            survived: run.survival,
            phases: (&run).into(),
            runtime: (&run).into(),
            log_ref: log
                .and_then(|log| Some(log.strip_prefix(home.root()).ok()?.display().to_string())),
            log_expired,
            kit: run.kit,
            responsible_user_id: run.responsible,
            session_id_before: run.session_before,
            session_id_after: run.session_after,
            started_at: run.claimed_at,
            finished_at: run.finished_at,
            created_at: run.created_at,
            updated_at: run.updated_at,
        }
    }

    pub(crate) fn in_full(q: &Query<'_>, detail: RunDetail) -> Self {
        let result = detail.view.run.outcome.as_ref().map(|outcome| {
            let Output { stdout_tail, stderr_tail, .. } = outcome.output.clone();
            RunResult { stdout: stdout_tail, stderr: stderr_tail }
        });
        Self {
            context_snapshot: ContextSnapshot::in_full(
                &q.config().home,
                &detail.view.run,
                detail.view.worktree.as_ref(),
                &detail.wakes,
                detail.brief.as_ref(),
            ),
            stdout_excerpt: result.as_ref().map(|result| result.stdout.clone()),
            stderr_excerpt: result.as_ref().map(|result| result.stderr.clone()),
            result_json: result,
            usage_evidence: detail.view.run.runtime.usage_evidence.clone(),
            ..Self::new(q, detail.view)
        }
    }
}

impl RunGit {
    fn of(run: &run::Run) -> Option<Self> {
        let start_commit = run.runtime.start_commit.clone();
        let end = run.outcome.as_ref().and_then(|outcome| outcome.tree.clone());
        (start_commit.is_some() || end.is_some()).then(|| {
            let TreeState { commit, uncommitted, uncommitted_count, .. } = end.unwrap_or_default();
            Self { start_commit, end_commit: commit, uncommitted, uncommitted_count }
        })
    }
}

impl RunErrorCode {
    pub(super) fn of(
        status: RunStatus,
        failure: Option<FailureKind>,
        stop: Option<StopCause>,
    ) -> Option<Self> {
        if status == RunStatus::Cancelled {
            return Some(match stop {
                Some(StopCause::AgentPaused) => Self::AgentPaused,
                Some(StopCause::AgentTerminated) => Self::AgentNotInvokable,
                Some(StopCause::Reassigned) => Self::IssueReassigned,
                Some(StopCause::DeliveryDropped) => Self::DeliveryDropped,
                _ => Self::Cancelled,
            });
        }
        failure.map(|kind| match kind {
            FailureKind::Transient
            | FailureKind::Crash
            | FailureKind::SessionUnusable
            | FailureKind::AllowanceSpent => Self::AdapterFailed,
            FailureKind::Quota => Self::ProviderQuota,
            FailureKind::Login | FailureKind::Configuration => Self::ConfigurationIncomplete,
            FailureKind::Workspace | FailureKind::Worktree => Self::WorkspaceValidationFailed,
            FailureKind::Timeout => Self::Timeout,
            FailureKind::Lost => Self::ProcessLost,
            FailureKind::AdapterMismatch => Self::AdapterMismatch,
        })
    }
}

impl From<Verdict> for Liveness {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Completed => Self::Completed,
            Verdict::Advanced | Verdict::Answered => Self::Advanced,
            Verdict::Waiting | Verdict::Delivered => Self::Blocked,
            Verdict::NoProgress | Verdict::Stopped => Self::NeedsFollowup,
            Verdict::Failed => Self::Failed,
        }
    }
}

impl From<Spend> for Usage {
    fn from(spend: Spend) -> Self {
        Self {
            cost_basis: spend.basis(),
            provider: spend.provider,
            model: spend.model,
            input_tokens: spend.input_tokens,
            cached_input_tokens: spend.cached_input_tokens,
            output_tokens: spend.output_tokens,
            cost_usd: spend.cost.map(|cost| cost.dollars()),
        }
    }
}

impl From<&run::Run> for Phases {
    fn from(run: &run::Run) -> Self {
        let &run::Run {
            created_at,
            claimed_at,
            prepared_at,
            invoked_at,
            exited_at,
            finished_at,
            ..
        } = run;
        Self { queued_at: created_at, claimed_at, prepared_at, invoked_at, exited_at, finished_at }
    }
}

impl From<&run::Run> for Runtime {
    fn from(run: &run::Run) -> Self {
        Self {
            node: run.node.clone(),
            pid: run.runtime.pid,
            tool_version: run.runtime.tool_version.clone(),
            adapter_type: run.adapter.map(|adapter| adapter.kind),
            adapter_revision: run.adapter.map(|adapter| adapter.revision),
            level: run.adapter.map(|adapter| adapter.level),
            fallback: run.adapter.and_then(|adapter| adapter.fallback),
            context_tokens: Some(run.runtime.meter.context_tokens).filter(|tokens| *tokens > 0),
        }
    }
}

impl From<Run> for IssueRun {
    fn from(run: Run) -> Self {
        Self { run_id: run.id, run }
    }
}

impl From<IssueSummary> for RunIssue {
    fn from(IssueSummary { id, key, title, status, .. }: IssueSummary) -> Self {
        Self { issue_id: id, identifier: key, title, status }
    }
}
