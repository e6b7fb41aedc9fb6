//! Why work stands where it does, and what a person can do about it.

use bulldog_control::{attention::AttentionRow, explain, why};
use bulldog_model::id::{CompanyId, IssueId, IssueKey, UserId};
use bulldog_model::progress::{Escalation, EscalationCause};
use bulldog_model::remedy::{self, Target};
use bulldog_model::{path::PathKind, time::Timestamp};
use serde_json::{Value, json};

objects! {
    pub struct NextPath {
        pub kind: PathKind,
        /// One sentence.
        pub summary: String,
        pub responsible: Responsible,
        pub since: Timestamp,
        pub due_at: Option<Timestamp>,
        /// For a wait, the end of its chain. `responsible`, `dueAt` and `remedies` are the root's.
        pub root_issue_id: Option<IssueId>,
        pub root_identifier: Option<IssueKey>,
        /// Empty unless the caller is a person.
        pub remedies: Vec<Remedy>,
    }

    pub struct Responsible {
        #[serde(rename = "type")]
        pub kind: ResponsibleType,
        pub id: Option<String>,
        pub name: Option<String>,
    }

    /// One thing to do, both as a command and as a request.
    pub struct Remedy {
        pub action: String,
        pub label: String,
        /// Words in capitals are for the person to fill in.
        pub command: String,
        pub method: String,
        pub path: String,
        pub body: Value,
        /// A field that the person must add to `body`.
        pub needs: Option<String>,
    }

    pub struct Why {
        /// From the thing asked about to the root cause.
        pub steps: Vec<WhyStep>,
        pub remedies: Vec<Remedy>,
        pub evidence: Vec<String>,
    }

    pub struct WhyStep {
        pub issue_id: Option<IssueId>,
        pub identifier: Option<IssueKey>,
        pub kind: Option<PathKind>,
        pub summary: String,
    }

    /// One root cause that needs a person.
    pub struct Attention {
        pub kind: PathKind,
        pub summary: String,
        pub since: Timestamp,
        pub due_at: Option<Timestamp>,
        pub responsible: Responsible,
        /// Null when the cause is no one issue, but a pause or an outage.
        pub issue_id: Option<IssueId>,
        pub identifier: Option<IssueKey>,
        /// How many open issues cannot move until the cause is gone.
        pub work_held: usize,
        /// The first few of them.
        pub held_issues: Vec<IssueKey>,
        pub evidence: Vec<String>,
        pub remedies: Vec<Remedy>,
    }

    /// An escalation, in Paperclip's terms.
    pub struct RecoveryAction {
        pub kind: RecoveryKind,
        /// The limit that was reached, such as `no_progress`.
        pub cause: String,
        pub owner_user_id: UserId,
        pub evidence: Vec<String>,
        pub created_at: Timestamp,
    }
}

words! {
    pub enum ResponsibleType { Agent, User, Nobody }

    pub enum RecoveryKind { MissingDisposition, Escalation }
}

impl NextPath {
    pub(super) fn new(company: CompanyId, path: explain::NextPath) -> Self {
        let (root_issue_id, root_identifier) = named(path.root);
        Self {
            kind: path.kind,
            summary: path.summary,
            responsible: path.responsible.into(),
            since: path.since,
            due_at: path.due_at,
            root_issue_id,
            root_identifier,
            remedies: remedies(company, &path.remedies),
        }
    }
}

impl Why {
    pub(crate) fn new(company: CompanyId, why: why::Why) -> Self {
        let step = |why::WhyStep { issue, kind, summary }| {
            let (issue_id, identifier) = named(issue);
            WhyStep { issue_id, identifier, kind, summary }
        };
        Self {
            steps: why.steps.into_iter().map(step).collect(),
            remedies: remedies(company, &why.remedies),
            evidence: why.evidence,
        }
    }
}

impl Attention {
    pub(crate) fn new(company: CompanyId, row: AttentionRow) -> Self {
        let (issue_id, identifier) = named(row.issue);
        Self {
            kind: row.kind,
            summary: row.summary,
            since: row.since,
            due_at: row.due_at,
            responsible: row.responsible.into(),
            issue_id,
            identifier,
            work_held: row.work_held,
            held_issues: row.held_issues,
            evidence: row.evidence,
            remedies: remedies(company, &row.remedies),
        }
    }
}

fn named(issue: Option<Target>) -> (Option<IssueId>, Option<IssueKey>) {
    issue.map(|Target { id, key }| (id, key)).unzip()
}

