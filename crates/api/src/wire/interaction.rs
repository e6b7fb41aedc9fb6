//! Interactions: questions, confirmations and suggested tasks.

use bulldog_control::interaction as control;
use bulldog_model::id::{AgentId, CompanyId, InteractionId, IssueId, RunId, UserId};
use bulldog_model::interaction::{self, Answer, Continuation, InteractionKind};
use bulldog_model::interaction::{InteractionStatus, Resolvers};
use bulldog_model::time::Timestamp;
use serde_json::{Map, Value, json};

use crate::{error::Result, extract, warning::Ignored};

/// Of the form of a payload and of a result.
const VERSION: u32 = 1;

objects! {
    pub struct Interaction {
        pub id: InteractionId,
        pub company_id: CompanyId,
        pub issue_id: IssueId,
        pub kind: InteractionKind,
        pub status: InteractionStatus,
        pub title: Option<String>,
        pub payload: Value,
        pub result: Option<InteractionResult>,
        pub continuation_policy: Continuation,
        pub resolver_policy: Resolvers,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub source_run_id: Option<RunId>,
        pub resolved_by_agent_id: Option<AgentId>,
        pub resolved_by_user_id: Option<UserId>,
        pub resolved_at: Option<Timestamp>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct InteractionResult {
        pub version: u32,
        pub outcome: InteractionStatus,
        #[serde(flatten)]
        pub answer: Answer,
    }

    pub struct NewInteraction {
        pub kind: InteractionKind,
        /// By kind: `questions`; `prompt`; `tasks`; `prompt` and `options`; `prompt` and `items`.
        pub payload: Map<String, Value>,
        pub title: Option<String>,
        pub continuation_policy: Option<Continuation>,
        pub resolver_policy: Option<Resolvers>,
        /// A repeat on the same issue returns the first.
        pub idempotency_key: Option<String>,
    }

    pub struct Rejection {
        pub reason: Option<String>,
    }
}

impl NewInteraction {
    /// One question for a person. It can always be answered in other words than its options.
    pub fn question(prompt: String, options: &[String], several: bool) -> Self {
        let options: Value = options.iter().map(|it| json!({"id": it, "label": it})).collect();
        let mode = if several { "multi" } else { "single" };
        let question =
            json!({"id": "question", "prompt": prompt, "selectionMode": mode, "options": options});
        Self {
            kind: InteractionKind::AskUserQuestions,
            payload: Map::from_iter([("questions".to_owned(), json!([question]))]),
            title: None,
            continuation_policy: None,
            resolver_policy: Some(Resolvers::HumanOnly),
            idempotency_key: None,
        }
    }

    pub(crate) fn into_new(mut self, ignored: &Ignored) -> Result<control::NewInteraction> {
        self.payload.remove("version");
        let asked = json!({"kind": self.kind, "payload": self.payload}).to_string();
        Ok(control::NewInteraction {
            inquiry: extract::json(asked.as_bytes(), ignored)?,
            title: self.title,
            continuation: self.continuation_policy,
            resolvers: self.resolver_policy.unwrap_or_default(),
            idempotency_key: self.idempotency_key,
        })
    }
}

impl From<interaction::Interaction> for Interaction {
    fn from(asked: interaction::Interaction) -> Self {
        let mut payload = json!(asked.inquiry)["payload"].take();
        payload["version"] = json!(VERSION);
        let (outcome, resolver) = (asked.status, asked.resolved_by.as_ref());
        Self {
            id: asked.id,
            company_id: asked.company_id,
            issue_id: asked.issue_id,
            kind: asked.inquiry.kind(),
            status: asked.status,
            title: asked.title,
            payload,
            result: asked.answer.map(|answer| InteractionResult {
                version: VERSION,
                outcome,
                answer,
            }),
            continuation_policy: asked.continuation,
            resolver_policy: asked.resolvers,
            created_by_agent_id: asked.created_by.agent(),
            created_by_user_id: asked.created_by.person().cloned(),
            source_run_id: asked.created_by.run(),
            resolved_by_agent_id: resolver.and_then(|it| it.agent()),
            resolved_by_user_id: resolver.and_then(|it| it.person()).cloned(),
            resolved_at: asked.resolved_at,
            created_at: asked.created_at,
            updated_at: asked.resolved_at.unwrap_or(asked.created_at),
        }
    }
}
