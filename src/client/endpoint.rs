//! Which server a command talks to, and as whom.

use bulldog_model::{home::Home, id::RunId};

use crate::error::{Error, Explain, Result};
use crate::server::presence;

pub const CHECK_VARIABLES: &str = "check PAPERCLIP_API_URL, PAPERCLIP_API_KEY and PAPERCLIP_RUN_ID";

#[derive(Clone)]
pub struct Endpoint {
    server: Server,
    key: Option<Key>,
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
        Self { server: Server::Of(home), key: None }
    }

    /// What the variables of an agent's run say, or else the home's board.
    pub fn from_environment(home: impl FnOnce() -> Result<Home>) -> Result<Self> {
        let filled = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let server = match filled("PAPERCLIP_API_URL") {
            Some(url) => Server::At(origin(&url).to_owned()),
            None => Server::Of(home()?),
        };
        let run = filled("PAPERCLIP_RUN_ID").map(|run| run.parse()).transpose();
        let run = run.explain("PAPERCLIP_RUN_ID is not an id", CHECK_VARIABLES)?;
        // Even an empty key counts, so that an agent's slip never makes it the board.
        let token = std::env::var_os("PAPERCLIP_API_KEY").map(|key| key.display().to_string());
        Ok(Self { server, key: token.map(|token| Key { token, run }) })
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn is_in_run(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.run.is_some())
    }

    pub fn uses_tls(&self) -> bool {
        matches!(&self.server, Server::At(url) if !url.starts_with("http://"))
    }

    /// The home, if the command acts as the board of that home's server.
    pub fn own_home(&self) -> Option<&Home> {
        match (&self.server, &self.key) {
            (Server::Of(home), None) => Some(home),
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
        let hint = match self.key {
            None => "start one with `bulldog serve`, or in the background with `bulldog init`",
            Some(_) => "set PAPERCLIP_API_URL to the server's address",
        };
        let absent =
            || Error::new(format!("no server is running on {}", home.root().display()), hint);
        Ok(presence::find(home)?.ok_or_else(absent)?.url)
    }

    pub fn key(&self) -> Result<Option<Key>> {
        match self.own_home() {
            Some(home) => Ok(Some(Key { token: presence::board_token(home)?, run: None })),
            None => Ok(self.key.clone()),
        }
    }

    /// The hint for a request that got no answer.
    pub fn when_silent(&self) -> &'static str {
        if self.is_in_run() {
            "end your turn; Bulldog takes the issue up again when it is back"
        } else if self.own_home().is_some() {
            "see `bulldog doctor`; a change may or may not have been made"
        } else {
            "check PAPERCLIP_API_URL; a change may or may not have been made"
        }
    }
}

/// Some clients are given the URL with `/api` at its end.
fn origin(url: &str) -> &str {
    let url = url.trim_end_matches('/');
    url.strip_suffix("/api").unwrap_or(url)
}
