//! People: their accounts, their roles in companies, and the tokens by which they are known.

use std::time::Duration;

use crate::id::{CompanyId, InvitationId, KeyId, UserId};
use crate::{refusal::Refusal, text, time::Timestamp, words};

const HOUR: u64 = 3600;
pub const INVITATION_LIFE: Duration = Duration::from_secs(7 * 24 * HOUR);

pub const PASSWORD_MIN: usize = 10;
pub const PASSWORD_MAX: usize = 1_000;
const NAME_MAX: usize = 100;
/// The longest address that SMTP carries.
const ADDRESS_MAX: usize = 254;

/// How many passwords may be tried for one address within [`GUESS_WINDOW`].
pub const GUESSES_MAX: u32 = 10;
pub const GUESS_WINDOW: Duration = Duration::from_secs(HOUR / 4);

#[derive(Clone, Debug, PartialEq)]
pub struct User {
    pub id: UserId,
    pub name: String,
    /// As [`address`] gives it. Only the operator can be without one, or without a password.
    pub email: Option<String>,
    pub password_hash: Option<String>,
}

words! {
    /// Each may do all that the one before it may.
    pub enum MemberRole { Viewer, Member, Owner }
}

impl MemberRole {
    /// Completes "Ada is …".
    pub fn with_article(self) -> &'static str {
        match self {
            Self::Viewer => "a viewer",
            Self::Member => "a member",
            Self::Owner => "an owner",
        }
    }
}

/// The operator has none, and is an owner of every company.
#[derive(Clone, Debug, PartialEq)]
pub struct Membership {
    pub company_id: CompanyId,
    pub user_id: UserId,
    pub role: MemberRole,
    pub created_at: Timestamp,
}

/// It is deleted when it is accepted or revoked.
#[derive(Clone, Debug, PartialEq)]
pub struct Invitation {
    pub id: InvitationId,
    pub company_id: CompanyId,
    pub email: String,
    pub role: MemberRole,
    pub token_hash: String,
    pub invited_by: UserId,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

words! {
    pub enum TokenPurpose {
        /// For scripts and the command line.
        Personal,
        Session,
        /// Is exchanged, once, for a session.
        SignIn,
        /// Sets a new password, once.
        Recovery,
    }
}

impl TokenPurpose {
    pub fn life(self) -> Option<Duration> {
        match self {
            Self::Personal => None,
            Self::Session => Some(Duration::from_secs(30 * 24 * HOUR)),
            Self::SignIn => Some(Duration::from_secs(HOUR / 4)),
            Self::Recovery => Some(Duration::from_secs(24 * HOUR)),
        }
    }

    /// Whether requests can be made with it.
    pub fn is_bearer(self) -> bool {
        matches!(self, Self::Personal | Self::Session)
    }
}

/// It is deleted when it is revoked or used up.
#[derive(Clone, Debug, PartialEq)]
pub struct UserToken {
    pub id: KeyId,
    pub user_id: UserId,
    pub purpose: TokenPurpose,
    pub name: Option<String>,
    pub token_hash: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

/// A page that takes a token in its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Door {
    Join,
    Enter,
    Reset,
}

impl Door {
    pub fn link(self, server: &str, token: &str) -> String {
        format!("{}/{self}/{token}", server.trim_end_matches('/'))
    }

    /// The server and the token of a link, as people paste it from a message.
    pub fn read(self, link: &str) -> Option<(&str, &str)> {
        let link = link.trim().trim_start_matches('<').trim_end_matches(['>', '.', '/']);
        let (server, token) = link.rsplit_once(&format!("/{self}/"))?;
        Some((server, token.split(['?', '#']).next()?))
    }
}

/// An e-mail address in the one form in which it is stored and compared.
pub fn address(typed: &str) -> Result<String, Refusal> {
    let address = typed.split_whitespace().collect::<String>().to_lowercase();
    let is_part = |part: &str| {
        !part.is_empty() && !part.contains(|c: char| c.is_control() || "@<>,;".contains(c))
    };
    match address.split_once('@') {
        Some((user, host)) if is_part(user) && is_part(host) && address.len() <= ADDRESS_MAX => {
            Ok(address)
        }
        _ => Err(Refusal::invalid("email", "must be one address, such as ada@example.com")),
    }
}

/// A name goes into sentences and briefings, so it is kept to one short line.
pub fn name(typed: &str) -> Result<String, Refusal> {
    let words = typed.split(|c: char| c.is_whitespace() || c.is_control());
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if name.chars().count() > NAME_MAX {
        return Err(Refusal::invalid("name", format!("must be at most {NAME_MAX} characters")));
    }
    text::line("name", name)
}

pub fn check_password(password: &str) -> Result<(), Refusal> {
    if !(PASSWORD_MIN..=PASSWORD_MAX).contains(&password.chars().count()) {
        let problem = format!("must be {PASSWORD_MIN} to {PASSWORD_MAX} characters");
        return Err(Refusal::invalid("password", problem));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_and_spaces_in_an_address_do_not_matter() {
        for typed in ["zoë@example.com", " ZOË@Example.COM\r\n", "zoë @ example.com\u{a0}"] {
            assert_eq!(address(typed).unwrap(), "zoë@example.com", "{typed:?}");
        }
        for typed in ["", "zoe", "@example.com", "a@b, c@d", "Zoe <zoe@example.com>", "a\0@b"] {
            assert!(address(typed).is_err(), "{typed:?}");
        }
    }

    #[test]
    fn a_name_is_one_line() {
        assert_eq!(name(" Ada\n# Lovelace\0").unwrap(), "Ada # Lovelace");
        assert!(name("\n").is_err() && name(&"é".repeat(NAME_MAX + 1)).is_err());
    }

    #[test]
    fn a_link_is_read_as_it_is_pasted() {
        let link = Door::Join.link("https://example.com/join/", "abc");
        for pasted in [link.clone(), format!(" <{link}>\n"), format!("{link}."), link + "?via=mail"]
        {
            assert_eq!(Door::Join.read(&pasted), Some(("https://example.com/join", "abc")));
        }
        assert_eq!(Door::Reset.read("https://example.com/join/abc"), None);
    }
}
