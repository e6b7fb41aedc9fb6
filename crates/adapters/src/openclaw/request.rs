//! The `agent` request: which conversation a run is in, and what its agent is told.

use bulldog_model::adapter::{OpenclawOptions, SessionKeyStrategy};
use bulldog_model::failure::Failure;
use serde_json::{Value, json};

use crate::{RunContext, remote};

pub struct Request {
    pub session_key: String,
    /// Later runs on the issue may continue the conversation, for as long as Bulldog offers it.
    pub keeps_session: bool,
    pub params: Value,
}

/// A provider session is a key, and the id of the conversation that the gateway had under it.
pub fn session_name(key: &str, id: &str) -> String {
    format!("{key}#{id}")
}

impl Request {
    pub fn new(
        options: &OpenclawOptions,
        context: &RunContext,
        is_backend: bool,
    ) -> Result<Self, Failure> {
        let template = |name| options.payload_template.get(name).and_then(Value::as_str);
        let strategy = options.session_key_strategy.unwrap_or(SessionKeyStrategy::Issue);
        let key = |name: &str| match name.starts_with("agent:") {
            true => name.to_owned(),
            false => format!("agent:{}:{name}", template("agentId").unwrap_or("main")),
        };
        let offered = context.session.as_deref().and_then(|name| name.rsplit_once('#'));
        let (session_key, expected) = match (strategy, offered) {
            (SessionKeyStrategy::Fixed, _) => {
                (key(options.session_key.as_deref().unwrap_or("bulldog")), None)
            }
            (SessionKeyStrategy::Issue, Some((key, id))) => (key.to_owned(), Some(id)),
            _ => (key(&format!("bulldog:{}", context.run)), None),
        };
        let after = |name, own: String| match template(name) {
            Some(first) => format!("{first}\n\n{own}"),
            None => own,
        };
        let mut params = Value::Object(options.payload_template.clone());
        params["message"] = json!(after("message", context.briefing.clone()));
        params["extraSystemPrompt"] = json!(after("extraSystemPrompt", guide(options, context)?));
        params["sessionKey"] = json!(session_key);
        params["idempotencyKey"] = json!(context.run);
        // Without it, a gateway that has lost the conversation begins another and does not say so.
        if let Some(id) = expected.filter(|_| is_backend) {
            params["expectedExistingSessionId"] = json!(id);
        }
        Ok(Self { session_key, keeps_session: strategy == SessionKeyStrategy::Issue, params })
    }
}

/// It goes in the system prompt, so that a conversation never holds an earlier run's token.
fn guide(options: &OpenclawOptions, context: &RunContext) -> Result<String, Failure> {
    let url = options.paperclip_api_url.as_deref().unwrap_or(&context.remote.api_url);
    let issue = context.issue.map(|id| format!(" PAPERCLIP_TASK_ID={id}")).unwrap_or_default();
    let variables = format!(
        "PAPERCLIP_API_URL={} PAPERCLIP_API_KEY={} PAPERCLIP_RUN_ID={} PAPERCLIP_AGENT_ID={} \
         PAPERCLIP_COMPANY_ID={}{issue}",
        url.trim_end_matches('/'),
        context.remote.token,
        context.run,
        context.agent,
        context.company,
    );
    let access = include_str!("access.md").replace("{variables}", &variables);
    Ok(remote::instructions(context)?.into_iter().chain([access]).collect::<Vec<_>>().join("\n\n"))
}
