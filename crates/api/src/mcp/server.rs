//! The protocol's side of the tools, which is the same over every transport.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::{ErrorData, RoleServer, ServerHandler, service::RequestContext};

use super::tool::{CATALOG, Entry};

const INSTRUCTIONS: &str = "\
Bulldog tracks issues, and wakes agents to work on them. If Bulldog woke you, the tools act on your \
own issue unless you name another. Before your turn ends, say what happens next with finish_issue, \
assign_issue, delegate_issue, block_issue or wait_until. If you are a person's assistant, file work \
with create_issue, follow it with get_issue, and see what needs them with list_attention. A refusal \
has a hint: do what it says.";

/// Whatever carries a call out: `control` in the server, and the server elsewhere.
pub trait Executor: Send + Sync + 'static {
    fn execute(
        &self,
        tool: &'static Entry,
        arguments: JsonObject,
    ) -> impl Future<Output = CallToolResult> + Send;
}

pub struct Server<E>(pub E);

impl<E: Executor> ServerHandler for Server<E> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("bulldog", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            CATALOG.iter().map(|it| it.definition.clone()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = CATALOG.iter().find(|it| it.definition.name == request.name);
        let tool = tool.ok_or_else(|| ErrorData::invalid_params("no such tool", None))?;
        Ok(self.0.execute(tool, request.arguments.unwrap_or_default()).await.into())
    }
}

/// A refusal is a tool's error and not the protocol's, so that the model reads it.
pub fn refusal(cause: &str, hint: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(format!("error: {cause}\nhint: {hint}"))])
}
