//! Names a failure. The protocol has a code only for a missing sign-in, so the rest is what the
//! bridges to Claude Code and Codex add.

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{Error, ErrorCode, Meta, StopReason};
use bulldog_model::failure::{Failure, FailureKind};
use serde_json::Value;

use super::rpc::Step;
use crate::{codex, coding::Turn};

pub fn of_error(step: Step, error: &Error, turn: &Turn) -> Failure {
    let said = in_words(error);
    let data = error.data.as_ref().unwrap_or(&Value::Null);
    if data["codexErrorInfo"].is_string() {
        return codex::failure(&said, turn);
    }
    let kind = match (step, data["errorKind"].as_str()) {
        _ if error.code == ErrorCode::AuthRequired => FailureKind::Login,
        (_, Some("authentication_failed")) => FailureKind::Login,
        (_, Some("billing_error")) => FailureKind::Quota,
        (_, Some("rate_limit" | "server_error" | "overloaded")) => FailureKind::Transient,
        (Step::Initialize | Step::SetMode, _) => FailureKind::Configuration,
        (Step::New, _) => FailureKind::Crash,
        (Step::Resume | Step::Load | Step::Prompt, _) => turn.kind_of_rejection(),
    };
    turn.failure(kind, &format!("{}: {said}", step.method()))
}

pub fn in_words(error: &Error) -> String {
    let data = error.data.as_ref().unwrap_or(&Value::Null);
    match [data, &data["message"], &data["details"]].into_iter().find_map(Value::as_str) {
        Some(detail) => format!("{}: {detail}", error.message),
        None => error.message.clone(),
    }
}

/// Codex's bridge ends most failed turns as though they had succeeded, after an update like this.
pub fn is_broken(meta: Option<Meta>) -> bool {
    Value::from(meta)["codex"]["threadStatus"]["type"] == "systemError"
}

pub fn of_stop(reason: StopReason, turn: &Turn) -> Option<Failure> {
    let said = match reason {
        StopReason::EndTurn => return None,
        StopReason::MaxTokens => "it reached its limit on tokens",
        StopReason::MaxTurnRequests => "it reached its limit on requests",
        StopReason::Refusal => "it refused to go on",
        _ => "its turn was cancelled",
    };
    Some(turn.failure(FailureKind::Crash, said))
}

pub fn wrong_version(version: ProtocolVersion) -> String {
    format!("it speaks version {} of the protocol, and Bulldog speaks 1", version.as_u16())
}
