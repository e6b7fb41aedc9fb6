//! `bulldog secret`.

mod holder;
pub(super) mod value;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bulldog_api::wire::{self, Secret, SecretDetail, SecretValue};
use bulldog_model::secret::{SecretRef, Version};
use bulldog_model::{id::CompanyId, masking::SECRET_MIN, text};
use clap::Subcommand;

use self::holder::{Holder, Holders};
use super::Session;
use crate::client::Client;
use crate::error::{Error, Result};
use crate::terminal::{self, Table, phrase};

#[derive(Subcommand)]
pub enum Command {
    /// List secrets, and what they are bound to
    List,
    /// Store a secret, or a new version of it, from a hidden prompt or from stdin
    Set {
        name: String,
        /// Taken only so that it can be refused without being repeated
        #[arg(hide = true)]
        value: Option<String>,
        #[command(flatten)]
        holders: Holders,
    },
    /// Store each variable of a `.env` file as a secret
    Import {
        /// `-` is stdin
        file: PathBuf,
        #[command(flatten)]
        holders: Holders,
    },
    /// Give a secret to agents, projects or routines, as a variable
    #[command(mut_group("holders", |group| group.required(true)))]
    Bind {
        name: String,
        /// The variable [default: the secret's name]
        #[arg(long = "as", value_name = "VARIABLE")]
        variable: Option<String>,
        #[command(flatten)]
        holders: Holders,
    },
    /// Take a secret from agents, projects or routines
    #[command(mut_group("holders", |group| group.required(true)))]
    Unbind {
        name: String,
        #[command(flatten)]
        holders: Holders,
    },
    /// Delete a secret, with all its versions
    Delete {
        name: String,
        /// Take it from all that it is bound to
        #[arg(long)]
        force: bool,
    },
    /// Encrypt every value again under a new master key
    RotateKey,
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let company = client.company()?.id;
        let find = |holders: Holders| holders.find(client, company);
        match self {
            Self::List => list(session, company),
            Self::Set { name, value, .. } if value.is_some() || name.contains('=') => {
                Err(Error::new(
                    "a value is not taken from the command line, which others can read",
                    "run `bulldog secret set NAME`, and type the value or pipe it in",
                ))
            }
            Self::Set { name, holders, .. } => set(session, company, name.trim(), &find(holders)?),
            Self::Import { file, holders } => import(session, company, &file, &find(holders)?),
            Self::Bind { name, variable, holders } => {
                let secret = client.secret(company, &name)?;
                let secret = Secret { key: variable.unwrap_or(secret.key), ..secret };
                bind(client, std::slice::from_ref(&secret), &find(holders)?)?;
                confirm(session, &secret)
            }
            Self::Unbind { name, holders } => {
                unbind(session, &client.secret(company, &name)?, &find(holders)?)
            }
            Self::Delete { name, force } => delete(session, &client.secret(company, &name)?, force),
            Self::RotateKey => {
                let rotated: wire::MasterKeyRotated = client.act("/secrets/rotate-master-key")?;
                let values = text::count(rotated.resealed as u64, "value");
                session.format.confirm(&rotated, format!("Encrypted {values} under the new key."))
            }
        }
    }
}

fn list(session: &Session, company: CompanyId) -> Result {
    let secrets = details(&session.client, &session.client.secrets(company)?)?;
    session.format.show(&secrets, |secrets| {
        table(secrets).print_or("No secrets; `bulldog secret set` stores one.")
    })
}

fn set(session: &Session, company: CompanyId, name: &str, holders: &[Holder]) -> Result {
    let stored = store(&session.client, company, [(name.to_owned(), value::ask(name)?)].into())?;
    bind(&session.client, &stored, holders)?;
    stored.iter().try_for_each(|secret| confirm(session, secret))
}

fn import(session: &Session, company: CompanyId, file: &Path, holders: &[Holder]) -> Result {
    let (mut values, empty): (BTreeMap<_, _>, _) =
        value::read_env_file(file)?.into_iter().partition(|(_, value)| !value.is_empty());
    empty
        .keys()
        .for_each(|name| terminal::remark(format!("{name} is left out, since it has no value.")));
    for name in ["PATH", "HOME"] {
        if values.remove(name).is_some() {
            terminal::remark(format!("{name} is left out, since every command depends on it."));
        }
    }
    if values.is_empty() {
        return Err(Error::new(
            format!("{} has no values", file.display()),
            "write NAME=value on each line",
        ));
    }
    let stored = store(&session.client, company, values)?;
    bind(&session.client, &stored, holders)?;
    session.format.show(&details(&session.client, &stored)?, |stored| {
        terminal::print(table(stored).to_string())
    })
}

