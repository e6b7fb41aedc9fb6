//! Idempotency keys. A key commits with the write that it guards, so a repeat never writes twice.

use bulldog_model::{actor::Actor, refusal::Refusal, text};
use bulldog_store::{CompanyRecord, Remembered};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Command, Instance, Result};

const KEY_MAX: usize = 255;

/// A caller's key for a whole request.
#[derive(Clone, Debug)]
pub struct Idempotency {
    pub key: String,
    /// Differs between requests that are not the same, such as a digest of method, path and body.
    pub fingerprint: String,
}

#[derive(Clone, Debug)]
pub struct Once<T> {
    pub value: T,
    /// The value is that of an earlier request, and nothing was written now.
    pub repeated: bool,
}

impl Instance<'_> {
    /// Gives the first answer again, if this caller has used the key before.
    pub(crate) fn once<T: Serialize + DeserializeOwned>(
        &self,
        idempotency: Option<Idempotency>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Once<T>> {
        let Some(Idempotency { key, fingerprint }) = idempotency else {
            return work().map(|value| Once { value, repeated: false });
        };
        check("Idempotency-Key", &key)?;
        let scope = match &self.caller.actor {
            Actor::Person(user) => format!("user {user}"),
            Actor::Agent { id, .. } => format!("agent {id}"),
            Actor::System => "system".to_owned(),
        };
        if let Some(first) = self.tx.recall(&scope, &key)? {
            if first.fingerprint != fingerprint {
                return Err(Refusal::IdempotencyKeyReused.into());
            }
            return Ok(Once {
                value: serde_json::from_str(&first.reply).map_err(bad)?,
                repeated: true,
            });
        }
        let value = work()?;
        let reply = serde_json::to_string(&value).map_err(bad)?;
        self.tx.remember(&scope, &key, &Remembered { fingerprint, reply }, self.now)?;
        Ok(Once { value, repeated: false })
    }
}

impl Command<'_> {
    /// Makes a record, unless one made under this key, in `field` and for `owner`, still exists.
    pub(crate) fn make_once<R: CompanyRecord<Id: std::str::FromStr + ToString>>(
        &mut self,
        (field, key): (&'static str, Option<String>),
        owner: impl std::fmt::Display,
        make: impl FnOnce(&mut Self) -> Result<R::Id>,
    ) -> Result<Once<R::Id>> {
        let Some(key) = key else { return make(self).map(|value| Once { value, repeated: false }) };
        check(field, &key)?;
        let scope = format!("{} for {owner}", R::NOUN);
        if let Some(id) = self.tx.recall(&scope, &key)?.and_then(|first| first.reply.parse().ok())
            && self.find::<R>(id)?.is_some()
        {
            return Ok(Once { value: id, repeated: true });
        }
        let id = make(self)?;
        let first = Remembered { fingerprint: String::new(), reply: id.to_string() };
        self.tx.remember(&scope, &key, &first, self.now)?;
        Ok(Once { value: id, repeated: false })
    }
}

pub(crate) fn check(field: &'static str, key: &str) -> Result<(), Refusal> {
    if key.is_empty() || text::head(key, KEY_MAX) != key {
        return Err(Refusal::invalid(field, format!("must be 1 to {KEY_MAX} characters")));
    }
    Ok(())
}

fn bad(error: serde_json::Error) -> bulldog_store::Error {
    bulldog_store::Error::Unreadable(error.to_string())
}
