//! Names a failure. Gemini CLI's events hold only prose, so its exit code decides.

use std::time::{Duration, SystemTime};

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::time::{Timestamp, parse_duration};

use crate::coding::{Turn, providers::WAIT_MAX};

pub const SIGNED_OUT: i32 = 41;
/// Also an unknown session, and one of another folder.
pub const BAD_INPUT: i32 = 42;
const BAD_SANDBOX: i32 = 44;
const BAD_SETTINGS: i32 = 52;
const UNTRUSTED: i32 = 55;
/// Nothing else tells a spent quota from a rate limit.
const SPENT: &[&str] = &["exhausted your", "spending cap", "limit: 0"];

pub fn name(code: i32, said: &str, turn: &Turn) -> Failure {
    let wait = wait_in(said);
    let spent = wait.map_or(SPENT.iter().any(|sign| said.contains(sign)), |wait| wait > WAIT_MAX);
    // After a refused request, the code is the HTTP status, of which it has room for one byte.
    let status = u8::try_from(code).ok().map(|byte| 256 + u16::from(byte));
    let kind = match (code, status) {
        (SIGNED_OUT, _) => FailureKind::Login,
        (BAD_INPUT, _) => turn.kind_of_rejection(),
        (BAD_SANDBOX | BAD_SETTINGS | UNTRUSTED, _) => FailureKind::Configuration,
        (_, Some(429)) if spent => FailureKind::Quota,
        (_, Some(400)) if said.contains("API key") => FailureKind::Login,
        (_, Some(400..=504)) => turn.kind_of_status(status),
        _ => FailureKind::Crash,
    };
    let retry_at = wait.map(|wait| Timestamp::from(SystemTime::now()) + wait);
    Failure { retry_at, ..turn.failure(kind, said) }
}

fn wait_in(said: &str) -> Option<Duration> {
    let leads = ["retry after ", "reset after ", "retry in "];
    let (_, rest) = leads.iter().find_map(|lead| said.split_once(lead))?;
    parse_duration(rest.split([' ', '\n', ']']).next()?.trim_end_matches('.')).ok()
}
