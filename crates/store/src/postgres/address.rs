//! From a URL to a connection, with libpq's `sslmode` and `sslrootcert`.

use std::{fmt::Display, sync::Arc, time::Duration};

use percent_encoding::percent_decode_str;
use postgres::{Client, Config, config::SslMode};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

#[derive(Clone)]
pub struct Address {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Address {
    /// A peer that does not answer for about `patience` counts as lost.
    pub fn parse(url: &str, patience: Duration) -> Result<Self> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut pairs: Vec<_> = query.split_terminator('&').collect();
        // The client knows neither certificates nor the modes that check them.
        let mut take = |name: &str| {
            let pair = pairs.extract_if(.., |pair| pair.starts_with(name)).last()?;
            Some(percent_decode_str(&pair[name.len()..]).decode_utf8_lossy().into_owned())
        };
        let (mode, roots) = (take("sslmode="), take("sslrootcert="));
        let rest =
            if pairs.is_empty() { base.to_owned() } else { format!("{base}?{}", pairs.join("&")) };
        let mut config: Config = rest.parse()?;
        let (mode, verifies) = match mode.as_deref() {
            None if roots.is_some() => (SslMode::Require, true),
            None => (config.get_ssl_mode(), false),
            Some("disable") => (SslMode::Disable, false),
            Some("allow" | "prefer") => (SslMode::Prefer, false),
            Some("require") => (SslMode::Require, roots.is_some()),
            Some("verify-ca" | "verify-full") => (SslMode::Require, true),
            Some(other) => return Err(Error::Database(format!("there is no sslmode `{other}`"))),
        };
        config.ssl_mode(mode).application_name("bulldog");
        config.connect_timeout(patience).tcp_user_timeout(patience);
        let probe = (patience / 2).max(Duration::from_secs(1));
        config.keepalives_idle(probe).keepalives_interval(probe).keepalives_retries(2);
        Ok(Self { config, tls: MakeRustlsConnect::new(tls(verifies, roots.as_deref())?) })
    }

    pub fn connect(&self) -> Result<Client> {
        Ok(self.config.connect(self.tls.clone())?)
    }
}

fn tls(verifies: bool, roots: Option<&str>) -> Result<ClientConfig> {
    #[expect(deprecated, reason = "the post-quantum provider takes minutes more to build")]
    let provider = crypto::ring::default_provider();
    let anyone = Arc::new(Anyone(provider.signature_verification_algorithms));
    let builder = ClientConfig::builder_with_provider(Arc::new(provider));
    let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
    let builder = match roots {
        _ if !verifies => builder.dangerous().with_custom_certificate_verifier(anyone),
        None | Some("system") => builder.with_platform_verifier().map_err(unusable)?,
        Some(file) => {
            let (mut store, named) =
                (RootCertStore::empty(), |why| unusable(format!("{file}: {why}")));
            for certificate in CertificateDer::pem_file_iter(file).map_err(named)? {
                store.add(certificate.map_err(named)?).map_err(unusable)?;
            }
            builder.with_root_certificates(store)
        }
    };
    Ok(builder.with_no_client_auth())
}

fn unusable(cause: impl Display) -> Error {
    Error::Database(format!("cannot set up TLS: {cause}"))
}

/// Encrypts without asking who the server is, as `prefer` and `require` do in libpq.
#[derive(Debug)]
struct Anyone(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for Anyone {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
