//! `bulldog join`, `login` and `logout`: as whom this home's commands act.

use bulldog_api::wire;
use bulldog_model::{home::Home, person::Door};
use clap::Args;

use super::{account, prompt};
use crate::client::{Client, Endpoint, Login};
use crate::commands::Globals;
use crate::error::{Error, Result};
use crate::terminal;

#[derive(Args)]
pub struct Join {
    /// The invitation's link
    link: String,
    /// What others will call you, if you have no account yet
    #[arg(long)]
    name: Option<String>,
}

#[derive(Args)]
pub struct LogIn {
    /// The server's address [default: that of the last login, or else this home's server]
    server: Option<String>,
    /// Your address; without it you are asked
    #[arg(long)]
    email: Option<String>,
}

impl Join {
    pub fn run(self, globals: &Globals) -> Result {
        let (door, token) = Doorstep::of_link(globals, Door::Join, &self.link)?;
        let link = wire::LinkToken { token: token.clone() };
        let offer: wire::InvitationOffer = door.client(None)?.post("/auth/invitation", &link)?;
        let wire::InvitationOffer { invited_by_name, company_name, email, role, .. } = &offer;
        let role = role.with_article();
        terminal::remark(format!(
            "{email} is invited by {invited_by_name} to {company_name}, as {role}."
        ));
        let (name, password) = if offer.has_account {
            terminal::remark("That address has an account here, and keeps its password.");
            (None, prompt::password("Password")?)
        } else {
            (Some(prompt::or_ask(self.name, "Your name", "--name")?), prompt::new_password()?)
        };
        door.enter(globals, "/auth/join", &wire::Joining { token, name, password })
    }
}

impl LogIn {
    pub fn run(self, globals: &Globals) -> Result {
        let home = globals.home()?;
        let last = || Login::of(&home).ok()??.server;
        let named = self.server.or_else(Endpoint::named_server).or_else(last);
        let door = Doorstep::new(home, named.as_deref())?;
        let email = prompt::or_ask(self.email, "Your e-mail address", "--email")?;
        let password = prompt::password("Password")?;
        door.enter(globals, "/auth/sign-in", &wire::SignIn { email, password })
    }
}

pub fn log_out(globals: &Globals) -> Result {
    let home = globals.home()?;
    let nobody = || Error::new("nobody is logged in", "`bulldog whoami` says as whom commands act");
    let login = Login::of(&home)?.ok_or_else(nobody)?;
    // Forgotten first, so that a server which is gone for good cannot keep a home tied to it.
    Login::forget(&home)?;
    if !revoke(&home, login) {
        terminal::remark("The server did not revoke the token. `bulldog token revoke` can, later.");
    }
    globals.format().confirm(&wire::Acknowledged { ok: true }, "Logged out.")
}

/// True if the token is known to be no good any more.
fn revoke(home: &Home, Login { server, token }: Login) -> bool {
    let client = Doorstep { home: home.clone(), server }.client(Some(token));
    let revoked = client.and_then(|it| it.act::<wire::Acknowledged>("/auth/sign-out"));
    revoked.map_or_else(|error| error.refusal("unauthenticated").is_some(), |_| true)
}

/// A server that is about to be signed in to.
pub(super) struct Doorstep {
    home: Home,
    server: Option<String>,
}

impl Doorstep {
    fn new(home: Home, server: Option<&str>) -> Result<Self> {
        if let Some(odd) =
            server.filter(|it| !it.starts_with("http://") && !it.starts_with("https://"))
        {
            let hint = "give the server's address in full, such as https://bulldog.example.com";
            return Err(Error::new(format!("{odd:?} is not a web address"), hint));
        }
        Ok(Self { home, server: server.map(str::to_owned) })
    }

    /// With the link's token.
    pub fn of_link(globals: &Globals, door: Door, link: &str) -> Result<(Self, String)> {
        let like = door.link("https://SERVER", "TOKEN");
        let odd =
            || Error::new("this is not the right kind of link", format!("it looks like {like}"));
        let (server, token) = door.read(link).ok_or_else(odd)?;
        Ok((Self::new(globals.home()?, Some(server))?, token.to_owned()))
    }

    fn client(&self, token: Option<String>) -> Result<Client> {
        Client::new(Endpoint::person(self.home.clone(), self.server.as_deref(), token), None)
    }

    /// Sends a request that starts a session, and keeps a personal token in that session's place.
    pub fn enter(self, globals: &Globals, path: &str, proof: &impl serde::Serialize) -> Result {
        let session: wire::SignedIn = self.client(None)?.post(path, proof)?;
        let client = self.client(Some(session.token))?;
        let name = "bulldog login".to_owned();
        let kept: wire::PersonalToken =
            client.post("/me/tokens", &wire::NewPersonalToken { name })?;
        let me = client.get("/me")?;
        client.act::<wire::Acknowledged>("/auth/sign-out")?;
        let earlier = Login::of(&self.home).ok().flatten();
        Login { server: self.server, token: kept.token.unwrap_or_default() }.save(&self.home)?;
        earlier.map(|login| revoke(&self.home, login));
        terminal::remark("Commands now act as you, until `bulldog logout`.");
        globals.format().show(&me, account::describe)
    }
}
