//! The Model Context Protocol: tools over the same commands as the routes, for an agent in its run
//! and for a person's own assistant.

/// Declares the arguments of tools. An unknown one is refused, since with `issue` misspelt a tool
/// would act on the caller's own issue.
macro_rules! arguments {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $wrapper:ident $(<$inner:ty>)?,)* }
    )*) => {$(
        $(#[$meta])*
        #[derive(serde::Deserialize, utoipa::ToSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {$(
            $(#[$field_meta])*
            #[schema(inline, nullable = false)]
            $field: $wrapper $(<$inner>)?,
        )*}
    )*};
}

mod caller;
mod company;
mod decision;
mod document;
mod hint;
mod issue;
mod server;
mod tool;
mod turn;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use self::caller::Caller;
pub use self::caller::Defaults;
pub use self::server::{Executor, Server, refusal};
pub use self::tool::Entry;
use crate::{call::Call, error::Result, extract::Query, intake::BODY_MAX};

pub const PATH: &str = "/mcp";

/// Each request stands alone, so that it is judged by its own token and outlasts a restart.
pub(crate) async fn serve(
    call: Call,
    Query(defaults): Query<Defaults>,
    request: Request,
) -> Result<Response> {
    let caller = Caller::identify(call, defaults).await?;
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(BODY_MAX)
        // The intake has checked `Host` and `Origin`, as for every route.
        .disable_allowed_hosts();
    let server = move || Ok(Server(caller.clone()));
    let service = StreamableHttpService::new(server, NeverSessionManager::default().into(), config);
    Ok(service.handle(request).await.into_response())
}

impl Executor for Caller {
    async fn execute(&self, tool: &'static Entry, arguments: JsonObject) -> CallToolResult {
        let error = match (tool.run)(arguments, self).await {
            Ok(answer) => return CallToolResult::success(vec![ContentBlock::text(answer)]),
            Err(error) => error.body(self.actor.is_person()),
        };
        let unread = error.unread_comments().iter().map(|comment| {
            format!("\n{}", json!({"author": comment.author_name, "body": comment.body}))
        });
        let cause = error.error.clone() + &unread.collect::<String>();
        refusal(&cause, &hint::in_tool_terms(&error.hint))
    }
}
