//! The `openclaw_gateway` adapter: an agent that lives in an OpenClaw gateway, over WebSocket.

mod cycle;
mod device;
mod frames;
mod gateway;
mod reader;
mod request;

use async_trait::async_trait;
use bulldog_model::adapter::OpenclawOptions;
use bulldog_model::failure::Failure;
use bulldog_model::home::Home;
use bulldog_model::spool::{Ending, Report};

use self::{cycle::Cycle, gateway::Gateway, request::Request};
use crate::{Adapter, Check, Conclusion, Host, RunContext, Site};

pub(crate) struct Openclaw<'a>(pub &'a OpenclawOptions);

#[async_trait(?Send)]
impl Adapter for Openclaw<'_> {
    async fn probe(&self, _site: &Site, home: &Home) -> Vec<Check> {
        let gateway = match Gateway::new(self.0, &home.device_key()) {
            Ok(gateway) => gateway,
            Err(failure) => return vec![Check::fail("settings", failure.message, "correct it")],
        };
        let connection = match gateway.connect().await {
            Ok(it) => Check::pass("gateway", format!("OpenClaw {}", it.server.version)),
            Err(trouble) => {
                let hint = "check that it runs, and the agent's `url` and `authToken`";
                Check::fail("gateway", gateway.failure(trouble).message, hint)
            }
        };
        let device = gateway.device.as_ref().map(|device| Check::pass("device", device.id()));
        [connection].into_iter().chain(device).collect()
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let gateway = Gateway::new(self.0, &context.remote.device_key)?;
        let request = Request::new(self.0, context, gateway.is_backend())?;
        let connection = tokio::select! {
            biased;
            () = host.stopping() => return Ok(Conclusion::unheard(Ending::Stopped)),
            connected = gateway.connect() => connected.map_err(|it| gateway.failure(it))?,
        };
        host.invoked(&gateway.to_string());
        host.report(Report::Tool { version: connection.server.version.clone() });
        Ok(Cycle::new(&gateway, request, context, host).run(connection).await)
    }
}
