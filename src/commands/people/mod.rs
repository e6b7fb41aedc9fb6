//! `bulldog people`: who is in the company, and in which role.

pub mod account;
pub mod login;
mod prompt;
pub mod token;

use bulldog_api::wire;
use bulldog_model::person::{self, MemberRole};
use clap::Subcommand;
use serde_json::json;

use super::Session;
use crate::error::Result;
use crate::input;
use crate::terminal::{self, Table};

#[derive(Subcommand)]
pub enum Command {
    /// List the people, and for an owner the open invitations
    List,
    /// Print a link with which a person joins. It works once, within 7 days
    Invite {
        email: String,
        /// A viewer reads. A member files, steers and decides. An owner can run commands on the server
        #[arg(long, default_value = "member", value_parser = input::one_of::<MemberRole>())]
        role: MemberRole,
    },
    /// Change a person's role
    Role {
        /// Their address or name
        person: String,
        #[arg(value_parser = input::one_of::<MemberRole>())]
        role: MemberRole,
    },
    /// Remove a person, whose work passes to an owner, or revoke an invitation
    Remove {
        /// Their address or name
        person: String,
    },
    /// Print a link with which a person sets a new password. For the operator
    Recover { email: String },
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let company = client.company()?;
        let at = |rest: &str| format!("/companies/{}/{rest}", company.id);
        let invitations = || match client.all::<wire::Invitation>(&at("invitations"), &[]) {
            Err(it) if it.refusal("owner_only").or(it.refusal("board_only")).is_some() => {
                Ok(Vec::new())
            }
            all => all,
        };
        match self {
            Self::List => {
                let (people, invited) = (client.people(company.id)?, invitations()?);
                let both = json!({"people": people, "invitations": invited});
                format.show(&both, |_| table(&people, &invited).print_or("Nobody."))
            }
            Self::Invite { email, role } => {
                let new = wire::NewInvitation { email, role: Some(role) };
                let made: wire::Invitation = client.post(&at("invitations"), &new)?;
                format.show(&made, |wire::Invitation { email, link, expires_at, .. }| {
                    terminal::remark(format!(
                        "Send this link to {email}, who joins {} as {}. It works once, until {}.",
                        company.name,
                        role.with_article(),
                        expires_at.in_words()
                    ));
                    terminal::print(link.as_deref().unwrap_or_default())
                })
            }
            Self::Role { person, role } => {
                let path = at(&format!("people/{}", client.person(company.id, &person)?.id));
                let person: wire::Person = client.patch(&path, &wire::RoleChange { role })?;
                format.confirm(&person, format!("{} is now {}.", person.name, role.with_article()))
            }
            Self::Remove { person } => {
                let address = person::address(&person).ok();
                if let Some(open) =
                    invitations()?.iter().find(|it| Some(&it.email) == address.as_ref())
                {
                    let _: wire::Acknowledged =
                        client.delete(&at(&format!("invitations/{}", open.id)))?;
                    return format
                        .confirm(open, format!("Revoked the invitation to {}.", open.email));
                }
                let path = at(&format!("people/{}", client.person(company.id, &person)?.id));
                let person: wire::Person = client.delete(&path)?;
                let said =
                    format!("Removed {}. What waited for them is with an owner.", person.name);
                format.confirm(&person, said)
            }
            Self::Recover { email } => {
                let made: wire::OneTimeLink =
                    client.post("/auth/recovery-links", &wire::RecoveryRequest { email })?;
                format.show(&made, |made| {
                    terminal::remark(
                        "Send them this link, to open or to give to `bulldog password --link`. It \
                         works once, within a day.",
                    );
                    terminal::print(&made.link)
                })
            }
        }
    }
}

fn table(people: &[wire::Person], invited: &[wire::Invitation]) -> Table<3> {
    let people = people.iter().map(|it| {
        let role = if it.is_operator { "owner, operator".to_owned() } else { it.role.to_string() };
        [it.name.clone(), it.email.clone().unwrap_or_else(|| "-".to_owned()), role]
    });
    let invited =
        invited.iter().map(|it| ["(invited)".to_owned(), it.email.clone(), it.role.to_string()]);
    Table::new(["NAME", "E-MAIL", "ROLE"], people.chain(invited))
}
