//! Which settings each kind of adapter has.

use serde::{Deserialize, Serialize};

use super::*;
use crate::environment::Variable;

macro_rules! options {
    ($($kind:ident($($name:ident: $part:ty),+)),* $(,)?) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum AdapterOptions {
            $($kind($($part),+),)*
        }

        impl AdapterOptions {
            pub fn default_for(kind: AdapterKind) -> Self {
                match kind {
                    $(AdapterKind::$kind => Self::$kind($(<$part>::default()),+),)*
                }
            }

            pub fn kind(&self) -> AdapterKind {
                match self {
                    $(Self::$kind(..) => AdapterKind::$kind,)*
                }
            }

            pub(super) fn read(kind: AdapterKind, settings: &Settings) -> Result<Self, Refusal> {
                Ok(match kind {
                    $(AdapterKind::$kind => Self::$kind($(read_part::<$part>(settings)?),+),)*
                })
            }

            pub(super) fn settings(&self) -> Settings {
                match self {
                    $(Self::$kind($($name),+) => [$(write_part($name)),+].into_iter().flatten().collect(),)*
                }
            }

            pub(super) fn schema(kind: AdapterKind, shared: SettingsSchema) -> SettingsSchema {
                match kind {
                    $(AdapterKind::$kind => shared$(.with::<$part>())+,)*
                }
            }
        }
    };
}

options! {
    Process(own: ProcessOptions),
    ClaudeLocal(shared: CodingOptions, own: ClaudeOptions),
    CodexLocal(shared: CodingOptions, own: CodexOptions),
    GeminiLocal(shared: CodingOptions),
    OpencodeLocal(shared: CodingOptions, own: OpencodeOptions),
    PiLocal(shared: CodingOptions, own: PiOptions),
    Cursor(shared: CodingOptions, own: CursorOptions),
    Acp(own: AcpOptions),
    Http(own: HttpOptions),
    OpenclawGateway(own: OpenclawOptions),
    Plugin(own: PluginOptions),
}

impl AdapterOptions {
    pub fn coding(&self) -> Option<&CodingOptions> {
        match self {
            Self::ClaudeLocal(shared, _)
            | Self::CodexLocal(shared, _)
            | Self::GeminiLocal(shared)
            | Self::OpencodeLocal(shared, _)
            | Self::PiLocal(shared, _)
            | Self::Cursor(shared, _) => Some(shared),
            Self::Process(_)
            | Self::Acp(_)
            | Self::Http(_)
            | Self::OpenclawGateway(_)
            | Self::Plugin(_) => None,
        }
    }

    /// Whether the agent is given Bulldog's MCP server.
    pub fn has_mcp(&self) -> bool {
        match self {
            Self::Acp(own) => own.mcp != Some(false),
            other => other.coding().is_some_and(|shared| shared.mcp != Some(false)),
        }
    }

    /// The model that the settings name.
    pub fn model(&self) -> Option<&str> {
        match self {
            Self::Acp(own) => own.model.as_deref(),
            other => other.coding()?.model.as_deref(),
        }
    }

    /// The settings that are kept as variables are: masked when read, and perhaps bound to a secret.
    pub fn credentials(&self) -> Environment {
        let mut copy = self.clone();
        Environment::of(copy.credentials_mut().into_iter().map(|(name, it)| (name, it.clone())))
    }

    /// The inverse of [`Self::credentials`].
    pub fn set_credentials(&mut self, credentials: &Environment) {
        for (name, own) in self.credentials_mut() {
            if let Some(new) = credentials.variable(&name) {
                *own = new.clone();
            }
        }
    }

    fn credentials_mut(&mut self) -> Vec<(String, &mut Variable)> {
        let (headers, single) = match self {
            Self::Http(it) => (&mut it.headers, vec![("signingSecret", &mut it.signing_secret)]),
            Self::OpenclawGateway(it) => (
                &mut it.headers,
                vec![("authToken", &mut it.auth_token), ("password", &mut it.password)],
            ),
            _ => return Vec::new(),
        };
        let single = single.into_iter().filter_map(|(name, it)| Some((name.into(), it.as_mut()?)));
        let headers = headers.variables_mut().map(|(name, it)| (format!("headers.{name}"), it));
        single.chain(headers).collect()
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        const URL: &str = "adapter_config.url";
        match self {
            Self::Http(own) => check_url(URL, &own.url, ["http", "https"]).and(own.check()),
            Self::OpenclawGateway(own) => check_url(URL, &own.url, ["ws", "wss"]),
            Self::Plugin(own) if own.plugin.is_empty() => {
                Err(Refusal::invalid("adapter_config.plugin", "is required"))
            }
            _ => Ok(()),
        }
    }
}
