//! Which server a command talks to, and as whom.

use bulldog_model::{home::Home, id::RunId};

use super::Login;
use crate::error::{Error, Explain, Result};
use crate::server::presence;

pub const CHECK_VARIABLES: &str = "check PAPERCLIP_API_URL, PAPERCLIP_API_KEY and PAPERCLIP_RUN_ID";

#[derive(Clone)]
pub struct Endpoint {
    server: Server,
    caller: Caller,
}

#[derive(Clone)]
enum Caller {
    /// The board of the server's home. At an address, that is a request with no token.
    Board,
    /// What the environment gives.
    Key(Key),
    /// A person's token, or none while they sign in.
    Person(Option<String>),
}

#[derive(Clone)]
enum Server {
    Of(Home),
    At(String),
}

#[derive(Clone)]
pub struct Key {
    pub token: String,
    pub run: Option<RunId>,
}

impl Endpoint {
    /// The home's own server, as its board.
    pub fn board(home: Home) -> Self {
        Self { server: Server::Of(home), caller: Caller::Board }
    }

    /// `server` is absent for the home's own.
    pub fn person(home: Home, server: Option<&str>, token: Option<String>) -> Self {
        let server = server.map_or(Server::Of(home), |url| Server::At(origin(url).to_owned()));
        Self { server, caller: Caller::Person(token) }
    }

    pub fn named_server() -> Option<String> {
        filled("PAPERCLIP_API_URL").map(|url| origin(&url).to_owned())
    }

    /// What the variables of an agent's run say, or else the home's login, or else its board.
    pub fn from_environment(home: impl Fn() -> Result<Home>) -> Result<Self> {
        let named = Self::named_server();
        let run = filled("PAPERCLIP_RUN_ID").map(|run| run.parse()).transpose();
        let run = run.explain("PAPERCLIP_RUN_ID is not an id", CHECK_VARIABLES)?;
        // Even an empty key counts, so that an agent's slip never makes it a person.
        let token = std::env::var_os("PAPERCLIP_API_KEY").map(|key| key.display().to_string());
        if let (None, Ok(home)) = (&token, home())
            && let Some(Login { server, token }) = Login::of(&home)?
            // A login's token goes only to the server that gave it.
            && named.as_deref().is_none_or(|named| server.as_deref().map(origin) == Some(named))
        {
            return Ok(Self::person(home, server.as_deref(), Some(token)));
        }
        let server = named.map_or_else(|| home().map(Server::Of), |url| Ok(Server::At(url)))?;
        Ok(Self {
            server,
            caller: token.map_or(Caller::Board, |token| Caller::Key(Key { token, run })),
        })
    }

    pub fn has_key(&self) -> bool {
        matches!(self.caller, Caller::Key(_))
    }

    pub fn is_in_run(&self) -> bool {
        matches!(self.caller, Caller::Key(Key { run: Some(_), .. }))
    }

    pub fn uses_tls(&self) -> bool {
        matches!(&self.server, Server::At(url) if !url.starts_with("http://"))
    }

    /// The home, if the command acts as the board of that home's server.
    pub fn own_home(&self) -> Option<&Home> {
        match (&self.server, &self.caller) {
            (Server::Of(home), Caller::Board) => Some(home),
            _ => None,
        }
    }

    /// Fails while the home has no server, so that the board token goes only to the process that
    /// holds the home's lock, and never to whatever listens where a server once did.
    pub fn url(&self) -> Result<String> {
        let home = match &self.server {
            Server::At(url) => return Ok(url.clone()),
            Server::Of(home) => home,
        };
        let hint = match self.caller {
            Caller::Board => {
                "start one with `bulldog serve`, or in the background with `bulldog init`"
            }
            Caller::Key(_) => "set PAPERCLIP_API_URL to the server's address",
            Caller::Person(_) => "start one with `bulldog serve`, or run `bulldog login SERVER`",
        };
        let absent =
            || Error::new(format!("no server is running on {}", home.root().display()), hint);
        Ok(presence::find(home)?.ok_or_else(absent)?.url)
    }

    pub fn key(&self) -> Result<Option<Key>> {
        let token = match &self.caller {
            Caller::Key(key) => return Ok(Some(key.clone())),
            Caller::Board => self.own_home().map(presence::board_token).transpose()?,
            Caller::Person(token) => token.clone(),
        };
        Ok(token.map(|token| Key { token, run: None }))
    }

    /// The hint for a request that got no answer.
    pub fn when_silent(&self) -> &'static str {
        if self.is_in_run() {
            "end your turn; Bulldog takes the issue up again when it is back"
        } else if self.own_home().is_some() {
            "see `bulldog doctor`; a change may or may not have been made"
        } else if matches!(self.caller, Caller::Person(_)) {
            "check that the server is up; `bulldog logout` goes back to this home's own"
        } else {
            "check PAPERCLIP_API_URL; a change may or may not have been made"
        }
    }
}

fn filled(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.is_empty())
}

/// Some clients are given the URL with `/api` at its end.
fn origin(url: &str) -> &str {
    let url = url.trim_end_matches('/');
    url.strip_suffix("/api").unwrap_or(url)
}