impl From<explain::Responsible> for Responsible {
    fn from(responsible: explain::Responsible) -> Self {
        let (kind, who) = match responsible {
            explain::Responsible::Agent { id, name } => {
                (ResponsibleType::Agent, Some((id.to_string(), name)))
            }
            explain::Responsible::Person { id, name } => {
                (ResponsibleType::User, Some((id.to_string(), name)))
            }
            explain::Responsible::Nobody => (ResponsibleType::Nobody, None),
        };
        let (id, name) = who.unzip();
        Self { kind, id, name }
    }
}

fn remedies(company: CompanyId, remedies: &[remedy::Remedy]) -> Vec<Remedy> {
    let shown = |remedy: &remedy::Remedy| {
        let (method, path, body) = request(company, remedy);
        let needs = match remedy {
            remedy::Remedy::Reply(_) => Some("body"),
            remedy::Remedy::Assign(_) => Some("assigneeAgentId"),
            remedy::Remedy::Answer { .. } => Some("words"),
            remedy::Remedy::SendBack(_) => Some("comment"),
            _ => None,
        };
        Remedy {
            action: remedy.action().to_owned(),
            label: remedy.label(),
            command: remedy.command(),
            method: method.to_owned(),
            path: format!("/api{path}"),
            body,
            needs: needs.map(str::to_owned),
        }
    };
    remedies.iter().map(shown).collect()
}

fn request(company: CompanyId, remedy: &remedy::Remedy) -> (&'static str, String, Value) {
    use remedy::Remedy::*;
    let post = |path| ("POST", path, json!({}));
    let edit = |issue: &Target, change| ("PATCH", format!("/issues/{}", issue.id), change);
    match remedy {
        Stop(issue) => post(format!("/issues/{}/stop", issue.id)),
        Resume(issue) | ConfirmStop(issue) => post(format!("/issues/{}/resume", issue.id)),
        Retry(issue) => post(format!("/issues/{}/retry", issue.id)),
        Merge(issue) => post(format!("/issues/{}/merge", issue.id)),
        Move(issue) => post(format!("/issues/{}/move", issue.id)),
        Reply(issue) => post(format!("/issues/{}/comments", issue.id)),
        Finish(issue) => post(format!("/issues/{}/done", issue.id)),
        Prioritize(issue) => edit(issue, json!({"priority": "critical"})),
        Start(issue) | Assign(issue) => edit(issue, json!({"status": "todo"})),
        DropBlocker { issue, blocker } => {
            ("DELETE", format!("/issues/{}/blockers/{}", issue.id, blocker.id), json!({}))
        }
        ReleaseHold { root, hold } => {
            post(format!("/issues/{}/tree-holds/{hold}/release", root.id))
        }
        ResumeAgent { agent, .. } => post(format!("/agents/{agent}/resume")),
        AllowWakeups { agent, .. } => {
            let change = json!({"runtimeConfig": {"heartbeat": {"wakeOnDemand": true}}});
            ("PATCH", format!("/agents/{agent}"), change)
        }
        ResumeCompany => ("PATCH", format!("/companies/{company}"), json!({"status": "active"})),
        LiftOutage(outage) => post(format!("/outages/{outage}/lift")),
        RaiseBudget { budget, to } => {
            ("POST", format!("/budgets/{budget}/raise"), json!({"amount": to.number()}))
        }
        Approve(approval) => post(format!("/approvals/{approval}/approve")),
        Reject(approval) => post(format!("/approvals/{approval}/reject")),
        Answer { interaction, .. } => {
            let path = format!("/companies/{company}/decisions/{interaction}");
            ("POST", path, json!({"verdict": "answer"}))
        }
        Accept { issue, interaction } => {
            post(format!("/issues/{}/interactions/{interaction}/accept", issue.id))
        }
        Decline { issue, interaction } => {
            post(format!("/issues/{}/interactions/{interaction}/reject", issue.id))
        }
        ApproveWork(issue) => edit(issue, json!({"status": "done"})),
        SendBack(issue) => edit(issue, json!({"status": "in_progress"})),
    }
}

impl From<&Escalation> for RecoveryAction {
    fn from(escalation: &Escalation) -> Self {
        Self {
            kind: match escalation.cause {
                EscalationCause::NoProgress { .. } => RecoveryKind::MissingDisposition,
                _ => RecoveryKind::Escalation,
            },
            cause: <&str>::from(&escalation.cause).to_owned(),
            owner_user_id: escalation.to.clone(),
            evidence: escalation.evidence.clone(),
            created_at: escalation.at,
        }
    }
}
