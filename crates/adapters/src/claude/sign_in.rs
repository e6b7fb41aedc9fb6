//! How Claude Code finds the user's account.

use serde::Deserialize;

use crate::{tools::SignIn, variables, variables::Variables};

const CREDENTIALS: &[&str] =
    &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];

/// Not all of `CLAUDE_*`: a server started from inside Claude Code would hand on that session.
const SETTINGS: &[&str] = &[
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_BETAS",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_DEFAULT_*",
    "ANTHROPIC_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "API_TIMEOUT_MS",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_DISABLE_*",
    "CLAUDE_CODE_MAX_*",
    "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_USE_*",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
    "DO_NOT_TRACK",
];

/// A cloud's credentials are passed on only if its switch says that the model is served there.
const CLOUDS: &[(&str, &[&str])] = &[
    ("CLAUDE_CODE_USE_BEDROCK", &["AWS_*", "ANTHROPIC_BEDROCK_*"]),
    ("CLAUDE_CODE_USE_FOUNDRY", &["ANTHROPIC_FOUNDRY_*"]),
    (
        "CLAUDE_CODE_USE_VERTEX",
        &["ANTHROPIC_VERTEX_*", "CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS"],
    ),
];

pub fn variables(server: &Variables, own: &Variables) -> Vec<&'static str> {
    let mut names = [SETTINGS, variables::unless_own(CREDENTIALS, own)].concat();
    for (switch, cloud) in CLOUDS {
        let value = own.get(*switch).or(server.get(*switch));
        if value.is_some_and(|value| !matches!(value.as_str(), "" | "0" | "false")) {
            names.extend(*cloud);
        }
    }
    names
}

/// The answer of `claude auth status`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    logged_in: bool,
    auth_method: String,
    api_provider: Option<String>,
    api_key_source: Option<String>,
    email: Option<String>,
}

pub fn read(answer: &str) -> Option<SignIn> {
    let status: Status = serde_json::from_str(answer).ok()?;
    if !status.logged_in {
        let hint = "run `claude auth login`, or set ANTHROPIC_API_KEY".to_owned();
        return Some(SignIn::SignedOut { hint });
    }
    let cloud = status.api_provider.filter(|provider| provider != "firstParty");
    let account = match (cloud, status.api_key_source, status.email) {
        (Some(cloud), _, _) => format!("your {cloud} account"),
        (None, Some(source), _) => format!("the API key from {source}"),
        (None, None, Some(email)) => format!("the Claude account of {email}"),
        (None, None, None) => format!("your Claude sign-in ({})", status.auth_method),
    };
    Some(SignIn::SignedIn { account })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_says_which_account_pays() {
        let key = r#"{"loggedIn": true, "authMethod": "api_key", "apiProvider": "firstParty",
            "apiKeySource": "ANTHROPIC_API_KEY"}"#;
        let account = "the API key from ANTHROPIC_API_KEY".to_owned();
        assert_eq!(read(key), Some(SignIn::SignedIn { account }));
        let nobody = r#"{"loggedIn": false, "authMethod": "none", "apiProvider": "firstParty"}"#;
        assert!(matches!(read(nobody), Some(SignIn::SignedOut { .. })));
        assert_eq!(read("unknown command"), None);
    }
}
