//! The key by which gateways know this server. It is kept, so that it is paired only once.

use std::io::{self, ErrorKind, Write};
use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::text;
use ring::rand::SystemRandom;
use ring::signature::{Ed25519KeyPair, KeyPair};
use tempfile::NamedTempFile;

pub struct Device(Ed25519KeyPair);

impl Device {
    /// Makes the key if `file` is not there yet.
    pub fn kept_in(file: &Path) -> Result<Self, Failure> {
        let load = || {
            if !file.try_exists()? {
                make(file)?;
            }
            Ed25519KeyPair::from_pkcs8(&fs::read(file)?)
                .map_err(|_| io::Error::other("it is damaged"))
        };
        load().map(Self).map_err(|error| {
            let message = format!("Cannot use the device key {}: {error}", file.display());
            Failure::new(FailureKind::Configuration, message)
        })
    }

    pub fn id(&self) -> String {
        text::digest(self.0.public_key())
    }

    pub fn public_key(&self) -> String {
        BASE64.encode(self.0.public_key())
    }

    pub fn sign(&self, text: &str) -> String {
        BASE64.encode(self.0.sign(text.as_bytes()))
    }
}

/// Of several runs that make it at once, the first wins. Only its owner can read the file.
fn make(file: &Path) -> io::Result<()> {
    let key = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new());
    let mut draft = NamedTempFile::new_in(file.with_file_name(""))?;
    draft.write_all(key.map_err(|_| io::Error::other("there is no randomness"))?.as_ref())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn the_key_is_private_and_is_made_once() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("key");
        let first = Device::kept_in(&file).unwrap().id();
        make(&file).unwrap();
        assert_eq!(Device::kept_in(&file).unwrap().id(), first);
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
    }
}
