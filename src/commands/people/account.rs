//! `bulldog whoami` and `bulldog password`.

use bulldog_api::wire;
use bulldog_model::person::Door;
use clap::Args;

use super::{login::Doorstep, prompt};
use crate::commands::{Globals, Session};
use crate::error::{Error, Result};
use crate::terminal::{self, Fields};

#[derive(Args)]
pub struct WhoAmI {
    /// Change what others call you
    #[arg(long, value_name = "NAME")]
    set_name: Option<String>,
    /// Change the address with which you sign in. For the operator
    #[arg(long, value_name = "EMAIL")]
    set_email: Option<String>,
}

#[derive(Args)]
pub struct Password {
    /// The link that `bulldog people recover` printed, if you have forgotten the password
    #[arg(long)]
    link: Option<String>,
}

impl WhoAmI {
    pub fn run(self, Session { client, format }: &Session) -> Result {
        let me = match (self.set_name, self.set_email) {
            (None, None) => match client.own_agent()? {
                Some(me) => return format.confirm(&me, format!("{}, an agent", me.config.name)),
                None => client.me()?,
            },
            (name, email) => client.patch("/me", &wire::AccountPatch { name, email })?,
        };
        format.show(&me, describe)
    }
}

pub(super) fn describe(me: &wire::Account) -> Result {
    let fields = Fields::new()
        .with("Name", &me.name)
        .with_some("E-mail", me.email.as_ref())
        .with_some("Operator", me.is_operator.then_some("yes"))
        .with_each("Companies", me.companies.iter().map(|it| format!("{} ({})", it.name, it.role)));
    terminal::print(fields.to_string())
}

impl Password {
    pub fn run(self, globals: &Globals) -> Result {
        if let Some(link) = self.link {
            let (door, token) = Doorstep::of_link(globals, Door::Reset, &link)?;
            let reset = wire::PasswordReset { token, password: prompt::new_password()? };
            return door.enter(globals, "/auth/reset", &reset);
        }
        let Session { client, format } = globals.session()?;
        let me = client.me()?;
        if me.email.is_none() {
            let hint = "run `bulldog whoami --set-name NAME --set-email EMAIL` first";
            return Err(Error::new("you have no address to sign in with", hint));
        }
        let must_prove = me.has_password && client.endpoint().own_home().is_none();
        let current_password =
            must_prove.then(|| prompt::password("Present password")).transpose()?;
        let change = wire::PasswordChange { current_password, password: prompt::new_password()? };
        let done: wire::Acknowledged = client.put("/me/password", &change)?;
        format.confirm(&done, "Your password is set, and your browsers are signed out.")
    }
}
