//! Secrets on their way into a run, and kept from coming back out of it.

use std::collections::BTreeSet;

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::secret::{Secret, SecretRef, Version};
use bulldog_model::{agent::Agent, environment::Environment, id::IssueId, id::SecretId, masking};
use bulldog_model::{event::Action, kit::SecretUse, refusal::Refusal, run::Run};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Command, Page, Query, Result, RunFilter, access};

/// Refuses a new binding to a secret, or a version, that the company does not have.
pub fn check(
    q: &Query<'_>,
    field: &'static str,
    env: &Environment,
    before: &Environment,
) -> Result<()> {
    for (_, bound) in env.secret_refs().filter(|new| before.secret_refs().all(|old| old != *new)) {
        version(q, bound)?.ok_or(Refusal::UnknownReference { field })?;
    }
    Ok(())
}

/// The environment that a caller asks for in place of `old`. Only an owner may change it.
pub(crate) fn replace(
    q: &Query<'_>,
    mut new: Environment,
    old: &Environment,
    what: &'static str,
) -> Result<Environment> {
    new.check("env")?;
    new.unmask("env", old)?;
    if new != *old {
        q.require_owner(what)?;
    }
    check(q, "env", &new, old).map(|()| new)
}

fn version(q: &Query<'_>, bound: SecretRef) -> Result<Option<u32>> {
    Ok(q.find::<Secret>(bound.secret_id)?.and_then(|secret| match bound.version {
        Version::Moving(_) => Some(secret.latest_version),
        Version::Pinned(number) => (1..=secret.latest_version).contains(&number).then_some(number),
    }))
}

pub struct Opened {
    /// All plain.
    pub env: Environment,
    pub uses: Vec<SecretUse>,
    pub values: Vec<String>,
}

impl Opened {
    /// Puts each use in the audit log.
    pub fn log(&self, cx: &mut Command<'_>, run: &Run) -> Result<()> {
        for used in &self.uses {
            let details = json!({"runId": run.id, "agentId": run.agent_id, "variable": used.variable, "version": used.version});
            cx.record(Action::SecretUsed, used.secret_id.0, details)?;
        }
        Ok(())
    }
}

/// Opens the bound secrets. The inner error is the failure of a run that needs them.
pub fn open(q: &Query<'_>, env: &Environment) -> Result<Result<Opened, Failure>> {
    let mut opened = Opened { env: env.clone(), uses: Vec::new(), values: Vec::new() };
    for (variable, bound) in env.secret_refs() {
        let fail = |why: String| {
            Ok(Err(Failure::new(
                FailureKind::Configuration,
                format!("The secret in {variable} {why}"),
            )))
        };
        let sealed = version(q, bound)?
            .map(|number| q.tx.sealed_value(bound.secret_id, number))
            .transpose()?;
        let Some(sealed) = sealed.flatten() else { return fail("has been deleted".to_owned()) };
        let value = match q.keyring().open(&sealed) {
            Ok(value) => value,
            Err(why) => return fail(format!("cannot be opened: {why}")),
        };
        opened.env.set(variable.to_owned(), value.clone());
        opened.values.push(value);
        opened.uses.push(SecretUse {
            secret_id: bound.secret_id,
            variable: variable.to_owned(),
            version: sealed.version,
        });
    }
    Ok(Ok(opened))
}

/// All that is to be masked of an environment: its bound secrets, and its plain credentials.
pub fn values(q: &Query<'_>, env: &Environment) -> Result<Vec<String>> {
    let plain = env.iter().filter(|(name, _)| masking::is_credential(name));
    let mut values: Vec<_> = plain.map(|(_, value)| value.to_owned()).collect();
    for (_, bound) in env.secret_refs() {
        values.extend(
            version(q, bound)?
                .map(|number| value(q, bound.secret_id, number))
                .transpose()?
                .flatten(),
        );
    }
    Ok(values)
}

fn value(q: &Query<'_>, secret: SecretId, version: u32) -> Result<Option<String>> {
    Ok(q.tx.sealed_value(secret, version)?.and_then(|sealed| q.keyring().open(&sealed).ok()))
}

/// Masks run tokens, secrets and provider keys in text that the calling run wants stored.
pub fn scrub(q: &Query<'_>, text: String) -> Result<String> {
    let Some(run) = q.get_some::<Run>(q.actor.run())? else { return Ok(text) };
    Ok(mask_of(q, &[run])?(text))
}

/// What masks the secrets that an issue's runs were given, in text that comes from its files.
pub fn mask_for(q: &Query<'_>, issue: IssueId) -> Result<impl Fn(String) -> String + Send + use<>> {
    let its_runs = RunFilter { issue: Some(issue), jobs: true, ..RunFilter::default() };
    mask_of(q, &q.tx.runs(q.company.id, &its_runs, Page::ALL)?.items)
}

fn mask_of(q: &Query<'_>, runs: &[Run]) -> Result<impl Fn(String) -> String + Send + use<>> {
    let mut known = BTreeSet::from_iter(q.config().provider_keys.clone());
    for agent in BTreeSet::from_iter(runs.iter().map(|run| run.agent_id)) {
        for runtime in q.get::<Agent>(agent)?.config.runtimes() {
            known.extend(values(q, &runtime.bindings())?);
        }
    }
    let uses = runs.iter().flat_map(|run| &run.kit).flat_map(|kit| &kit.secrets);
    for (secret, version) in BTreeSet::from_iter(uses.map(|used| (used.secret_id, used.version))) {
        known.extend(value(q, secret, version)?);
    }
    Ok(move |text| masking::mask(access::mask_run_tokens(text), known.iter().map(String::as_str)))
}

pub fn scrub_some(q: &Query<'_>, text: Option<String>) -> Result<Option<String>> {
    text.map(|text| scrub(q, text)).transpose()
}

/// What masks every version of the company's secrets, its plain credentials, and the server's own.
pub fn mask_of_company(q: &Query<'_>) -> Result<impl Fn(String) -> String + use<>> {
    let mut known = q.config().provider_keys.clone();
    for secret in q.tx.secrets(q.company.id, Page::ALL)?.items {
        for version in 1..=secret.latest_version {
            known.extend(value(q, secret.id, version)?);
        }
    }
    for agent in q.tx.agents(q.company.id, Page::ALL)?.items {
        for runtime in agent.config.runtimes() {
            known.extend(values(q, &runtime.bindings())?);
        }
    }
    let spellings = masking::spellings(known.iter().map(String::as_str));
    Ok(move |text| masking::mask_spellings(access::mask_run_tokens(text), &spellings))
}

/// As [`scrub`], for every string inside a value.
pub fn scrub_json<T: Serialize + DeserializeOwned>(q: &Query<'_>, value: T) -> Result<T> {
    let Some(run) = q.get_some::<Run>(q.actor.run())? else { return Ok(value) };
    mask_json(value, &mask_of(q, &[run])?)
}

pub fn mask_json<T: Serialize + DeserializeOwned>(
    value: T,
    mask: &dyn Fn(String) -> String,
) -> Result<T> {
    fn walk(value: &mut Value, mask: &dyn Fn(String) -> String) {
        match value {
            Value::String(text) => *text = mask(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| walk(item, mask)),
            Value::Object(fields) => fields.values_mut().for_each(|field| walk(field, mask)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    let mut tree = json!(value);
    walk(&mut tree, mask);
    Ok(serde_json::from_value(tree)
        .map_err(|_| Refusal::invalid("payload", "has a secret for an id"))?)
}