/// Makes each secret, or gives it a new version.
fn store(
    client: &Client,
    company: CompanyId,
    values: BTreeMap<String, String>,
) -> Result<Vec<Secret>> {
    let known = client.secrets(company)?;
    let store_one = |(name, value): (String, String)| {
        if value.len() < SECRET_MIN {
            terminal::remark(format!("{name} is too short to be masked in what agents print."));
        }
        let value = SecretValue(value);
        if let Some(old) = known.iter().find(|old| old.name == name) {
            return client
                .post(&format!("/secrets/{}/rotate", old.id), &wire::SecretRotation { value });
        }
        let key = (!name.contains([' ', '-'])).then(|| name.clone());
        let new =
            wire::SecretFields { name: Some(name), value: Some(value), key, description: None };
        client.post(&format!("/companies/{company}/secrets"), &new)
    };
    values.into_iter().map(store_one).collect()
}

/// Each secret's `key` is its variable.
fn bind(client: &Client, secrets: &[Secret], holders: &[Holder]) -> Result {
    holders.iter().try_for_each(|holder| {
        let mut env = holder.variables()?;
        for secret in secrets {
            env.bind(
                secret.key.clone(),
                SecretRef { secret_id: secret.id, version: Version::default() },
            );
        }
        holder.set_variables(client, &env)
    })
}

fn unbind(session: &Session, secret: &Secret, holders: &[Holder]) -> Result {
    for holder in holders {
        let (old, mut env) = (holder.variables()?, holder.variables()?);
        for (variable, _) in old.secret_refs().filter(|(_, bound)| bound.secret_id == secret.id) {
            env.remove(variable);
        }
        if env == old {
            terminal::remark(format!("{} did not have it.", holder.name()));
        } else {
            holder.set_variables(&session.client, &env)?;
        }
    }
    confirm(session, secret)
}

fn delete(session: &Session, secret: &Secret, force: bool) -> Result {
    let detail = detail(&session.client, secret)?;
    if !force && !detail.used_by.is_empty() {
        let message = format!("{} is bound to {}", secret.name, bindings(&detail));
        return Err(Error::new(message, "add `--force` to unbind it too"));
    }
    for binding in &detail.used_by {
        let holder = Holder::of(&session.client, binding)?;
        let mut env = holder.variables()?;
        env.remove(&binding.variable);
        holder.set_variables(&session.client, &env)?;
    }
    session.client.delete::<wire::Acknowledged>(&format!("/secrets/{}", secret.id))?;
    session.format.confirm(secret, format!("Deleted {}.", secret.name))
}

fn confirm(session: &Session, secret: &Secret) -> Result {
    let detail = detail(&session.client, secret)?;
    let (name, version) = (&secret.name, secret.latest_version);
    session.format.confirm(
        &detail,
        format!("{name} is at version {version}, and is bound to {}.", bindings(&detail)),
    )
}

fn detail(client: &Client, secret: &Secret) -> Result<SecretDetail> {
    client.get(&format!("/secrets/{}", secret.id))
}

fn details(client: &Client, secrets: &[Secret]) -> Result<Vec<SecretDetail>> {
    secrets.iter().map(|secret| detail(client, secret)).collect()
}

fn table(secrets: &[SecretDetail]) -> Table<4> {
    let row = |detail: &SecretDetail| {
        let Secret { name, latest_version, updated_at, .. } = &detail.secret;
        [name.clone(), latest_version.to_string(), phrase::ago(*updated_at), bindings(detail)]
    };
    Table::new(["SECRET", "VERSION", "UPDATED", "BOUND TO"], secrets.iter().map(row))
}

/// `Ada, Shop as API_KEY`, or `nothing`.
fn bindings(SecretDetail { secret, used_by }: &SecretDetail) -> String {
    let one = |wire::SecretBinding { name, variable, .. }: &wire::SecretBinding| {
        if *variable == secret.name { name.clone() } else { format!("{name} as {variable}") }
    };
    let all = used_by.iter().map(one).reduce(|all, one| format!("{all}, {one}"));
    all.unwrap_or_else(|| "nothing".to_owned())
}
