//! The `http` adapter: a call to an endpoint, which either ends the run or begins it.

mod endpoint;
mod reporting;
mod status;

use async_trait::async_trait;
use bulldog_model::adapter::{HttpMode, HttpOptions};
use bulldog_model::failure::Failure;
use bulldog_model::{home::Home, spool::Ending};
use serde_json::{Value, json};

use self::endpoint::Endpoint;
pub use self::status::StatusReport;
use crate::{Adapter, Check, Conclusion, Host, RunContext, Site};

const DEADLINE_SEC: u32 = 60 * 60;

pub(crate) struct Http<'a>(pub &'a HttpOptions);

#[async_trait(?Send)]
impl Adapter for Http<'_> {
    async fn probe(&self, _site: &Site, _home: &Home) -> Vec<Check> {
        let endpoint = match Endpoint::new(self.0) {
            Ok(endpoint) => endpoint,
            Err(failure) => return vec![Check::fail("settings", failure.message, "correct it")],
        };
        let signing = match self.0.signing_secret {
            Some(_) => Check::pass("signing", "requests are signed"),
            None => Check::warn("signing", "requests are not signed, as there is no signingSecret"),
        };
        vec![endpoint.check().await, signing]
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let endpoint = Endpoint::new(self.0)?;
        match self.0.mode.unwrap_or(HttpMode::Plain) {
            HttpMode::Plain => self.call(&endpoint, context, host).await,
            HttpMode::Reporting => reporting::run(self, &endpoint, context, host).await,
        }
    }
}

impl Http<'_> {
    /// Paperclip's call: any 2xx is a delivery, and the reply is not read.
    async fn call(
        &self,
        endpoint: &Endpoint,
        context: &RunContext,
        host: &dyn Host,
    ) -> Result<Conclusion, Failure> {
        let fields = json!({"context": context.remote.snapshot});
        let (id, body) = (context.run.to_string(), self.body(context, fields));
        host.invoked(&endpoint.to_string());
        tokio::select! {
            biased;
            () = host.stopping() => Ok(Conclusion::unheard(Ending::Stopped)),
            delivered = endpoint.deliver(&id, &body, host, |_| ()) => {
                delivered?;
                let ending = Ending::Delivered { wait_sec: self.deadline_sec() };
                Ok(Conclusion { briefed: true, ..Conclusion::unheard(ending) })
            }
        }
    }

    /// The template's fields, under the run's ids and these `fields`.
    fn body(&self, context: &RunContext, fields: Value) -> String {
        let mut body = self.0.payload_template.clone();
        body.insert("agentId".to_owned(), json!(context.agent));
        body.insert("runId".to_owned(), json!(context.run));
        body.extend(fields.as_object().cloned().unwrap_or_default());
        Value::Object(body).to_string()
    }

    fn deadline_sec(&self) -> u32 {
        self.0.deadline_sec.filter(|seconds| *seconds > 0).unwrap_or(DEADLINE_SEC)
    }
}
