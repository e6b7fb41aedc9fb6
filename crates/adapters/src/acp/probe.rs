//! Greets an agent and opens a session, which shows its version and its sign-in. It sends no prompt.

use std::{path::Path, process::Stdio};

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{Error, InitializeResponse, NewSessionRequest};
use bulldog_model::text;
use serde::{Serialize, de::DeserializeOwned, de::IgnoredAny};
use tokio::time::timeout;

use super::failures;
use super::rpc::{self, Incoming, Step};
use crate::transcript::SUMMARY_MAX;
use crate::{Check, Program, coding::lines::Line, probe::PATIENCE, trial::Trial};

pub async fn greet(program: &Program, folder: &Path) -> Vec<Check> {
    let unfit =
        |why| vec![Check::fail("version", why, "check that `command` and `args` start ACP")];
    let mut trial = match Trial::start(program, folder, Stdio::null()) {
        Ok(trial) => trial,
        Err(error) => return unfit(error.to_string()),
    };
    let version = match ask(&mut trial, Step::Initialize, rpc::greeting()).await {
        Ok(InitializeResponse { protocol_version: ProtocolVersion::V1, agent_info, .. }) => {
            agent_info.map_or("ACP 1".to_owned(), |it| format!("{} {}", it.name, it.version))
        }
        Ok(other) => return unfit(failures::wrong_version(other.protocol_version)),
        Err(why) => return unfit(why),
    };
    let sign_in = match ask(&mut trial, Step::New, NewSessionRequest::new(folder)).await {
        Ok(IgnoredAny) => Check::pass("sign-in", "it opened a session"),
        Err(why) => {
            Check::fail("sign-in", why, "sign in with its own command, or set its key in `env`")
        }
    };
    vec![Check::pass("version", version), sign_in]
}

async fn ask<T: DeserializeOwned>(
    trial: &mut Trial,
    step: Step,
    params: impl Serialize,
) -> Result<T, String> {
    trial.say(&step.request(params)).await;
    let method = step.method();
    match timeout(PATIENCE, answer(trial, step)).await {
        Ok(Some(Ok(answer))) => Ok(answer),
        Ok(Some(Err(error))) => Err(text::gist(&failures::in_words(&error), SUMMARY_MAX)),
        Ok(None) => Err(format!("it ended without answering `{method}`")),
        Err(_) => Err(format!("it did not answer `{method}` within {PATIENCE:?}")),
    }
}

async fn answer<T: DeserializeOwned>(trial: &mut Trial, step: Step) -> Option<Result<T, Error>> {
    loop {
        if let Line::Whole(line) = trial.hear().await?
            && let Ok(Incoming::Response { id, outcome }) = Incoming::read(&line)
            && id == step.id()
        {
            return Some(outcome.and_then(|result| Ok(serde_json::from_value(result)?)));
        }
    }
}
