//! The JSON-RPC messages of one turn.

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::rpc::{JsonRpcMessage, Notification};
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES, Error, Implementation, InitializeRequest, Request, RequestId, Response,
};
use serde::{Deserialize, Serialize, de};
use serde_json::Value;

/// The requests that Bulldog makes. It makes each at most once, so this is also the request's id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Initialize = 1,
    New,
    Resume,
    Load,
    SetMode,
    Prompt,
}

impl Step {
    pub fn id(self) -> RequestId {
        RequestId::Number(self as i64)
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::Initialize => AGENT_METHOD_NAMES.initialize,
            Self::New => AGENT_METHOD_NAMES.session_new,
            Self::Resume => AGENT_METHOD_NAMES.session_resume,
            Self::Load => AGENT_METHOD_NAMES.session_load,
            Self::SetMode => AGENT_METHOD_NAMES.session_set_mode,
            Self::Prompt => AGENT_METHOD_NAMES.session_prompt,
        }
    }

    pub fn request(self, params: impl Serialize) -> impl Serialize {
        let (id, method) = (self.id(), self.method().into());
        JsonRpcMessage::wrap(Request { id, method, params: Some(params) })
    }
}

/// Bulldog offers no capabilities, so an agent uses its own tools for files and commands.
pub fn greeting() -> InitializeRequest {
    let bulldog = Implementation::new("bulldog", env!("CARGO_PKG_VERSION"));
    InitializeRequest::new(ProtocolVersion::V1).client_info(bulldog)
}

pub fn notification(method: &str, params: impl Serialize) -> impl Serialize {
    JsonRpcMessage::wrap(Notification { method: method.into(), params: Some(params) })
}

pub fn response(id: RequestId, outcome: Result<impl Serialize, Error>) -> impl Serialize {
    JsonRpcMessage::wrap(match outcome {
        Ok(result) => Response::Result { id, result },
        Err(error) => Response::Error { id, error },
    })
}

/// A message from the agent.
pub enum Incoming {
    Request { id: RequestId, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: RequestId, outcome: Result<Value, Error> },
}

impl Incoming {
    pub fn read(line: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Envelope {
            id: Option<RequestId>,
            method: Option<String>,
            #[serde(default)]
            params: Value,
            #[serde(default)]
            result: Value,
            error: Option<Error>,
        }
        let Envelope { id, method, params, result, error } = serde_json::from_str(line)?;
        match (id, method) {
            (Some(id), Some(method)) => Ok(Self::Request { id, method, params }),
            (None, Some(method)) => Ok(Self::Notification { method, params }),
            (Some(id), None) => Ok(Self::Response { id, outcome: error.map_or(Ok(result), Err) }),
            (None, None) => Err(de::Error::missing_field("id")),
        }
    }
}
