//! `bulldog notify`: where people are told that something needs them.

use std::io::{self, IsTerminal};

use bulldog_api::wire::{self, SecretValue};
use bulldog_control::{RealWorld, World};
use bulldog_model::channel::{ChannelKind, ChannelStatus};
use bulldog_model::{id::CompanyId, notice::Topic, signature, text};
use clap::{Args, Subcommand};
use serde::Serialize;

use super::{Session, secret};
use crate::client::Client;
use crate::error::{Error, Explain, Result};
use crate::input::one_of;
use crate::terminal::{self, Table, phrase};

#[derive(Subcommand)]
pub enum Command {
    /// List the channels, and how each is doing
    List,
    /// Add a channel. It asks for the URL, and does not show it
    #[command(after_help = EXAMPLES)]
    Add(Add),
    /// Send a test message now. If it arrives, so do the messages that were waiting
    Test { name: String },
    /// Remove a channel
    Remove { name: String },
}

const EXAMPLES: &str = "\
From a script, give the URL on the first line of stdin, and any password, token or signing secret on the second.

  bulldog notify add slack
  bulldog notify add ntfy --name phone --about attention,done
  bulldog notify add email --from bulldog@example.com --to ada@example.com --username bulldog

A mail server's URL is smtps://HOST for TLS, smtp://HOST for STARTTLS, or smtp://HOST?tls=none.";

#[derive(Args)]
pub struct Add {
    #[arg(value_parser = one_of::<ChannelKind>())]
    kind: ChannelKind,
    /// What to call it [default: its kind]
    #[arg(long)]
    name: Option<String>,
    /// What needs a person, finished issues, or for a webhook every event [default: attention]
    #[arg(long, value_name = "TOPICS", value_parser = one_of::<Topic>())]
    #[arg(value_delimiter = ',')]
    about: Vec<Topic>,
    /// The sender of the e-mail
    #[arg(long, value_name = "ADDRESS", required_if_eq("kind", "email"))]
    from: Option<String>,
    /// Its recipients
    #[arg(long, value_name = "ADDRESS", required_if_eq("kind", "email"), value_delimiter = ',')]
    to: Vec<String>,
    /// Sign in to the mail server or to ntfy as this user
    #[arg(long, value_name = "USER")]
    username: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Added {
    #[serde(flatten)]
    channel: wire::Channel,
    /// Present if it was made here.
    signing_secret: Option<String>,
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let company = client.company()?.id;
        match self {
            Self::List => format.show(&channels(client, company)?, |all| {
                table(all).print_or("No channels. Add one with `bulldog notify add`.")?;
                let troubles: Vec<_> = all.iter().filter_map(trouble).collect();
                terminal::section("Not arriving", troubles.join("\n"))
            }),
            Self::Add(add) => add.run(session, company),
            Self::Test { name } => test(session, &named(client, company, &name)?),
            Self::Remove { name } => {
                let channel = named(client, company, &name)?;
                let removed: wire::Acknowledged =
                    client.delete(&format!("/channels/{}", channel.id))?;
                format.confirm(&removed, format!("Removed the channel {}.", channel.name))
            }
        }
    }
}

impl Add {
    fn run(self, session: &Session, company: CompanyId) -> Result {
        let (url, given) = self.ask()?;
        let is_unsigned = self.kind == ChannelKind::Webhook && given.is_none();
        let signing_secret = is_unsigned.then(|| signature::secret(&RealWorld::default().random()));
        let fields = wire::ChannelFields {
            kind: self.kind,
            url: SecretValue(url),
            name: self.name,
            topics: Some(self.about),
            secret: given.or(signing_secret.clone()).map(SecretValue),
            username: self.username,
            from: self.from,
            to: Some(self.to),
        };
        let channel = session.client.post(&format!("/companies/{company}/channels"), &fields)?;
        session.format.show(&Added { channel, signing_secret }, |added| {
            let name = &added.channel.name;
            terminal::print(format!(
                "Added the channel {name}. Try it with `bulldog notify test {name:?}`."
            ))?;
            let show = |it| terminal::print(format!("Its signing secret is shown only now: {it}"));
            added.signing_secret.iter().try_for_each(show)
        })
    }

