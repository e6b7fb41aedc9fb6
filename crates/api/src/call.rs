//! A handler's way into `control`, as the caller of one request.

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use bulldog_control::{self as control, Command, Control, Credential, Idempotency};
use bulldog_control::{Instance, Query, Target};
use bulldog_files::Files;
use bulldog_model::{id::CompanyId, refusal::Refusal, text};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::error::{ApiError, Result};
use crate::reply::{Answer, Draft, Reply, Shape};
use crate::warning::Ignored;

/// How long a request waits for a run to end. It is twice the default grace period.
const WAIT_MAX: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Call {
    pub control: Control,
    pub files: Files,
    pub credential: Credential,
    pub idempotency: Option<Idempotency>,
    pub ignored: Ignored,
}

impl<S: Sync> FromRequestParts<S> for Call {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Ok(parts.extensions.get().cloned().ok_or(Refusal::Unauthenticated)?)
    }
}

impl Call {
    /// Tells a repeat by `outline` in place of the body. A fingerprint is stored, and one of a body
    /// with a secret in it could be used to test guesses.
    pub fn known_by(mut self, outline: Value) -> Self {
        if let Some(idempotency) = &mut self.idempotency {
            idempotency.fingerprint = text::digest(outline.to_string());
        }
        self
    }

    /// Runs a query for the handler's own use.
    pub async fn read<G: Target, T: Send + 'static>(
        &self,
        target: G,
        query: impl FnOnce(&Query<'_>, G::Id) -> control::Result<T> + Send + 'static,
    ) -> Result<T> {
        Ok(self.control.query(self.credential.clone(), target, query).await?)
    }

    /// The reply is rendered by the thread that read it, which still has the rows in its cache.
    pub async fn query<S: Shape<T> + 'static, G: Target, T: 'static>(
        self,
        target: G,
        query: impl FnOnce(&Query<'_>, G::Id) -> control::Result<T> + Send + 'static,
    ) -> Answer<S> {
        let reply = |q: &Query<'_>, id| query(q, id).map(Reply::of);
        Ok(self.control.query(self.credential, target, reply).await?)
    }

    /// The reply commits with its idempotency key, if there is one.
    pub async fn command<S: Shape<T>, G: Target, T: Send + 'static>(
        self,
        target: G,
        command: impl FnOnce(&mut Command<'_>, G::Id) -> control::Result<T> + Send + 'static,
    ) -> Answer<S> {
        let Self { control, credential, idempotency, .. } = self;
        let rendered = control.command_once(credential, target, idempotency, |cx, id| {
            command(cx, id).map(Draft::of::<S, T>)
        });
        Ok(rendered.await?.into())
    }

    /// Runs a command whose reply is to be read afterwards, and gives what the command returned.
    pub async fn start<G: Target, T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        target: G,
        command: impl FnOnce(&mut Command<'_>, G::Id) -> control::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (credential, idempotency) = (self.credential.clone(), self.idempotency.clone());
        Ok(self.control.command_once(credential, target, idempotency, command).await?.value)
    }

    /// Repeats a query after each of the company's events, until `done` or for [`WAIT_MAX`].
    pub async fn read_until<G: Target + Clone, T: Send + 'static>(
        &self,
        company: CompanyId,
        target: G,
        query: fn(&Query<'_>, G::Id) -> control::Result<T>,
        done: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let (mut events, deadline) =
            (self.control.signals().events(company), Instant::now() + WAIT_MAX);
        loop {
            let found = self.read(target.clone(), query).await?;
            if done(&found) || !matches!(timeout_at(deadline, events.changed()).await, Ok(Ok(()))) {
                return Ok(found);
            }
        }
    }

    pub async fn instance_query<S: Shape<T>, T: Send + 'static>(
        self,
        query: impl FnOnce(&Instance<'_>) -> control::Result<T> + Send + 'static,
    ) -> Answer<S> {
        Ok(Reply::of(self.control.instance_query(self.credential, query).await?))
    }

    pub async fn instance_command<S: Shape<T>, T: Send + 'static>(
        self,
        command: impl FnOnce(&Instance<'_>) -> control::Result<T> + Send + 'static,
    ) -> Answer<S> {
        let Self { control, credential, idempotency, .. } = self;
        let rendered = control.instance_command(credential, idempotency, |instance| {
            command(instance).map(Draft::of::<S, T>)
        });
        Ok(rendered.await?.into())
    }
}

/// Runs file work off the async threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(ApiError::unavailable)?
}
