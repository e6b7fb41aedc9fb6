//! Which of the server's environment variables reach an agent, and which values are secret.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Adapter;

pub type Variables = BTreeMap<String, String>;

/// Set for a run that is in the sandbox.
pub const SANDBOXED: &str = "BULLDOG_SANDBOX";

/// The file to which a `process` agent may append events.
pub const EVENTS_FILE: &str = "BULLDOG_EVENTS_FILE";
/// The session that a `process` agent is to continue.
pub const SESSION_ID: &str = "BULLDOG_SESSION_ID";

/// What any program needs to find its user, its language and its toolchains.
pub const BASIC: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TZ",
    "LANG",
    "LANGUAGE",
    "LC_*",
    "XDG_*",
    "GIT_AUTHOR_*",
    "GIT_COMMITTER_*",
    "GIT_CONFIG_GLOBAL",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "GOPATH",
    "GOROOT",
    "JAVA_HOME",
    "NVM_DIR",
    "PYENV_ROOT",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
];

/// How the user's machine reaches the network.
pub const NETWORK: &[&str] = &[
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "SSH_AUTH_SOCK",
];

/// This process's environment, without the variables that are not UTF-8.
pub fn current() -> Variables {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// The variables that one of the `patterns` names.
pub fn select(variables: &Variables, patterns: &[&str]) -> Variables {
    let listed = |name: &str| {
        patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == *pattern,
        })
    };
    let chosen = variables.iter().filter(|(name, _)| listed(name));
    chosen.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// These of the server's variables, unless the agent has one of its `own`. The server's key could
/// beat that one, and the wrong account would pay.
pub(crate) fn unless_own<'a, 'n>(credentials: &'a [&'n str], own: &Variables) -> &'a [&'n str] {
    if select(own, credentials).is_empty() { credentials } else { &[] }
}

/// The folder that `variable` names, or else the `usual` one in the user's home.
pub(crate) fn folder(env: &Variables, variable: &str, usual: &str) -> Option<PathBuf> {
    let set = |name: &str| env.get(name).filter(|value| !value.is_empty()).map(Path::new);
    set(variable).map(Path::to_owned).or_else(|| Some(set("HOME")?.join(usual)))
}

/// What an agent inherits from the server, with its `own` variables on top.
pub fn for_agent(adapter: &dyn Adapter, server: &Variables, own: Variables) -> Variables {
    let mut variables = select(server, &[BASIC, &adapter.passes_on(server, &own)].concat());
    variables.extend(own);
    variables
}

/// What a project's commands inherit from the server, with their `own` variables on top.
pub fn for_command(server: &Variables, own: Variables) -> Variables {
    select(server, &[BASIC, NETWORK].concat()).into_iter().chain(own).collect()
}

pub fn secrets(variables: &Variables) -> impl Iterator<Item = &str> {
    variables
        .iter()
        .filter(|(name, _)| bulldog_model::masking::is_credential(name))
        .map(|(_, value)| value.as_str())
}

#[cfg(test)]
mod tests {
    use bulldog_model::adapter::AdapterOptions;

    use super::*;

    fn named(names: &str) -> Variables {
        names.split_whitespace().map(|name| (name.to_owned(), name.to_lowercase())).collect()
    }

    #[test]
    fn an_agent_inherits_only_what_its_adapter_names() {
        let script = AdapterOptions::Process(Default::default());
        let claude = AdapterOptions::ClaudeLocal(Default::default(), Default::default());
        let private = "DATABASE_URL BULLDOG_DATABASE_URL AWS_SECRET_ACCESS_KEY CLAUDECODE";
        let server = named(&format!("PATH LC_ALL HTTPS_PROXY ANTHROPIC_API_KEY {private}"));
        for (options, own, inherited) in [
            (&script, "", ""),
            (&claude, "", "HTTPS_PROXY ANTHROPIC_API_KEY"),
            // The server's key would take precedence, and the wrong account would pay.
            (&claude, "CLAUDE_CODE_OAUTH_TOKEN", "HTTPS_PROXY"),
            (
                &claude,
                "CLAUDE_CODE_USE_BEDROCK",
                "HTTPS_PROXY ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY",
            ),
        ] {
            let got = for_agent(&*crate::adapter(options), &server, named(own));
            assert_eq!(got, named(&format!("PATH LC_ALL {own} {inherited}")), "{own}");
        }
    }

    #[test]
    fn an_empty_variable_names_no_folder() {
        for (value, want) in [("/own", "/own"), ("", "/home/.tool")] {
            let env = [("HOME", "/home"), ("TOOL", value)].map(|(a, b)| (a.into(), b.into()));
            assert_eq!(folder(&env.into(), "TOOL", ".tool"), Some(want.into()));
        }
    }

    #[test]
    fn the_run_token_and_provider_keys_are_secret() {
        let variables = named("PAPERCLIP_API_KEY PAPERCLIP_API_URL CLAUDE_CODE_OAUTH_TOKEN PATH");
        let found: Vec<_> = secrets(&variables).collect();
        assert_eq!(found, ["claude_code_oauth_token", "paperclip_api_key"]);
    }
}