    /// The URL, and the secret if there is one. Neither is an argument, which others could see.
    fn ask(&self) -> Result<(String, Option<String>)> {
        let hint = "give the URL on the first line of stdin, and any secret on the second";
        let second = match (self.kind, &self.username) {
            (_, Some(_)) => Some("Password"),
            (ChannelKind::Webhook, _) => Some("Signing secret, or nothing to have one made"),
            (ChannelKind::Ntfy, _) => Some("Access token, if the topic needs one"),
            (ChannelKind::Slack | ChannelKind::Discord | ChannelKind::Email, None) => None,
        };
        let mut lines: Vec<String> = if io::stdin().is_terminal() {
            let prompt = |what| rpassword::prompt_password(format!("{what} (hidden): "));
            let answers = ["URL"].into_iter().chain(second).map(prompt);
            answers.collect::<io::Result<_>>().explain("cannot read the answer", hint)?
        } else {
            secret::value::text(io::stdin(), "stdin")?.lines().map(str::to_owned).collect()
        };
        lines.retain(|line| !line.trim().is_empty());
        match lines.as_slice() {
            [] => Err(Error::new("no URL was given", hint)),
            [url] => Ok((url.clone(), None)),
            [url, secret] => Ok((url.clone(), Some(secret.clone()))),
            _ => Err(Error::new("stdin has more than two lines", hint)),
        }
    }
}

fn test(session: &Session, channel: &wire::Channel) -> Result {
    let tested: wire::Channel = session.client.act(&format!("/channels/{}/test", channel.id))?;
    let name = &tested.name;
    if tested.testing {
        let message = format!("the test of {name} has not ended yet");
        return Err(Error::new(message, "`bulldog notify list` will show how it went"));
    }
    match error_of(&tested) {
        None => session.format.confirm(&tested, format!("{name} took the test message.")),
        Some(error) => Err(Error::new(
            format!("the test of {name} failed: {error}"),
            "mend the receiver; to change the URL or the password, remove the channel and add it again",
        )),
    }
}

fn channels(client: &Client, company: CompanyId) -> Result<Vec<wire::Channel>> {
    client.all(&format!("/companies/{company}/channels"), &[])
}

fn named(client: &Client, company: CompanyId, name: &str) -> Result<wire::Channel> {
    let wanted = name.trim().to_lowercase();
    let is_it =
        |it: &wire::Channel| it.name.to_lowercase() == wanted || it.id.to_string() == wanted;
    let found = channels(client, company)?.into_iter().find(is_it);
    found.ok_or_else(|| {
        Error::new(format!("no channel is named {name:?}"), "see `bulldog notify list`")
    })
}

/// A sentence for each channel that keeps failing. Whoever may not see channels gets none.
pub fn failing(client: &Client, company: CompanyId) -> Vec<String> {
    let all = channels(client, company).unwrap_or_default();
    all.iter().filter(|it| it.status == ChannelStatus::Failing).filter_map(trouble).collect()
}

fn error_of(channel: &wire::Channel) -> Option<&str> {
    channel.last_error.as_deref().filter(|_| channel.status != ChannelStatus::Ok)
}

fn trouble(channel: &wire::Channel) -> Option<String> {
    let (error, times) = (error_of(channel)?, text::count(channel.failures, "time"));
    let next = channel.retry_at.map(|at| format!(" The next try is at {}.", at.in_words()));
    Some(format!(
        "The channel {} has failed {times}: {error}.{}",
        channel.name,
        next.unwrap_or_default()
    ))
}

fn table(channels: &[wire::Channel]) -> Table<6> {
    let row = |it: &wire::Channel| {
        let topics: Vec<_> = it.topics.iter().map(Topic::to_string).collect();
        let behind = |since| format!("{}, from {}", it.waiting, phrase::ago(since));
        [
            it.name.clone(),
            it.kind.to_string(),
            topics.join(", "),
            it.status.to_string(),
            it.last_delivered_at.map_or_else(|| "never".to_owned(), phrase::ago),
            it.waiting_since.map_or_else(|| "none".to_owned(), behind),
        ]
    };
    Table::new(
        ["NAME", "KIND", "ABOUT", "STATE", "LAST DELIVERY", "WAITING"],
        channels.iter().map(row),
    )
}
