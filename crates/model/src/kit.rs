//! A run's kit: the policy, skills, instructions and secrets that it was prepared with.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::adapter::{AdapterConfig, AdapterKind, AdapterOptions};
use crate::id::{SecretId, SkillId};

const GRACE_SEC: u32 = 15;
/// Three times as long as Claude Code lets one command run.
const SILENCE_SEC: u32 = 30 * 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Kit {
    pub policy: Policy,
    pub skills: Vec<SkillUse>,
    pub instructions_version: Option<u32>,
    pub secrets: Vec<SecretUse>,
}

/// An agent's limits, with the defaults filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    /// Absent is no limit, here and below.
    pub timeout_sec: Option<u32>,
    pub silence_sec: Option<u32>,
    pub grace_sec: u32,
    /// The money that budgets have set aside for the run, for a tool that can stop itself.
    #[serde(default)]
    pub allowance_usd: Option<f64>,
    pub allowed_tools: Option<Vec<String>>,
    pub sandbox: bool,
    /// What the sandbox lets it read, and write, beyond the usual.
    pub read_paths: Vec<String>,
    pub write_paths: Vec<String>,
}

impl Policy {
    pub fn of(config: &AdapterConfig) -> Self {
        let launch = &config.launch;
        // An HTTP agent need say nothing until its end, for which it has a deadline.
        let usual_silence = (config.kind() != AdapterKind::Http).then_some(SILENCE_SEC);
        Self {
            timeout_sec: launch.timeout_sec.filter(|limit| *limit > 0),
            silence_sec: launch.silence_sec.or(usual_silence).filter(|limit| *limit > 0),
            grace_sec: launch.grace_sec.unwrap_or(GRACE_SEC),
            allowance_usd: None,
            allowed_tools: match &config.options {
                AdapterOptions::ClaudeLocal(_, own) => own.allowed_tools.clone(),
                _ => None,
            },
            sandbox: launch.sandbox.unwrap_or(false),
            read_paths: launch.read_paths.clone(),
            write_paths: launch.write_paths.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SkillUse {
    pub skill_id: SkillId,
    pub slug: String,
    pub version: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretUse {
    pub secret_id: SecretId,
    pub variable: String,
    pub version: u32,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapter::Launch;

    #[test]
    fn silence_is_limited_unless_it_is_set_to_zero() {
        let limits = |launch| {
            let policy = Policy::of(&AdapterConfig { launch, ..AdapterConfig::default() });
            (policy.timeout_sec, policy.silence_sec, policy.grace_sec)
        };
        assert_eq!(limits(Launch::default()), (None, Some(SILENCE_SEC), GRACE_SEC));
        let (timeout_sec, silence_sec, grace_sec) = (Some(0), Some(0), Some(0));
        assert_eq!(
            limits(Launch { timeout_sec, silence_sec, grace_sec, ..Launch::default() }),
            (None, None, 0)
        );
    }
}
