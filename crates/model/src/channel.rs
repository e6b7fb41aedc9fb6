//! Channels: where a company's notifications go, and how far each has got.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::id::{ChannelId, CompanyId};
use crate::{notice::Topic, refusal::Refusal, signature::SigningKey, time::Timestamp, words};

/// The most channels in a company, and the most recipients of one.
pub const CHANNELS_MAX: usize = 100;
const RECIPIENTS_MAX: usize = 50;
/// The most bytes in a URL, a user name or a password.
const PART_MAX: usize = 4_096;
/// So many failed attempts in a row make a channel `failing`.
const FAILING: u32 = 3;
/// How long a receiver has to take a message.
pub const SEND_TIMEOUT: Duration = Duration::from_secs(15);
/// How long other nodes leave a message to the node that took it.
pub const CLAIM_TIME: Duration = Duration::from_secs(60);

words! {
    pub enum ChannelKind { Webhook, Slack, Discord, Ntfy, Email }
}

words! {
    pub enum ChannelStatus { Ok, Retrying, Failing }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub id: ChannelId,
    pub company_id: CompanyId,
    pub name: String,
    pub kind: ChannelKind,
    pub topics: Vec<Topic>,
    pub envelope: Option<Envelope>,
    /// Its [`Access`], sealed as a secret's value is.
    pub key_id: String,
    pub sealed: String,
    /// The cursor: no event up to this number is still owed.
    pub sent_through: u64,
    /// The event that asked for a test, which goes ahead of the others.
    pub test_seq: Option<u64>,
    /// Counts attempts, so that the report of one that was taken over is ignored.
    pub attempts: u64,
    pub claim: Option<Claim>,
    /// Failed attempts since the last delivery.
    pub failures: u32,
    pub retry_at: Option<Timestamp>,
    pub delivered_at: Option<Timestamp>,
    pub failed_at: Option<Timestamp>,
    pub last_error: Option<String>,
    pub created_at: Timestamp,
}

/// An attempt that is under way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub node: String,
    pub until: Timestamp,
}

impl Channel {
    pub fn status(&self) -> ChannelStatus {
        match self.failures {
            0 => ChannelStatus::Ok,
            1..FAILING => ChannelStatus::Retrying,
            FAILING.. => ChannelStatus::Failing,
        }
    }

    pub fn wants(&self, topic: Topic) -> bool {
        self.topics.contains(&topic) || self.topics.contains(&Topic::All)
    }

    /// When `node` may next send, if not now. A node sends one message at a time on a channel, so
    /// a claim of its own is left over from before a restart.
    pub fn closed_until(&self, node: &str, now: Timestamp) -> Option<Timestamp> {
        let claimed = self.claim.as_ref().filter(|it| it.node != node).map(|it| it.until);
        claimed.max(self.retry_at.filter(|_| self.test_seq.is_none())).filter(|at| *at > now)
    }
}

/// Whom an e-mail is from and to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub from: String,
    pub to: Vec<String>,
}

impl Envelope {
    pub fn new(
        kind: ChannelKind,
        from: Option<String>,
        to: Vec<String>,
    ) -> Result<Option<Self>, Refusal> {
        if kind != ChannelKind::Email {
            let given = [("from", from.is_some()), ("to", !to.is_empty())];
            let stray = given.into_iter().find(|(_, given)| *given);
            return stray
                .map_or(Ok(None), |(it, _)| Err(Refusal::invalid(it, "is only for e-mail")));
        }
        if !(1..=RECIPIENTS_MAX).contains(&to.len()) {
            return Err(Refusal::invalid("to", format!("must be 1 to {RECIPIENTS_MAX} addresses")));
        }
        Ok(Some(Self {
            from: address("from", &from.unwrap_or_default())?,
            to: to.iter().map(|it| address("to", it)).collect::<Result<_, _>>()?,
        }))
    }
}

fn address(field: &'static str, typed: &str) -> Result<String, Refusal> {
    let typed = typed.trim();
    let is_dotted = |part: &str, signs: &str| {
        let fits = |c: char| c.is_alphanumeric() || signs.contains(c);
        part.split('.').all(|word| !word.is_empty() && word.chars().all(fits))
    };
    let is_address = typed.split_once('@').is_some_and(|(local, domain)| {
        local.len() <= 64 && is_dotted(local, "!#$%&'*+-/=?^_`{|}~") && is_dotted(domain, "-")
    });
    match is_address && typed.len() <= 254 {
        true => Ok(typed.to_owned()),
        false => Err(Refusal::invalid(field, "must be a bare address, such as ada@example.com")),
    }
}

/// All of a channel that is secret. It has no `Debug`, so that no log can show it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    pub url: String,
    pub username: Option<String>,
    /// A webhook's signing secret, a password, or ntfy's access token.
    pub secret: Option<String>,
}

/// How an SMTP connection is protected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encryption {
    Tls,
    StartTls,
    None,
}

impl Encryption {
    pub fn of(url: &Url) -> Option<Self> {
        match (url.scheme(), url.query()) {
            ("smtps", None) => Some(Self::Tls),
            ("smtp", None | Some("tls=required")) => Some(Self::StartTls),
            ("smtp", Some("tls=none")) => Some(Self::None),
            _ => None,
        }
    }

    pub fn usual_port(self) -> u16 {
        match self {
            Self::Tls => 465,
            Self::StartTls => 587,
            Self::None => 25,
        }
    }
}

