//! Signatures on the requests that Bulldog sends, in the Standard Webhooks form.

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::time::Timestamp;

#[derive(Clone)]
pub struct SigningKey(Hmac<Sha256>);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("must be Base64 after `whsec_`")]
pub struct MalformedKey;

impl SigningKey {
    /// A secret that starts with `whsec_` is the key in Base64. Any other is the key itself.
    pub fn new(secret: &str) -> Result<Self, MalformedKey> {
        let key = match secret.strip_prefix("whsec_") {
            Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(|_| MalformedKey)?,
            None => secret.into(),
        };
        Hmac::new_from_slice(&key).map(Self).map_err(|_| MalformedKey)
    }
}

/// A secret for these random bytes, as the standard writes one.
pub fn secret(random: &[u8; 24]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(random))
}

/// The headers of one attempt at the delivery `id`. Without a key they hold no signature.
pub fn headers(
    key: Option<&SigningKey>,
    id: &str,
    now: Timestamp,
    body: &[u8],
) -> Vec<(&'static str, String)> {
    let seconds = now.millis() / 1_000;
    let mut headers =
        vec![("webhook-id", id.to_owned()), ("webhook-timestamp", seconds.to_string())];
    if let Some(SigningKey(mac)) = key {
        let mac = mac.clone().chain_update(format!("{id}.{seconds}.")).chain_update(body);
        let signature = BASE64_STANDARD.encode(mac.finalize().into_bytes());
        headers.push(("webhook-signature", format!("v1,{signature}")));
    }
    headers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standards_own_example_gets_its_signature() {
        let key = SigningKey::new("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let (id, at) = ("msg_p5jXN8AQM9LWM0D4loKWxJek", Timestamp::from_millis(1_614_265_330_000));
        let sent = headers(Some(&key), id, at, br#"{"test": 2432232314}"#);
        let values: Vec<_> = sent.iter().map(|(_, value)| value.as_str()).collect();
        assert_eq!(values, [id, "1614265330", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="]);
        assert_eq!(SigningKey::new("whsec_!").err(), Some(MalformedKey));
    }
}
