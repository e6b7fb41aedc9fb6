//! How nodes read each other's files. A node's key opens these routes and no others.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::{path::PathBuf, sync::OnceLock, time::Duration};

use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header::AUTHORIZATION};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, body::Bytes, routing::get};
use bulldog_control::{Credential::System, node};
use bulldog_model::id::{AttachmentId, IssueId, RunId};
use bulldog_model::node::Node;

use crate::{Error, Files, Result, blocking, output::Part};

const CONNECT: Duration = Duration::from_secs(3);
const SILENCE: Duration = Duration::from_secs(20);

pub struct Client {
    key: String,
    /// Made on first use, since it reads the system's certificates.
    http: OnceLock<reqwest::Result<reqwest::Client>>,
}

impl Client {
    pub fn new(key: String) -> Self {
        Self { key, http: OnceLock::new() }
    }

    /// `None` if the node does not have it.
    pub async fn get(&self, node: &Node, path: &str) -> Result<Option<Bytes>> {
        let unreachable = |cause: &dyn std::fmt::Debug| {
            tracing::debug!("cannot read from {} at {}: {cause:?}", node.name, node.url);
            Error::Unreachable(node.name.clone())
        };
        if node.gone {
            return Err(unreachable(&"it is gone"));
        }
        let builder = reqwest::Client::builder().no_proxy().connect_timeout(CONNECT);
        let http = self.http.get_or_init(|| builder.read_timeout(SILENCE).build());
        let request = http
            .as_ref()
            .map_err(|it| unreachable(it))?
            .get(format!("{}/node/{}/{path}", node.url, node.name));
        let answer = async {
            match request.bearer_auth(&self.key).send().await? {
                reply if reply.status() == StatusCode::NO_CONTENT => Ok(None),
                reply => reply.error_for_status()?.bytes().await.map(Some),
            }
        };
        answer.await.map_err(|error: reqwest::Error| unreachable(&error))
    }
}

impl Files {
    pub(crate) async fn ask(&self, name: &str, path: &str) -> Result<Option<Bytes>> {
        let peers = self.control().instance_query(System, node::peers).await?;
        let node = peers.iter().find(|node| node.name == name);
        let node = node.ok_or_else(|| Error::Unreachable(name.to_owned()))?;
        self.0.peers.get(node, path).await
    }

    /// The node's name is in each path, so that an address which leads to another finds nothing.
    pub fn router(&self) -> Router {
        let routes = Router::new()
            .route("/runs/{run}/{part}/{offset}", get(output))
            .route("/attachments/{id}", get(attachment))
            .route("/issues/{issue}/diff", get(diff))
            .route_layer(middleware::from_fn_with_state(self.clone(), admit));
        let own = format!("/node/{}", self.control().config().node);
        Router::new().nest(&own, routes).with_state(self.clone())
    }
}

async fn admit(State(files): State<Files>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|it| it.to_str().ok());
    let key = header.and_then(|it| it.strip_prefix("Bearer ")).unwrap_or("").to_owned();
    match files.control().instance_query(System, move |it| node::check_key(it, &key)).await {
        Ok(()) => next.run(request).await,
        Err(bulldog_control::Error::Refused(_)) => StatusCode::UNAUTHORIZED.into_response(),
        Err(fault) => failed(fault),
    }
}

async fn output(
    State(files): State<Files>,
    Path((run, part, offset)): Path<(RunId, Part, u64)>,
) -> Response {
    let whole_lines = |mut bytes: Vec<u8>| {
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        bytes
    };
    sent(read(part.of(&files.home().run(run)), offset).await.map(whole_lines))
}

async fn attachment(State(files): State<Files>, Path(id): Path<AttachmentId>) -> Response {
    sent(read(files.home().attachment(id), 0).await)
}

async fn diff(State(files): State<Files>, Path(issue): Path<IssueId>) -> Response {
    files.own_diff(issue).await.map_or_else(failed, |made| Json(made).into_response())
}

async fn read(path: PathBuf, offset: u64) -> io::Result<Vec<u8>> {
    blocking(move || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.read_to_end(&mut bytes).map(|_| bytes)
    })
    .await
}

fn sent(read: io::Result<Vec<u8>>) -> Response {
    match read {
        Err(error) if error.kind() == ErrorKind::NotFound => StatusCode::NO_CONTENT.into_response(),
        read => read.map_or_else(failed, IntoResponse::into_response),
    }
}

fn failed(cause: impl std::fmt::Display) -> Response {
    tracing::warn!("cannot answer another node: {cause}");
    StatusCode::SERVICE_UNAVAILABLE.into_response()
}
