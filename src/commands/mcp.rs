//! `bulldog mcp`: the server's tools, for an assistant that speaks on stdin and stdout.
//!
//! Only a call needs the server, so an assistant can be started before it.

use bulldog_api::mcp::{self, Defaults, Entry, Executor};
use rmcp::model::{CallToolResult, JsonObject};
use rmcp::{ServiceExt, transport::stdio};
use serde::Deserialize;
use serde_json::json;

use crate::client::Client;
use crate::error::{Explain, Result};
use crate::repository::Here;

pub fn serve(client: Client) -> Result {
    let hint = "have an MCP client start `bulldog mcp`; docs/mcp.md says how";
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.explain("cannot start", "see `bulldog doctor`")?;
    let served = runtime.block_on(async {
        let session = mcp::Server(Relay(client)).serve(stdio()).await;
        let session = session.explain("no MCP session began", hint)?;
        session.waiting().await.map(drop).explain("the MCP session broke off", hint)
    });
    // A call that is still waiting for the server has nobody left to answer.
    runtime.shutdown_background();
    served
}

struct Relay(Client);

impl Executor for Relay {
    async fn execute(&self, tool: &'static Entry, arguments: JsonObject) -> CallToolResult {
        let client = self.0.clone();
        let relayed = tokio::task::spawn_blocking(move || relay(&client, tool, arguments)).await;
        relayed.explain("the call broke off", "try again").flatten().unwrap_or_else(|error| {
            let (cause, hint) = error.into_words().unwrap_or_default();
            mcp::refusal(&cause, &hint)
        })
    }
}

fn relay(client: &Client, tool: &Entry, arguments: JsonObject) -> Result<CallToolResult> {
    #[derive(Deserialize)]
    struct Response {
        result: CallToolResult,
    }

    let params = json!({"name": tool.definition.name, "arguments": arguments});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    client.mcp::<Response>(defaults(client)?, request).map(|response| response.result)
}

/// The company and project that a command in this folder would act on. A run has its issue's.
fn defaults(client: &Client) -> Result<Defaults> {
    let company = if client.endpoint().is_in_run() { None } else { client.any_company()? };
    let Some(company) = company else { return Ok(Defaults::default()) };
    let project = client.project_at(company.id, &Here::find()?)?;
    Ok(Defaults { company_id: Some(company.id), project_id: project.map(|it| it.id) })
}