impl Access {
    /// No refusal quotes what it refuses.
    pub fn checked(self, kind: ChannelKind) -> Result<Self, Refusal> {
        use ChannelKind::*;
        let parts = [
            ("url", Some(&self.url)),
            ("username", self.username.as_ref()),
            ("secret", self.secret.as_ref()),
        ];
        for (field, part) in parts {
            let is_bad = |it: &String| {
                !(1..=PART_MAX).contains(&it.len()) || it.trim().contains(char::is_control)
            };
            if part.is_some_and(is_bad) {
                return Err(Refusal::invalid(
                    field,
                    format!("must be one line of 1 to {PART_MAX} bytes"),
                ));
            }
        }
        let url = checked_url(kind, &self.url).map_err(|it| Refusal::invalid("url", it))?;
        let (field, problem) = match (kind, &self.username, &self.secret) {
            (Webhook | Slack | Discord, Some(_), _) => ("username", "is only for e-mail and ntfy"),
            (Slack | Discord, _, Some(_)) => {
                ("secret", "is not needed, since the URL is the secret")
            }
            (Webhook, _, None) => ("secret", "is needed to sign a webhook"),
            (Webhook, _, Some(it)) if SigningKey::new(it).is_err() => {
                ("secret", "must be Base64 after `whsec_`")
            }
            (Email | Ntfy, Some(_), None) => ("secret", "must be that user's password"),
            (Email, None, Some(_)) => ("username", "is needed with a password"),
            (Email, _, Some(_)) if Encryption::of(&url) == Some(Encryption::None) => {
                ("secret", "is never sent over a connection with `tls=none`")
            }
            _ => return Ok(Self { url: url.into(), ..self }),
        };
        Err(Refusal::invalid(field, problem))
    }

    /// A library's or a receiver's words, without the secrets that they may repeat.
    pub fn mask(&self, said: &str) -> String {
        let host = Url::parse(&self.url).ok().and_then(|it| it.host_str().map(str::to_owned));
        let secrets = [Some(&self.url), self.secret.as_ref(), host.as_ref()].into_iter().flatten();
        secrets.fold(said.to_owned(), |said, it| said.replace(it, crate::environment::MASK))
    }
}

fn checked_url(kind: ChannelKind, typed: &str) -> Result<Url, &'static str> {
    let url =
        Url::parse(typed.trim()).ok().filter(|url| url.host_str().is_some_and(|it| !it.is_empty()));
    if kind == ChannelKind::Email {
        let url = url.filter(|url| Encryption::of(url).is_some()).ok_or(
            "must be smtps://HOST for TLS, smtp://HOST for STARTTLS, or smtp://HOST?tls=none",
        )?;
        return match url.username().is_empty() && url.password().is_none() {
            true => Ok(url),
            false => Err("must hold no user name or password; give them apart from it"),
        };
    }
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("must be a web address that starts with https:// or http://")?;
    match kind == ChannelKind::Ntfy && url.path().ends_with('/') {
        true => Err("must end with the topic, as https://ntfy.sh/TOPIC does"),
        false => Ok(url),
    }
}

#[cfg(test)]
mod tests {
    use super::{ChannelKind::*, *};

    #[test]
    fn each_kind_takes_only_what_it_can_use_and_no_refusal_quotes_it() {
        let (user, secret) = (Some("ada"), Some("hunter2"));
        for (kind, url, username, secret, fault) in [
            (Slack, " HTTPS://a.test/hunter2\r\n", None, None, None),
            (Slack, "a.test/hunter2", None, None, Some("url")),
            (Slack, "https://a.test/x", None, secret, Some("secret")),
            (Discord, "file:///hunter2", None, None, Some("url")),
            (Webhook, "https://a.test", None, None, Some("secret")),
            (Webhook, "https://a.test", None, Some("whsec_hunter2!"), Some("secret")),
            (Ntfy, "https://a.test", None, None, Some("url")),
            (Ntfy, "https://a.test/topic", None, secret, None),
            (Ntfy, "https://a.test/topic", None, Some("hunter2\r\nX: y"), Some("secret")),
            (Email, "smtps://a.test", user, secret, None),
            (Email, "smtp://a.test:2525?tls=none", None, None, None),
            (Email, "smtp://a.test?tls=none", user, secret, Some("secret")),
            (Email, "smtp://a.test", user, None, Some("secret")),
            (Email, "smtp://ada:hunter2@a.test", None, None, Some("url")),
            (Email, "https://a.test", None, None, Some("url")),
        ] {
            let [username, secret] = [username, secret].map(|it| it.map(str::to_owned));
            let refusal = Access { url: url.to_owned(), username, secret }.checked(kind).err();
            assert_eq!(refusal.as_ref().and_then(Refusal::field), fault, "{kind} {url}");
            assert!(!format!("{refusal:?}").contains("hunter2"));
        }
    }

    #[test]
    fn an_address_is_bare_and_on_one_line() {
        assert_eq!(address("to", " o'neil+bd@mail.a.test\r\n").unwrap(), "o'neil+bd@mail.a.test");
        for bad in ["", "ada", "a@b@c", "Ada <a@a.test>", "a@a.test\r\nBcc: b@a.test", "a.@a.test"]
        {
            assert!(address("to", bad).is_err(), "{bad}");
        }
    }
}
