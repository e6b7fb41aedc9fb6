//! The master keys, which are kept outside the database. The first seals, and any can open.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use bulldog_model::id::SecretId;
use bulldog_model::{refusal::Refusal, secret::SealedValue, text};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use uuid::Uuid;

use crate::{Config, World};

type Key = [u8; 32];

/// No stored secret has this version, so neither kind of value can stand in for the other.
const UNVERSIONED: u32 = 0;

pub struct Keyring {
    /// Keys from the environment, which replace the file.
    given: Option<String>,
    file: PathBuf,
    /// Held while the file is read or replaced.
    guard: Mutex<()>,
}

impl Keyring {
    pub fn new(config: &Config) -> Self {
        Self {
            given: config.secrets_key.clone(),
            file: config.home.secrets_key(),
            guard: Mutex::default(),
        }
    }

    /// Returns the id of the key that was used, and the sealed value. The first use makes the file.
    pub fn seal(
        &self,
        world: &dyn World,
        secret: SecretId,
        version: u32,
        value: &str,
    ) -> Result<(String, String), Refusal> {
        let (key, nonce) = (self.current(world)?, world.random());
        let payload = Payload { msg: value.as_bytes(), aad: &place(secret, version) };
        let sealed = XChaCha20Poly1305::new(&key.into())
            .encrypt(&XNonce::from(nonce), payload)
            .map_err(unusable)?;
        Ok((id(&key), hex::encode([&nonce[..], &sealed].concat())))
    }

    pub fn open(&self, value: &SealedValue) -> Result<String, Refusal> {
        self.open_at(&place(value.secret_id, value.version), &value.key_id, &value.sealed)
    }

    /// Seals the one value of a record that is not a secret, such as a channel.
    pub fn seal_for(
        &self,
        world: &dyn World,
        record: Uuid,
        value: &str,
    ) -> Result<(String, String), Refusal> {
        self.seal(world, SecretId(record), UNVERSIONED, value)
    }

    pub fn open_for(&self, record: Uuid, key_id: &str, sealed: &str) -> Result<String, Refusal> {
        self.open_at(&place(SecretId(record), UNVERSIONED), key_id, sealed)
    }

    fn open_at(&self, place: &[u8], key_id: &str, sealed: &str) -> Result<String, Refusal> {
        let key = self.change(|_| false)?.into_iter().find(|key| id(key) == key_id);
        let key = key.ok_or_else(|| unusable(format!("the key {key_id} is missing")))?;
        let bytes = hex::decode(sealed).unwrap_or_default();
        let opened = bytes.split_first_chunk::<24>().and_then(|(nonce, msg)| {
            let payload = Payload { msg, aad: place };
            XChaCha20Poly1305::new(&key.into()).decrypt(&XNonce::from(*nonce), payload).ok()
        });
        opened
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .ok_or_else(|| unusable("a stored value was altered"))
    }

    /// A fresh file in place of a lost one would be overwritten when that is restored.
    pub fn check_present(&self, anything_sealed: bool) -> Result<(), Refusal> {
        if anything_sealed && self.change(|_| false)?.is_empty() {
            return Err(unusable(
                "it is missing; restore it, or delete every secret, channel and webhook to start afresh",
            ));
        }
        Ok(())
    }

    pub fn ids(&self) -> Result<Vec<String>, Refusal> {
        Ok(self.change(|_| false)?.iter().map(id).collect())
    }

    pub fn current_id(&self, world: &dyn World) -> Result<String, Refusal> {
        self.current(world).map(|key| id(&key))
    }

    /// Puts a new key first. With keys from the environment, the operator has done that.
    pub fn add_key(&self, world: &dyn World) -> Result<(), Refusal> {
        let add = |keys: &mut Vec<Key>| {
            keys.insert(0, new_key(world));
            true
        };
        self.change(add).map(drop)
    }

    /// Forgets the keys that are older than this one, once nothing is sealed with them.
    pub fn retire_before(&self, key_id: &str) -> Result<(), Refusal> {
        let retire = |keys: &mut Vec<Key>| {
            keys.iter()
                .position(|key| id(key) == key_id)
                .map(|last| keys.truncate(last + 1))
                .is_some()
        };
        self.change(retire).map(drop)
    }

    fn current(&self, world: &dyn World) -> Result<Key, Refusal> {
        let ensure =
            |keys: &mut Vec<Key>| keys.is_empty().then(|| keys.push(new_key(world))).is_some();
        self.change(ensure)?
            .first()
            .copied()
            .ok_or_else(|| unusable("BULLDOG_SECRETS_KEY is empty"))
    }

    /// `edit` says whether it has changed the keys. It is not asked about those from the environment.
    fn change(&self, edit: impl FnOnce(&mut Vec<Key>) -> bool) -> Result<Vec<Key>, Refusal> {
        if let Some(given) = &self.given {
            return parse(given);
        }
        let _guard = self.guard.lock().unwrap_or_else(PoisonError::into_inner);
        let named = |error: io::Error| unusable(format!("{}: {error}", self.file.display()));
        let mut keys = match fs::read_to_string(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => parse(&read.map_err(named)?)?,
        };
        if edit(&mut keys) {
            self.write(&keys).map_err(named)?;
        }
        Ok(keys)
    }

    /// A key must be on disk before anything that is sealed with it.
    fn write(&self, keys: &[Key]) -> io::Result<()> {
        let draft = self.file.with_extension("new");
        let mut file =
            OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        keys.iter().try_for_each(|key| writeln!(file, "{}", hex::encode(key)))?;
        file.sync_all()?;
        fs::rename(draft, &self.file)?;
        self.file.parent().map_or(Ok(()), |home| File::open(home)?.sync_all())
    }
}

fn parse(text: &str) -> Result<Vec<Key>, Refusal> {
    let words = text
        .split(|c: char| c == ',' || c == '\u{feff}' || c.is_whitespace())
        .filter(|word| !word.is_empty());
    let keys = words.map(|word| hex::decode(word).ok()?.try_into().ok()).collect::<Option<_>>();
    keys.ok_or_else(|| unusable("each key must be 64 hexadecimal digits"))
}

fn new_key(world: &dyn World) -> Key {
    let random = [world.random(), world.random()].concat();
    std::array::from_fn(|index| random[index])
}

fn id(key: &Key) -> String {
    text::head(&text::digest(key), 16).to_owned()
}

/// Ties a sealed value to its row, so that it cannot be moved to another secret.
fn place(secret: SecretId, version: u32) -> Vec<u8> {
    format!("{secret}/{version}").into_bytes()
}

fn unusable(cause: impl ToString) -> Refusal {
    Refusal::MasterKeyUnusable(cause.to_string())
}
